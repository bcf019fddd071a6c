"""A photo's noise by brightness, colour and frequency, measured in its flattest blocks.

Cameras demosaic, denoise and compress, so the noise of a finished photo is neither white nor alike in luma and chroma.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..colour import Array
from .shrink import OPPONENT, SIDE

LEVELS = np.linspace(0, 1, 256)  # the codes at which variance is tabulated
FLAT_SHARE = 0.15  # of the blocks; few scenes have less flat ground
BLOCKS_A_BIN = 200
MOST_BINS = 14
MOST_BLOCKS = 6000
FLOOR = 1e-10  # codes²; about the rounding of 16 bits

_ORDERS = np.arange(SIDE)
BASIS = np.cos(np.pi * np.outer(_ORDERS, _ORDERS + 0.5) / SIDE) * np.sqrt((1 + (_ORDERS > 0)) / SIDE)[:, None]
ORDER = np.add.outer(_ORDERS, _ORDERS).ravel()  # of each coefficient: how fine its pattern is


@dataclass(frozen=True, eq=False)
class Grain:
    """Coefficient k of plane c, in a block of mean code l, has the variance spectrum[c, k] by_level[c, l]."""

    spectrum: Array  # (3, 64) float32
    by_level: Array  # (3, len(LEVELS)) float32


def measure_grain(patches: Sequence[Array], finer: Grain | None = None) -> Grain:
    """The noise of RGB patches of one photo, in codes from 0 to 1.

    `finer` is the noise at twice the size. Shrinking leaves ever less flat ground, so it bounds the answer.
    """
    coefficients = np.concatenate([blocks(patch, MOST_BLOCKS // len(patches)) for patch in patches])
    level, power = coefficients[:, 0, 0] / (SIDE * 3**0.5), coefficients**2
    by_level = variance_by_level(level, power) if finer is None else finer.by_level
    scale = by_level[:, np.clip(np.rint(level * (len(LEVELS) - 1)), 0, len(LEVELS) - 1).astype(int)].T
    relative = power / scale[..., None]
    live = power[:, 0, 1:].sum(axis=1) > FLOOR  # clipped and painted blocks say nothing of the others
    relative = relative[live] if live.any() else relative
    spectrum = np.empty((3, SIDE**2))
    for parity in (0, 1):
        # Blocks are chosen by one half of their coefficients and measured on the other, or they would look too quiet.
        judges = (ORDER % 2 != parity) & (ORDER > 0)
        roughness = (relative[:, 0, judges] / ORDER[judges]).sum(axis=1)
        spectrum[:, ORDER % 2 == parity] = relative[flattest(roughness)].mean(axis=0)[:, ORDER % 2 == parity]
    spectrum[:, 0] = spectrum[:, [1, SIDE]].mean(axis=1)
    middle = spectrum[:, (ORDER >= 3) & (ORDER <= 5)].mean(axis=1, keepdims=True)
    if finer is None:
        spectrum = np.minimum(spectrum, T["cap0"] * middle)
    else:
        spectrum = np.minimum(
            spectrum, T["cap1"] * finer.spectrum[:, (ORDER >= 1) & (ORDER <= 3)].mean(axis=1, keepdims=True) / 4
        )
    return Grain(np.maximum(spectrum, 1e-3).astype(np.float32), by_level.astype(np.float32))


def blocks(patch: Array, most: int) -> Array:
    """(n, 3, 64) cosine coefficients of luma and chroma, from blocks at all phases of JPEG's own grid."""
    patch = np.pad(patch, [(0, max(SIDE - side, 0)) for side in patch.shape[:2]] + [(0, 0)], "symmetric")
    step = max(int(np.sqrt(patch.shape[0] * patch.shape[1] / most)), 5) | 1
    windows = np.lib.stride_tricks.sliding_window_view(patch, (SIDE, SIDE), axis=(0, 1))[::step, ::step]
    planes = windows.reshape(-1, SIDE**2) @ np.kron(BASIS, BASIS).T.astype(np.float32)
    return np.asarray(OPPONENT @ planes.reshape(-1, 3, SIDE**2))


def variance_by_level(level: Array, power: Array) -> Array:
    roughness = power[:, 0, (ORDER > 0) & (ORDER < 4)].sum(axis=1)
    fine = power[..., (ORDER >= 4) & (ORDER <= 9)].mean(axis=2)
    bins = np.array_split(np.argsort(level), np.clip(len(level) // BLOCKS_A_BIN, 1, MOST_BINS))
    chosen = [members[flattest(roughness[members])] for members in bins]
    centres = [level[members].mean() for members in chosen]
    variances = np.array([fine[members].mean(axis=0) for members in chosen])
    variances = np.maximum(variances, FLOOR + 0.02 * np.median(variances, axis=0))
    return np.array([np.interp(LEVELS, centres, variance) for variance in variances.T])


def flattest(roughness: Array) -> Array:
    return np.argsort(roughness)[: max(round(FLAT_SHARE * len(roughness)), min(len(roughness), 20))]


T = dict(cap0=2.0, cap1=1.5)

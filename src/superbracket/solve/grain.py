"""A photo's noise by brightness, colour and frequency, measured in its flattest blocks.

Cameras demosaic, denoise and compress, so the noise of a finished photo is neither white nor alike in luma and chroma.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..colour import Array
from .cosines import AREA, OPPONENT, SIDE

LEVELS = np.linspace(0, 1, 256)  # the codes at which variance is tabulated
FLAT_SHARE = 0.15  # of the blocks; few scenes have less flat ground
BLOCKS_A_BIN, MOST_BINS, MOST_BLOCKS = 200, 14, 5000
STEEPEST, PEDESTAL = 1.1, 0.004  # variance rises at most as this power of a code plus this
OUTLYING = 15  # times the usual power of a flat block's coefficients, beyond which one is not noise
CRUSHED = 0.02  # code below which black may have cut the noise off
FLOOR = 1e-10  # codes²; about the rounding of 16 bits
# A scene with no flat ground looks noisy in its coarse patterns, so these may pass the finer ones only so far.
MOST_OVER_MIDDLE, MOST_OVER_FINER = 2.0, 1.6
LEAST_OF_MEAN = 0.7  # JPEG drops fine patterns from the flattest blocks, and keeps them with their noise in the others

_ORDERS = np.arange(SIDE)
BASIS = np.cos(np.pi * np.outer(_ORDERS, _ORDERS + 0.5) / SIDE) * np.sqrt((1 + (_ORDERS > 0)) / SIDE)[:, None]
PATTERNS = np.kron(BASIS, BASIS).astype(np.float32)
ORDER = np.add.outer(_ORDERS, _ORDERS).ravel()  # of each pattern: how fine it is


@dataclass(frozen=True, eq=False)
class Grain:
    """Coefficient k of plane c, in a block of mean code l, has the variance by_pattern[c, k] by_level[c, l]."""

    by_pattern: Array  # (3, 64)
    by_level: Array  # (3, len(LEVELS))

    @property
    def variance(self) -> Array:
        """Of one pixel's code in one channel, at LEVELS."""
        return np.asarray(self.by_level[0] * self.by_pattern[0].mean())


def measure_grain(patches: Sequence[Array], finer: Grain | None = None) -> Grain:
    """The noise in RGB patches of one photo, in codes from 0 to 1. `finer` is its noise at twice the size."""
    coefficients = np.concatenate([blocks(patch, MOST_BLOCKS // len(patches)) for patch in patches])
    level, power = np.clip(coefficients[:, 0, 0] / (SIDE * 3**0.5), 0, 1), coefficients**2
    live = power[:, 0, 1:].sum(axis=1) > FLOOR  # clipped and painted blocks say nothing of the others
    if live.mean() > FLAT_SHARE:
        level, power = level[live], power[live]
    by_level = variance_by_level(level, power) if finer is None else finer.by_level
    power /= by_level.T[np.rint(level * (len(LEVELS) - 1)).astype(int), :, None]
    by_pattern = np.empty((3, AREA))
    for half in (ORDER % 2 == 0, ORDER % 2 == 1):
        # Blocks are chosen by some coefficients and measured by the others, or they would look too quiet.
        roughness = power[:, 0] @ ((~half & (ORDER > 0)) / np.maximum(ORDER, 1))
        flat = power[flattest(roughness)][..., half]
        by_pattern[:, half] = np.minimum(flat, OUTLYING * np.median(flat.mean(axis=2), axis=0)[:, None]).mean(axis=0)
    if finer is None:
        most = MOST_OVER_MIDDLE * by_pattern[:, between(3, 5)].mean(axis=1, keepdims=True)
        most = np.maximum(most, MOST_OVER_MIDDLE * by_pattern[:, between(9, 14)].mean(axis=1, keepdims=True))
    else:
        most = MOST_OVER_FINER * finer.by_pattern[:, between(1, 3)].mean(axis=1, keepdims=True) / 4
    by_pattern = np.minimum(by_pattern, most)
    return Grain(np.maximum(by_pattern, LEAST_OF_MEAN * by_pattern.mean(axis=1, keepdims=True)) + 1e-4, by_level)


def between(coarsest: int, finest: int) -> Array:
    return np.asarray((coarsest <= ORDER) & (finest >= ORDER))


def blocks(patch: Array, most: int) -> Array:
    """(n, 3, 64) coefficients of luma and chroma. The step is odd, so it meets all phases of JPEG's own grid."""
    if min(patch.shape[:2]) < SIDE:
        patch = np.pad(patch, [(0, SIDE), (0, SIDE), (0, 0)], "symmetric")
    step = max(round(np.sqrt(patch.shape[0] * patch.shape[1] / most)), 5) | 1
    windows = np.lib.stride_tricks.sliding_window_view(patch, (SIDE, SIDE), axis=(0, 1))[::step, ::step]
    return np.asarray(OPPONENT @ (windows.reshape(-1, AREA) @ PATTERNS.T).reshape(-1, 3, AREA))


def variance_by_level(level: Array, power: Array) -> Array:
    """From slanted patterns, which upright edges leave alone, in the blocks whose other patterns are weakest."""
    slanted = (np.minimum.outer(_ORDERS, _ORDERS).ravel() >= 2) & between(4, 9)
    roughness, fine = power[:, 0] @ (between(1, 7) & ~slanted), power @ np.float32(slanted / slanted.sum())
    bins = np.array_split(np.argsort(level), np.clip(len(level) // BLOCKS_A_BIN, 1, MOST_BINS))
    chosen = [members[flattest(roughness[members])] for members in bins]
    centres = np.array([level[members].mean() for members in chosen])
    variances = np.array([np.median(fine[members], axis=0) for members in chosen])
    variances = np.maximum(variances, FLOOR + 0.02 * np.median(variances, axis=0))
    # Some levels occur only at edges. Noise grows no faster than the level, so the darker ones bound them.
    rise, sound = (centres[:, None] + PEDESTAL) ** STEEPEST, centres[:, None] > CRUSHED
    variances = np.minimum(variances, np.minimum.accumulate(np.where(sound, variances / rise, np.inf)) * rise)
    return np.array([np.interp(LEVELS, centres, variance) for variance in variances.T])


def flattest(roughness: Array) -> Array:
    return np.argsort(roughness)[: max(round(FLAT_SHARE * len(roughness)), 20)]

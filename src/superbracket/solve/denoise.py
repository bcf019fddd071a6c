"""Denoising by two passes of cosine shrinkage, a threshold and then Wiener's gain, at several scales."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array
from ..lanes import LANES, planes
from .cosines import AREA, SIDE, comb, uncomb
from .grain import Grain
from .shrink import SCRATCH_LINES, shrink

# In variances of the noise, for luma and the two chromas: the energy at which each pass keeps half of a coefficient.
Passes = Sequence[tuple[float, float, float]]
FULL: Passes = (17, 20, 20), (1.8, 2.0, 2.0)
GENTLE: Passes = (11, 16, 16), FULL[1]  # keeps more faint texture, and more noise with it
QUICK = FULL[:1]  # enough for a first guess
HANDOVER = 0.7  # pixels of Gaussian blur on what a coarser scale adds, which leaves its ringing out


@dataclass(frozen=True, eq=False)
class Support:
    """What a second photo has added: pattern k's noise is divided by 1 + strength passed[k]."""

    strength: Array  # a float32 map that spans the picture
    passed: Sequence[Array]  # (64,) float32 for each scale


def denoise(
    picture: Array,
    grains: Sequence[Grain],
    *,
    grids: int = 8,
    support: Support | None = None,
    chroma_step: tuple[int, int] = (1, 1),
    grey: bool = False,
    passes: Passes = FULL,
) -> Array:
    """Denoise (h, w, 3) float32 codes, at as many scales as there are `grains`.

    Time grows with `grids` (4, 8 or 16), the count of offset block grids that are averaged. With `grey`, the result
    is luma alone, in a third of the time.
    """
    height, width = picture.shape[:2]
    count, blocks = 1 if grey else 3, (-(-(width + SIDE) // (SIDE * LANES)) + 1) * LANES
    rows = np.pad(np.arange(height), (SIDE, SIDE + -height % SIDE), "symmetric")
    columns = np.pad(np.arange(width, dtype=np.uint32), (SIDE, blocks * SIDE - width - SIDE), "symmetric")
    combed = np.empty((count, SIDE * len(rows), blocks), np.float32)
    comb(np.ascontiguousarray(picture), rows, columns, combed)

    strength, passed = np.zeros((len(rows) // SIDE, blocks), np.float32), np.zeros(AREA, np.float32)
    if support is not None:
        cells = cv2.resize(support.strength, (-(-width // SIDE), -(-height // SIDE)), interpolation=cv2.INTER_AREA)
        strength, passed = np.pad(cells, ((1, 1), (1, blocks - 1 - cells.shape[1])), "edge"), support.passed[0]
    noisy, scratch = combed.reshape(-1, blocks), planes(SCRATCH_LINES, LANES)
    by_level, recorded, pilot = (1 / grains[0].by_level).astype(np.float32), chroma_recorded(chroma_step), noisy[:0]
    for turn, thresholds in enumerate(passes):
        by_pattern = (1 / (grains[0].by_pattern * np.c_[list(thresholds)]))[:count].astype(np.float32)
        out = np.zeros((len(noisy) + combed.shape[1], blocks), np.float32)
        shrink(noisy, pilot, offsets(grids, turn), by_pattern, by_level, strength, passed, recorded, scratch, out)
        pilot = out[: len(noisy)]
    clean = np.empty(picture.shape, np.float32)
    uncomb(pilot.reshape(combed.shape), clean)

    if len(grains) > 1:
        lower = support and Support(support.strength, support.passed[1:])
        coarse = denoise(halved(picture), grains[1:], grids=grids, support=lower, grey=grey, passes=passes)
        clean += doubled(cv2.GaussianBlur(coarse - halved(clean), (0, 0), HANDOVER), clean.shape)
    return clean


def chroma_recorded(step: tuple[int, int]) -> Array:
    """The share of each pattern's chroma that is left after averaging pixels in twos and interpolating back."""
    kept = np.cos(np.arange(SIDE) * np.pi / (2 * SIDE)) ** 3
    return np.outer(kept ** (step[0] - 1), kept ** (step[1] - 1)).ravel().astype(np.float32)


def offsets(count: int, turn: int) -> Array:
    """Evenly spread rows and columns for the block grids' corners. Each `turn` takes others."""
    n = np.arange(count)
    lattice = {4: (2 * n, 4 * n + n // 2 * 2), 8: (n, 3 * n), 16: (n, 3 * n + n // 8 * 4)}[count]
    return np.asarray((np.column_stack(lattice) + [turn, 2 * turn]) % SIDE)


def halved(picture: Array) -> Array:
    """Means of 2×2 pixels. An odd side repeats its last pixel."""
    rows, columns = picture.shape[0] % 2, picture.shape[1] % 2
    if rows or columns:
        picture = cv2.copyMakeBorder(picture, 0, rows, 0, columns, cv2.BORDER_REPLICATE)
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def doubled(picture: Array, size: Sequence[int]) -> Array:
    """A smooth enlargement of what `halved` made of a picture of this size."""
    return cv2.resize(picture, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)[: size[0], : size[1]]

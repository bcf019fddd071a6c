"""Denoising by two passes of cosine shrinkage, at several scales."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array
from .grain import Grain, measure_grain, T
from .shrink import LANES, SIDE, comb, shrink, uncomb

T.update(s1=6.0, s1c=6.0, b1=0.0, s2=1.0, s2c=1.0, b2=0.0, own=0.0, ms=0.7, scales=3)


@dataclass(frozen=True, eq=False)
class Support:
    """What a second photo adds: the noise of coefficient k in a block is divided by 1 + strength[block] passed[k]."""

    strength: Array  # a coarse map that spans the picture
    passed: Sequence[Array]  # (64,) for each scale


def halved(picture: Array) -> Array:
    """Means of 2×2 pixels. An odd side repeats its last pixel."""
    rows, columns = picture.shape[0] % 2, picture.shape[1] % 2
    if rows or columns:
        picture = cv2.copyMakeBorder(picture, 0, rows, 0, columns, cv2.BORDER_REPLICATE)
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def doubled(picture: Array, size: Sequence[int]) -> Array:
    return cv2.resize(picture, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)[: size[0], : size[1]]


def measure_scales(patches: Sequence[Array], scales: int) -> list[Grain]:
    """The noise at full size, half size and so on."""
    grains = [measure_grain(patches)]
    for _ in range(1, scales):
        patches = [halved(patch) for patch in patches]
        grains.append(measure_grain(patches, grains[-1]))
    return grains


def denoise(
    picture: Array, grains: Sequence[Grain], grids: int, support: Support | None = None, pilot: Array | None = None
) -> Array:
    """Denoise float32 RGB codes at as many scales as there are `grains`, averaging over `grids` offsets of the blocks."""
    height, width = picture.shape[:2]
    blocks = -(-(width + SIDE) // (SIDE * LANES)) * LANES + 1
    rows = np.pad(np.arange(height), (SIDE, SIDE + -height % SIDE), "symmetric")
    columns = np.pad(np.arange(width), (SIDE, blocks * SIDE - width - SIDE), "symmetric")

    def combed(source: Array) -> Array:
        planes = np.empty((3, len(rows), SIDE, blocks), np.float32)
        comb(np.ascontiguousarray(source), columns, rows, planes)
        return planes

    strength, passed = np.zeros((len(rows) // SIDE, blocks), np.float32), np.zeros(SIDE**2, np.float32)
    if support is not None:
        cells = cv2.resize(support.strength, (-(-width // SIDE), -(-height // SIDE)), interpolation=cv2.INTER_AREA)
        strength = np.pad(cells, ((1, 1), (1, blocks - 1 - cells.shape[1])), "edge")
        passed = support.passed[0]

    def shrunk(guide: Array, rule: Array, turn: int) -> Array:
        out = np.zeros_like(noisy)
        shrink(
            noisy,
            guide,
            offsets(grids, turn),
            grains[0].spectrum,
            grains[0].by_level,
            passed,
            strength,
            np.array(rule, np.float32),
            out,
        )
        return out

    noisy = combed(picture)
    guide = shrunk(noisy[:0], [[T["s1"], 0, 0]] + 2 * [[T["s1c"], T["b1"], 0]], 0) if pilot is None else combed(pilot)
    clean = np.empty(picture.shape, np.float32)
    uncomb(shrunk(guide, [[T["s2"], 0, T["own"]]] + 2 * [[T["s2c"], T["b2"], T["own"]]], 1), clean)
    if len(grains) > 1:
        lower = support and Support(support.strength, support.passed[1:])
        coarse = denoise(halved(picture), grains[1:], grids, lower, None if pilot is None else halved(pilot))
        clean += doubled(cv2.GaussianBlur(coarse - halved(clean), (0, 0), T["ms"]), clean.shape)
    return clean


def offsets(count: int, turn: int) -> Array:
    """2, 4, 8 or 16 offsets of the block grid, evenly spread. Each `turn` takes others."""
    n = np.arange(count)
    lattice = {2: (4 * n, 4 * n), 4: (2 * n, 4 * n + n // 2 * 2), 8: (n, 3 * n), 16: (n, 3 * n + n // 8 * 4)}[count]
    return np.ascontiguousarray((np.transpose(lattice) + turn * np.array([1, 2] if count > 2 else [2, 2])) % SIDE)

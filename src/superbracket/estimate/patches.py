"""Small patches of a frame, seen in the reference's view."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..lanes import LANES, below, floor, least, load, lowest, most, planes, ramp, root, size, splat, store
from ..model.lattice import grid
from ..model.motion import Motion
from ..model.shot import LUMA, Shot
from ..solve.sample import DONE
from .binning import binned, pattern_of
from .preview import UNCLIPPED, Preview

PATCH = LANES  # pixels a side, with a rim of one for gradients
CROP = 24  # a patch, with room to blur it and turn it
MOST_PATCHES = 900
SMOOTH = np.array([1, 4, 6, 4, 1], np.float32) / 16  # damps aliasing, and removes a Bayer pattern


@dataclass(frozen=True, eq=False)
class Level:
    """A grid of patches over the reference's view, each of whose pixels covers `step` of the frame's."""

    step: int
    size: tuple[int, int]

    @cached_property
    def spacing(self) -> float:
        dense = min(0.75 * PATCH * self.step, min(self.size) / 4)
        return max(dense, math.sqrt(self.size[0] * self.size[1] / MOST_PATCHES), max(self.size) / MOST_PATCHES)

    @cached_property
    def centres(self) -> Array:
        """(rows, columns, xy)"""
        rows, columns = (max(round(side / self.spacing), 1) for side in self.size)
        return grid(rows, columns, self.spacing / 2, self.spacing)


def crops(
    shot: Shot, centres: Array, side: int, step: int, mix: tuple[float, ...] = LUMA
) -> tuple[Array, Array, Array]:
    """Squares of the frame, binned by `step` and side by side: luma, fullness, and each one's corner xy."""
    frame, span = shot.frame, side * step
    pixels, period = frame.pixels, len(pattern_of(shot.frame))
    if min(frame.size) < span:
        pixels = np.pad(pixels, [(0, max(span - length, 0)) for length in frame.size] + [(0, 0)], mode="edge")
    limit = np.subtract(pixels.shape[1::-1], span)
    corners = np.clip(np.rint(centres - span / 2).astype(int), 0, limit) // period * period
    light, fullness = binned(shot, pixels, corners, (span, span), step)
    if frame.mosaic and mix == LUMA:  # in the pattern's own proportions, so that grey shows no pattern
        mix = tuple(np.bincount(pattern_of(frame).ravel()) / period**2)
    return cv2.transform(light, np.array([mix])), fullness, corners


class Smoothed(NamedTuple):
    flat: Array  # two planes with margins: luma, and the share that clips
    rows: int
    columns: int


class Reading(NamedTuple):
    """How a frame's patches are read."""

    turn: tuple[float, ...]  # the 2×2 matrix from a step in the reference to one in the frame
    step: float  # see `Level`
    size: tuple[int, int]  # the frame's
    white: float
    exposure: float


class Sampler:
    """One frame at one level: from its preview where that is fine enough, else from crops of its own pixels."""

    def __init__(self, shot: Shot, preview: Preview, level: Level, mix: tuple[float, ...] = LUMA) -> None:
        self.shot, self.level, self.mix, self.white = shot, level, mix, preview.white
        self.whole: Smoothed | None = None
        if level.step >= preview.factor and mix == LUMA:
            shrink = level.step // preview.factor
            rows, columns = (side // shrink for side in preview.luma.shape)
            luma, clipped = (
                cv2.resize(plane[: rows * shrink, : columns * shrink], (columns, rows), interpolation=cv2.INTER_AREA)
                for plane in (preview.luma, (preview.fullness > UNCLIPPED).astype(np.float32))
            )
            self.whole = _smoothed(luma, clipped)

    def patches(self, motion: Motion) -> tuple[Array, Array]:
        """√light in the reference's units, and how far to trust it, each (patches, PATCH²)."""
        level, shot = self.level, self.shot
        centres = motion.locate(level.centres).reshape(-1, 2)
        source, origins = self.whole, np.zeros(centres.shape, int)
        if source is None:
            luma, fullness, origins = crops(shot, centres, CROP, level.step, self.mix)
            source = _smoothed(luma, (fullness > UNCLIPPED).astype(np.float32))
            origins[:, 0] -= np.arange(len(origins)) * CROP * level.step
        turn = motion.jacobian(level.size[1] / 2, level.size[0] / 2).ravel()
        how = Reading(
            tuple(map(float, turn)), float(level.step), shot.frame.size, float(self.white), float(shot.exposure)
        )
        tone, weight = np.empty((2, len(centres), PATCH**2), np.float32)
        read_patches(source, centres, origins, how, tone, weight)
        return tone, weight


def _smoothed(luma: Array, clipped: Array) -> Smoothed:
    flat = planes(2, luma.size + luma.shape[1] + 2 * LANES + 1)
    for picture, plane in zip((luma, clipped), flat, strict=True):
        cv2.sepFilter2D(picture, -1, SMOOTH, SMOOTH, plane[LANES : LANES + luma.size].reshape(luma.shape))
    return Smoothed(flat, *luma.shape)


@kernel
def read_patches(source: Smoothed, centres: Array, origins: Array, how: Reading, tone: Array, weight: Array) -> None:
    """For each patch, the source's corner is at its `origins` in the frame. Lanes are served as in `solve.sample`."""
    flat, rows, columns = source
    (xx, xy, yx, yy), step, (height, width), white, exposure = how
    middle, rim = (PATCH - 1) / 2, 1.5 * step
    for n in range(len(centres)):
        for row in range(PATCH):
            x = centres[n, 0] + step * xx * (ramp() - middle) + step * xy * (row - middle)
            y = centres[n, 1] + step * yx * (ramp() - middle) + step * yy * (row - middle)
            inside = below(size(x - width / 2), width / 2 - rim) * below(size(y - height / 2), height / 2 - rim)
            u = least(most((x + (0.5 - origins[n, 0])) / step - 0.5, 0.0), columns - 1)
            v = least(most((y + (0.5 - origins[n, 1])) / step - 0.5, 0.0), rows - 1)
            index = floor(v) * columns + floor(u) - ramp() + LANES
            across, down = u - floor(u), v - floor(v)
            value = trust = splat(0.0)
            first = lowest(index)
            while first < DONE / 2:
                served = below(index, first + 0.5)
                for lower in range(2):
                    for right in range(2):
                        i = int(first) + lower * columns + right
                        share = served * (down if lower else 1 - down) * (across if right else 1 - across)
                        light, unspoilt = load(flat, 0, i) / white, most(1 - 6 * load(flat, 1, i), 0.0)
                        value += share * root(most(light, 1e-6) / exposure)
                        trust += share * unspoilt * least(most(light / 0.003, 0.02), 1.0)
                index += served * DONE
                first = lowest(index)
            store(tone, n, row * PATCH, value)
            store(weight, n, row * PATCH, inside * trust)

"""Small patches of a frame, seen in the reference's view, and the shift that matches each to a template."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..colour import Array
from ..model.lattice import grid
from ..model.motion import Motion
from ..model.shot import LUMA, Shot
from .preview import UNCLIPPED, Preview, binned, pattern_of

PATCH = 16  # pixels a side, with a rim of one for gradients
CROP = 24  # a patch, with room to blur it and turn it
MOST_PATCHES = 900
BEST_PIXELS = 0.02  # aliasing leaves no single patch better than this
CORRELATED = 8.0  # blurred pixels to each independent one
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

    @cached_property
    def offsets(self) -> Array:
        """(PATCH², xy) from a patch's centre."""
        return grid(PATCH, PATCH, -(PATCH - 1) / 2 * self.step, self.step).reshape(-1, 2)


def crops(
    shot: Shot, centres: Array, side: int, step: int, mix: tuple[float, ...] = LUMA
) -> tuple[Array, Array, Array]:
    """Squares of the frame, binned by `step` and stacked downwards: luma, fullness, and each one's corner xy."""
    frame, span = shot.frame, side * step
    pixels, period = frame.pixels, len(pattern_of(shot.frame))
    if min(frame.size) < span:
        pixels = np.pad(pixels, [(0, max(span - length, 0)) for length in frame.size] + [(0, 0)], mode="edge")
    limit = np.subtract(pixels.shape[1::-1], span)
    corners = np.clip(np.rint(centres - span / 2), 0, limit).astype(int) // period * period
    rows = pixels.reshape(len(pixels), -1)
    squares = sliding_window_view(rows, (span, span * pixels.shape[2]))[corners[:, 1], corners[:, 0] * pixels.shape[2]]
    light, fullness = binned(shot, squares.reshape(-1, span, pixels.shape[2]), step)
    if frame.mosaic and mix == LUMA:  # in the pattern's own proportions, so that grey shows no pattern
        mix = tuple(np.bincount(pattern_of(frame).ravel()) / period**2)
    return cv2.transform(light, np.array([mix])), fullness, corners


class Sampler:
    """One frame at one level: from its preview where that is fine enough, else from crops of its own pixels."""

    def __init__(self, shot: Shot, preview: Preview, level: Level, mix: tuple[float, ...] = LUMA) -> None:
        self.shot, self.level, self.mix, self.white = shot, level, mix, preview.white
        self.whole: tuple[Array, Array] | None = None
        if level.step >= preview.factor and mix == LUMA:
            shrink = level.step // preview.factor
            rows, columns = (side // shrink for side in preview.luma.shape)
            luma, clipped = (
                cv2.resize(plane[: rows * shrink, : columns * shrink], (columns, rows), interpolation=cv2.INTER_AREA)
                for plane in (preview.luma, (preview.fullness > UNCLIPPED).astype(np.float32))
            )
            self.whole = self._smoothed(luma, clipped)

    def _smoothed(self, luma: Array, clipped: Array) -> tuple[Array, Array]:
        """√light in the reference's units, and how far to trust it."""
        light, spoilt = (cv2.sepFilter2D(plane, -1, SMOOTH, SMOOTH) for plane in (luma, clipped))
        light = light / np.float32(self.white)
        tone = np.sqrt(np.maximum(light, 1e-6) / np.float32(self.shot.exposure))
        return tone, np.maximum(1 - 6 * spoilt, 0) * np.clip(light / 0.003, 0.02, 1)

    def patches(self, motion: Motion) -> tuple[Array, Array]:
        """Tones and weights, each (patches, PATCH²)."""
        level, (height, width) = self.level, self.shot.frame.size
        centres = motion.locate(level.centres).reshape(-1, 2)
        turned = (level.offsets @ motion.jacobian(level.size[1] / 2, level.size[0] / 2).T).astype(np.float32)
        x, y = (centres[:, axis, None] + turned[:, axis] for axis in range(2))
        rim = 1.5 * level.step
        inside = (np.abs(x - width / 2) < width / 2 - rim) & (np.abs(y - height / 2) < height / 2 - rim)
        if self.whole is None:
            luma, fullness, corners = crops(self.shot, centres, CROP, level.step, self.mix)
            planes = self._smoothed(luma, (fullness > UNCLIPPED).astype(np.float32))
            corners[:, 1] -= np.arange(len(corners)) * CROP * level.step
            x, y = x - corners[:, :1].astype(np.float32), y - corners[:, 1:].astype(np.float32)
        else:
            planes = self.whole
        x, y = (np.asarray((along + 0.5) / level.step - 0.5, np.float32) for along in (x, y))
        tone, weight = (cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for plane in planes)
        return tone, weight * inside


def shifts(tone: Array, template: Array, weight: Array) -> tuple[Array, Array, Array]:
    """One Lucas–Kanade step for each patch, which may also differ by a gain and an offset.

    Returns how far the frame's patch lies from where it was read (n, xy), the precision of that (n, 2, 2), and
    how alike the two are (n,).
    """
    count, inner = len(tone), np.s_[:, 1:-1, 1:-1]
    tone, template, weight = (plane.reshape(count, PATCH, PATCH) for plane in (tone, template, weight))
    both = tone + template
    across, down = both[:, 1:-1, 2:] - both[:, 1:-1, :-2], both[:, 2:, 1:-1] - both[:, :-2, 1:-1]
    terms = np.stack([across, down, both[inner], (template - tone)[inner]], axis=1).reshape(count, 4, -1)
    weight = weight[inner].reshape(count, 1, -1)
    support = weight.sum(axis=2, keepdims=True) + 1e-6
    terms -= terms @ weight.transpose(0, 2, 1) / support
    sums = ((terms * weight) @ terms.transpose(0, 2, 1)).astype(np.float64)
    contrast = sums[:, 2, 2] + 1e-20
    sums -= sums[:, :, 2, None] * sums[:, None, 2] / (1.01 * contrast[:, None, None])
    tensor, pull = sums[:, :2, :2] / 16, sums[:, :2, 3] / 4  # the gradients are four times too large
    ridge = (1e-3 * np.trace(tensor, axis1=1, axis2=2) + 1e-20)[:, None, None] * np.eye(2)
    shift = (inverse(tensor + ridge) @ pull[..., None])[..., 0]
    left = np.maximum(sums[:, 3, 3] - (shift * pull).sum(axis=1), 0) + 1e-5 * contrast
    alike = np.clip((contrast - left) / (contrast + left), 0, 1) ** 6
    free = np.maximum(support.ravel() / (weight.max(axis=(1, 2)) + 1e-6) / CORRELATED - 4, 0)
    precision = tensor * (alike * free / left)[:, None, None] + 1e-6 * np.eye(2)
    return np.clip(shift, -2, 2), inverse(inverse(precision) + BEST_PIXELS**2 * np.eye(2)), alike


def inverse(matrices: Array) -> Array:
    """Of symmetric 2×2 matrices, several times faster than LAPACK."""
    determinant = matrices[..., 0, 0] * matrices[..., 1, 1] - matrices[..., 0, 1] ** 2
    return np.asarray(matrices[..., ::-1, ::-1] * np.array([[1, -1], [-1, 1]]) / determinant[..., None, None])

"""How both shots' codes stand for light.

Each curve is the file's own, with a gain of its own between each two knots, so it rises whatever the gains are.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..solve.cosines import OPPONENT
from ..tiles import Box
from .align import resizing
from .shot import CODES


@dataclass(frozen=True, eq=False)
class Tones:
    """A dark pixel's light is shading × dark(mixed(codes)), and a bright pixel's is bright(code)."""

    dark_ramps: Array  # (segments, CODES): the light that the file's curve has gained within each segment
    dark_gains: Array  # (3, segments) logarithms
    dark_black: Array  # (3,) the light of code 0
    mixing: Array  # (3, 2) what the two chromas add to each channel: cameras render colour otherwise in shadow
    bright_ramps: Array
    bright_gains: Array  # (segments,)
    bright_black: float
    shading: Array  # (h, w, 3) float32, spread over the picture: phones tone each shot locally

    @cached_property
    def dark(self) -> Array:
        return table(self.dark_black[:, None] + np.exp(self.dark_gains) @ self.dark_ramps)

    @cached_property
    def bright(self) -> Array:
        return table(self.bright_black + np.exp(self.bright_gains) @ self.bright_ramps)

    @cached_property
    def dark_slope(self) -> Array:
        return slope(self.dark)

    @cached_property
    def bright_slope(self) -> Array:
        return slope(self.bright)

    @cached_property
    def matrix(self) -> Array:
        return np.asarray(np.eye(3) + self.mixing @ OPPONENT[1:])

    def mixed(self, codes: Array) -> Array:
        return cv2.transform(codes, self.matrix)

    def shading_in(self, box: Box, size: tuple[int, int]) -> Array:
        """The gains in a window of the picture, when that is drawn at `size`."""
        to_grid = resizing(size, self.shading.shape)[:2] @ [[1, 0, box.left], [0, 1, box.top], [0, 0, 1]]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.shading, to_grid, (box.width, box.height), None, flags, cv2.BORDER_REPLICATE)

    def light(self, codes: Array, box: Box, size: tuple[int, int]) -> Array:
        """The light of the dark shot's codes in a window."""
        return cv2.multiply(look_up(self.mixed(codes), self.dark), self.shading_in(box, size))


def table(values: Array) -> Array:
    """Values at evenly spaced codes, for all channels or for each, in the form that `look_up` takes."""
    return np.array(np.broadcast_to(values, (3, values.shape[-1])), np.float32, order="C")


def slope(curve: Array) -> Array:
    return table(np.maximum(np.gradient(curve, CODES[1], axis=1), 1e-6))


def look_up(codes: Array, tables: Array) -> Array:
    """Float32 RGB codes through a table for each channel. Beyond 0 and 1 the tables run on straight."""
    values = np.empty(codes.shape, np.float32)
    interpolate(codes.ravel(), tables, values.ravel())
    return values


@kernel
def interpolate(codes: Array, tables: Array, values: Array) -> None:
    last = np.float32(tables.shape[1] - 1)
    for pixel in range(len(codes) // 3):
        for c in range(3):
            n = np.uint64(3 * pixel + c)
            place = codes[n] * last
            knot = np.uint32(min(max(place, np.float32(0)), last - np.float32(1)))
            below = tables[c, knot]
            values[n] = below + (place - np.float32(knot)) * (tables[c, knot + np.uint32(1)] - below)

"""Painting in linear light, at any size, on a stage of fixed units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from ..colour import Array, decode_srgb

STAGE_WIDTH, STAGE_HEIGHT = 1500, 1000
OVERSAMPLING = 3  # of shapes and letters, for smooth edges
FONT_PIXELS = 48  # letters are drawn at this size and then scaled, so that their shapes do not depend on size

Pattern = Callable[[Array, Array], Array]
"""Colours from stage x and y."""


def colour(code: str) -> Array:
    """A hex sRGB colour as linear light."""
    return decode_srgb(np.array(list(bytes.fromhex(code))) / 255).astype(np.float32)


def rgb(red: float, green: float, blue: float) -> Array:
    return np.array([red, green, blue], np.float32)


def blend(first: Array, second: Array, share: Array) -> Array:
    share = np.clip(share, 0, 1)
    return np.asarray(first * (1 - share) + second * share)


@dataclass(frozen=True, eq=False)
class Shape:
    """How much of each pixel a shape covers, within its bounding box."""

    top: int
    left: int
    cover: Array


class Canvas:
    """What reflects the room's light, and what glows by itself. The stage is cropped to fill the picture."""

    def __init__(self, height: int, width: int, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.zoom = max(height / STAGE_HEIGHT, width / STAGE_WIDTH)
        self.origin = (np.array([STAGE_WIDTH, STAGE_HEIGHT]) - np.array([width, height]) / self.zoom) / 2
        self.x = (self.origin[0] + (np.arange(width) + 0.5) / self.zoom).astype(np.float32)[None, :, None]
        self.y = (self.origin[1] + (np.arange(height) + 0.5) / self.zoom).astype(np.float32)[:, None, None]
        self.reflectance = np.zeros((height, width, 3), np.float32)
        self.glow = np.zeros((height, width, 3), np.float32)
        self.lattice = cv2.GaussianBlur(self.rng.standard_normal((768, 768), np.float32), (0, 0), 1.5) * 5

    def noise(self, x: Array, y: Array, octaves: int = 4, roughness: float = 0.6) -> Array:
        """Fractal noise of about unit spread, from features a unit wide down to those that can still be drawn."""
        x, y = (np.ascontiguousarray(axis[..., 0], np.float32) for axis in np.broadcast_arrays(x, y))
        middle = [axis[len(axis) // 2 :][:2, :2] for axis in (x, y)]
        step = max(float(np.abs(np.diff(axis, axis=n)).max(initial=0)) for axis in middle for n in (0, 1))
        total = np.zeros(x.shape, np.float32)
        for octave in range(octaves):
            if step * 2**octave < 1:
                at = [(axis * 4 * 2**octave + 97 * octave) % 1534 for axis in (x, y)]
                layer = cv2.remap(self.lattice, at[0], at[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT_101)
                total += roughness**octave * layer
        return total[..., None]

    def polygon(self, points: ArrayLike) -> Shape:
        at = (np.asarray(points, float) - self.origin) * self.zoom
        corner = np.floor(at.min(axis=0)).astype(int)
        width, height = np.ceil(at.max(axis=0)).astype(int) - corner + 1
        fine = np.zeros((height * OVERSAMPLING, width * OVERSAMPLING), np.uint8)
        sixteenths = np.round(((at - corner) * OVERSAMPLING - 0.5) * 16).astype(np.int32)
        cv2.fillPoly(fine, [sixteenths], (255,), cv2.LINE_8, 4)
        cover = cv2.resize(fine, (int(width), int(height)), interpolation=cv2.INTER_AREA)
        return Shape(corner[1], corner[0], cover / np.float32(255))

    def box(self, x: float, y: float, width: float, height: float) -> Shape:
        return self.polygon([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])

    def oval(self, x: float, y: float, half_width: float, half_height: float) -> Shape:
        turn = np.linspace(0, 2 * np.pi, 96)
        return self.polygon(np.column_stack([x + half_width * np.cos(turn), y + half_height * np.sin(turn)]))

    def stroke(self, points: ArrayLike, half_width: ArrayLike) -> Shape:
        """A ribbon along a path. With a width for each point, it is a leaf or a vase."""
        path = np.asarray(points, float)
        along = np.gradient(path, axis=0)
        side = along[:, ::-1] * (1, -1) / np.hypot(*along.T)[:, None] * np.reshape(half_width, (-1, 1))
        return self.polygon(np.concatenate([path + side, (path - side)[::-1]]))

    def text(self, words: str, x: float, y: float, size: float, *, upright: bool = True) -> Shape:
        """One line, centred on a point. Not upright, it reads downwards, as on a spine."""
        letters = lettering(words) if upright else np.ascontiguousarray(np.rot90(lettering(words), -1))
        height, width = (max(1, round(side * size / FONT_PIXELS * self.zoom)) for side in letters.shape)
        left, top = np.round((np.array([x, y]) - self.origin) * self.zoom - (width / 2, height / 2)).astype(int)
        return Shape(top, left, cv2.resize(letters, (width, height), interpolation=cv2.INTER_AREA))

    def paint(self, shape: Shape, paint: Array | Pattern, *, glowing: bool = False, opacity: float = 1) -> None:
        rows, columns, cover = self.visible(shape)
        if cover.size:
            colours = paint(self.x[:, columns], self.y[rows]) if callable(paint) else np.asarray(paint, np.float32)
            for layer in (self.reflectance, self.glow):
                layer[rows, columns] *= 1 - opacity * cover
            (self.glow if glowing else self.reflectance)[rows, columns] += opacity * cover * colours

    def shade(self, shape: Shape, softness: float, gain: ArrayLike = 0.4) -> None:
        """Multiply the light on what is painted so far: a soft shadow, or with a gain above 1 a patch of sun."""
        sigma = softness * self.zoom
        margin = int(3 * sigma) + 1
        soft = cv2.stackBlur(np.pad(shape.cover, margin), (2 * int(2.4 * sigma) + 3,) * 2)
        rows, columns, cover = self.visible(Shape(shape.top - margin, shape.left - margin, soft))
        self.reflectance[rows, columns] *= 1 + np.clip(cover, 0, 1) * (np.asarray(gain, np.float32) - 1)

    def visible(self, shape: Shape) -> tuple[slice, slice, Array]:
        height, width = self.glow.shape[:2]
        top, bottom = np.clip([shape.top, shape.top + shape.cover.shape[0]], 0, height)
        left, right = np.clip([shape.left, shape.left + shape.cover.shape[1]], 0, width)
        cover = shape.cover[max(top - shape.top, 0) :, max(left - shape.left, 0) :][: bottom - top, : right - left]
        return slice(top, bottom), slice(left, right), cover[..., None]


@cache
def lettering(words: str) -> Array:
    font = ImageFont.load_default(FONT_PIXELS)
    sheet = Image.new("L", (int(font.getlength(words)) + 4, FONT_PIXELS * 5 // 4))
    ImageDraw.Draw(sheet).text((2, 0), words, 255, font)
    return np.asarray(sheet, np.float32) / 255

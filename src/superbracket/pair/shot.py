"""One shot of the pair, as codes from 0 to 1 from which any window can be cut, at any power-of-two size."""

from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from ..colour import Array, decode_srgb
from ..compiled import kernel
from ..frame import Frame
from ..solve.denoise import halved
from ..solve.grain import Grain, measure_grain
from ..tiles import Box
from .align import resizing, warped, zooming

CODES = np.linspace(0, 1, 1021)  # at which curves are tabulated; every 8-bit code is among them
CLIPPED = 0.98  # code; JPEG's error leaves clipped pixels a little under the top
TOP = 65535
TOE = 0.004  # of white; linear light is coded by the root of itself plus this, which keeps its noise below black
PEDESTAL = np.float32(0.03)  # code; near black, curves are straight
SCALES = 3  # at which one level is denoised
SMALLEST = 200  # pixels on the long side of the last level, at most
GLANCE = 400  # likewise
BAND = 32  # rows converted at a time, which stay in the cache


@dataclass(frozen=True, eq=False)
class Shot:
    """Noise is about even along the codes, as it is in a gamma-coded file."""

    frame: Frame
    levels: list[Array]  # (h, w, 3) uint8 or uint16, each half the size of the one before
    grains: list[Grain]  # the noise at each level, and at those that the last one is denoised with
    curve: Array  # light at CODES by the file's own account, up to 1
    linear: bool  # the curve is known, and not only claimed
    white: float  # the file's value for a light of 1; above 1 in float files that reach further

    def size(self, level: int = 0) -> tuple[int, int]:
        return self.levels[level].shape[0], self.levels[level].shape[1]

    def chroma_step(self, level: int) -> tuple[int, int]:
        return (1, 1) if level else self.frame.chroma_step

    def level_within(self, side: int) -> int:
        """The first level whose long side is at most this."""
        return next((n for n, level in enumerate(self.levels) if max(level.shape) <= side), len(self.levels) - 1)

    def glance(self) -> Array:
        """The smallest level that still shows the view well."""
        return self.whole(self.level_within(GLANCE))

    def whole(self, level: int) -> Array:
        return as_codes(self.levels[level])

    def window(self, box: Box, level: int) -> Array:
        return as_codes(mirrored(self.levels[level], box))

    def seen_from(self, homography: Array, box: Box, level: int) -> tuple[Array, Array]:
        """A window of another view, and where this shot covers it. `homography` leads from that view, at full size."""
        corner = np.array([[1, 0, box.left], [0, 1, box.top], [0, 0, 1]])
        source = min(level, len(self.levels)) - 1
        to_full, size = homography @ zooming(2**level) @ corner, (box.width, box.height)
        if source >= 0:
            # Interpolating linearly at twice the size blurs little, and is much faster than Lanczos' kernel.
            pose = zooming(0.5**source) @ to_full @ zooming(0.5)
            codes = binned(warped(self.levels[source], pose, (2 * box.width, 2 * box.height)))
        else:
            codes = as_codes(warped(self.levels[0], to_full, size, cv2.INTER_LANCZOS4))
        alpha = np.full((1, 1), 255, np.uint8) if self.frame.alpha is None else self.frame.alpha
        to_alpha = resizing(self.size(), alpha.shape) @ to_full
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return codes, cv2.warpPerspective(alpha, to_alpha, size, flags=flags) == 255


def as_codes(pixels: Array) -> Array:
    return np.asarray(np.multiply(pixels, np.float32(1 / np.iinfo(pixels.dtype).max), dtype=np.float32))


def binned(pixels: Array) -> Array:
    """Codes at half the size. Blur averages light, and so must this: light is about the square of a code."""
    codes = np.empty(((len(pixels) + 1) // 2, (pixels.shape[1] + 1) // 2, 3), np.float32)
    top = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    bin_squares(pixels.reshape(len(pixels), -1), np.float32(1 / top), codes.reshape(len(codes), -1))
    return codes


@kernel
def bin_squares(rows: Array, scale: np.float32, out: Array) -> None:
    """Rows of RGB. An odd side repeats its last pixel."""
    width = rows.shape[1]
    sums = np.empty(width + 3, np.float32)
    for y in range(len(out)):
        upper, lower, line = rows[2 * y], rows[min(2 * y + 1, len(rows) - 1)], out[y]
        for n in range(width):
            one, other = np.float32(upper[n]) * scale + PEDESTAL, np.float32(lower[n]) * scale + PEDESTAL
            sums[n] = one * one + other * other
        for c in range(3):
            sums[width + c] = sums[width - 3 + c]
        for x in range(len(line) // 3):
            for c in range(3):
                line[np.uint64(3 * x + c)] = sums[np.uint64(6 * x + c)] + sums[np.uint64(6 * x + 3 + c)]
        for n in range(len(line)):
            line[n] = np.sqrt(line[n]) * np.float32(0.5) - PEDESTAL


def mirrored(picture: Array, box: Box) -> Array:
    """A copy of a window that may reach past the picture's edges."""
    top, left = max(box.top, 0), max(box.left, 0)
    inside = picture[top : box.top + box.height, left : box.left + box.width]
    above, before = top - box.top, left - box.left
    below, after = box.height - above - inside.shape[0], box.width - before - inside.shape[1]
    return cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REFLECT)


def spread_boxes(size: tuple[int, int], side: int, most: int) -> list[Box]:
    """Boxes that tile a picture or, if that takes more than `most`, are spread evenly over it."""
    counts = -(-np.array(size) // side)
    if counts.prod() > most:
        counts = np.clip(counts * np.sqrt(most / counts.prod()), 1, most).astype(int)
    spans = []
    for length, count in zip(size, counts, strict=True):
        cell = -(-length // int(count))
        edge = min(cell, side)
        spans.append([(min(n * cell + (cell - edge) // 2, length - edge), edge) for n in range(count)])
    return [Box(top, left, height, width) for top, height in spans[0] for left, width in spans[1]]


def claimed_curve(frame: Frame) -> Array:
    """Light at CODES. Without a profile, raw, float and 16-bit grey data are linear and the rest is sRGB."""
    if frame.curve is not None:
        return np.asarray(np.interp(CODES, np.linspace(0, 1, len(frame.curve)), frame.curve))
    deep_grey = frame.pixels.shape[2] == 1 and frame.pixels.dtype == np.uint16
    return CODES if frame.sensor or frame.pixels.dtype.kind == "f" or deep_grey else decode_srgb(CODES)


def shot_from(frame: Frame) -> Shot:
    """A frame that is not raw, as a shot."""
    pixels, curve, white = frame.pixels, claimed_curve(frame), 1.0
    linear = bool(np.abs(curve - CODES).max() < 0.01)
    if linear:
        white = max(1.0, float(pixels.max()) / frame.top_code)
        pixels, curve = rooted(pixels, white * frame.top_code)
    elif pixels.dtype.kind == "f":
        pixels = np.rint(np.clip(pixels, 0, 1) * TOP).astype(np.uint16)
    levels = [np.repeat(pixels, 3, axis=2) if pixels.shape[2] == 1 else pixels]
    while max(levels[-1].shape) > SMALLEST:
        last = levels[-1]
        levels.append(np.empty(((last.shape[0] + 1) // 2, (last.shape[1] + 1) // 2, 3), np.uint16))
        for top in range(0, len(last), BAND):
            levels[-1][top // 2 : (top + BAND) // 2] = binned(last[top : top + BAND]) * TOP + 0.5
    return Shot(frame, levels, grains_of(levels), curve, linear, white)


def grains_of(levels: list[Array]) -> list[Grain]:
    """Only the full size is sure to have flat ground, so each level's noise bounds the next one's."""
    grains: list[Grain] = []
    for level in levels:
        patches = [as_codes(level[box.slices]) for box in spread_boxes((len(level), level.shape[1]), 128, 30)]
        grains.append(measure_grain(patches, *grains[-1:]))
    for _ in range(1, SCALES):
        patches = [halved(patch) for patch in patches]
        grains.append(measure_grain(patches, grains[-1]))
    return grains


def recoded(merged: Frame, curve: Array, original: Frame) -> Frame:
    """Light that a merge read through this (n, 3) curve, back in the camera's codes, as the bright shot is."""
    codes, steps = np.empty(merged.pixels.shape, np.uint16), np.linspace(0.5, TOP + 0.5, len(curve))
    for top, c in product(range(0, len(codes), BAND), range(merged.pixels.shape[2])):
        codes[top : top + BAND, :, c] = np.interp(merged.pixels[top : top + BAND, :, c], curve[:, c], steps)
    return replace(merged, pixels=codes, curve=claimed_curve(original))


def rooted(light: Array, white: float) -> tuple[Array, Array]:
    """Linear pixels as 16-bit codes, and the curve that leads back."""
    low, high = (TOE / 4) ** 0.5, (1 + TOE) ** 0.5
    codes = np.empty(light.shape, np.uint16)
    for top in range(0, len(light), BAND):
        root = np.sqrt(np.maximum(light[top : top + BAND] / np.float32(white) + TOE, TOE / 4))
        codes[top : top + BAND] = np.rint((root - low) * (TOP / (high - low)))
    return codes, (low + CODES * (high - low)) ** 2 - TOE

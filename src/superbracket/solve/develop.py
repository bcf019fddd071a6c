"""Kernels that turn a window of a frame's codes into a crop of full-colour values, in the reference's units.

Values are √(light + ε). That evens out shot noise, and is close enough to a JPEG's own codes that its
luma and chroma stay apart. A crop's planes are flat, with two spare rows above the window and two below.
"""

from typing import Any, NamedTuple

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, below, load, most, root, size, splat, store, unit
from ..tiles import Box

# Planes of a crop, after red, green and blue.
FULLNESS = 3  # code / clip
CHANNEL = 4  # a mosaic's colour
SAMPLED, OWN = 5, 6  # scratch: one colour's samples, and 1 where there is one
CROP_PLANES = 7
ABSENT = 9.0  # the fullness of a pixel that is transparent, or outside the frame


class Codes(NamedTuple):
    rows: Array  # (rows, columns × channels)
    channels: int
    table: Array  # see `Shot.table`
    pattern: Array  # a mosaic's colours; empty if there is none
    clip: float


class Development(NamedTuple):
    bias: tuple[float, ...]  # added to each channel's own light
    gain: float  # from there to the reference's units
    lift: float  # ε
    mosaic: bool
    ceilings: tuple[float, ...]  # the values at which a sensor's channels clip; zeros for other frames


@inline
def inward(index: int, length: int, period: int) -> int:
    """The nearest index within a frame that has the same place in its mosaic."""
    if index >= length:
        return max(length - period + (index - length) % period, 0)
    return index if index >= 0 else min(index % period, length - 1)


@inline
def decode_run(codes: Array, channels: int, count: int, table: Array, fill: Any, crop: Array, first: int) -> None:
    """Pixels that follow each other in a row. A constant number of `channels` lets the loops vectorise."""
    green, blue = channels // 3, channels // 3 * 2
    reds, greens, blues, fullness = crop[0, first:], crop[1, first:], crop[2, first:], crop[FULLNESS, first:]
    for x in range(count):
        top = max(codes[channels * x], codes[channels * x + green], codes[channels * x + blue])
        fullness[x] = min(np.float32(top) * fill, np.float32(1))
    for x in range(count):
        r, g, b = codes[channels * x], codes[channels * x + green], codes[channels * x + blue]
        if table.shape[1] == 1:
            reds[x], greens[x], blues[x] = r * table[0, 0], g * table[1, 0], b * table[2, 0]
        else:
            reds[x], greens[x], blues[x] = table[0, np.uint64(r)], table[1, np.uint64(g)], table[2, np.uint64(b)]


@kernel
def decode(source: Codes, window: Box, crop: Array) -> None:
    """A window of a frame as its own light.

    Past the frame's edges, the edge's colours repeat and are marked absent.
    """
    (codes, channels, table, pattern, clip), (top, left, height, width) = source, window
    period, fill, columns = max(len(pattern), 1), np.float32(1 / clip), codes.shape[1] // channels
    for y in range(height):
        row, base, x = inward(top + y, len(codes), period), (y + 2) * width, 0
        while x < width:
            column = inward(left + x, columns, period)
            count = min(width - x, columns - column) if column == left + x else 1
            if channels == 3:
                decode_run(codes[row, 3 * column :], 3, count, table, fill, crop, base + x)
            else:
                decode_run(codes[row, column:], 1, count, table, fill, crop, base + x)
            for n in range(count if column != left + x or row != top + y else 0):
                crop[FULLNESS, base + x + n] = ABSENT
            x += count
        for phase in range(len(pattern)):
            colour = pattern[row % period, (left + phase) % period]
            for i in range(base + phase, base + width, period):
                crop[CHANNEL, np.uint64(i)] = colour


@inline
def compress(crop: Array, length: int, bias: tuple[float, ...], gain: float, lift: float) -> None:
    """From a frame's own light, plus each channel's `bias`, to √(light + ε) in the reference's units."""
    for plane in range(3):
        offset = bias[plane] * gain + lift
        for i in range(0, length, LANES):
            store(crop, plane, i, root(most(load(crop, plane, i) * gain + offset, 0.01 * lift)))


@inline
def tent(array: Array, plane: int, i: int, width: int) -> Lanes:
    """The 3×3 binomial mean."""
    total = splat(0.0)
    for row, share in ((i - width, 1 / 16), (i, 2 / 16), (i + width, 1 / 16)):
        total += share * (load(array, plane, row - 1) + 2 * load(array, plane, row) + load(array, plane, row + 1))
    return total


@inline
def demosaic(crop: Array, height: int, width: int) -> None:
    """Fill in a mosaic's missing colours: green first, then the others' difference from it. Samples stay exact."""
    for channel in (1, 0, 2):
        guided = 0.0 if channel == 1 else 1.0
        for i in range(2 * width, (height + 2) * width, LANES):
            own = below(size(load(crop, CHANNEL, i) - channel), 0.5)
            store(crop, SAMPLED, i, own * (load(crop, channel, i) - guided * load(crop, 1, i)))
            store(crop, OWN, i, own)
        for i in range(3 * width, (height + 1) * width, LANES):
            guess = guided * load(crop, 1, i) + tent(crop, SAMPLED, i, width) / most(tent(crop, OWN, i, width), 1e-3)
            store(crop, channel, i, size(guess + load(crop, OWN, i) * (load(crop, channel, i) - guess)))


@inline
def neutralise(crop: Array, length: int, ceilings: tuple[float, ...]) -> None:
    """Raise each clipped channel to the brightest. White balance would otherwise turn blown highlights magenta."""
    for i in range(0, length, LANES):
        brightest = most(most(load(crop, 0, i), load(crop, 1, i)), load(crop, 2, i))
        for plane in range(3):
            value = load(crop, plane, i)
            store(crop, plane, i, value + unit((value / ceilings[plane] - 0.98) / 0.015) * (brightest - value))


@kernel
def develop(crop: Array, window: Box, how: Development) -> None:
    length = (window.height + 2) * window.width
    compress(crop, length, how.bias, how.gain, how.lift)
    if how.mosaic:
        demosaic(crop, window.height, window.width)
    if how.ceilings[0]:
        neutralise(crop, length, how.ceilings)

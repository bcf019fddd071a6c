"""Kernels that read a frame at the reference's pixels.

Values are √(light + ε). That evens out shot noise, and is close enough to a JPEG's own codes that its
luma and chroma stay apart. Planes are flat, with `margin` floats before the first row and after the last.
"""

import math
from typing import Any

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, below, floor, least, load, lowest, most, ramp, root, size, splat, store, unit

FULLNESS, CHANNEL = 3, 4  # planes of a crop, after red, green and blue: code / clip, and a mosaic's colour
CROP_PLANES = 7  # the last two are scratch
ABSENT = 9.0  # the fullness of a pixel that is transparent, or outside the frame
DONE = 1e9  # past any index


@kernel
def spread(nodes: Array, origin: float, spacing: float, box: tuple[int, ...], margin: int, out: Array) -> None:
    """A lattice's values at every pixel of a box."""
    top, left, height, width = box
    last_row, last_column = nodes.shape[1] - 1, nodes.shape[2] - 1
    first = min(max(math.floor((top - origin) / spacing), 0), last_row)
    rows = np.empty((int(height / spacing) + 3, width), np.float32)
    for plane in range(len(nodes)):
        for x in range(width):
            u = min(max((left + x - origin) / spacing, 0.0), last_column)
            j, after = int(u), min(int(u) + 1, last_column)
            for k in range(len(rows)):
                i = min(first + k, last_row)
                rows[k, x] = nodes[plane, i, j] + np.float32(u - j) * (nodes[plane, i, after] - nodes[plane, i, j])
        for y in range(height):
            v = min(max((top + y - origin) / spacing, 0.0), last_row) - first
            for x in range(0, width, LANES):
                upper = load(rows, int(v), x)
                store(out, plane, margin + y * width + x, upper + (v - int(v)) * (load(rows, int(v) + 1, x) - upper))


@inline
def inward(index: int, length: int, period: int) -> int:
    """The nearest index within a frame that has the same place in its mosaic."""
    if index >= length:
        return max(length - period + (index - length) % period, 0)
    return index if index >= 0 else min(index % period, length - 1)


@inline
def decode_pixel(pixels: Array, row: int, column: Any, table: Array, fill: Any, crop: Array, i: Any) -> None:
    green, blue = pixels.shape[2] // 3, pixels.shape[2] // 3 * 2
    r, g, b = pixels[row, column, 0], pixels[row, column, green], pixels[row, column, blue]
    crop[FULLNESS, i] = min(max(r, g, b) * fill, 1.0)
    if table.shape[1] == 1:
        crop[0, i], crop[1, i], crop[2, i] = r * table[0, 0], g * table[1, 0], b * table[2, 0]
    else:
        crop[0, i], crop[1, i], crop[2, i] = table[0, np.uint64(r)], table[1, np.uint64(g)], table[2, np.uint64(b)]


@kernel
def decode(pixels: Array, table: Array, pattern: Array, clip: float, box: tuple[int, ...], crop: Array) -> None:
    """A box of a frame as its own light. Past the frame's edges, the edge's colours repeat and are marked absent."""
    top, left, height, width = box
    period, fill, columns = max(len(pattern), 1), np.float32(1 / clip), pixels.shape[1]
    start = min(max(-left, 0), width)
    stop = max(min(columns - left, width), start)
    for y in range(height):
        row, base = inward(top + y, len(pixels), period), (y + 2) * width
        for x in range(start, stop):
            decode_pixel(pixels, row, np.uint64(left + x), table, fill, crop, np.uint64(base + x))
        for n in range(start + width - stop):
            x = n if n < start else n - start + stop
            decode_pixel(
                pixels, row, np.uint64(inward(left + x, columns, period)), table, fill, crop, np.uint64(base + x)
            )
            crop[FULLNESS, base + x] = ABSENT
        for x in range(width if len(pattern) else 0):
            crop[CHANNEL, base + x] = pattern[row % period, (left + x) % period]
        for x in range(width if row != top + y else 0):
            crop[FULLNESS, base + x] = ABSENT


@kernel
def compress(crop: Array, length: int, gain: float, lift: float) -> None:
    """From a frame's own light to √(light + ε) in the reference's units."""
    for plane in range(3):
        for i in range(0, length, LANES):
            store(crop, plane, i, root(most(load(crop, plane, i) * gain + lift, 0.01 * lift)))


@inline
def tent(array: Array, plane: int, i: int, width: int) -> Lanes:
    """The 3×3 binomial mean."""
    total = splat(0.0)
    for row, share in ((i - width, 1 / 16), (i, 2 / 16), (i + width, 1 / 16)):
        total += share * (load(array, plane, row - 1) + 2 * load(array, plane, row) + load(array, plane, row + 1))
    return total


@kernel
def demosaic(crop: Array, height: int, width: int) -> None:
    """Fill in a mosaic's missing colours: green first, then the others' difference from it. Samples stay exact."""
    for channel in (1, 0, 2):
        guided = 0.0 if channel == 1 else 1.0
        for i in range(2 * width, (height + 2) * width, LANES):
            own = below(size(load(crop, CHANNEL, i) - channel), 0.5)
            store(crop, 5, i, own * (load(crop, channel, i) - guided * load(crop, 1, i)))
            store(crop, 6, i, own)
        for i in range(3 * width, (height + 1) * width, LANES):
            guess = guided * load(crop, 1, i) + tent(crop, 5, i, width) / most(tent(crop, 6, i, width), 1e-3)
            store(crop, channel, i, size(guess + load(crop, 6, i) * (load(crop, channel, i) - guess)))


@kernel
def neutralise(crop: Array, length: int, ceilings: tuple[float, ...]) -> None:
    """Raise each clipped channel to the brightest. White balance would otherwise turn blown highlights magenta."""
    for i in range(0, length, LANES):
        brightest = most(most(load(crop, 0, i), load(crop, 1, i)), load(crop, 2, i))
        for plane in range(3):
            value = load(crop, plane, i)
            store(crop, plane, i, value + unit((value / ceilings[plane] - 0.98) / 0.015) * (brightest - value))


@inline
def cubic(t: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Catmull–Rom weights of the samples at -1, 0, 1 and 2."""
    s = 1 - t
    return -0.5 * t * s * s, s + t * s * (1 - 1.5 * t), t + t * s * (1 - 1.5 * s), -0.5 * t * t * s


@inline
def cubic_row(array: Array, plane: int, i: int, w: tuple[Lanes, ...]) -> Lanes:
    left = w[0] * load(array, plane, i - 1) + w[1] * load(array, plane, i)
    return left + w[2] * load(array, plane, i + 1) + w[3] * load(array, plane, i + 2)


@inline
def bicubic(array: Array, plane: int, i: int, width: int, wx: tuple[Lanes, ...], wy: tuple[Lanes, ...]) -> Lanes:
    upper = wy[0] * cubic_row(array, plane, i - width, wx) + wy[1] * cubic_row(array, plane, i, wx)
    return upper + wy[2] * cubic_row(array, plane, i + width, wx) + wy[3] * cubic_row(array, plane, i + 2 * width, wx)


@inline
def brightened(value: Lanes, gain: Lanes, lift: float) -> Lanes:
    return root(most((value * value - lift) * gain + lift, 0.01 * lift))


@kernel
def interpolate(crop: Array, stride: int, moved: Array, place: tuple[int, ...], seen: Array) -> None:
    """The crop's colour and fullness where `moved` (xy planes) says that it saw each pixel of the block.

    Neighbouring pixels nearly always read neighbouring samples. So in place of a slow gather, each run of
    them is loaded whole, and this repeats until every lane is served.
    """
    top, left, height, width, margin = place
    for y in range(height):
        for x in range(0, width, LANES):
            i = margin + y * width + x
            u, v = load(moved, 0, i) + (left + x) + ramp(), load(moved, 1, i) + (top + y)
            wx, wy = cubic(u - floor(u)), cubic(v - floor(v))
            across, down = below(floor(u), u), below(floor(v), v)
            index = (floor(v) + 2) * stride + floor(u) - ramp()
            red = green = blue = full = splat(0.0)
            first = lowest(index)
            while first < DONE / 2:
                j, served = int(first), below(index, first + 0.5)
                red += served * bicubic(crop, 0, j, stride, wx, wy)
                green += served * bicubic(crop, 1, j, stride, wx, wy)
                blue += served * bicubic(crop, 2, j, stride, wx, wy)
                upper = most(load(crop, FULLNESS, j), across * load(crop, FULLNESS, j + 1))
                lower = most(load(crop, FULLNESS, j + stride), across * load(crop, FULLNESS, j + stride + 1))
                full += served * most(upper, down * lower)
                index += served * DONE
                first = lowest(index)
            store(seen, 0, i, most(red, 0.0))
            store(seen, 1, i, most(green, 0.0))
            store(seen, 2, i, most(blue, 0.0))
            store(seen, FULLNESS, i, full)


@kernel
def brighten(seen: Array, gain: Array, lift: float) -> None:
    for plane in range(3):
        for i in range(0, seen.shape[1], LANES):
            store(seen, plane, i, brightened(load(seen, plane, i), load(gain, plane, i), lift))


@inline
def taper(fullness: Lanes, knee: tuple[float, float]) -> Lanes:
    """1 for a sample well under saturation, falling to 0 between the knee's ends."""
    left = unit((knee[1] - fullness) / (knee[1] - knee[0]))
    return left * left


@kernel
def pick(
    crop: Array,
    stride: int,
    moved: Array,
    place: tuple[int, ...],
    gain: Array,
    weight: Array,
    reading: tuple[float, ...],
    out: Array,
) -> None:
    """For each cell of the solver's grid, the frame's own sample in it: value, weight, and xy in fine pixels.

    A cell is a pixel of the reference, moved so that its corners are fine pixels. The value is a mix of the channels.
    """
    top, left, height, width, margin = place
    red, green, blue, only, worth, grid, lift, knee0, knee1, xx, xy, yx, yy, fringe, centre_x, centre_y = reading
    middle, corner = 0.5 / grid + 0.499, (grid - 1) / 2
    for y in range(height):
        for x in range(0, width, LANES):
            i = margin + y * width + x
            u = load(moved, 0, i) + (left + x) + ramp() + fringe * (x + ramp() - centre_x)
            v = load(moved, 1, i) + (top + y) + fringe * (y - centre_y)
            column, row = floor(u + middle), floor(v + middle)
            index = (row + 2) * stride + column - ramp()
            r = g = b = full = colour = splat(0.0)
            first = lowest(index)
            while first < DONE / 2:
                j, served = int(first), below(index, first + 0.5)
                r, g, b = r + served * load(crop, 0, j), g + served * load(crop, 1, j), b + served * load(crop, 2, j)
                full += served * load(crop, FULLNESS, j)
                colour += served * load(crop, CHANNEL, j)
                index += served * DONE
                first = lowest(index)
            value = red * brightened(r, load(gain, 0, i), lift) + green * brightened(g, load(gain, 1, i), lift)
            usable = taper(full, (knee0, knee1)) * (below(size(colour - only), 0.5) if only >= 0 else splat(1.0))
            store(out, 0, i, value + blue * brightened(b, load(gain, 2, i), lift))
            store(out, 1, i, load(weight, 0, i) * usable * worth)
            store(out, 2, i, least(most(grid * (xx * (column - u) + xy * (row - v)) + corner, 0.0), grid))
            store(out, 3, i, least(most(grid * (yx * (column - u) + yy * (row - v)) + corner, 0.0), grid))

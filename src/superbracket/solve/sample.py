"""Kernels that read a frame at the reference's pixels.

Values are √(light + ε). That evens out shot noise, and is close enough to a JPEG's own codes that its
luma and chroma stay apart. Planes are flat, with `margin` floats before the first row and after the last.
"""

import math
from typing import Any

import numpy as np

from ..colour import Array
from ..compiled import brief, inline, kernel
from ..lanes import LANES, Lanes, below, floor, least, load, lowest, most, ramp, root, size, splat, store, unit

FULLNESS, CHANNEL = 3, 4  # planes of a crop, after red, green and blue: code / clip, and a mosaic's colour
CROP_PLANES = 7  # the last two are scratch
ABSENT = 9.0  # the fullness of a pixel that is transparent, or outside the frame
DONE = 1e9  # past any index

Nodes = tuple[Array, float, float]  # a lattice's values, origin and spacing
Development = tuple[tuple[float, ...], float, float, bool, tuple[float, ...]]  # ceilings of 0 are none


@inline
def node_at(pixel: int, lattice: Nodes, axis: int) -> float:
    return float(min(max((pixel - lattice[1]) / lattice[2], 0.0), lattice[0].shape[axis] - 1))


@kernel
def spread(lattice: Nodes, box: tuple[int, ...], margin: int, rows: Array, out: Array) -> None:
    """A lattice's values at every pixel of a box. `rows` is scratch: two, each a vector wider than the box."""
    (nodes, origin, spacing), (top, left, height, width) = lattice, box
    first, last = int(node_at(left, lattice, 2)), int(node_at(left + width - 1, lattice, 2))
    for plane in range(len(nodes)):
        held = -1
        for y in range(height):
            v = node_at(top + y, lattice, 1)
            if int(v) != held:
                held = int(v)
                for j in range(first, last + 1):  # each run of pixels overwrites what the one before spilt
                    start, after = origin + j * spacing - left, min(j + 1, nodes.shape[2] - 1)
                    stop = width if j == last else math.ceil(start + spacing)
                    for x in range(0 if j == first else math.ceil(start), stop, LANES):
                        share = unit((ramp() + (x - start)) * (1 / spacing))
                        for row in range(2):
                            i = min(held + row, nodes.shape[1] - 1)
                            here = nodes[plane, i, j]
                            store(rows, row, x, here + share * (nodes[plane, i, after] - here))
            for x in range(0, width, LANES):
                upper = load(rows, 0, x)
                store(out, plane, margin + y * width + x, upper + (v - held) * (load(rows, 1, x) - upper))


@brief
def bounds(lattice: Nodes, box: tuple[int, ...]) -> tuple[float, ...]:
    """On a displacement within a box: the least x and y, and the greatest."""
    nodes, (top, left, height, width) = lattice[0], box
    low_x, low_y, high_x, high_y = DONE, DONE, -DONE, -DONE
    for i in range(int(node_at(top, lattice, 1)), math.ceil(node_at(top + height - 1, lattice, 1)) + 1):
        for j in range(int(node_at(left, lattice, 2)), math.ceil(node_at(left + width - 1, lattice, 2)) + 1):
            x, y = nodes[0, i, j], nodes[1, i, j]
            low_x, low_y, high_x, high_y = min(low_x, x), min(low_y, y), max(high_x, x), max(high_y, y)
    return low_x, low_y, high_x, high_y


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
def decode(
    codes: Array, channels: int, table: Array, pattern: Array, clip: float, box: tuple[int, ...], crop: Array
) -> None:
    """A box of a frame (rows, columns × channels) as its own light.

    Past the frame's edges, the edge's colours repeat and are marked absent.
    """
    top, left, height, width = box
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
            store(crop, 5, i, own * (load(crop, channel, i) - guided * load(crop, 1, i)))
            store(crop, 6, i, own)
        for i in range(3 * width, (height + 1) * width, LANES):
            guess = guided * load(crop, 1, i) + tent(crop, 5, i, width) / most(tent(crop, 6, i, width), 1e-3)
            store(crop, channel, i, size(guess + load(crop, 6, i) * (load(crop, channel, i) - guess)))


@inline
def neutralise(crop: Array, length: int, ceilings: tuple[float, ...]) -> None:
    """Raise each clipped channel to the brightest. White balance would otherwise turn blown highlights magenta."""
    for i in range(0, length, LANES):
        brightest = most(most(load(crop, 0, i), load(crop, 1, i)), load(crop, 2, i))
        for plane in range(3):
            value = load(crop, plane, i)
            store(crop, plane, i, value + unit((value / ceilings[plane] - 0.98) / 0.015) * (brightest - value))


@kernel
def develop(crop: Array, height: int, width: int, terms: Development) -> None:
    bias, gain, lift, mosaic, ceilings = terms
    compress(crop, (height + 2) * width, bias, gain, lift)
    if mosaic:
        demosaic(crop, height, width)
    if ceilings[0]:
        neutralise(crop, (height + 2) * width, ceilings)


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


@inline
def resampled(crop: Array, stride: int, u: Lanes, v: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The crop's colour and fullness at columns `u` and rows `v`.

    Neighbouring pixels nearly always read neighbouring samples. So in place of a slow gather, each run of
    them is loaded whole, and this repeats until every lane is served.
    """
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
    return most(red, 0.0), most(green, 0.0), most(blue, 0.0), full


@inline
def interpolate(
    crop: Array, stride: int, moved: Array, place: tuple[int, ...], gain: Array, lift: float, seen: Array
) -> None:
    """The crop's colour and fullness where `moved` (xy planes) says that it saw each pixel of the block.

    The colour is multiplied by `gain`. Either that or `moved` may have no planes, which changes nothing.
    """
    top, left, height, width, margin = place
    for y in range(height):
        for x in range(0, width, LANES):
            i = margin + y * width + x
            if len(moved):
                u, v = load(moved, 0, i) + (left + x) + ramp(), load(moved, 1, i) + (top + y)
                red, green, blue, full = resampled(crop, stride, u, v)
            else:
                j = (top + y + 2) * stride + left + x
                red, green, blue, full = load(crop, 0, j), load(crop, 1, j), load(crop, 2, j), load(crop, FULLNESS, j)
            for plane, value in ((0, red), (1, green), (2, blue)):
                store(seen, plane, i, brightened(value, load(gain, plane, i), lift) if len(gain) else value)
            store(seen, FULLNESS, i, full)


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
    readings: Array,
    view: tuple[float, ...],
    layer: Array,
) -> None:
    """For each cell of the solver's grid, the frame's own sample in it: value, weight, and xy in fine pixels.

    A cell is a pixel of the reference, moved so that its corners are fine pixels. The value is a mix of the channels,
    one for each row of `readings`.
    """
    top, left, height, width, margin = place
    grid, lift, knee0, knee1, xx, xy, yx, yy, centre_x, centre_y = view
    middle, corner = 0.5 / grid + 0.499, (grid - 1) / 2
    for line in range(len(layer) * height):
        channel, y = divmod(line, height)
        (red, green, blue, only, worth, fringe), out = readings[channel], layer[channel]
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

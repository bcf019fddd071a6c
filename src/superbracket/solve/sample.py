"""Kernels that read a frame's crop at the pixels of a block."""

from typing import NamedTuple

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, below, floor, least, load, lowest, most, ramp, root, size, splat, store, unit
from .develop import CHANNEL, FULLNESS

DONE = 1e9  # past any index

Knee = tuple[float, float]  # the fullness over which a weight falls to nothing


class Place(NamedTuple):
    """Where a block lies in a crop. The block's planes are flat too, with `margin` floats before the first row."""

    top: int
    left: int
    height: int
    width: int
    margin: int
    stride: int  # the crop's width


class Picking(NamedTuple):
    """How one frame's samples are read, and placed on the solver's grid."""

    readings: Array  # a row for each channel: the mix of RGB, the one mosaic colour to keep or -1, worth, and fringe
    knee: Knee
    lift: float  # ε
    grid: float  # fine pixels to a coarse one
    turn: tuple[float, ...]  # the 2×2 matrix from a step in the frame to one in the reference
    centre: tuple[float, float]  # xy of the view's, from the block's corner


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
def interpolate(crop: Array, place: Place, moved: Array, gain: Array, lift: float, seen: Array) -> None:
    """The crop's colour and fullness where `moved` (xy planes) says that it saw each pixel of the block.

    The colour is multiplied by `gain`. Either that or `moved` may have no planes, which changes nothing.
    """
    top, left, height, width, margin, stride = place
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
def taper(fullness: Lanes, knee: Knee) -> Lanes:
    """1 for a sample well under saturation, falling to 0 between the knee's ends."""
    left = unit((knee[1] - fullness) / (knee[1] - knee[0]))
    return left * left


@kernel
def pick(crop: Array, place: Place, moved: Array, gain: Array, weight: Array, how: Picking, layer: Array) -> None:
    """For each cell of the solver's grid, the frame's own sample in it: value, weight, and xy in fine pixels.

    A cell is a pixel of the reference, moved so that its corners are fine pixels. Lanes are served as in `resampled`.
    """
    top, left, height, width, margin, stride = place
    readings, knee, lift, grid, (xx, xy, yx, yy), (centre_x, centre_y) = how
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
            usable = taper(full, knee) * (below(size(colour - only), 0.5) if only >= 0 else splat(1.0))
            store(out, 0, i, value + blue * brightened(b, load(gain, 2, i), lift))
            store(out, 1, i, load(weight, 0, i) * usable * worth)
            store(out, 2, i, least(most(grid * (xx * (column - u) + xy * (row - v)) + corner, 0.0), grid))
            store(out, 3, i, least(most(grid * (yx * (column - u) + yy * (row - v)) + corner, 0.0), grid))

"""Into the solver's grid from the frames' mean, and out of it to the result."""

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, load, log, most, splat, store
from .sample import cubic, cubic_row
from .tile import Tile, row, span
from .work import Data, Work, oppose


@inline
def enlarged(rows: Array, plane: int, i: int, weights: tuple[Lanes, ...], own: Lanes, lift: float) -> Lanes:
    """Light + ε between pixels. Beside a lamp the cubic would ring under zero."""
    value = most(cubic_row(rows, plane, i, weights), most(0.5 * own, 0.3 * lift**0.5))
    return value * value


@kernel
def start(tile: Tile, data: Data, lift: float, work: Work) -> None:
    """Begin from the frames' mean, enlarged down the columns and then along the rows."""
    mean, stride, grid, rows = data.mean, data.stride, tile.grid, work.x
    for y in range(tile.height):
        here = data.corner + y * stride - tile.start
        for a in range(grid):
            v = (a + 0.5) / grid - 0.5
            wy, above = cubic(splat(v % 1)), here - (v < 0) * stride
            for plane in range(3):
                for j in range(tile.start - LANES, tile.start + tile.width + LANES, LANES):
                    total = splat(0.0)
                    for k in range(4):
                        total += wy[k] * load(mean, plane, above + j + (k - 1) * stride)
                    store(rows, plane, j, total)
            for b in range(grid):
                u, shift = (b + 0.5) / grid - 0.5, (a * grid + b) * tile.pitch + y * tile.width
                wx = cubic(splat(u % 1))
                for j in row(tile, 0, 0):
                    for plane in range(3):
                        light = enlarged(rows, plane, j - (u < 0), wx, load(mean, plane, here + j), lift)
                        store(work.q, plane, j + shift, light)
                        store(work.u, plane, j + shift, log(light))
                        store(work.velocity, plane, j + shift, splat(0.0))
                    oppose(work.u, j + shift)


@kernel
def deliver(
    tile: Tile, q: Array, first: int, lift: float, matrix: Array, binned: bool, out: Array, box: tuple[int, ...]
) -> None:
    """Write the tile, from its coarse pixel `first` on, into a box of `out` (rows, columns, 3), through `matrix`."""
    top, left, height, width = box
    phases, grid = tile.grid**2, 1 if binned else tile.grid
    share = 1 / phases if binned else 1.0
    for phase in range(grid**2):
        for i in span(tile, phase):
            red = green = blue = splat(0.0)
            for j in range(i, i + (phases if binned else 1) * tile.pitch, tile.pitch):
                red, green, blue = red + load(q, 0, j), green + load(q, 1, j), blue + load(q, 2, j)
            red, green, blue = share * red - lift, share * green - lift, share * blue - lift
            for plane in range(3):
                store(q, plane, i, matrix[plane, 0] * red + matrix[plane, 1] * green + matrix[plane, 2] * blue)
    for y in range(height * grid):
        for column in range(grid):
            begin = tile.start + (y % grid * grid + column) * tile.pitch + first + y // grid * tile.width
            for x in range(width):
                source, target = np.uint64(begin + x), np.uint64((left + x) * grid + column)
                for plane in range(3):
                    out[top * grid + y, target, plane] = q[plane, source]

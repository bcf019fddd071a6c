"""The solver's grid over one tile, and the linear operators on it.

A fine plane is stored as grid² coarse planes, one for each position within a coarse pixel. Every neighbour is
then at a fixed distance in memory, and the frames' samples line up with the fine pixels that they touch.
Rows run into each other, which only the halo sees: its outer ring has no weight.
"""

from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, load, most, size, splat, store

CENTRE, RIGHT, DOWN, CROSS, PULL = range(5)  # planes of a fold: A's stencil (both diagonals are equal), and b


class Tile(NamedTuple):
    grid: int  # fine pixels to a coarse one, a side
    height: int  # coarse
    width: int
    start: int  # of the first phase in a plane
    pitch: int  # between phases
    across: Array  # (phases, 2 × reach + 1): the distance to the fine pixel so many columns away
    down: Array  # and rows; a diagonal's distance is the sum of the two

    @property
    def length(self) -> int:
        return 2 * self.start + self.grid**2 * self.pitch


def lay_out(grid: int, height: int, width: int, reach: int) -> Tile:
    pitch = (height * width // LANES | 1) * LANES
    steps = np.arange(-reach, reach + 1)
    row, column = (phase[:, None] for phase in np.divmod(np.arange(grid**2), grid))
    across = ((column + steps) % grid - column) * pitch + (column + steps) // grid
    down = ((row + steps) % grid - row) * grid * pitch + (row + steps) // grid * width
    return Tile(grid, height, width, (-(-reach // grid) + 1) * width + LANES, pitch, across, down)


def bilinear(tile: Tile, row: Array, column: Array, y: Array, x: Array) -> tuple[Array, Array]:
    """S for samples at fine xy within coarse pixels: the indices (4, n) that each reads, and their shares."""
    a = np.minimum(y.astype(int), tile.grid - 1) + np.array([[0], [0], [1], [1]])
    b = np.minimum(x.astype(int), tile.grid - 1) + np.array([[0], [1], [0], [1]])
    phase = a % tile.grid * tile.grid + b % tile.grid
    nodes = tile.start + phase * tile.pitch + (row + a // tile.grid) * tile.width + column + b // tile.grid
    return nodes, ((1 - np.abs(y - a)) * (1 - np.abs(x - b))).astype(np.float32)


@inline
def plain(number: int) -> int:
    """Numba compiles a kernel afresh for each literal that it is called with, but not for this."""
    return np.int64(number)  # type: ignore[return-value]


@inline
def span(tile: Tile, phase: int) -> range:
    first = tile.start + phase * tile.pitch
    return range(first, first + tile.height * tile.width, LANES)


@inline
def row(tile: Tile, phase: int, y: int) -> range:
    """A stencil that takes all phases of a row in turn finds its neighbours in the nearest cache."""
    first = tile.start + phase * tile.pitch + y * tile.width
    return range(first, first + tile.width, LANES)


@inline
def compass(tile: Tile, phase: int) -> tuple[int, int, int, int]:
    """Distances to the north, south, west and east."""
    middle = tile.down.shape[1] // 2
    down, across = tile.down, tile.across
    return down[phase, middle - 1], down[phase, middle + 1], across[phase, middle - 1], across[phase, middle + 1]


@kernel
def convolve(tile: Tile, steps: Array, taps: Array, source: Array, plane: int, out: Array, into: int) -> None:
    """A symmetric filter along rows or columns. The two in turn are the blur B, which is its own transpose."""
    middle = steps.shape[1] // 2
    for phase in range(len(steps)):
        a, b, c, d = (
            steps[phase, middle - 2],
            steps[phase, middle - 1],
            steps[phase, middle + 1],
            steps[phase, middle + 2],
        )
        centre, near, far = taps[0], taps[1], taps[2]
        for i in span(tile, phase):
            total = centre * load(source, plane, i) + near * (load(source, plane, i + b) + load(source, plane, i + c))
            store(out, into, i, total + far * (load(source, plane, i + a) + load(source, plane, i + d)))
        for k in range(3, len(taps)):
            a, d, far = steps[phase, middle - k], steps[phase, middle + k], taps[k]
            for i in span(tile, phase):
                store(
                    out, into, i, load(out, into, i) + far * (load(source, plane, i + a) + load(source, plane, i + d))
                )


@inline
def blur(tile: Tile, taps: Array, source: Array, plane: int, out: Array, into: int, scratch: Array) -> None:
    first = plain(0)
    convolve(tile, tile.across, taps, source, plane, scratch, first)
    convolve(tile, tile.down, taps, scratch, first, out, into)


@inline
def hat(x: Lanes) -> Lanes:
    return most(1 - size(x), 0.0)


@inline
def add(array: Array, plane: int, i: int, value: Lanes) -> None:
    store(array, plane, i, load(array, plane, i) + value)


@kernel
def fold(tile: Tile, samples: Array, layers: range, corner: int, stride: int, inner: Array, out: Array) -> None:
    """A = Σ SᵀWS and b = Σ SᵀWy, where S samples the fine grid bilinearly at a frame's sub-pixel positions.

    After this, a step of the solver costs the same for 3 frames as for 30. Each of `layers` is the first of a
    frame's four planes in `samples`, in which the tile starts at `corner`.
    """
    grid = tile.grid
    for plane in range(5):
        for i in range(0, out.shape[1], LANES):
            store(out, plane, i, splat(0.0))
    for y in range(tile.height):
        for a in range(grid + 1):
            for b in range(grid + 1):
                node = tile.start + (a % grid * grid + b % grid) * tile.pitch + a // grid * tile.width + b // grid
                for x in range(0, tile.width, LANES):
                    j, i = corner + y * stride + x, y * tile.width + x
                    centre = right = down = cross = pull = splat(0.0)
                    for layer in layers:
                        u, v = load(samples, layer + 2, j) - b, load(samples, layer + 3, j) - a
                        here, level, beside, beneath = hat(u), hat(v), hat(u - 1), hat(v - 1)
                        weight = load(samples, layer + 1, j) * here * level
                        pull += weight * load(samples, layer, j)
                        centre += weight * here * level
                        right += weight * beside * level
                        down += weight * here * beneath
                        cross += weight * beside * beneath
                    kept = load(inner, 0, i)
                    add(out, CENTRE, node + i, kept * centre)
                    add(out, RIGHT, node + i, kept * right)
                    add(out, DOWN, node + i, kept * down)
                    add(out, CROSS, node + i, kept * cross)
                    add(out, PULL, node + i, kept * pull)


@kernel
def misfit(tile: Tile, folded: Array, pull: float, x: Array, plane: int, out: Array, into: int) -> None:
    """pull × b - A x."""
    for phase in range(tile.grid**2):
        n, s, w, e = compass(tile, phase)
        for i in span(tile, phase):
            total = load(folded, CENTRE, i) * load(x, plane, i)
            total += load(folded, RIGHT, i) * load(x, plane, i + e) + load(folded, RIGHT, i + w) * load(x, plane, i + w)
            total += load(folded, DOWN, i) * load(x, plane, i + s) + load(folded, DOWN, i + n) * load(x, plane, i + n)
            total += load(folded, CROSS, i) * load(x, plane, i + s + e)
            total += load(folded, CROSS, i + w) * load(x, plane, i + s + w)
            total += load(folded, CROSS, i + n) * load(x, plane, i + n + e)
            total += load(folded, CROSS, i + n + w) * load(x, plane, i + n + w)
            store(out, into, i, pull * load(folded, PULL, i) - total)

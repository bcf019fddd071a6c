"""The MAP estimate over one tile, by preconditioned descent with momentum.

It minimises ½ Σ W (y - S √(B q))² + prior(u), where q + ε = exp(u) in luma and colour differences. Step lengths
are fixed, not found from sums over the tile, so neighbouring tiles take the same steps and leave no seam.
"""

from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, exp, least, load, log, most, root, splat, store
from ..model.shot import LUMA
from .prior import COLOUR, directions, reweigh, stiffness, tension
from .sample import cubic, cubic_row
from .tile import Tile, blur, convolve, fold, misfit, plain, row, span
from .weigh import WEIGHT, luma

RED, GREEN, BLUE = LUMA
LONGEST_STEP = 0.35  # in log light; the curvature is a local guess
PRIOR_CURVATURE = 1.1  # times the sum of a pixel's weights
COLOUR_DAMPING = 0.4  # of luma's curvature: a pixel's colour is not its neighbours', as the bound assumes
CHROMA_WORTH = 0.5  # the precision of a subsampled colour difference, against luma's
UNDER, OVER, COLOUR_SLACK = 1.2, 1.8, 0.1  # in log light, by which u may pass the range of the mean around it


class Data(NamedTuple):
    """A block's planes, and the place of a tile in them."""

    samples: Array
    layers: int
    mean: Array
    corner: int
    stride: int


class Settings(NamedTuple):
    lift: float  # ε
    strength: float  # of the prior
    colour_slack: float  # none for grey photos, which must stay exactly grey
    taps: Array  # of the blur
    chroma_taps: Array  # of the file's chroma blur, down and across
    rows: Array  # from red, green and blue to what is measured
    schedule: Array  # for each step: its length, its momentum, whether to reweigh before, whether to notch after
    notch: Array  # taps that damp the finest pattern of the grid, which no pixel can see
    window: Array  # under which the prior averages squared differences


class Work(NamedTuple):
    """The planes that one thread solves in."""

    folded: Array  # (channels, 5, length)
    density: Array  # 3: the data's weight around each fine pixel, by measured channel
    u: Array  # 3: log luma, blue and red differences
    velocity: Array  # 3
    q: Array  # 3: light + ε
    x: Array  # 4: √(B q), and its luma
    force: Array  # 5: minus the data term's gradient; also the prior's scratch
    weights: Array  # 8
    scratch: Array  # 1
    inner: Array  # 2, coarse: 0 on the ring where data, and where the prior, would wrap round
    bounds: Array  # 6, coarse: the least and the most that each plane of u may be
    chroma: Array  # 6, coarse: measured blue and red differences, their weight, their force, and scratch


@inline
def oppose(planes: Array, i: int) -> None:
    """From log red, green and blue to u."""
    level, red = luma(planes, i), load(planes, 0, i)
    store(planes, 0, i, level)
    store(planes, 1, i, load(planes, 2, i) - level)
    store(planes, 2, i, red - level)


@inline
def opposed(red: Lanes, green: Lanes, blue: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """A derivative by log red, green and blue, as one by u."""
    return red + green + blue, blue - BLUE / GREEN * green, red - RED / GREEN * green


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
def bound(tile: Tile, data: Data, lift: float, colour_slack: float, work: Work) -> None:
    """How far u may pass the range of the frames' mean around it.

    Samples that the model cannot explain, such as a camera's own sharpening, would otherwise ring without limit.
    """
    mean, width, around = data.mean, tile.width, work.force
    for y in range(tile.height):
        for x in range(0, width, LANES):
            j, i = data.corner + y * data.stride + x, tile.start + y * width + x
            for plane in range(3):
                store(around, plane, i, 2 * log(most(load(mean, plane, j), 0.3 * lift**0.5)))
            oppose(around, i)
    for plane in range(3):
        under, over = (UNDER, OVER) if plane == 0 else (colour_slack, colour_slack)
        for i in span(tile, 0):
            low = high = load(around, plane, i)
            for middle in (i - width, i, i + width):
                for j in (middle - 1, middle, middle + 1):
                    low, high = least(low, load(around, plane, j)), most(high, load(around, plane, j))
            store(work.bounds, plane, i, low - under)
            store(work.bounds, 3 + plane, i, high + over)


@inline
def moved(work: Work, plane: int, i: int, coarse: int) -> Lanes:
    value = load(work.u, plane, i) + load(work.velocity, plane, i)
    return least(most(value, load(work.bounds, plane, coarse)), load(work.bounds, 3 + plane, coarse))


@kernel
def measure_chroma(tile: Tile, data: Data, work: Work) -> None:
    """Subsampled colour has no aliasing to undo, so the frames' mean is its measurement."""
    mean, corner, stride = data.mean, data.corner, data.stride
    for y in range(tile.height):
        for x in range(0, tile.width, LANES):
            j, i = corner + y * stride + x, y * tile.width + x
            level, weight = luma(mean, j), CHROMA_WORTH * load(mean, WEIGHT, j) * load(work.inner, 0, i)
            store(work.chroma, 0, tile.start + i, load(mean, 2, j) - level)
            store(work.chroma, 1, tile.start + i, load(mean, 0, j) - level)
            store(work.chroma, 2, tile.start + i, weight)
            for phase in range(tile.grid**2):
                for plane in (1, 2):
                    store(work.density, plane, tile.start + phase * tile.pitch + i, weight / -(tile.grid**2))


@kernel
def pull_on_chroma(tile: Tile, coarse: Tile, taps: Array, work: Work) -> None:
    """The force on blue and red differences, through the file's own chroma blur."""
    phases, chroma, spare = tile.grid**2, work.chroma, plain(5)
    for k in range(2):
        for i in span(coarse, 0):
            total = splat(0.0)
            for j in range(i, i + phases * tile.pitch, tile.pitch):
                total += load(work.x, 2 - 2 * k, j) - load(work.x, 3, j)
            store(chroma, 3 + k, i, total / phases)
        for turn in range(2):
            convolve(coarse, coarse.down, taps[0], chroma, 3 + k, chroma, spare)
            convolve(coarse, coarse.across, taps[1], chroma, spare, chroma, 3 + k)
            if turn == 0:
                for i in span(coarse, 0):
                    store(chroma, 3 + k, i, load(chroma, 2, i) * (load(chroma, k, i) - load(chroma, 3 + k, i)) / phases)


@kernel
def pull(tile: Tile, coarse: Tile, taps: Array, chroma_taps: Array, work: Work) -> None:
    """Minus the data term's gradient by q."""
    x, force, luma_only = work.x, work.force, len(work.folded) == 1
    for plane in range(3):
        blur(tile, taps, work.q, plane, x, plane, work.scratch)
    for phase in range(tile.grid**2):
        for i in span(tile, phase):
            for plane in range(3):
                store(x, plane, i, root(most(load(x, plane, i), 0.05 * load(work.q, plane, i))))
            store(x, 3, i, luma(x, i))
    for k in range(len(work.folded)):
        misfit(tile, work.folded[k], 1.0, x, 3 if luma_only else k, force, k)
    if luma_only:
        pull_on_chroma(tile, coarse, chroma_taps, work)
    for phase in range(tile.grid**2):
        for i in span(tile, phase):
            red, green, blue = load(force, 0, i), load(force, 1, i), load(force, 2, i)
            if luma_only:
                bluer, redder = (
                    load(work.chroma, 3, i - phase * tile.pitch),
                    load(work.chroma, 4, i - phase * tile.pitch),
                )
                level = red - bluer - redder
                red, green, blue = RED * level + redder, GREEN * level, BLUE * level + bluer
            store(force, 0, i, 0.5 * red / load(x, 0, i))
            store(force, 1, i, 0.5 * green / load(x, 1, i))
            store(force, 2, i, 0.5 * blue / load(x, 2, i))
    for plane in range(3):
        blur(tile, taps, force, plane, force, plane, work.scratch)


@kernel
def step(tile: Tile, rows: Array, length: float, momentum: float, work: Work) -> None:
    """Move each pixel by its force over a bound on its curvature, a 3×3 block. `rows` is as in `Settings`."""
    u, q, force, velocity, weights = work.u, work.q, work.force, work.velocity, work.weights
    for y in range(tile.height):
        for phase in range(tile.grid**2):
            near = directions(tile, phase)
            for i in row(tile, phase, y):
                red, green, blue = load(q, 0, i), load(q, 1, i), load(q, 2, i)
                a, b, c = opposed(red * load(force, 0, i), green * load(force, 1, i), blue * load(force, 2, i))
                a += tension(u, 0, weights, 0, i, near)
                b += tension(u, 1, weights, COLOUR, i, near)
                c += tension(u, 2, weights, COLOUR, i, near)

                aa = bb = cc = ab = ac = bc = splat(0.0)
                red, green, blue = root(red), root(green), root(blue)
                for k in range(3):
                    p, r, s = opposed(rows[k, 0] * red, rows[k, 1] * green, rows[k, 2] * blue)
                    weight = -0.25 * load(work.density, k, i)
                    aa, bb, cc = aa + weight * p * p, bb + weight * r * r, cc + weight * s * s
                    ab, ac, bc = ab + weight * p * r, ac + weight * p * s, bc + weight * r * s
                extra = PRIOR_CURVATURE * stiffness(weights, COLOUR, i, near[1]) + COLOUR_DAMPING * aa + 1e-3
                aa, bb, cc = aa + PRIOR_CURVATURE * stiffness(weights, 0, i, near[1]) + 1e-3, bb + extra, cc + extra

                first = 1 / aa
                ba, ca = ab * first, ac * first
                b, bc, second = b - ba * a, bc - ba * ac, 1 / (bb - ba * ab)
                c = (c - ca * a - bc * second * b) / (cc - ca * ac - bc * bc * second)
                b = (b - bc * c) * second
                for plane, move in enumerate((a * first - ba * b - ca * c, b, c)):
                    move = momentum * load(velocity, plane, i) + length * move
                    store(velocity, plane, i, least(most(move, -LONGEST_STEP), LONGEST_STEP))


@kernel
def advance(tile: Tile, work: Work) -> None:
    for j in span(tile, 0):
        for i in range(j, j + tile.grid**2 * tile.pitch, tile.pitch):
            level, blue, red = moved(work, 0, i, j), moved(work, 1, i, j), moved(work, 2, i, j)
            store(work.u, 0, i, level)
            store(work.u, 1, i, blue)
            store(work.u, 2, i, red)
            store(work.q, 0, i, exp(level + red))
            store(work.q, 1, i, exp(level - RED / GREEN * red - BLUE / GREEN * blue))
            store(work.q, 2, i, exp(level + blue))


@kernel
def solve(tile: Tile, coarse: Tile, data: Data, settings: Settings, work: Work) -> None:
    """Improve the estimate that `start` left in `work`."""
    channels, taps = len(work.folded), settings.taps
    for phase in range(tile.grid**2):
        for i in span(tile, phase):
            store(work.x, 3, i, splat(1.0))
    for k in range(channels):
        layers = range(4 * k, 4 * channels * data.layers, 4 * channels)
        fold(tile, data.samples, layers, data.corner, data.stride, work.inner, work.folded[k])
        misfit(tile, work.folded[k], 0.0, work.x, plain(3), work.density, k)
        blur(tile, taps, work.density, k, work.density, k, work.scratch)
    if channels == 1:
        measure_chroma(tile, data, work)
    bound(tile, data, settings.lift, settings.colour_slack, work)
    for n in range(len(settings.schedule)):
        if settings.schedule[n, 2]:
            reweigh(
                tile, settings.strength, settings.window, work.u, work.inner, work.force, work.scratch, work.weights
            )
        pull(tile, coarse, taps, settings.chroma_taps, work)
        step(tile, settings.rows, settings.schedule[n, 0], settings.schedule[n, 1], work)
        if settings.schedule[n, 3]:
            blur(tile, settings.notch, work.u, plain(0), work.u, plain(0), work.scratch)
            blur(tile, settings.notch, work.velocity, plain(0), work.velocity, plain(0), work.scratch)
        advance(tile, work)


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

"""The MAP estimate over one tile, by preconditioned descent with momentum.

It minimises ½ Σ W (y - S √(B q))² + prior(u), where q + ε = exp(u) in luma and colour differences. Step lengths
are fixed, not found from sums over the tile, so neighbouring tiles take the same steps and leave no seam.
"""

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, exp, least, load, log, most, root, splat, store
from ..model.shot import LUMA
from .fidelity import measure_chroma, pull
from .prior import COLOUR, directions, reweigh, stiffness, tension
from .tile import Tile, blur, fold, misfit, plain, row, span
from .work import Data, Settings, Work, oppose

RED, GREEN, BLUE = LUMA
ROUND = 3  # steps between reweighings of the prior and the curvature
LONGEST_STEP = 0.35  # in log light; the curvature is a local guess
PRIOR_CURVATURE = 1.1  # times the sum of a pixel's weights
COLOUR_DAMPING = 0.4  # of luma's curvature: a pixel's colour is not its neighbours', as the bound assumes
UNDER, OVER, COLOUR_SLACK = 1.2, 1.8, 0.1  # in log light, by which u may pass the range of the mean around it


@inline
def opposed(red: Lanes, green: Lanes, blue: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """A derivative by log red, green and blue, as one by u."""
    return red + green + blue, blue - BLUE / GREEN * green, red - RED / GREEN * green


@kernel
def bound(tile: Tile, data: Data, lift: float, colour_slack: float, work: Work) -> None:
    """How far u may pass the range of the frames' mean around it.

    Samples that the model cannot explain, such as a camera's own sharpening, would otherwise ring without limit.
    """
    # The scratch is coarse: below its last row, a fine plane's next phase would show what an earlier tile left there.
    mean, width, around = data.mean, tile.width, work.chroma[3:]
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
def factorise(tile: Tile, rows: Array, work: Work) -> None:
    """Bound each pixel's curvature by a 3×3 block L D Lᵀ, and keep 1 / D and L. `rows` is as in `Settings`."""
    q, weights = work.q, work.weights
    for y in range(tile.height):
        for phase in range(tile.grid**2):
            behind = directions(tile, phase)[1]
            for i in row(tile, phase, y):
                aa = bb = cc = ab = ac = bc = splat(0.0)
                red, green, blue = root(load(q, 0, i)), root(load(q, 1, i)), root(load(q, 2, i))
                for k in range(3):
                    a, b, c = opposed(rows[k, 0] * red, rows[k, 1] * green, rows[k, 2] * blue)
                    weight = -0.25 * load(work.density, k, i)
                    aa, bb, cc = aa + weight * a * a, bb + weight * b * b, cc + weight * c * c
                    ab, ac, bc = ab + weight * a * b, ac + weight * a * c, bc + weight * b * c
                extra = PRIOR_CURVATURE * stiffness(weights, COLOUR, i, behind) + COLOUR_DAMPING * aa + 1e-3
                first = 1 / (aa + PRIOR_CURVATURE * stiffness(weights, 0, i, behind) + 1e-3)
                ba, ca = ab * first, ac * first
                bc, second = bc - ba * ac, 1 / (bb + extra - ba * ab)
                third = 1 / (cc + extra - ca * ac - bc * bc * second)
                for plane, factor in enumerate((first, second, third, ba, ca, bc * second)):
                    store(work.factors, plane, i, factor)


@kernel
def step(tile: Tile, length: float, momentum: float, work: Work) -> None:
    """Move each pixel by its force over its curvature."""
    u, q, force, velocity, weights, factors = work.u, work.q, work.force, work.velocity, work.weights, work.factors
    for y in range(tile.height):
        for phase in range(tile.grid**2):
            near = directions(tile, phase)
            for i in row(tile, phase, y):
                red, green, blue = load(q, 0, i), load(q, 1, i), load(q, 2, i)
                a, b, c = opposed(red * load(force, 0, i), green * load(force, 1, i), blue * load(force, 2, i))
                ba, ca, cb = load(factors, 3, i), load(factors, 4, i), load(factors, 5, i)
                a += tension(u, 0, weights, 0, i, near)
                b += tension(u, 1, weights, COLOUR, i, near) - ba * a
                c = load(factors, 2, i) * (c + tension(u, 2, weights, COLOUR, i, near) - ca * a - cb * b)
                b = load(factors, 1, i) * b - cb * c
                for plane, move in enumerate((load(factors, 0, i) * a - ba * b - ca * c, b, c)):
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
    for n in range(len(settings.lengths)):
        if n % ROUND == 0:
            reweigh(
                tile, settings.strength, settings.window, work.u, work.inner, work.force, work.scratch, work.weights
            )
            factorise(tile, settings.rows, work)
        pull(tile, coarse, taps, settings.chroma_taps, work)
        step(tile, settings.lengths[n], settings.momenta[n], work)
        if n % ROUND == ROUND - 1 and len(settings.notch):
            blur(tile, settings.notch, work.u, plain(0), work.u, plain(0), work.scratch)
            blur(tile, settings.notch, work.velocity, plain(0), work.velocity, plain(0), work.scratch)
        advance(tile, work)

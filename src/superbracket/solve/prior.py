"""The edge-preserving colour prior: ½ Σ w (Δu)² over four directions, for log luma and two log colour differences.

Each weight falls with the squared differences nearby in its own direction, so an edge is smoothed along itself
alone. Colour is far stiffer than luma, and gives way where either has an edge.
"""

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, exp, load, log, splat, store
from .tile import Tile, blur, compass, span

COLOUR = 4  # the first of the four planes of colour weights; luma's come before


@inline
def directions(tile: Tile, phase: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Distances to a pixel's four forward neighbours, and to the four behind it."""
    n, s, w, e = compass(tile, phase)
    return (e, s, s + e, s + w), (w, n, n + w, n + e)


@kernel
def reweigh(
    tile: Tile, u: Array, T: Array, smooth: Array, linked: Array, energy: Array, scratch: Array, weights: Array
) -> None:
    for phase in range(tile.grid**2):
        ahead, behind = directions(tile, phase)
        for i in span(tile, phase):
            colour = splat(0.0)
            for d in range(4):
                rise = load(u, 0, i + ahead[d]) - load(u, 0, i)
                store(energy, d, i, rise * rise * (1.0 if d < 2 else T[11]))
            for d in (ahead[0], ahead[1], behind[0], behind[1]):
                blue, red = load(u, 1, i + d) - load(u, 1, i), load(u, 2, i + d) - load(u, 2, i)
                colour += blue * blue + red * red
            store(energy, 4, i, colour)
    for plane in range(5):
        blur(tile, smooth, energy, plane, energy, plane, scratch)
    t0, t1, t2, t3, t4, t5, t6, t7, t8, t9 = T[0], T[1], T[2], T[3], T[4], T[5], T[6], T[7], T[8], T[9]
    for phase in range(tile.grid**2):
        first = tile.start + phase * tile.pitch
        for i in span(tile, phase):
            every = load(energy, 0, i) + load(energy, 1, i) + load(energy, 2, i) + load(energy, 3, i)
            colour = load(energy, 4, i)
            link = load(linked, 1, i - first)
            for d in range(4):
                own = load(energy, d, i)
                k = link * (1.0 if d < 2 else t9)
                store(weights, d, i, k * t0 * exp(-t2 * log((own + t3 * every + t1 * t1) * 100)))
                store(weights, COLOUR + d, i, k * t4 * exp(-t6 * log((own + t8 * every + t7 * colour + t5 * t5) * 100)))


@inline
def stiffness(weights: Array, first: int, i: int, behind: tuple[int, ...]) -> Lanes:
    """The sum of the weights that tie a pixel to its eight neighbours."""
    total = splat(0.0)
    for d in range(4):
        total += load(weights, first + d, i) + load(weights, first + d, i + behind[d])
    return total


@inline
def tension(u: Array, plane: int, weights: Array, first: int, i: int, near: tuple[tuple[int, ...], ...]) -> Lanes:
    """Minus the prior's gradient."""
    ahead, behind = near
    centre, total = load(u, plane, i), splat(0.0)
    for d in range(4):
        total += load(weights, first + d, i) * (load(u, plane, i + ahead[d]) - centre)
        total += load(weights, first + d, i + behind[d]) * (load(u, plane, i + behind[d]) - centre)
    return total

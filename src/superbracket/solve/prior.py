"""The edge-preserving colour prior: ½ Σ w (Δu)² over four directions, for log luma and two log colour differences.

Each weight falls with the squared differences nearby in its own direction, so an edge is smoothed along itself
alone. Colour is far stiffer than luma, and gives way where either has an edge.
"""

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import Lanes, load, splat, store
from .tile import Tile, blur, compass, span

COLOUR = 4  # the first of the four planes of colour weights; luma's come before

# A weight is a strength over the squared differences nearby plus a floor. Differences are of log light.
LUMA_STRENGTH, COLOUR_STRENGTH = 0.18, 2.0
LUMA_FLAT, COLOUR_FLAT = 0.02, 0.05  # a difference under this is no edge
LUMA_SPILL, COLOUR_SPILL = 0.004, 0.017  # how much a luma edge in any direction loosens all four
DIAGONAL = 0.35  # the share of a diagonal neighbour


@inline
def directions(tile: Tile, phase: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Distances to a pixel's four forward neighbours, and to the four behind it."""
    n, s, w, e = compass(tile, phase)
    return (e, s, s + e, s + w), (w, n, n + w, n + e)


@kernel
def reweigh(
    tile: Tile, strength: float, window: Array, u: Array, inner: Array, energy: Array, scratch: Array, weights: Array
) -> None:
    """Set the weights from the estimate `u`, whose squared differences are averaged under `window`."""
    for phase in range(tile.grid**2):
        ahead, behind = directions(tile, phase)
        for i in span(tile, phase):
            colour = splat(0.0)
            for d in range(4):
                rise = load(u, 0, i + ahead[d]) - load(u, 0, i)
                store(energy, d, i, rise * rise)
            for d in (ahead[0], ahead[1], behind[0], behind[1]):
                blue, red = load(u, 1, i + d) - load(u, 1, i), load(u, 2, i + d) - load(u, 2, i)
                colour += blue * blue + red * red
            store(energy, 4, i, colour)
    for plane in range(5):
        blur(tile, window, energy, plane, energy, plane, scratch)
    for phase in range(tile.grid**2):
        for i in span(tile, phase):
            every = load(energy, 0, i) + load(energy, 1, i) + load(energy, 2, i) + load(energy, 3, i)
            luma_floor = LUMA_FLAT**2 + LUMA_SPILL * every
            colour_floor = COLOUR_FLAT**2 + COLOUR_SPILL * every + load(energy, 4, i)
            linked = strength * load(inner, 1, i - tile.start - phase * tile.pitch)
            for d in range(4):
                own, share = load(energy, d, i), linked * (1.0 if d < 2 else DIAGONAL)
                store(weights, d, i, share * LUMA_STRENGTH / (own + luma_floor))
                store(weights, COLOUR + d, i, share * COLOUR_STRENGTH / (own + colour_floor))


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

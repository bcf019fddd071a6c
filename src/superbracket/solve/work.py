"""What a solve over one tile is given, and the planes that it works in."""

from typing import NamedTuple

from ..colour import Array
from ..compiled import inline
from ..lanes import load, planes, store
from .tile import Tile
from .weigh import luma

FINE_PLANES = {
    "density": 3,
    "u": 3,
    "velocity": 3,
    "q": 3,
    "x": 4,
    "force": 5,
    "weights": 8,
    "factors": 6,
    "scratch": 1,
}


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
    lengths: Array  # of the steps
    momenta: Array
    notch: Array  # taps that damp the finest pattern of the grid, which no pixel can see; or none
    window: Array  # under which the prior averages squared differences


class Work(NamedTuple):
    """The planes that one thread solves in."""

    folded: Array  # (channels, 5, length)
    density: Array  # the data's weight around each fine pixel, by measured channel
    u: Array  # log luma, blue and red differences
    velocity: Array
    q: Array  # light + ε
    x: Array  # √(B q), and its luma
    force: Array  # minus the data term's gradient; also the prior's scratch
    weights: Array
    factors: Array  # of each pixel's curvature
    scratch: Array
    inner: Array  # 2, coarse: 0 on the ring where data, and where the prior, would wrap round
    bounds: Array  # 6, coarse: the least and the most that each plane of u may be
    chroma: Array  # 6, coarse: measured blue and red differences, their weight, their force, and scratch


def allocate(tile: Tile, coarse: Tile, channels: int) -> Work:
    inner = planes(2, tile.height * tile.width)
    rings = inner[:, : tile.height * tile.width].reshape(2, tile.height, tile.width)
    rings[0, 1:-2, 1:-2] = rings[1, 1:-1, 1:-1] = 1
    return Work(
        folded=planes(5 * channels, tile.length).reshape(channels, 5, -1),
        inner=inner,
        bounds=planes(6, coarse.length),
        chroma=planes(6, coarse.length),
        **{name: planes(count, tile.length) for name, count in FINE_PLANES.items()},
    )


@inline
def oppose(logs: Array, i: int) -> None:
    """From log red, green and blue to u."""
    level, red = luma(logs, i), load(logs, 0, i)
    store(logs, 0, i, level)
    store(logs, 1, i, load(logs, 2, i) - level)
    store(logs, 2, i, red - level)

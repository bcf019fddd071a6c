"""What a solve over one tile is given, and the planes that it works in."""

from typing import NamedTuple

from ..colour import Array
from ..compiled import inline
from ..lanes import load, store
from .weigh import luma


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
    factors: Array  # 6: of each pixel's curvature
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

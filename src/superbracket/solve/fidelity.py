"""The data term, ½ Σ W (y - S √(B q))², and its gradient.

Where a file subsamples its colour, the samples are of luma alone, and colour is fitted to the frames' mean.
"""

from ..colour import Array
from ..compiled import kernel
from ..lanes import LANES, load, most, root, splat, store
from ..model.shot import LUMA
from .tile import Tile, blur, convolve, misfit, plain, span
from .weigh import WEIGHT, luma
from .work import Data, Work

RED, GREEN, BLUE = LUMA
CHROMA_WORTH = 0.5  # the precision of a subsampled colour difference, against luma's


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

"""Give each neighbourhood of a solved tile the light that the frames measured there.

An edge prior shaves faint stars, and a few steps of descent on √light leave bright ones several percent off. No eye
sees that, but photometry does. So the samples' light is summed over a few pixels, as is what the estimate predicts
for those same samples, and the estimate is scaled by the ratio.
"""

import cv2
import numpy as np

from ..colour import Array
from ..compiled import kernel
from .block import Block
from .tile import PULL, Tile, blur, fold, misfit
from .work import Work

SIGMA = 2.0  # pixels of the reference. Wider would move light from star to sky; narrower would bring noise back
WINDOW = (7, 7)  # within a tile's halo


def linear_samples(block: Block) -> Array:
    """The block's samples as light + ε, with weights that add up to 1 in each pixel: bright ones count in full."""
    samples = block.samples[: 4 * block.channels * block.layers].copy()
    values, weights = samples.reshape(block.layers, block.channels, 4, -1).transpose(2, 0, 1, 3)[:2]
    values *= values
    weights /= weights.sum(axis=0) + np.float32(1e-30)
    return samples


@kernel
def compare(tile: Tile, samples: Array, channel: int, corner: int, stride: int, taps: Array, work: Work) -> None:
    """Leaves Σ SᵀWy in the channel's fold, and -Σ SᵀWS B q in the first plane of `work.force`."""
    layers = range(4 * channel, len(samples), 4 * len(work.folded))
    fold(tile, samples, layers, corner, stride, work.inner, work.folded[channel])
    blur(tile, taps, work.q, channel, work.force, 1, work.scratch)
    misfit(tile, work.folded[channel], 0.0, work.force, 1, work.force, 0)


def restore_flux(tile: Tile, samples: Array, corner: int, stride: int, taps: Array, work: Work) -> None:
    """Scale `work.q`. The tile starts at `corner` among the `linear_samples`."""

    def phases(planes: Array) -> Array:
        inside = planes[..., tile.start : tile.length - tile.start]
        return inside.reshape(*planes.shape[:-1], tile.grid**2, -1)[..., : tile.height * tile.width]

    def summed(plane: Array) -> Array:
        total = np.abs(phases(plane).sum(axis=0)).reshape(tile.height, -1)
        return np.asarray(cv2.GaussianBlur(total, WINDOW, SIGMA).ravel() + np.float32(1e-25))

    for channel, folded in enumerate(work.folded):
        compare(tile, samples, channel, corner, stride, taps, work)
        light = phases(work.q[channel] if len(work.folded) == 3 else work.q)
        light *= summed(folded[PULL]) / summed(work.force[0])

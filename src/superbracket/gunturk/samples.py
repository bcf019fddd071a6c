"""A block whose samples are light itself, under the paper's weights."""

from collections.abc import Sequence

import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..model.shot import Model, Shot
from ..solve.block import Block
from ..solve.develop import develop
from ..solve.recipe import NO_KNEE, ZEROS
from ..tiles import Box
from .weights import Weights


class LinearBlock(Block):
    """The paper tests for no ghosts, so this keeps no running mean."""

    def __init__(self, model: Model, weights: Sequence[Weights], height: int, width: int, grid: int) -> None:
        super().__init__(model, height, width, grid)
        self.tables = dict(zip(model.shots, weights, strict=True))

    def add(self, shot: Shot, window: Box) -> None:
        tables, recipe, scratch = self.tables[shot], self.recipes[shot], self.scratch
        self.decode(shot, window)
        develop(self.crop, window, recipe.development._replace(bias=ZEROS))  # squaring undoes the root, and its bias
        self.spread(recipe.displacement, scratch.moved)
        layer = self.pick(shot, window, scratch.ones, scratch.ones, NO_KNEE)
        gain = self.spread(recipe.gain, scratch.gain) if shot.gain else scratch.ones
        terms = float(self.model.floor), float(tables.offset), float(tables.fallback)
        linearise(layer, gain, tables.precision, tables.usable, tables.ceilings, *terms)

    def hold_unmeasured(self) -> None:
        """Each sample's fallback weight does that."""


@kernel
def linearise(
    layer: Array,
    gain: Array,
    precision: Array,
    usable: Array,
    ceilings: Array,
    lift: float,
    offset: float,
    fallback: float,
) -> None:
    """Turn a frame's picked samples (channels, 4, length) from √(light + ε) into g(z) / t, and weigh them."""
    last = precision.shape[1] - 1
    steps = (last / ceilings).astype(np.float32)
    for i in range(layer.shape[2]):
        kept = np.float32(1)  # a file's colour coding spreads one clipped channel's error to the others
        for c in range(len(layer)):
            value, measured = layer[c, 0, i], layer[c, 1, i] > 0
            level = np.uint64(max(min(value * steps[c] + np.float32(0.5), np.float32(last)), np.float32(0)))
            kept = min(kept, usable[c, level] if measured else np.float32(1))
            layer[c, 0, i] = (value * value - lift) * gain[c, i] - offset
            layer[c, 1, i] = precision[c, level] * measured
        for c in range(len(layer)):
            layer[c, 1, i] = layer[c, 1, i] * kept + fallback

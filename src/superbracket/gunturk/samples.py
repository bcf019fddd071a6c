"""A block whose samples are light itself, under the paper's weights."""

from collections.abc import Sequence

import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..model.shot import Model, Shot
from ..solve.block import NO_KNEE, Block
from ..tiles import Box
from .weights import Weights


class LinearBlock(Block):
    """The paper tests for no ghosts, so this keeps no running mean."""

    def __init__(self, model: Model, weights: Sequence[Weights], height: int, width: int, grid: int) -> None:
        super().__init__(model, height, width, grid)
        self.tables = dict(zip(model.shots, weights, strict=True))

    def _add(self, shot: Shot, window: Box) -> None:
        tables = self.tables[shot]
        self._read(shot, window)
        layer = self._pick(shot, window, self.ones, self.ones, NO_KNEE)
        gain, terms = self._spread(shot.gain, self.gain), (self.model.floor, tables.offset, tables.fallback)
        linearise(layer, gain, tables.precision, tables.usable, tables.ceilings, tuple(map(float, terms)))

    def _hold_unmeasured(self) -> None:
        """Each sample's fallback weight does that."""


@kernel
def linearise(
    layer: Array, gain: Array, precision: Array, usable: Array, ceilings: Array, terms: tuple[float, ...]
) -> None:
    """Turn a frame's picked samples (channels, 4, length) from √(light + ε) into g(z) / t, and weigh them."""
    lift, offset, fallback = terms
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

"""The blur, the prior's strength and the frames' softness, by how well a solve predicts samples held back from it.

The 2006 paper sets these by hand, and leaves estimating them as future work.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..colour import Array
from ..model.shot import LUMA, Model
from ..solve.solver import HALO, INSIDE, RIM, TILE, Solver, settings_for
from ..tiles import Box, plan, threaded

HELD_BACK = 0.15  # of the samples
GRID = 2
SCORING_SOFTNESS = 0.005  # held-back samples on edges count as if they had this, whatever is on trial
OUTLIER = 9.0  # squared deviations


class Probe:
    """One tile, with some of its samples held back."""

    def __init__(self, model: Model, box: Box) -> None:
        self.solver = solver = Solver(model, GRID, INSIDE)
        (self.part,), block, tile = solver.gather(box), solver.block, solver.tile
        window = np.s_[..., RIM : RIM + TILE[0], RIM : RIM + TILE[1]]
        samples = block.picture(block.samples).reshape(-1, block.channels, 4, block.box.height, block.box.width)
        values, self.weights, x, y = np.moveaxis(samples[: block.layers][window], 2, 0)
        luma = np.tensordot(np.array(LUMA, np.float32), block.picture(block.mean[:3]), 1)
        self.texture = (2 * cv2.blur(luma**2, (3, 3)) - 2 * cv2.blur(luma, (3, 3)) ** 2).clip(0)[window]

        held = np.random.default_rng(0).random((block.layers, 1, *TILE), np.float32) < HELD_BACK
        self.kept = self.weights * ~held
        inside = np.zeros(TILE, bool)
        inside[HALO:-HALO, HALO:-HALO] = True
        scored = np.nonzero(held & inside & (self.weights > 0))
        layer, channel, row, column = scored
        self.layer = layer
        self.values, weight = values[scored], self.weights[scored]
        self.scoring = weight / (1 + weight * SCORING_SOFTNESS * self.texture[row, column]) / OUTLIER
        x, y = (np.minimum(along[scored], GRID - 1e-3) for along in (x, y))
        self.planes = np.full_like(channel, 3) if model.luma_only else channel
        self.nodes, self.shares = [], []
        for down, across in np.ndindex(2, 2):
            a, b = y.astype(int) + down, x.astype(int) + across
            phase = a % GRID * GRID + b % GRID
            self.nodes.append(tile.start + phase * tile.pitch + (row + a // GRID) * TILE[1] + column + b // GRID)
            self.shares.append((1 - np.abs(y - a)) * (1 - np.abs(x - b)))

    def error(self, model: Model, softness: Array) -> Array:
        self.weights[:] = self.kept / (
            1 + self.kept * self.texture * np.where(np.arange(len(self.kept)) == 0, *softness)[:, None, None, None]
        )
        self.solver.settings = settings_for(model, GRID)
        self.solver.solve_tile(self.part)
        predicted = (self.solver.work.x[self.planes, np.array(self.nodes)] * self.shares).sum(axis=0)
        e = np.log1p(self.scoring * (predicted - self.values) ** 2)
        return np.array([e.sum(), e[self.layer == 0].sum()])

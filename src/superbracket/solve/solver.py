"""Any box of the result: gather the frames into a block, and solve it tile by tile."""

import cv2
import numpy as np

from ..colour import Array
from ..model import blur
from ..model.shot import LUMA, Model
from ..tiles import Box, plan
from . import descent, transfer
from .block import Block
from .flux import linear_samples, restore_flux
from .tile import lay_out
from .work import Data, Settings, allocate

TILE = (58, 96)  # coarse pixels, with the halo: its planes stay in a core's share of the cache
HALO, NARROW_HALO = 5, 3  # coarse pixels around a tile that are solved and dropped
RIM = 3  # and those around a block, which the ghost test needs
NARROW_STEPS, NARROW_LENS = 3, 0.05  # the most steps, and the blur in pixels, that the narrow halo holds
SUBSAMPLED, WHOLE = (6 / 16, 4 / 16, 1 / 16), (1, 0, 0)  # JPEG's halving and doubling of chroma, as a blur
SHARPENING = 0.33  # of the frames' mean without a solve: it makes up for interpolating them
WIDEST_LENS = 0.7  # pixels
NOTCH = np.array([0.8, 0.15, -0.06, 0.01], np.float32)  # flat, but for taking two thirds off the finest pattern
WINDOW = 0.26  # σ in coarse pixels, over which the prior judges an edge
STEP, MOMENTUM = 1.52, 0.81  # the step is in units of the curvature's bound, and grows with the momentum
MOST_STEPS = 18  # more would reach past the halo, and show the tiles


def halo_for(model: Model, fast: bool) -> int:
    """A few steps with no lens blur to undo carry a tile's edge less far."""
    return NARROW_HALO if fast or (model.steps <= NARROW_STEPS and model.lens < NARROW_LENS) else HALO


def inside_of(halo: int) -> tuple[int, int]:
    return TILE[0] - 2 * halo, TILE[1] - 2 * halo


def settings_for(model: Model, grid: int) -> Settings:
    luma, sigma = np.array(LUMA), WINDOW * grid
    window = np.exp(-(np.arange(max(2, round(2 * sigma)) + 1) ** 2) / (2 * sigma**2))
    # Chebyshev's iteration of the fourth kind, which needs no bound on the least curvature.
    k = np.arange(1, min(model.steps * max(grid, 2) // 2, MOST_STEPS) + 1)  # a finer grid has further to go
    momenta = np.clip((2 * k - 3) / (2 * k + 1), 0, MOMENTUM)
    return Settings(
        lift=model.floor,
        strength=float(model.strength),
        colour_slack=0.0 if model.shots[0].frame.grey else descent.COLOUR_SLACK,
        taps=blur.taps(model.lens, grid, model.sampling_variance(grid)),
        chroma_taps=np.array([SUBSAMPLED if step > 1 else WHOLE for step in model.chroma_step], np.float32),
        rows=np.array([luma, [0, 0, 1] - luma, [1, 0, 0] - luma] if model.luma_only else np.eye(3), np.float32),
        lengths=(STEP * np.where(k == 1, 2 / 3, 1 + momenta)).astype(np.float32),
        momenta=momenta.astype(np.float32),
        notch=NOTCH if grid > 1 else NOTCH[:0],
        window=(window / (2 * window.sum() - 1)).astype(np.float32),
    )


class Solver:
    """One thread's planes, for boxes of at most `size` pixels of the reference."""

    def __init__(self, model: Model, scale: int, size: tuple[int, int], *, fast: bool = False) -> None:
        self.model, self.scale, self.fast = model, scale, fast
        self.grid = grid = max(scale, 2) if model.agreeing and not fast else scale
        self.halo = halo_for(model, fast)
        self.block = Block(model, *self._covering(Box(0, 0, *size))[2:], 0 if fast else grid)
        self.settings = settings_for(model, grid)
        reach = max(len(NOTCH), len(blur.taps(max(model.lens, WIDEST_LENS), grid))) - 1
        self.tile = lay_out(grid, *TILE, reach)
        self.coarse = lay_out(1, *TILE, 2)._replace(start=self.tile.start)
        self.work = allocate(self.tile, self.coarse, self.block.channels)

    def gather(self, box: Box) -> list[Box]:
        """Bring the frames into the block. Returns the tiles' insides, counted from the box's corner."""
        self.block.gather(self._covering(box))
        if self.fast and len(self.model.shots) > 1 and not self.model.photometric:
            for plane in self.block.picture(self.block.mean[:3]):
                cv2.addWeighted(plane, 1 + SHARPENING, cv2.GaussianBlur(plane, (3, 3), 0), -SHARPENING, 0, plane)
        return plan(box.height, box.width, *inside_of(self.halo))

    def solve_tile(self, part: Box) -> Data:
        """From the block as it stands. Leaves the estimate in `work`."""
        block, stride = self.block, self.block.box.width
        corner = block.margin + (part.top + RIM) * stride + part.left + RIM
        data = Data(block.samples, block.layers, block.mean, corner, stride)
        transfer.start(self.tile, data, self.model.floor, self.work)
        if not self.fast:
            descent.solve(self.tile, self.coarse, data, self.settings, self.work)
        return data

    def deliver(self, out: Array, place: Box) -> None:
        """Write the solved tile's light into `out`, at `place` times the scale."""
        model, first = self.model, self.halo * (TILE[1] + 1)
        binned = self.scale < self.grid
        transfer.deliver(self.tile, self.work.q, first, model.floor, model.development, binned, out, tuple(place))

    def solve(self, box: Box, out: Array, corner: tuple[int, int] = (0, 0)) -> None:
        """Write the light of a box of the reference's view into `out`, at `corner` times the scale."""
        parts = self.gather(box)
        linear = linear_samples(self.block) if self.model.photometric and not self.fast else None
        for part in parts:
            data = self.solve_tile(part)
            if linear is not None:
                restore_flux(self.tile, linear, data.corner, data.stride, self.settings.taps, self.work)
            self.deliver(out, Box(corner[0] + part.top, corner[1] + part.left, part.height, part.width))

    def solved(self, box: Box) -> Array:
        out = np.empty((box.height * self.scale, box.width * self.scale, 3), np.float32)
        self.solve(box, out)
        return out

    def _covering(self, box: Box) -> Box:
        """The block that holds a box's tiles whole."""
        rows, columns = (-(-side // step) * step for side, step in zip(box[2:], inside_of(self.halo), strict=True))
        return Box(box.top, box.left, rows, columns).grown(self.halo + RIM)

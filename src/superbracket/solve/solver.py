"""Any box of the result: gather the frames into blocks, and solve each block tile by tile."""

import cv2
import numpy as np

from ..colour import Array
from ..lanes import planes
from ..model import blur
from ..model.shot import LUMA, Model
from ..tiles import Box, plan
from . import descent
from .block import Block
from .tile import lay_out

P = dict(
    lam=22.0,
    eps=0.02,
    p=0.9,
    iso=0.004,
    lamc=350.0,
    epsc=0.05,
    pc=0.93,
    kc=1.0,
    isoc=0.03,
    diag=0.25,
    maj=1.25,
    de=0.8,
    cw=0.5,
    sm=0.7,
    n=12,
    every=3,
    al=0.88,
    beta=0.7,
    damp=0.4,
    longest=0.6,
    sharp=0.45,
)
TILE = (58, 96)  # coarse pixels, with the halo: its planes stay in a core's share of the cache
HALO = 5  # coarse pixels around a tile that are solved and dropped
RIM = 3  # and those around a block, which the ghost test needs
INSIDE = (TILE[0] - 2 * HALO, TILE[1] - 2 * HALO)
SUBSAMPLED, WHOLE = (6 / 16, 4 / 16, 1 / 16), (1, 0, 0)  # JPEG's halving and doubling of chroma, as a blur


class Solver:
    """One thread's planes, for boxes of at most `size` pixels of the reference."""

    def __init__(self, model: Model, scale: int, size: tuple[int, int], *, fast: bool = False) -> None:
        self.model, self.scale, self.fast = model, scale, fast
        self.grid = grid = scale if fast else max(scale, 2)  # sampling the reference's own grid would blur
        rows, columns = (
            -(-side // inside) * inside + 2 * (HALO + RIM) for side, inside in zip(size, INSIDE, strict=True)
        )
        self.block = Block(model, rows, columns, 0 if fast else grid)
        p = P
        self.taps = blur.taps(model.lens, grid)
        sigma = p["sm"] * grid / 2
        smooth = np.exp(-(np.arange(max(2, round(2 * sigma)) + 1) ** 2) / 2 / sigma**2)
        self.smooth = np.float32(smooth / (2 * smooth.sum() - 1))
        self.tile = lay_out(grid, *TILE, max(len(self.taps), len(self.smooth)) - 1)
        self.coarse = lay_out(1, *TILE, 2)._replace(start=self.tile.start)
        inner = planes(2, TILE[0] * TILE[1])
        rings = inner[:, : TILE[0] * TILE[1]].reshape(2, *TILE)
        rings[0, 1:-2, 1:-2] = rings[1, 1:-1, 1:-1] = 1
        channels, length = self.block.channels, self.tile.length
        folded = planes(5 * channels, length).reshape(channels, 5, -1)
        self.work = descent.Work(
            folded, *(planes(n, length) for n in (3, 3, 3, 3, 4, 5, 8, 1)), inner, planes(6, self.coarse.length)
        )
        self.chroma_taps = np.float32([SUBSAMPLED if step > 1 else WHOLE for step in model.chroma_step])
        luma = np.array(LUMA)
        self.rows = np.float32([luma, [0, 0, 1] - luma, [1, 0, 0] - luma] if model.luma_only else np.eye(3))
        k = np.arange(1, int(p["n"]) + 1)
        be = np.clip((2 * k - 3) / (2 * k + 1), 0, p["beta"])
        self.schedule = np.stack(
            [p["al"] * 2 * (1 + be) * np.where(k == 1, 2 / 3, 1), be, (k - 1) % p["every"] == 0], 1
        ).astype(np.float32)
        self.T = np.float32([p[x] for x in "lam eps p iso lamc epsc pc kc isoc diag maj de cw damp longest".split()])
        self.T[[0, 4]] *= model.strength

    def solve(self, box: Box, out: Array, corner: tuple[int, int] = (0, 0)) -> None:
        """Write the light of a box of the reference's view into `out`, at `corner` times the scale."""
        block, model, tile, work = self.block, self.model, self.tile, self.work
        parts = [(top, left) for top in range(0, box.height, INSIDE[0]) for left in range(0, box.width, INSIDE[1])]
        block.gather(Box(box.top, box.left, parts[-1][0] + INSIDE[0], parts[-1][1] + INSIDE[1]).grown(HALO + RIM))
        stride = block.box.width
        if self.fast and len(model.shots) > 1:
            for plane in block.picture(block.mean[:3]):
                cv2.addWeighted(plane, 1 + P["sharp"], cv2.GaussianBlur(plane, (3, 3), 0), -P["sharp"], 0, plane)
        for top, left in parts:
            first = block.margin + (top + RIM) * stride + left + RIM
            if self.fast:
                descent.start(tile, block.mean, first, stride, model.floor, work)
            else:
                descent.solve(
                    tile,
                    self.coarse,
                    block.samples,
                    block.layers,
                    block.mean,
                    first,
                    stride,
                    model.floor,
                    self.taps,
                    self.chroma_taps,
                    self.smooth,
                    self.rows,
                    self.schedule,
                    self.T,
                    work,
                )
            size = min(INSIDE[0], box.height - top), min(INSIDE[1], box.width - left)
            place = (corner[0] + top, corner[1] + left, *size)
            descent.deliver(
                tile, work.q, HALO * (TILE[1] + 1), model.floor, model.development, self.scale < self.grid, out, place
            )

    def solved(self, box: Box) -> Array:
        out = np.empty((box.height * self.scale, box.width * self.scale, 3), np.float32)
        self.solve(box, out)
        return out

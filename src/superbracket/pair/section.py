"""Part of a pair, fused and denoised tile by tile."""

from dataclasses import replace

import cv2
import numpy as np

from ..colour import Array
from ..solve.denoise import FULL, GENTLE, QUICK, Passes, Support, denoise
from ..solve.grain import LEVELS
from ..tiles import Box, plan
from .compare import GREY, Pair, Window, compare, detail_lost, misfit, precision, trust
from .fit import fft_side
from .fuse import after_fusion, fused, passed_by
from .polish import Draft
from .shake import place_of
from .shot import mirrored
from .tones import look_up

TILE, QUICK_TILE = 136, 256  # pixels a side that share one kernel
RING = 6  # pixels beyond the shake's margin that the inverse of its blur reaches
STEPS = 3  # of conjugate gradients, in a fusion
CREDIT = 0.7  # of the bright shot's strength that the denoiser counts on


class Section:
    """Part of the pair, cut into tiles that each have one kernel. Its pictures have a halo that is not fused."""

    def __init__(self, pair: Pair, box: Box) -> None:
        self.pair, self.halo = pair, pair.shake.margin + RING
        self.noisy, self.window = pair.dark.window(box.grown(self.halo), pair.level), pair.window(box.grown(self.halo))
        most = TILE if pair.thorough else QUICK_TILE
        self.sides = [fft_side(int(np.ceil(length / np.ceil(length / most))) + 2 * self.halo) for length in box[2:]]
        self.tiles = plan(box.height, box.width, *(side - 2 * self.halo for side in self.sides))
        placed = (tile._replace(top=box.top + tile.top, left=box.left + tile.left) for tile in self.tiles)
        self.kernels = pair.shake.kernels([place_of(tile, pair.size) for tile in placed])
        self.chroma_step = pair.dark.chroma_step(pair.level)
        self.trusts: dict[Box, Array] = {}

    def shrunk(self, about: Array, grids: int, passes: Passes) -> tuple[Array, Array, Array]:
        """The fused and denoised codes, those before the denoising, and the bright shot's strength in them.

        The curves are straightened `about` codes that were denoised before.
        """
        mixed, strength = self.fused(self.noisy, about)
        return self.denoised(mixed, grids, passes, strength), mixed, strength

    def rough(self) -> Array:
        return self.shrunk(self.denoised(self.noisy, 4, QUICK), 8, FULL)[0]

    def draft(self) -> Draft:
        """Shrunk gently, since the polish removes noise better than it brings texture back."""
        (clean, mixed, strength), tones = self.shrunk(self.rough(), 16, GENTLE), self.pair.tones
        level = cv2.convertScaleAbs(cv2.blur(cv2.transform(clean, GREY), (5, 5)), alpha=len(LEVELS) - 1)
        variance = cv2.LUT(level, self.pair.dark_grains[0].variance.astype(np.float32))
        light = look_up(tones.mixed(clean), tones.dark) / tones.bright[0, -1]
        return Draft(clean, mixed, light, variance, strength, self.chroma_step)

    def denoised(self, codes: Array, grids: int, passes: Passes, strength: Array | None = None) -> Array:
        """Denoise the dark shot's codes or, given the bright shot's `strength` in them, fused ones."""
        grains, support = self.pair.dark_grains, None
        if strength is not None:
            typical, kernel = max(float(np.median(strength[::8, ::8])), 1.0), self.kernels[len(self.kernels) // 2]
            passed = [passed_by(kernel, typical, scale) for scale in range(len(grains))]
            grains = [after_fusion(grain, typical * share) for grain, share in zip(grains, passed, strict=True)]
            support = Support(strength * np.float32(CREDIT), passed)
        return denoise(codes, grains, grids=grids, support=support, chroma_step=self.chroma_step, passes=passes)

    def fused(self, noisy: Array, clean: Array, share: Array | None = None) -> tuple[Array, Array]:
        """Codes whose error has the dark shot's variance, or a `share` of it, with the bright shot fused in.

        Also gives the strength: how many times more precise than they the bright shot is.
        """
        pair, unmixing = self.pair, np.linalg.inv(self.pair.tones.matrix)
        mixed, strength = noisy.copy(), np.zeros(noisy.shape[:2], np.float32)
        for tile, kernel in zip(self.tiles, self.kernels, strict=True):
            square = Box(tile.top, tile.left, *self.sides)
            window, smooth = Window(*(mirrored(plane, square) for plane in self.window)), mirrored(clean, square)
            window.covered[tile.height + 2 * self.halo :] = window.covered[:, tile.width + 2 * self.halo :] = 0
            view = compare(pair, kernel, smooth if noisy is clean else mirrored(noisy, square), smooth, window)
            if share is None:
                self.trusts[tile] = trust(misfit(view, pair.tones), pair.usual, detail_lost(view))
            weight = precision(view, self.trusts[tile], pair.usual)
            if share is not None:
                spared = 1 + weight * view.blurred_variance * float((kernel**2).sum())  # by the first fusion
                variance = view.variance * mirrored(share, square)[..., None] / spared
                view = replace(view, variance=variance, blurred_variance=view.blur.roughly(variance))
            inner = tile._replace(top=self.halo, left=self.halo).slices
            target = tile._replace(top=tile.top + self.halo, left=tile.left + self.halo).slices
            mixed[target] += cv2.transform((fused(view, weight, STEPS) / view.slope)[inner], unmixing)
            strength[target] = cv2.transform(np.sqrt((weight * view.blurred_variance)[inner]), GREY) ** 2
        return mixed, strength

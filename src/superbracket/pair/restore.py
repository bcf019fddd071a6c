"""The default method's pixels: denoise the dark shot, fuse the bright one into it, and denoise what that leaves."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from ..colour import Array
from ..solve.denoise import FULL, GENTLE, QUICK, Passes, Support, denoise, doubled
from ..solve.grain import LEVELS
from ..tiles import Box, cores, plan, threaded
from .compare import GREY, Pair, Window, compare, detail_lost, misfit, precision, smoothed, trust
from .fit import fft_side
from .fuse import after_fusion, fused, passed_by
from .polish import Draft, polished
from .shake import place_of
from .shot import binned, mirrored
from .tones import look_up

Painter = Callable[[Box], Array]
"""Gives the (h, w, 3) float32 pixels of any window of a picture."""

SECTION = 488  # pixels a side; with its overlap it fills the denoiser's lanes
OVERLAP = 8  # pixels
BYTES_A_THREAD = 80e6
TILE, QUICK_TILE = 136, 256  # pixels a side that share one kernel
RING = 6  # pixels beyond the shake's margin that the inverse of its blur reaches
HANDOVER = 0.5  # pixels of Gaussian blur on what the coarser level changes, which leaves its aliasing out
STEPS = 3  # of conjugate gradients, in a fusion
CREDIT = 0.7  # of the bright shot's strength that the denoiser counts on
ERROR_IN_FLAT, ERROR_IN_DETAIL, FAINT_DETAIL = 0.025, 0.3, 0.3  # of the dark shot's variance


def in_strips(paint: Painter, size: tuple[int, int], memory: int) -> Iterator[tuple[int, Array]]:
    """Paint sections on every core, and hand them on as whole rows, each with its top."""
    boxes, threads = plan(*size, SECTION), int(np.clip(memory // 2 // BYTES_A_THREAD, 1, cores()))
    for box, section in zip(boxes, threaded(paint, boxes, threads=threads), strict=True):
        if box.left == 0:
            strip = np.empty((box.height, size[1], 3), np.float32)
        strip[:, box.slices[1]] = section
        if box.left + box.width == size[1]:
            yield box.top, strip


def restorer(pair: Pair, memory: int, advance: Callable[[float], None]) -> Painter:
    """The painter of the result's light. Levels below the full size are solved now, and held."""
    paint: Painter = partial(restored, pair)
    for level in range(pair.level, 0, -1):
        coarse = np.empty((*pair.dark.size(level), 3), np.float32)
        for top, strip in in_strips(paint, pair.dark.size(level), memory):
            coarse[top : top + len(strip)] = strip
            advance((pair.level - level + top / len(coarse)) / pair.level)
        paint = partial(refined, pair, level - 1, coarse)
    return lambda box: pair.tones.light(paint(box), box, pair.dark.size())


def refined(pair: Pair, level: int, coarse: Array, box: Box) -> Array:
    """The dark shot's own finest octave, denoised, on top of the result at half the size."""
    dark = pair.dark
    height, width = (box.top % 2 + box.height + 1) // 2, (box.left % 2 + box.width + 1) // 2
    half = Box(box.top // 2, box.left // 2, height, width).grown(OVERLAP // 2)
    wide, step = Box(*(2 * length for length in half)), dark.chroma_step(level)
    grains = dark.grains[level : level + 1]
    # A file that keeps one colour for four pixels has no colour in this octave.
    fine = denoise(
        dark.window(wide, level), grains, grids=8 if pair.thorough else 4, chroma_step=step, grey=min(step) > 1
    )
    fine += doubled(cv2.GaussianBlur(mirrored(coarse, half) - binned(fine), (3, 3), HANDOVER), fine.shape)
    return fine[box.top - wide.top :, box.left - wide.left :][: box.height, : box.width]


def restored(pair: Pair, box: Box) -> Array:
    """The best codes for a window of the dark shot, at the pair's level."""
    section = Section(pair, box.grown(OVERLAP))
    if pair.thorough:
        draft = section.draft()
        clean = polished(draft)
        # Blocks cannot single out the narrow bands that a shake passes, so they drop some true detail.
        clean = section.fused(clean, clean, error_left(clean, draft.variance))[0]
    else:
        clean = section.rough()
    edge = section.halo + OVERLAP
    return clean[edge:-edge, edge:-edge]


def error_left(clean: Array, variance: Array) -> Array:
    """The share of the dark shot's variance that denoising it alone would leave, which grows with the detail."""
    grey = cv2.transform(clean, GREY)
    detail = smoothed((grey - smoothed(grey, 1.5)) ** 2, 2.5)
    return np.asarray(ERROR_IN_FLAT + ERROR_IN_DETAIL * detail / (detail + FAINT_DETAIL * variance))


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

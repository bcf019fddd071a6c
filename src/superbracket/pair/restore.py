"""The default method's pixels: denoise the dark shot, fuse the bright one into it, and denoise what that leaves."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from ..colour import Array
from ..solve.denoise import Support, denoise, doubled
from ..tiles import Box, cores, plan, threaded
from .compare import GREY, Pair, Window, compare, detail_lost, misfit, precision, trust
from .fit import fft_side, is_small
from .fuse import after_fusion, fused, passed_by
from .shake import place_of
from .shot import Shot, binned, mirrored

Painter = Callable[[Box], Array]
"""Gives the (h, w, 3) float32 pixels of any window of a picture."""

SECTION = 488  # pixels a side; with its overlap it fills the denoiser's lanes
OVERLAP = 8  # pixels
BYTES_A_THREAD = 80e6
TILE = 96  # least pixels a side that share one kernel
RING = 10  # pixels beyond the shake's margin that the inverse of its blur reaches
HANDOVER = 0.5  # pixels of Gaussian blur on what the coarser level changes, which leaves its aliasing out
CREDIT = 0.7  # of the bright shot's strength that the denoiser counts on
ERROR_LEFT = 0.03  # of the dark shot's variance, in the result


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
        paint = partial(refined, pair.dark, level - 1, coarse)
    return lambda box: pair.tones.light(paint(box), box, pair.dark.size())


def refined(dark: Shot, level: int, coarse: Array, box: Box) -> Array:
    """The dark shot's own finest octave, denoised, on top of the result at half the size."""
    half = Box(box.top // 2, box.left // 2, box.height // 2 + 1, box.width // 2 + 1).grown(OVERLAP // 2)
    wide, step = Box(*(2 * length for length in half)), (1, 1) if level else dark.frame.chroma_step
    grains = dark.grains[level : level + 1]
    # A file that keeps one colour for four pixels has no colour in this octave.
    fine = denoise(
        dark.window(wide, level), grains, grids=8 if is_small(dark) else 4, chroma_step=step, grey=min(step) > 1
    )
    fine += doubled(cv2.GaussianBlur(mirrored(coarse, half) - binned(fine), (3, 3), HANDOVER), fine.shape)
    return fine[box.top - wide.top :, box.left - wide.left :][: box.height, : box.width]


def restored(pair: Pair, box: Box) -> Array:
    """The best codes for a window of the dark shot, at the pair's level."""
    section, thorough = Section(pair, box.grown(OVERLAP)), is_small(pair.dark)
    clean = section.denoised(section.noisy, 4)
    for _ in range(2 if thorough else 1):  # the second time, the curves are straightened about better codes
        mixed, strength = section.fused(section.noisy, clean, 3 if thorough else 2)
        clean = section.denoised(mixed, 16 if thorough else 8, strength)
    if thorough:  # blocks cannot single out the narrow bands that a shake passes, so they drop some true detail
        clean = section.fused(clean, clean, 3, ERROR_LEFT)[0]
    edge = section.halo + OVERLAP
    return clean[edge:-edge, edge:-edge]


class Section:
    """Part of the pair, cut into tiles that each have one kernel. Its pictures have a halo that is not fused."""

    def __init__(self, pair: Pair, box: Box) -> None:
        self.pair, self.halo = pair, pair.shake.margin + RING
        self.noisy, self.window = pair.dark.window(box.grown(self.halo), pair.level), pair.window(box.grown(self.halo))
        sides = [fft_side(-(-max(box[2:]) // count) + 2 * self.halo) for count in range(1, 9)]
        self.side = next((side for side in sides if side - 2 * self.halo < 1.5 * TILE), sides[-1])
        self.tiles = plan(box.height, box.width, self.side - 2 * self.halo)
        placed = (tile._replace(top=box.top + tile.top, left=box.left + tile.left) for tile in self.tiles)
        self.kernels = pair.shake.kernels([place_of(tile, pair.size) for tile in placed])
        self.trusts: dict[Box, Array] = {}

    def denoised(self, codes: Array, grids: int, strength: Array | None = None) -> Array:
        """Denoise the dark shot's codes or, given the bright shot's `strength` in them, fused ones."""
        grains, support = self.pair.dark_grains, None
        if strength is not None:
            typical, kernel = max(float(np.median(strength[::8, ::8])), 1.0), self.kernels[len(self.kernels) // 2]
            passed = [passed_by(kernel, typical, scale) for scale in range(len(grains))]
            grains = [after_fusion(grain, typical * share) for grain, share in zip(grains, passed, strict=True)]
            support = Support(strength * np.float32(CREDIT), passed)
        step = (1, 1) if self.pair.level else self.pair.dark.frame.chroma_step
        return denoise(codes, grains, grids=grids, support=support, chroma_step=step)

    def fused(self, noisy: Array, clean: Array, steps: int, share: float = 1.0) -> tuple[Array, Array]:
        """Codes whose error has `share` of the dark shot's variance, with the bright shot fused in.

        Also gives the strength: how many times more precise than they the bright shot is.
        """
        pair, unmixing = self.pair, np.linalg.inv(self.pair.tones.matrix)
        mixed, strength = noisy.copy(), np.zeros(noisy.shape[:2], np.float32)
        for tile, kernel in zip(self.tiles, self.kernels, strict=True):
            square = Box(tile.top, tile.left, self.side, self.side)
            window, smooth = Window(*(mirrored(plane, square) for plane in self.window)), mirrored(clean, square)
            window.covered[tile.height + 2 * self.halo :] = window.covered[:, tile.width + 2 * self.halo :] = 0
            view = compare(pair, kernel, smooth if noisy is clean else mirrored(noisy, square), smooth, window)
            if noisy is not clean:
                self.trusts[tile] = trust(misfit(view, pair.tones), pair.usual, detail_lost(view))
            weight = precision(view, self.trusts[tile], pair.usual) * np.float32(share)
            inner = tile._replace(top=self.halo, left=self.halo).slices
            target = tile._replace(top=tile.top + self.halo, left=tile.left + self.halo).slices
            mixed[target] += cv2.transform((fused(view, weight, steps) / view.slope)[inner], unmixing)
            strength[target] = cv2.transform(np.sqrt((weight * view.blurred_variance)[inner]), GREY) ** 2
        return mixed, strength

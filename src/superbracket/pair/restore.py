"""The default method's pixels: sections restored at the pair's level, with the finer octaves on top."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np

from ..colour import Array
from ..solve.denoise import denoise, doubled
from ..tiles import Box, cores, plan, threaded
from .compare import GREY, Pair, smoothed
from .polish import polished
from .section import Section
from .shot import binned, mirrored

Painter = Callable[[Box], Array]
"""Gives the (h, w, 3) float32 pixels of any window of a picture."""

SECTION = 488  # pixels a side; with its overlap it fills the denoiser's lanes
OVERLAP = 8  # pixels
BYTES_A_THREAD = 80e6
HANDOVER = 0.5  # pixels of Gaussian blur on what the coarser level changes, which leaves its aliasing out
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

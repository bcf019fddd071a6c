"""The default method's pixels: denoise the dark shot, fuse the bright one in, and denoise again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array
from ..solve.denoise import Support, denoise, doubled, halved, measure_scales
from ..solve.grain import Grain, T
from ..tiles import Box, plan, threaded
from .compare import Model, compare, place_of, trust
from .fit import spread_boxes
from .fuse import fused, passed_by
from .shot import Shot, mirrored
from .tones import look_up

T.update(g=8, g0=4, pil=0, post=0.0, again=0, sm=1.0, tile=96, s1=11, s1c=13, b1=0.3, b2=0.2)
SECTION = 760


def in_strips(work: Callable[[Box], Array], size: tuple[int, int], side: int) -> Iterator[tuple[int, Array]]:
    """Work on tiles on every core, and hand them on as whole rows, each with its top."""
    boxes = plan(*size, side)
    for box, tile in zip(boxes, threaded(work, boxes), strict=True):
        if box.left == 0:
            strip = np.empty((box.height, size[1], 3), np.float32)
        strip[:, box.slices[1]] = tile
        if box.left + box.width == size[1]:
            yield box.top, strip


def grains_of(shot: Shot, level: int, scales: int) -> list[Grain]:
    return measure_scales([shot.window(box, level) for box in spread_boxes(shot.size(level), 128, 40)], scales)


def restorer(model: Model, dark: Shot, bright: Shot) -> Callable[[Box], Array]:
    """What gives the light of any window of the result."""
    grains = grains_of(dark, model.level, T["scales"])

    def codes(box: Box) -> Array:
        return restore_box(model, dark, bright, grains, box)

    for level in reversed(range(model.level)):
        coarse = np.concatenate([strip for _, strip in in_strips(codes, dark.size(level + 1), SECTION)])
        codes = refiner(dark, level, coarse)
    return lambda box: look_up(codes(box), model.tones.dark) * model.tones.shading_in(box, dark.size())


def refiner(dark: Shot, level: int, coarse: Array) -> Callable[[Box], Array]:
    grains = grains_of(dark, level, 1)

    def codes(box: Box) -> Array:
        half = Box(box.top // 2, box.left // 2, box.height // 2 + 1, box.width // 2 + 1).grown(4)
        wide = Box(*(2 * length for length in half))
        fine = denoise(dark.window(wide, level), grains, 4)
        fine += doubled(mirrored(coarse, half) - halved(fine), fine.shape)
        return fine[box.top - wide.top :, box.left - wide.left :][: box.height, : box.width]

    return codes


def restore_box(model: Model, dark: Shot, bright: Shot, grains: list[Grain], box: Box) -> Array:
    level, size = model.level, dark.size(model.level)
    halo = model.shake.margin + 10
    side = cv2.getOptimalDFTSize((T["tile"] + 2 * halo + 15) // 16) * 16
    wide = box.grown(halo)
    noisy = dark.window(wide, level)
    clean = denoise(noisy, grains, T["g0"])
    seen, covered = bright.seen_from(model.homography, wide, level)
    covered = covered.astype(np.uint8)
    shading = model.tones.shading_in(wide, size)
    cores = plan(box.height, box.width, side - 2 * halo)
    kernels = model.shake.kernels(
        [place_of(core._replace(top=core.top + box.top, left=core.left + box.left), size) for core in cores]
    )

    def sweep(noisy, clean, share, usual, trusts=None):
        mixed, strength, kept = np.empty((*box[2:], 3), np.float32), np.empty(box[2:], np.float32), []
        for n, (core, kernel) in enumerate(zip(cores, kernels, strict=True)):
            tile = Box(core.top, core.left, side, side)
            codes, smooth, other, inside, gains = (
                mirrored(plane, tile) for plane in (noisy, clean, seen, covered, shading)
            )
            inside[core.height + 2 * halo :] = 0
            inside[:, core.width + 2 * halo :] = 0
            view = compare(model, kernel, codes, smooth, other, inside > 0, gains)
            trusted = trust(view.misfit, usual) if trusts is None else trusts[n]
            kept.append(trusted)
            change, helped = fused(view, trusted, T["cg"], share)
            inner = Box(halo, halo, core.height, core.width).slices
            mixed[core.slices], strength[core.slices] = (codes + change)[inner], helped[inner]
            if "dbg" in T:
                T["dbg"][core.slices] = trusted[inner]
        return mixed, strength, kept

    def cleaned(mixed, strength, pilot):
        typical = max(float(np.median(strength[::8, ::8])), 1.0)
        support = Support(
            strength * np.float32(T["sm"]),
            [passed_by(kernels[len(kernels) // 2], typical, scale) for scale in range(len(grains))],
        )
        return denoise(mixed, grains, T["g"], support, pilot)

    def padded(inner):
        whole = clean.copy()
        whole[halo:-halo, halo:-halo] = inner
        return whole

    mixed, strength, trusts = sweep(noisy, clean, 1.0, model.usual)
    out = cleaned(mixed, strength, None)
    if T["again"]:
        mixed, strength, trusts = sweep(noisy, padded(out), 1.0, model.usual)
        out = cleaned(mixed, strength, out if T["pil"] else None)
    if T["post"]:
        out = sweep(padded(out), padded(out), T["post"], model.usual, trusts)[0]
    return out

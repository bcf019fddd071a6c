"""The motion, shake and tones that turn the dark shot into the bright one, fitted in turns from coarse to fine."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ..colour import Array
from ..solve.denoise import denoise
from ..tiles import Box, threaded
from .compare import MISFIT_BLURS, Comparison, Evidence, Pair, compare, detail_lost, misfit, precision, trust
from .fit_shake import refitted_motion
from .fit_tones import matched_tones, refitted_tones, shaded
from .shake import STILL, place_of
from .shot import Shot, spread_boxes

FIRST_SIDE, FIRST_RADIUS = 400, 14  # pixels: the picture in which the shake is first looked for, and how far
WIDEST = 24  # pixels of reach; a longer shake is fitted and undone at half the size
WORTHWHILE = 40e6  # most pixels × the shake's length, at the level where shots that fully agree are fused
CORE, PATCHES, QUICK_PATCHES = 96, 48, 20  # least side in pixels; counts
SMALL = 2e6  # pixels; up to here a picture is treated thoroughly without being asked
# The share of the picture that is taken to fit, in each round. A poor model must not reject the edges that mend it.
FIRST_ROUNDS, LATER_ROUNDS = (0.9, 0.9, 0.75, 0.75), (0.75, 0.75, 0.75)
LENIENCE = 6  # at most, over the misfit of the best quarter: half of the picture may have moved
USUAL_RANGE = 0.7, 4.0  # of the usual misfit; more means that the model fails, or that most of the picture moved


def fit_pair(
    dark: Shot, bright: Shot, homography: Array, advance: Callable[[float], None], *, thorough: bool = False
) -> Pair:
    """Start small, and grow for as long as the bright shot has enough to tell."""
    level, thorough = dark.level_within(FIRST_SIDE), thorough or math.prod(dark.size()) <= SMALL
    pair = first_fit(dark, bright, homography, level, thorough)
    if pair.shake.cramped and level + 1 < len(dark.levels):
        pair = first_fit(dark, bright, homography, level := level + 1, thorough)
    while zoom := next((zoom for zoom in (4, 2) if worth_growing(pair, zoom)), 0):
        advance(1 - pair.level / (level + 1))
        finer, shake = pair.level - zoom // 2, pair.shake.zoomed(zoom, zoom * (pair.shake.reach + 1) + 2)
        pair = replace(pair, level=finer, shake=shake)
        pair = fit_level(pair, LATER_ROUNDS)
    return fit_level(pair, LATER_ROUNDS) if pair.level == level else pair


def first_fit(dark: Shot, bright: Shot, homography: Array, level: int, thorough: bool) -> Pair:
    seen, covered = bright.seen_from(homography, Box(0, 0, *dark.size(level)), level)
    samples = (
        cv2.GaussianBlur(codes, (0, 0), 1.5)[covered | ~covered.any()][::5] for codes in (dark.whole(level), seen)
    )
    tones, shake = matched_tones(next(samples), next(samples), dark.curve, bright.curve), STILL.zoomed(3, FIRST_RADIUS)
    pair = Pair(dark, bright, level, homography, tones, shake, np.ones(len(MISFIT_BLURS)), thorough)
    return fit_level(pair, FIRST_ROUNDS)


def worth_growing(pair: Pair, zoom: int) -> bool:
    """A smear passes a share of the finest detail that falls with its length, and the work grows with the pixels."""
    pixels, length = zoom**2 * pair.size[0] * pair.size[1], zoom * pair.shake.length
    affordable = pair.thorough or pixels * length <= WORTHWHILE * pair.agreement
    return zoom <= 2**pair.level and zoom * pair.shake.reach <= WIDEST and affordable


def fft_side(least: int) -> int:
    return 16 * cv2.getOptimalDFTSize(-(-least // 16))


def fit_level(pair: Pair, rounds: tuple[float, ...]) -> Pair:
    margin = pair.shake.margin
    side = fft_side(CORE + 2 * margin)
    cores = spread_boxes(pair.size, side - 2 * margin, PATCHES if pair.thorough else QUICK_PATCHES)
    boxes = [Box(core.top - margin, core.left - margin, side, side) for core in cores]
    noisy = [pair.dark.window(box, pair.level) for box in boxes]
    rows = (np.hstack(noisy[first : first + 4]) for first in range(0, len(noisy), 4))  # wide rows fill the lanes
    denoised = threaded(lambda row: denoise(row, pair.dark_grains[:2], grids=4), rows)
    clean = [patch.copy() for row in denoised for patch in np.hsplit(row, row.shape[1] // side)]

    def look(job: tuple[Any, ...]) -> tuple[Comparison, Array, Array]:
        core, box, *pictures = job
        window, inside = pair.window(box), np.zeros((side, side), bool)
        inner = core._replace(top=margin, left=margin).slices
        inside[inner] = window.covered[inner]
        view = compare(pair, pictures[0], pictures[1], pictures[2], window)
        return view, inside, misfit(view, pair.tones)

    for turn, fitting in enumerate(rounds, 1):
        kernels = pair.shake.kernels([place_of(core, pair.size) for core in cores])
        looks = list(threaded(look, zip(cores, boxes, kernels, noisy, clean, strict=True)))
        found = np.hstack(
            [off[:, ::3, ::3][:, inside[::3, ::3] & view.usable[::3, ::3, 1]] for view, inside, off in looks]
        )
        if not found.size:
            break
        best, middle, fitted = np.maximum(np.quantile(found, [0.25, 0.5, fitting], axis=1), USUAL_RANGE[0])
        usual, lenient = np.minimum(middle, 2 * best), np.minimum(fitted, LENIENCE * best)
        evidence = [
            Evidence(core, margin, codes, view, inside, trust(off, lenient))
            for core, codes, (view, inside, off) in zip(cores, clean, looks, strict=True)
            if inside.any()
        ]
        if rounds is FIRST_ROUNDS and turn == len(rounds):  # only here do the patches cover the whole picture
            tones = shaded(pair.tones, evidence, pair.size)
        else:
            tones = refitted_tones(pair.tones, evidence, linear=pair.dark.linear and pair.bright.linear)
        pair = replace(refitted_motion(pair, evidence), tones=tones, usual=np.minimum(usual, USUAL_RANGE[1]))
    return appraised(pair, looks[::2])


def appraised(pair: Pair, looks: list[tuple[Comparison, Array, Array]]) -> Pair:
    trusts, shares = [np.zeros(1)], [np.zeros(1)]
    for view, inside, misfits in looks:
        trusted = trust(misfits, pair.usual, detail_lost(view))
        strength = (precision(view, trusted, pair.usual) * view.blurred_variance)[inside, 1] * (
            view.blur.kernel**2
        ).sum()
        trusts.append(trusted[inside])
        shares.append(strength / (1 + strength))
    return replace(
        pair, agreement=float(np.concatenate(trusts).mean()), bright_share=float(np.concatenate(shares).mean())
    )

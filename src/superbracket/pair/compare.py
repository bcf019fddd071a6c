"""The bright shot against what the dark one predicts for it, and how far it can be trusted."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ..colour import Array
from ..solve.grain import LEVELS, Grain
from ..tiles import Box
from .blur import Blur
from .shake import Shake
from .shot import CLIPPED, CODES, SCALES, Shot
from .tones import Tones, look_up, table

GREY = np.full((1, 3), 1 / 3, np.float32)
KERNEL_ERROR = 0.04  # of the contrast that the shake removes, which an estimate of it gets wrong
TONE_ERROR = 0.008  # of the codes' range, by which the curves may be off
MISFIT_BLURS = 0, 1.5, 4  # pixels: a ghost shows as sharp edges, or as a faint patch that only averaging reveals
MOVED = np.array([2, 3, 4], np.float32)  # times the usual misfit at each of those, beyond which trust falls
DETAIL_BLUR, DETAIL_SPAN = 3.0, 17  # pixels: detail is what this blur removes, and is judged over this width
LOST, LOST_FLOOR = 0.25, 0.05  # trust ends once this share of the detail, plus this share of the noise, is missing
FALL = 2.0  # the power by which it does
NOISE_ALONE = 0.9  # the usual misfit that needs no error in the model to explain it


@dataclass(frozen=True, eq=False)
class Pair:
    """How the bright shot follows from the scene that the dark one shows, at one level of their sizes."""

    dark: Shot
    bright: Shot
    level: int
    homography: Array  # from the dark shot's pixels to the bright one's, both at full size
    tones: Tones
    shake: Shake
    usual: Array  # the misfit of ground that did not move, at each of MISFIT_BLURS
    thorough: bool  # whether time counts for less than noise and texture
    agreement: float = 0.0  # the share of the picture in which the bright shot is trusted
    bright_share: float = 0.0  # of the weight in the result

    @property
    def size(self) -> tuple[int, int]:
        return self.dark.size(self.level)

    @property
    def dark_grains(self) -> list[Grain]:
        """At this level and the coarser ones that are denoised with it."""
        return self.dark.grains[self.level : self.level + SCALES]

    @cached_property
    def dark_variance(self) -> Array:
        """Of its light, by code."""
        return table(np.interp(CODES, LEVELS, self.dark_grains[0].variance) * self.tones.dark_slope**2)

    @cached_property
    def bright_variance(self) -> Array:
        grain = self.bright.grains[min(self.level, len(self.bright.levels) - 1)]
        return table(np.interp(CODES, LEVELS, grain.variance) * self.tones.bright_slope**2)

    def window(self, box: Box) -> "Window":
        bright, covered = self.bright.seen_from(self.homography, box, self.level)
        within = np.zeros_like(covered)
        within[max(-box.top, 0) : self.size[0] - box.top, max(-box.left, 0) : self.size[1] - box.left] = True
        return Window(bright, (covered & within).astype(np.uint8), self.tones.shading_in(box, self.size))


class Window(NamedTuple):
    """What the dark shot's codes are compared with, in its view."""

    bright: Array  # codes
    covered: Array  # 1 where both shots show something
    shading: Array


@dataclass(frozen=True, eq=False)
class Comparison:
    """(h, w, 3) pictures in units of light. Within the shake's margin of the edge they are not valid."""

    blur: Blur
    light: Array  # the scene, by the denoised dark shot
    slope: Array  # of that against the mixed codes
    variance: Array  # of the dark shot's noise
    blurred: Array  # `light`, through the shake
    blurred_variance: Array  # `variance`, likewise
    bright: Array  # codes
    bright_light: Array
    bright_variance: Array  # of the bright shot's noise, and of the model's error
    residual: Array  # the bright shot's light less the noisy dark shot's, blurred
    usable: Array  # bool: covered, and clipped in neither shot


@dataclass(frozen=True, eq=False)
class Evidence:
    """A comparison around one patch, for fitting."""

    core: Box  # the patch, which starts `margin` pixels into the pictures
    margin: int
    clean: Array  # the dark shot's denoised codes
    view: Comparison
    inside: Array  # (n, n) bool: the part of the core that both shots cover
    trust: Array


def compare(pair: Pair, kernel: Array, noisy: Array, clean: Array, window: Window) -> Comparison:
    """The dark curves are taken as straight about the `clean` codes, so that they do not turn noise into a bias."""
    tones, blur, (bright, covered, shading) = pair.tones, Blur(kernel, clean.shape), window
    codes = tones.mixed(clean)
    light, slope = look_up(codes, tones.dark) * shading, look_up(codes, tones.dark_slope) * shading
    variance = look_up(codes.clip(0, 1), pair.dark_variance) * shading**2
    blurred, blurred_variance = blur(light), np.maximum(blur.roughly(variance), variance.min())
    bright_light = look_up(bright, tones.bright)
    residual = bright_light - (blurred if noisy is clean else blur(light + slope * tones.mixed(noisy - clean)))
    contrast = np.abs(cv2.blur((light - blurred) ** 2, (len(kernel) // 2 | 1,) * 2))
    bright_variance = look_up(bright, pair.bright_variance) + KERNEL_ERROR**2 * contrast + 1e-12
    usable = (bright < CLIPPED) & cv2.merge([covered] * 3).view(bool)
    if (lost := clean > CLIPPED - 0.02).any():  # a lamp that clips the dark shot too has a trail of unknown strength
        usable &= blur(lost * light) < 2 * np.sqrt(bright_variance)
    return Comparison(
        blur, light, slope, variance, blurred, blurred_variance, bright, bright_light, bright_variance, residual, usable
    )


def misfit(view: Comparison, tones: Tones) -> Array:
    """(3, h, w): the local power of the residual, at each of MISFIT_BLURS, over what noise would give."""
    tolerance = (TONE_ERROR * look_up(view.bright, tones.bright_slope)) ** 2
    residual, kernel = view.residual * view.usable, cv2.copyMakeBorder(view.blur.kernel, 8, 8, 8, 8, 0)
    misfits = []
    for sigma in MISFIT_BLURS:
        own, through = 1 / max(4 * np.pi * sigma**2, 1), float((smoothed(kernel, sigma) ** 2).sum())
        expected = cv2.addWeighted(view.bright_variance, own, view.blurred_variance, through, 0) + tolerance
        score = smoothed(residual / cv2.sqrt(expected), sigma)
        misfits.append(cv2.blur(cv2.transform(score * score, GREY), (5, 5)))
    return np.array(misfits)


def detail_lost(view: Comparison) -> Array:
    """(h, w), above 1 where the bright shot lacks detail that it should show: it is blurred more there than the shake.

    In deep noise a blurred subject leaves no misfit to speak of, but its residual runs against the predicted detail.
    """
    planes = cv2.transform(view.blurred, GREY), cv2.transform((view.bright_light - view.blurred) * view.usable, GREY)
    predicted, wrong = (plane - smoothed(plane, DETAIL_BLUR) for plane in planes)
    noise = cv2.transform(view.blurred_variance, GREY) * float((view.blur.kernel**2).sum())
    noise += cv2.transform(view.bright_variance, GREY)
    scale = 1 / (noise + 0.1 * smoothed(predicted**2, DETAIL_BLUR))  # so that one lamp does not speak for all around it
    against, present = (cv2.blur(plane * predicted * scale, (DETAIL_SPAN,) * 2) for plane in (-wrong, predicted))
    return np.asarray(against / (LOST * present + LOST_FLOOR))


def smoothed(picture: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(picture, (2 * round(2.2 * sigma) + 1,) * 2, sigma)


def trust(misfits: Array, usual: Array, lost: Array | float = 0.0) -> Array:
    """From 1 where the bright shot shows what the dark one predicts, to 0 where something moved."""
    excess = np.max(misfits / (usual * MOVED).astype(np.float32)[:, None, None], axis=0)
    trusted = np.maximum(excess, 1) ** -FALL * np.clip(2 - 2 * lost, 0, 1) ** 2
    return cv2.erode(trusted.astype(np.float32), np.ones((5, 5), np.uint8))


def precision(view: Comparison, trusted: Array, usual: Array) -> Array:
    """Of the bright shot's light. A misfit that the whole picture shares is the model's fault, and lowers it too."""
    variance, excess = view.bright_variance, float(usual[0] - NOISE_ALONE)
    if excess > 0:
        variance = (1 + excess) * variance + excess * float((view.blur.kernel**2).sum()) * view.blurred_variance
    return np.asarray(view.usable * cv2.merge([trusted] * 3) / variance)

"""The bright shot against what the dark one predicts for it, in one window."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array
from ..solve.grain import T
from ..tiles import Box
from .shake import Blur, Place, Shake, filtered
from .shot import Shot
from .tones import CLIPPED, Tones, look_up

T.update(eps=0.03, t0=2.0, t1=3.0, t2=4.0, tp=2.0, dil=1, vb=1.0, tol=0.004)
GREY = np.full((1, 3), 1 / 3, np.float32)
SCALES = (0, 1.5, 4)


@dataclass(frozen=True, eq=False)
class Model:
    """How the bright shot follows from the scene that the dark one shows. Lengths are in pixels of `level`."""

    level: int
    homography: Array  # from the dark shot's pixels to the bright one's, both at full size
    tones: Tones
    shake: Shake
    dark_variance: Array  # of a code, by code
    bright_variance: Array
    usual: Array  # the misfit of ground that did not move, at each of SCALES


@dataclass(frozen=True, eq=False)
class Comparison:
    """Square (n, n, 3) planes in the dark shot's view. Within the shake's margin of the edge they are not valid."""

    blur: Blur
    light: Array  # the scene, by the denoised dark shot
    slope: Array  # of light against the dark shot's codes
    variance: Array  # of the dark shot's noise, in light
    blurred: Array  # `light`, through the shake
    bright: Array  # codes
    residual: Array  # the bright shot's light less the noisy dark shot's, blurred
    bright_variance: Array  # of the bright shot's noise, and of the kernel's error
    blurred_variance: Array  # `variance`, through the shake
    usable: Array  # (n, n, 3) bool: in the bright shot's view, and clipped in neither shot
    covered: Array  # (n, n) bool
    misfit: Array  # (SCALES, n, n): the residual's local power over what noise explains


def place_of(box: Box, size: tuple[int, int]) -> Place:
    half_diagonal = np.hypot(*size) / 2
    return (box.top + (box.height - size[0]) / 2) / half_diagonal, (
        box.left + (box.width - size[1]) / 2
    ) / half_diagonal


def compare(
    model: Model, kernel: Array, noisy: Array, clean: Array, bright: Array, covered: Array, shading: Array
) -> Comparison:
    """The curves are taken as straight about the `clean` codes, so that they do not turn noise into a bias."""
    tones, blur = model.tones, Blur(kernel, len(noisy))
    light, slope = look_up(clean, tones.dark) * shading, look_up(clean, tones.dark_slope) * shading
    variance = look_up(np.clip(clean, 0, 1), model.dark_variance) * slope**2
    blurred = blur(light)
    residual = look_up(bright, tones.bright) - blurred - blur(slope * (noisy - clean))
    blurred_variance = np.maximum(blur(variance), 0.3 * blur(variance).min().clip(1e-12))
    contrast = cv2.blur((light - blurred) ** 2, (len(kernel) // 2 | 1,) * 2)
    bright_variance = T["vb"] * look_up(bright, model.bright_variance) * look_up(bright, tones.bright_slope) ** 2
    bright_variance += T["eps"] ** 2 * np.maximum(contrast, 0) + 1e-12
    usable = (bright < CLIPPED) & covered[..., None]
    if (lost := clean > CLIPPED - 0.02).any():
        usable &= blur(lost * light) < 2 * np.sqrt(bright_variance)
    misfit = []
    for sigma in SCALES:
        passed = cv2.GaussianBlur(np.pad(kernel, 12), (0, 0), sigma) if sigma else kernel
        share = 1 / (4 * np.pi * sigma**2) if sigma else 1.0
        expected = np.float32(share) * bright_variance + (passed**2).sum() * blurred_variance
        expected += (T["tol"] * look_up(bright, tones.bright_slope)) ** 2
        score = residual * usable / np.sqrt(expected)
        score = cv2.GaussianBlur(score, (0, 0), sigma) if sigma else score
        misfit.append(cv2.blur(cv2.transform(score * score, GREY), (5, 5)))
    return Comparison(
        blur,
        light,
        slope,
        variance,
        blurred,
        bright,
        residual,
        bright_variance,
        blurred_variance,
        usable,
        covered,
        np.array(misfit),
    )


def trust(misfit: Array, usual: Array) -> Array:
    """From 1 where the bright shot shows what the dark one predicts, to 0 where something moved."""
    excess = np.max(misfit / (usual * [T["t0"], T["t1"], T["t2"]]).astype(np.float32)[:, None, None], axis=0)
    if T["dil"]:
        excess = cv2.dilate(excess, np.ones((2 * T["dil"] + 1,) * 2, np.uint8))
    return np.asarray(np.maximum(excess, 1) ** np.float32(-2 * T["tp"]))

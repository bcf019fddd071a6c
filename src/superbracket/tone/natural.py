"""The photographic looks: meter the scene, compress its range locally, and finish with a film-like curve."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array
from ..scene import Scene
from .curves import KNOTS
from .local import LEVEL_SPACING, Curve, fitted_grid, local_laplacian
from .metering import darkness, midtone
from .toning import Gains, Grade

SIDE = 384  # pixels; every scene is planned at this size, so that its look does not depend on its own
PEAK_SHARE = 0.4  # of the greatest channel in brightness, so that a blue sky or a red coat is not pushed into clipping
SHADOW_RANGE, HIGHLIGHT_RANGE = 10, 16  # stops from the median that are planned for
GREY = 0.18
MIDTONES, HIGHLIGHTS = 0.22, 1.0  # the light that metering aims at, ahead of the curve

# How far from the midtones these percentiles may lie, in stops. A wide sky is held lower than a glint.
SHADOW_REACH = {20: 1.3, 3: 2.4}
HIGHLIGHT_REACH = {85: 0.8, 95: 1.1, 99: 1.4}
LEAST_SHADOW_SLOPE, LEAST_HIGHLIGHT_SLOPE = 0.42, 0.12  # in stops per stop; flatter looks painted
BURN_FROM, BURN = 1.6, 0.6  # stops over mid-grey; the share of the excess that is taken away
DARKEST_BLACK = 0.025  # more light than this is never taken for black, so that fog stays fog
SHOULDER = 1.8  # higher turns more sharply towards white
BLEACHING = 2.0  # stops past white over which a lamp loses its colour


@dataclass(frozen=True)
class Style:
    reach: float  # the factor on SHADOW_REACH and HIGHLIGHT_REACH
    clarity: float  # the factor on local contrast
    contrast: float  # the curve's slope in the midtones, in stops per stop
    saturation: float  # the factor on pale colours
    black: float  # where the curve's toe begins, in multiples of the darkest light


STYLES = {
    "natural": Style(reach=1.0, clarity=1.05, contrast=1.22, saturation=1.1, black=1.2),
    "flat": Style(reach=1.0, clarity=0.9, contrast=1.0, saturation=1.0, black=0.0),
    "vivid": Style(reach=0.9, clarity=1.25, contrast=1.35, saturation=1.45, black=1.5),
}


def natural_grade(scene: Scene, style: Style, ev: float, *, shared: bool) -> tuple[Grade, float]:
    """A grade for light in units of the scene's white, and the gain that it gives the midtones."""
    weights = np.append((1 - PEAK_SHARE) * scene.primaries.luminance, PEAK_SHARE).astype(np.float32)
    picture = _in_stops(scene, weights)
    dark = darkness(picture, scene.tags.exposure)
    grey = midtone(picture) + dark
    picture -= grey
    levels = np.arange(picture.min() - 3, picture.max() + 4, LEVEL_SPACING, dtype=np.float32)
    if shared:
        # With no local contrast to make up for it, a curve has to be gentler.
        curve = _compression(picture, 1.9 * style.reach, dark)
        toned, grid = curve(picture), np.tile(curve(levels) - levels, (2, 2, 1))
    else:
        curve = _compression(picture, style.reach, dark)
        toned = _burned(local_laplacian(picture, curve, style.clarity))
        grid = fitted_grid(picture, toned - picture, curve, style.clarity, levels)
    exposure = _exposure(toned, dark)
    darkest, brightest = 2 ** (np.percentile(toned, [0.2, 99.9]) + exposure)
    white = float(np.clip(1.4 * brightest, 1.3, 3.5))
    grade = Grade(
        Gains(np.exp2(grid + exposure + ev - grey).astype(np.float32), float(levels[0] + grey), LEVEL_SPACING, weights),
        scene.primaries.luminance,
        style.saturation,
        bleach=(np.clip(np.log2(KNOTS / white) / BLEACHING + 0.1, 0, 1) ** 2).astype(np.float32),
        curve=_film(style.contrast, style.black * min(darkest, DARKEST_BLACK), white),
    )
    return grade, 2 ** (exposure + ev - grey)


def _in_stops(scene: Scene, weights: Array) -> Array:
    """The overview's brightness at the planning size."""
    height, width, _ = scene.overview.shape
    size = [max(2, round(side * SIDE / max(height, width))) for side in (width, height)]
    light = cv2.resize(scene.overview, size, interpolation=cv2.INTER_AREA) / np.float32(scene.white)
    brightness = light @ weights[:3] + weights[3] * np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2])
    lit = brightness[brightness > 0]
    median = np.median(lit) if lit.size else np.float32(GREY)
    return np.asarray(np.log2(np.clip(brightness, median * 2**-SHADOW_RANGE, median * 2**HIGHLIGHT_RANGE)))


def _compression(picture: Array, reach: float, dark: float) -> Curve:
    """Two slopes, joined smoothly at mid-grey, that bring the shadows and the highlights within reach."""

    def slope(extents: Array, allowed: Array, least: float) -> np.float32:
        return np.float32(np.clip(np.min(allowed / np.maximum(extents, 1e-3)), least, 1))

    shadows, highlights = (np.percentile(picture, list(limits)) for limits in (SHADOW_REACH, HIGHLIGHT_REACH))
    below = slope(-shadows, reach * np.array([*SHADOW_REACH.values()]) + dark, LEAST_SHADOW_SLOPE)
    above = slope(highlights, reach * np.array([*HIGHLIGHT_REACH.values()]), LEAST_HIGHLIGHT_SLOPE)
    return lambda stops: (above + below) / 2 * stops + (above - below) / 2 * (np.sqrt(stops * stops + 0.25) - 0.5)


def _burned(toned: Array) -> Array:
    """Darken areas, such as small windows, that are still so bright that the shoulder would flatten them."""
    excess = cv2.bilateralFilter(toned, 13, sigmaColor=1.0, sigmaSpace=4) - BURN_FROM
    return np.asarray(toned - BURN * (excess + np.sqrt(excess * excess + 0.1)) / 2)


def _exposure(toned: Array, dark: float) -> float:
    """The stops that put the midtones in their place, moved some way towards those that suit the highlights."""
    for_midtones = np.log2(MIDTONES) - dark - midtone(toned)
    for_highlights = np.log2(HIGHLIGHTS) - np.percentile(toned, 99)
    return float(for_midtones + np.clip(0.5 * (for_highlights - for_midtones), -0.3, max(0.8 - dark, 0)))


def _film(contrast: float, black: float, white: float) -> Array:
    """A curve that about keeps mid-grey, sinks smoothly to 0 under `black`, and rolls off to 1 at `white`."""
    light = np.minimum(KNOTS, white)
    steep = GREY * (light * light / (light + black) * (GREY + black) / GREY**2) ** contrast
    shown = steep / (1 + steep**SHOULDER) ** (1 / SHOULDER)
    return np.asarray(shown / shown[-1], np.float32)

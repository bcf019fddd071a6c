"""The photographic looks: meter the scene, compress its range locally, and finish with a film-like curve."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array
from ..scene import Scene
from .compression import compression, dodged_and_burned
from .curves import KNOTS
from .local import LEVEL_SPACING, fitted_grid, local_laplacian
from .metering import colourfulness, contrast_as_shot, darkness, darkness_as_shot, metered, midtone
from .pixels import Grade

SIDE = 384  # pixels; every scene is planned at this size, so that its look does not depend on its own
PEAK_SHARE = 0.4  # of the greatest channel in brightness, so that a blue sky or a red coat is not pushed into clipping
SHADOW_RANGE, HIGHLIGHT_RANGE = 10, 16  # stops from the median that are planned for
GREY = 0.18
SHARED_REACH = 1.9  # with no local contrast to make up for it, a shared curve has to be gentler
WHITES = (1.0, 3.5)  # the least and the most light that the curve shows as white
DARKEST_BLACK = 0.03  # more light than this is never taken for black, so that fog stays fog
SHOULDER = 2.2  # higher turns more sharply towards white
# A camera's pictures were made linear channel by channel, so that is the way back to their colours.
HUE_KEPT, HUE_KEPT_AS_SHOT = 0.75, 0.15
BLEACHING = 2.0  # stops past white over which a lamp loses its colour


@dataclass(frozen=True)
class Style:
    reach: float  # the factor on how far from the midtones shadows and highlights may lie
    clarity: float  # the factor on local contrast
    contrast: float  # the curve's slope in the midtones, in stops per stop
    saturation: float  # the factor on pale colours
    black: float  # where the curve's toe begins, in multiples of the darkest light


STYLES = {
    "natural": Style(reach=1.0, clarity=1.05, contrast=1.22, saturation=1.04, black=0.8),
    "flat": Style(reach=1.0, clarity=0.9, contrast=1.0, saturation=1.0, black=0.0),
    "vivid": Style(reach=0.9, clarity=1.25, contrast=1.35, saturation=1.35, black=1.0),
}


def natural_grade(scene: Scene, style: Style, ev: float, *, shared: bool) -> tuple[Grade, float]:
    """A grade for light in units of the scene's white, and the gain that it gives the midtones."""
    weights = np.append((1 - PEAK_SHARE) * scene.primaries.luminance, PEAK_SHARE).astype(np.float32)
    picture, power = _in_stops(scene, weights), contrast_as_shot(scene.curve)
    dark = darkness(picture, power, scene.tags.exposure)
    saturation = style.saturation * (1 if scene.exposed else colourfulness(picture, scene.tags.exposure))
    if scene.exposed:
        dark = max(dark, darkness_as_shot(picture, scene.curve))
    grey = midtone(picture) + dark / power
    picture = (picture - grey) * power  # from here on, in stops as the camera would show them
    levels = np.arange(picture.min() - 3, picture.max() + 4, LEVEL_SPACING, dtype=np.float32)
    if shared:
        curve = compression(picture, SHARED_REACH * style.reach, dark)
        toned, grid = curve(picture), np.tile(curve(levels) - levels, (2, 2, 1))
    else:
        curve = compression(picture, style.reach, dark)
        toned = dodged_and_burned(local_laplacian(picture, curve, style.clarity), dark)
        grid = fitted_grid(picture, toned - picture, curve, style.clarity, levels)
    exposure = metered(toned, dark)
    darkest, brightest = 2 ** (np.percentile(toned, [0.5, 99.9]) + exposure)
    white = float(np.clip(1.3 * brightest, *WHITES))

    # The gains work on the light as it is, and leave the power to the curves, which apply it to colours too.
    light = KNOTS**power
    film = _film(light, style.contrast, style.black * min(darkest, DARKEST_BLACK), white)
    grade = Grade(
        grid=np.exp2((grid + exposure + ev) / power - grey).astype(np.float32),
        darkest=float(levels[0] / power + grey),
        spacing=LEVEL_SPACING / power,
        weights=weights,
        luminance=scene.primaries.luminance,
        saturation=saturation,
        hue_kept=HUE_KEPT if scene.curve is None else HUE_KEPT_AS_SHOT,
        bleach=(np.clip(np.log2(light / white) / BLEACHING + 0.1, 0, 1) ** 2).astype(np.float32),
        curve=film,
    )
    return grade, float(np.interp(2 ** (exposure + ev), light, film) / 2**grey)


def _in_stops(scene: Scene, weights: Array) -> Array:
    """The overview's brightness at the planning size."""
    height, width, _ = scene.overview.shape
    size = [max(2, round(side * SIDE / max(height, width))) for side in (width, height)]
    light = cv2.resize(scene.overview, size, interpolation=cv2.INTER_AREA) / np.float32(scene.white)
    brightness = light @ weights[:3] + weights[3] * np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2])
    lit = brightness[brightness > 0]
    median = np.median(lit) if lit.size else np.float32(GREY)
    return np.asarray(np.log2(np.clip(brightness, median * 2**-SHADOW_RANGE, median * 2**HIGHLIGHT_RANGE)))


def _film(light: Array, contrast: float, black: float, white: float) -> Array:
    """A curve that about keeps mid-grey, sinks smoothly to 0 under `black`, and rolls off to 1 at `white`."""
    light = np.minimum(light, white)
    lowered = light - black * np.tanh(light / black) if black else light
    steep = GREY * (np.maximum(lowered, 0) / (GREY - black)) ** contrast
    shown = steep / (1 + steep**SHOULDER) ** (1 / SHOULDER)
    return np.asarray(shown / shown[-1], np.float32)

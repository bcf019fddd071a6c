"""How bright a scene should be shown. Brightness is in stops from the light that saturates the reference frame."""

import cv2
import numpy as np

from ..colour import Array

SATURATING_LUMINANCE = 1.2  # cd/m² that saturate one second at f/1 and ISO 100 (ISO 12232: 78 / 0.65 / 100)
# Stops by which the midtones are darkened at these log2 cd/m²: starlight, a lit street, a dim room.
NIGHT_LUMINANCES, NIGHT_STOPS = (-10, -4, 1), (2.2, 0.8, 0)
USUAL_DEPTH = 4.0  # stops from white down to the midtones of a photo that is on the dark side, and no more
# The share of any greater depth that is kept, at these spreads of the midtones in stops: a backdrop, a dim scene.
SPREADS, KEPT_DEPTHS = (0.5, 1.5), (0.9, 0.1)
BACKDROP_SIDE = 32  # pixels; at this size noise and stars average out


def midtone(picture: Array) -> float:
    """The mean of the middle half of the brightnesses."""
    return float(np.mean(np.percentile(picture, np.arange(25, 80, 5))))


def darkness(picture: Array, exposure: float | None) -> float:
    """Stops by which the midtones should stay under mid-grey, so that night stays night and a black backdrop black.

    The exposure tags tell how dark the place was. The picture tells when most of it is even, and far under its
    brightest parts, as around the moon or under a microscope.
    """
    middle = midtone(picture)
    areas = np.log2(cv2.resize(np.exp2(picture), (BACKDROP_SIDE, BACKDROP_SIDE), interpolation=cv2.INTER_AREA))
    spread = np.subtract(*np.percentile(areas, [60, 15]))
    depth = min(float(picture.max()), 0) - middle
    backdrop = max(depth - USUAL_DEPTH, 0) * np.interp(spread, SPREADS, KEPT_DEPTHS)
    luminance = middle + np.log2(SATURATING_LUMINANCE / exposure) if exposure else np.inf
    return float(max(backdrop, np.interp(luminance, NIGHT_LUMINANCES, NIGHT_STOPS)))

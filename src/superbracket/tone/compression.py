"""How far shadows are lifted and highlights held back. Brightness is in stops from mid-grey."""

import cv2
import numpy as np

from ..colour import Array
from .local import Curve

# How far from the midtones these percentiles may lie. A wide sky is held lower than a glint.
SHADOW_REACH = {20: 1.5, 3: 2.7}
HIGHLIGHT_REACH = {85: 0.9, 95: 1.3, 99: 1.7}
LEAST_SHADOW_SLOPE, LEAST_HIGHLIGHT_SLOPE = 0.42, 0.26  # in stops per stop; flatter looks painted
LAMP_PERCENTILE, LAMP_SLOPE = 99.7, 0.4  # what is brighter still is a lamp or a glint, and goes on to white

AREA_STOPS = 1.0  # smaller differences lie within one area; more would leave rims in a sky
BURN_FROM, BURN_TO = 0.5, 1.35  # areas above the first are darkened until the brightest are at the second,
MOST_BURN = 0.8  # but lose at most this share of their excess
DODGE_FROM, DODGE = -1.5, 0.25  # areas under the first gain this share of what they lack


def compression(picture: Array, reach: float, dark: float) -> Curve:
    """Two slopes, joined smoothly at mid-grey, that bring the shadows and the highlights within reach."""

    def slope(extents: Array, allowed: Array, least: float) -> np.float32:
        return np.float32(np.clip(np.min(allowed / np.maximum(extents, 1e-3)), least, 1))

    shadows, highlights = (np.percentile(picture, list(limits)) for limits in (SHADOW_REACH, HIGHLIGHT_REACH))
    below = slope(-shadows, reach * np.array([*SHADOW_REACH.values()]) + dark, LEAST_SHADOW_SLOPE)
    above = slope(highlights, reach * np.array([*HIGHLIGHT_REACH.values()]), LEAST_HIGHLIGHT_SLOPE)
    lamps, regained = np.float32(np.percentile(picture, LAMP_PERCENTILE) + 1), max(LAMP_SLOPE - above, 0)
    return lambda stops: below * stops + (above - below) * (_ramp(stops) - _ramp(0)) + regained * _ramp(stops - lamps)


def dodged_and_burned(toned: Array, dark: float) -> Array:
    """Move whole areas off the curve's toe and shoulder, which would flatten their detail."""
    areas = toned
    for _ in range(2):
        areas = cv2.bilateralFilter(areas, 13, sigmaColor=AREA_STOPS, sigmaSpace=5)
    areas = np.minimum(areas, np.percentile(toned, LAMP_PERCENTILE))
    excess = max(np.percentile(areas, 98) - BURN_FROM, 1e-3)
    burn = np.clip(1 - (BURN_TO + dark / 2 - BURN_FROM) / excess, 0, MOST_BURN)
    return np.asarray(toned - burn * _ramp(areas - BURN_FROM) + DODGE * _ramp(DODGE_FROM - dark - areas), np.float32)


def _ramp(stops: Array | float) -> Array:
    """max(stops, 0), with the corner rounded."""
    return np.asarray((stops + np.sqrt(stops * stops + 0.25)) / 2, np.float32)

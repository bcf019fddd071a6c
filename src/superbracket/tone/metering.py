"""How bright a scene should be shown. Brightness is in stops from the light that saturates the reference frame."""

import cv2
import numpy as np

from ..colour import Array, decode_srgb

SATURATING_LUMINANCE = 1.2  # cd/m² that saturate one second at f/1 and ISO 100 (ISO 12232: 78 / 0.65 / 100)
# Stops by which the midtones are darkened at these log2 cd/m²: starlight, a lit street, a dim room, a bright one.
NIGHT_LUMINANCES, NIGHT_STOPS = (-10, -4, -1, 1), (2.2, 1.15, 0.33, 0)
NIGHT_COLOURS = (0.85, 0.85, 1, 1)  # and the share of their saturation that is kept, as dim light shows less colour
USUAL_DEPTH = 4.0  # stops from white down to the midtones of a photo that is on the dark side, and no more
# The share of any greater depth that is kept, at these spreads of the midtones in stops: a backdrop, a dim scene.
SPREADS, KEPT_DEPTHS = (0.5, 1.5), (0.9, 0.1)
MIDTONES = 0.24  # the light that they should have ahead of the final curve
DARKEST_MIDTONES = 2.0**-9  # a few codes of an 8-bit photo
HIGHLIGHTS = {85: 0.55, 99: 1.1}  # the most that these percentiles should have
MIDTONE_CODES = (0.2, 0.7)
USUAL_SLOPE = 1.2  # of a camera's curve between those codes, in stops shown per stop of light
POWERS = (0.55, 1.4)  # beyond these, the curve is more likely a poor fit than a look
BACKDROP_SIDE = 32  # pixels; at this size noise and stars average out


def contrast_as_shot(curve: Array | None) -> float:
    """The power on light that gives it the contrast and colour of the camera's own pictures, against a usual camera's.

    It also cancels the unknown power in radiance that was merged without exposure times.
    """
    if curve is None:
        return 1.0
    dark, bright = np.interp(MIDTONE_CODES, np.linspace(0, 1, len(curve)), curve.mean(axis=1))
    if not 0 < dark < bright or np.allclose((dark, bright), MIDTONE_CODES, atol=0.01):  # linear data has no look
        return 1.0
    slope = np.diff(np.log(decode_srgb(np.array(MIDTONE_CODES))))[0] / np.log(bright / dark)
    return float(np.clip(slope / USUAL_SLOPE, *POWERS))


def midtone(picture: Array) -> float:
    """The mean of the middle half of the brightnesses."""
    return float(np.mean(np.percentile(picture, np.arange(25, 80, 5))))


def darkness(picture: Array, power: float, exposure: float | None) -> float:
    """Stops by which the midtones should stay under mid-grey, so that night stays night and a black backdrop black.

    The exposure tags tell how dark the place was. The picture tells when most of it is even, and far under its
    brightest parts, as around the moon or under a microscope. `power` is `contrast_as_shot`.
    """
    middle = midtone(picture)
    areas = np.log2(cv2.resize(np.exp2(picture), (BACKDROP_SIDE, BACKDROP_SIDE), interpolation=cv2.INTER_AREA))
    spread = power * np.subtract(*np.percentile(areas, [60, 15]))
    depth = power * (min(float(picture.max()), 0) - middle)
    backdrop = max(depth - USUAL_DEPTH, 0) * np.interp(spread, SPREADS, KEPT_DEPTHS)
    return float(max(backdrop, np.interp(_luminance(middle, exposure), NIGHT_LUMINANCES, NIGHT_STOPS)))


def colourfulness(picture: Array, exposure: float | None) -> float:
    """The factor on saturation that keeps a night's coloured lamps from looking garish."""
    return float(np.interp(_luminance(midtone(picture), exposure), NIGHT_LUMINANCES, NIGHT_COLOURS))


def _luminance(stops: float, exposure: float | None) -> float:
    """In log2 cd/m². Without exposure tags it is taken for day."""
    return float(stops + np.log2(SATURATING_LUMINANCE / exposure)) if exposure else np.inf


def darkness_as_shot(picture: Array, curve: Array | None) -> float:
    """Stops by which the midtones lie under their usual place in the camera's own picture."""
    light = 2 ** midtone(picture)
    if curve is not None:
        light = float(decode_srgb(np.interp([light], curve.mean(axis=1), np.linspace(0, 1, len(curve))))[0])
    return float(np.log2(MIDTONES / max(light, DARKEST_MIDTONES)))


def metered(toned: Array, dark: float) -> float:
    """The stops that put the midtones in their place, moved some way towards those that suit the highlights."""
    for_midtones = np.log2(MIDTONES) - dark - midtone(toned)
    for_highlights = np.min(np.log2([*HIGHLIGHTS.values()]) - np.percentile(toned, list(HIGHLIGHTS)))
    return float(for_midtones + np.clip(0.6 * (for_highlights - for_midtones), -0.5, max(0.9 - dark / 2, 0)))

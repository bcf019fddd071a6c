"""Telling a pair for `correct` from a bracket of two for `merge`."""

import cv2
import numpy as np

from ..colour import Array
from .align import RELATED, match_views, warped
from .shot import CLIPPED

LEAST_STOPS = 1.0  # between the shots of a pair
BLURRED = 0.55  # of the dark shot's fine detail, that a blurred shot keeps at most in its worst direction
LOWERED = 1.5  # the same on the dark shot's scale, where undoing the bright one's shoulder steepens its edges
NOISE_ALONG, NOISE_ASLANT = 0.02, 0.05  # the most curvature that noise has, as a share of the finest pattern's energy


def stops_apart(dark: Array, bright: Array) -> float:
    """Roughly how much more light the second of two pictures had. They are codes in 0..1."""
    return float(2.2 * np.log2((bright.mean() + 1e-4) / (dark.mean() + 1e-4)))


def is_blurred_pair(one: Array, other: Array) -> bool:
    """Whether two 8-bit RGB previews, in either order, show one view, and the clearly brighter one is blurred.

    Previews of about 1,000 pixels a side show a shake of 0.3% of the picture.
    """
    dark, bright = sorted((preview.astype(np.float32) / 255 for preview in (one, other)), key=np.mean)
    if stops_apart(dark, bright) < LEAST_STOPS or not (match := match_views(dark, bright)).likeness >= RELATED:
        return False
    sharp = dark[..., 1]
    soft = warped(bright[..., 1], match.homography, (sharp.shape[1], sharp.shape[0]), cv2.INTER_CUBIC)
    shares = np.linspace(0, 1, 64)
    low, high = (np.quantile(cv2.GaussianBlur(grey, (0, 0), 2)[::4, ::4], shares) for grey in (sharp, soft))
    usable = cv2.dilate(soft, np.ones((7, 7), np.uint8)) < CLIPPED
    lifted, lowered = np.interp(sharp, low, high).astype(np.float32), np.interp(soft, high, low).astype(np.float32)
    # Lifting crushed shadows makes edges of their noise, so the shots are also compared on the dark one's scale.
    return any(
        detail_kept(lifted, soft, usable, step) < BLURRED and detail_kept(sharp, lowered, usable, step) < LOWERED
        for step in ((0, 1), (1, 0), (1, 1), (1, -1))
    )


def detail_kept(sharp: Array, soft: Array, usable: Array, step: tuple[int, int]) -> float:
    """The ratio of the two pictures' curvature along a direction, at the sharp one's strongest edges.

    Curvature is taken as a local maximum, so that a slight misalignment is not taken for blur. Noise is taken off.
    """

    def curvature(grey: Array) -> Array:
        smooth = cv2.GaussianBlur(grey, (0, 0), 1)
        bend = np.abs(2 * smooth - np.roll(smooth, step, (0, 1)) - np.roll(smooth, np.negative(step), (0, 1)))
        return np.asarray(cv2.dilate(bend, np.ones((7, 7), np.uint8))[4:-4:3, 4:-4:3][usable[4:-4:3, 4:-4:3]] ** 2)

    one, other = curvature(sharp), curvature(soft)
    if len(one) < 100:
        return 1.0
    edges = one >= np.quantile(one, 0.9)
    finest = np.mean(np.diff(np.diff(sharp, 2, 0), 2, 1) ** 2)  # bounds the noise where nothing is flat, as in foliage
    signal = one[edges].mean() - 3 * min(np.quantile(one, 0.3), finest * (NOISE_ASLANT if all(step) else NOISE_ALONG))
    return float(np.sqrt(other[edges].mean() / signal)) if signal > 0 else 1.0

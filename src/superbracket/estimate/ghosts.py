"""Ghosts that need a wide view to be seen, and what shows in a blown area."""

import cv2
import numpy as np

from ..colour import Array
from .mean import SQUARE, TONE_ERROR, Mean, luma_of

GHOST = 12.0  # squared deviations
SCRAP = 0.015  # of the picture's long side: the widest thing in a blown area that is no subject of its own
SHADE = 0.5  # of the light that blows an area: what stays under it is no part of that area
FILL_CELLS = 24  # along the picture: highlights are filled in from no further than a few of these


def trust_in(light: Array, variance: Array, usable: Array, mean: Mean, tolerance: float, factor: int) -> Array:
    """0 where a neighbourhood differs from the mean by more than noise, tone and a slight shift explain."""
    width = (5, 5) if factor == 1 else (3, 3)  # wide enough to be free of aliasing
    own, wanted = (cv2.GaussianBlur(picture, width, 0) for picture in (light, mean.light))
    level, covered = np.maximum(luma_of(wanted), 0), cv2.erode(np.minimum(mean.cover / 3, 1), SQUARE)
    edge = cv2.morphologyEx(level, cv2.MORPH_GRADIENT, SQUARE)
    edge += (1 - covered) * np.minimum(cv2.morphologyEx(luma_of(own), cv2.MORPH_GRADIENT, SQUARE), 3 * level)
    expected = variance / 3 + (TONE_ERROR * (5 - 4 * covered) * level) ** 2 + (0.07 * edge) ** 2
    error = own - wanted
    above = covered / (expected + 1 / (3 * factor * mean.weight + 1e-12))
    under = cv2.erode(usable, SQUARE) / (expected + 1 / (3 * factor * mean.bound + 1e-12))
    misfit = luma_of(np.maximum(error, 0) ** 2) * above + luma_of(np.minimum(error, 0) ** 2) * under
    ghost: Array = (cv2.blur(np.minimum(misfit / (GHOST * tolerance), 3), (3, 3)) > 1).astype(np.uint8)
    # A blown area is only a lower bound, which the soft outline of a dark subject in it would pass.
    crossing = ((ghost > 0) & (mean.cover < 1) & (luma_of(own) < 0.3 * level)).astype(np.uint8)
    ghost[(cv2.dilate(crossing, SQUARE, iterations=width[0] // 2 + 1) > 0) & (mean.cover < 1)] = 1
    # A subject matches its background here and there, by chance: close those holes.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(max(ghost.shape) / 120) + 1,) * 2)
    ghost = cv2.dilate(cv2.morphologyEx(ghost, cv2.MORPH_CLOSE, disc), SQUARE)
    return np.asarray(np.maximum(1 - 1.5 * cv2.blur(ghost.astype(np.float32), (3, 3)), 0) ** 2)


def takeover(trust: Array, usable: Array, light: Array, mean: Mean, ceiling: float) -> Array:
    """Where a frame is at odds with no more than scraps in a blown area. It then shows that area alone.

    `ceiling` is the light at which the frames before it are all blown.
    """
    width = 2 * max(round(SCRAP * max(trust.shape) / 2), 2) + 1
    blown = ((mean.cover < 3) & (mean.bound > 0)).astype(np.uint8)
    if not (blown & (trust < 0.5)).any():
        return np.zeros_like(trust)
    area: Array = cv2.morphologyEx(blown, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
    area &= cv2.blur(blown.astype(np.float32), (2 * width + 1,) * 2) > 0.4
    # A subject in front of the area, in this frame or before, differs over more than a scrap, and keeps its outline.
    own, so_far = luma_of(light), luma_of(mean.light)
    subject = np.where(blown, own < 0.5 * so_far, (own > np.maximum(3 * so_far, 1)) & (trust < 0.5))
    area &= (
        cv2.dilate(
            cv2.erode(subject.astype(np.uint8), np.ones((width // 2 + 1,) * 2, np.uint8)),
            np.ones((2 * width + 5,) * 2, np.uint8),
        )
        == 0
    )
    disputed = cv2.dilate((trust < 0.5).astype(np.uint8), np.ones((5, 5), np.uint8))
    # What is dark in both has not moved, and the longer exposure knows it better.
    shade = np.maximum(own, so_far) < SHADE * ceiling
    return np.asarray(cv2.blur((area * disputed).astype(np.float32), (3, 3)) * ((usable > 0.5) & ~shade))


def blown_nearby(mean: Mean, present: Array) -> Array | None:
    """For blown patches that no shorter exposure saw, the mean light of those around that one did. Zero elsewhere."""
    unseen = (mean.cover < 1) & present & (cv2.inRange(mean.light, (0.85,) * 3, (np.inf,) * 3) > 0)
    patches = cv2.morphologyEx(unseen.astype(np.uint8), cv2.MORPH_OPEN, SQUARE)
    # A shift leaves a strip along the border that may be thinner than a preview's pixel.
    for rim in (np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]):
        patches[rim][mean.light[rim].min(axis=1) > 0.85] = 1
    if not patches.any():
        return None
    blown = (mean.cover >= 1) & ~unseen & (luma_of(mean.light) > 1)
    sums: list[Array] = [np.dstack([np.maximum(mean.light, 0) * blown[..., None], blown]).astype(np.float32)]
    while max(sums[-1].shape[:2]) > FILL_CELLS:
        sums.append(cv2.pyrDown(sums[-1]))
    total = sums.pop()
    for finer in reversed(sums):  # the nearer, the more it counts
        total = finer + 0.1 * cv2.pyrUp(total, dstsize=finer.shape[1::-1])
    reach = cv2.blur(cv2.dilate(patches, SQUARE, iterations=2).astype(np.float32), (3, 3))[..., None]
    return np.asarray(reach * total[..., :3] / (total[..., 3:] + np.float32(0.01 * 0.1 ** len(sums))))

"""A first homography between two pictures: Harris corners, normalised cross-correlation and RANSAC.

Gunturk & Gevrekci (2006), section IV-B.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..colour import Array
from ..model.motion import binning

CORNERS = 500
RADIUS = 8  # pixels of a corner's patch, which is read at every second one
LEAST_CORRELATION = 0.7
INLIER_PIXELS = 2.0
LEAST_INLIERS = 8
LARGEST_ZOOM = 1.5


def match(a: Array, b: Array) -> tuple[Array, int] | None:
    """The homography from grey picture a's pixels to b's, and how many corners agree with it."""
    (here, first), (there, second) = _corners(a), _corners(b)
    if min(len(here), len(there)) < LEAST_INLIERS:
        return None
    correlation = first @ second.T
    best, rows = correlation.argmax(axis=1), np.arange(len(here))
    mutual = (correlation.argmax(axis=0)[best] == rows) & (correlation[rows, best] > LEAST_CORRELATION)
    here, there = here[mutual], there[best[mutual]]
    if len(here) < LEAST_INLIERS:
        return None
    similar, agree = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=INLIER_PIXELS)
    if similar is None:
        return None
    found, count = np.vstack([similar, (0, 0, 1)]), int(agree.sum())
    # Eight parameters fit bunched corners too well, so they must win over many more.
    full, agree = cv2.findHomography(here, there, cv2.RANSAC, INLIER_PIXELS, maxIters=500)
    if full is not None and agree.sum() > 1.2 * count + LEAST_INLIERS and plausible(full, a.shape):
        found, count = full, int(agree.sum())
    return (found, count) if count >= LEAST_INLIERS and plausible(found, a.shape) else None


def plausible(homography: Array, size: tuple[int, ...]) -> bool:
    """Whether a camera held in the hand could move so."""
    depth = np.array([[0, 0, 1], [size[1], 0, 1], [0, size[0], 1], [size[1], size[0], 1]]) @ homography[2]
    area = np.linalg.det(homography) / depth**3
    return bool(np.all((area > LARGEST_ZOOM**-2) & (area < LARGEST_ZOOM**2)))


def magnified(homography: Array, factor: float) -> Array:
    """The same motion between pictures with `factor` times the pixels a side."""
    return np.asarray(binning(factor) @ homography @ np.linalg.inv(binning(factor)))


def _corners(picture: Array) -> tuple[Array, Array]:
    """Their xy, and their patches with no mean and unit length."""
    smooth = cv2.GaussianBlur(picture.astype(np.float32), (5, 5), 1)
    inside = smooth[RADIUS:-RADIUS, RADIUS:-RADIUS]
    found = cv2.goodFeaturesToTrack(inside, CORNERS, 1e-5, 7, useHarrisDetector=True) if inside.size else None
    if found is None:
        return np.empty((0, 2)), np.empty(0)
    x, y = found.reshape(-1, 2).T.astype(int)
    patches = sliding_window_view(smooth, (2 * RADIUS + 1,) * 2)[y, x, ::2, ::2].reshape(len(x), -1)
    patches = patches - patches.mean(axis=1, keepdims=True)
    return found.reshape(-1, 2) + RADIUS, patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-9)

"""Colours that blur has not touched: the centres of large even regions (Jia et al., section 3.3)."""

from typing import NamedTuple

import cv2
import numpy as np

from ..colour import Array

SEGMENT_STEPS = np.array(
    [0.12, 0.04, 0.02], np.float32
)  # of l, α and β within one region; l's is a quarter stop of code
VARIANCE_AN_EROSION = 1.0  # pixels² of the Gaussian that averages a seed's colour


class Seeds(NamedTuple):
    dark: Array  # (m, 3) lαβ
    bright: Array
    erosions: Array  # (m,) that it takes to remove each region


def find_seeds(dark: Array, bright: Array, usable: Array, count: int) -> Seeds:
    """The `count` best pairs of colours from two aligned lαβ pictures."""
    depth, regions = eroded(bright, usable)
    deepest_first = np.argsort(-depth, axis=None, kind="stable")
    labels, first = np.unique(regions.ravel()[deepest_first], return_index=True)
    centres = deepest_first[np.sort(first[labels > 0])[:count]]
    erosions = depth.ravel()[centres]
    colours = np.empty((2, len(centres), 3))
    for n, place in enumerate(zip(*np.unravel_index(centres, depth.shape), strict=True)):
        down, across = (
            np.exp(-((np.arange(side) - at) ** 2) / (2 * VARIANCE_AN_EROSION * erosions[n]), dtype=np.float32)
            for side, at in zip(depth.shape, place, strict=True)
        )
        colours[:, n] = [across @ np.tensordot(down, lab, 1) / (down.sum() * across.sum()) for lab in (dark, bright)]
    return Seeds(colours[0], colours[1], erosions)


def eroded(lab: Array, usable: Array) -> tuple[Array, Array]:
    """Over-segment a picture. For each pixel: the 3×3 erosion of its region that removes it, and that region."""
    cells = np.floor(cv2.GaussianBlur(lab, (0, 0), 2) / SEGMENT_STEPS)
    border = cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).any(axis=2)
    inner = np.pad((usable & ~border)[1:-1, 1:-1], 1).astype(np.uint8)[: len(lab), : lab.shape[1]]
    return cv2.distanceTransform(inner, cv2.DIST_C, 3), cv2.connectedComponents(inner, connectivity=4)[1]

"""Whether two small previews show the same view, however differently they are exposed."""

from itertools import product

import cv2
import numpy as np

from ..colour import Array

SIDE = 160  # pixels on the long side; the size of the thumbnail that cameras embed
REACH = 0.12  # of a side; a hand drifts less between frames, and a panorama turns further
ROLLS = (0, 2.5, -2.5, 5, -5)  # degrees
ZOOMS = (1, 1.05, 0.95)  # from leaning towards a near subject
BLACK, WHITE = 2.0, 250.0  # codes beyond which a pixel shows nothing
FLAT = 0.5  # codes; a smoothed picture that deviates by less has no features
ALIKE = 0.3  # correlation; see docs/batch.md for what neighbours and strangers reach
PROMISING = 0.18  # below this, no zoom is worth trying


def glance(preview: Array) -> Array:
    """A small grey float copy of an 8-bit RGB preview."""
    height, width = preview.shape[:2]
    shrink = SIDE / max(height, width)
    size = max(round(width * shrink), 8), max(round(height * shrink), 8)
    return np.asarray(cv2.resize(preview.astype(np.float32), size, interpolation=cv2.INTER_AREA).mean(axis=2))


def brightness(grey: Array) -> float:
    """Rough exposure in stops, good for putting frames of one view in order."""
    return float(2.2 * np.log2(grey.mean() + 1))


def is_flat(grey: Array) -> bool:
    return float(cv2.GaussianBlur(grey, (0, 0), 2).std()) < FLAT


def likeness(one: Array, other: Array) -> float:
    """The best correlation of the two pictures' detail over what a hand does; the search stops once they are alike."""
    if (one.shape[0] - one.shape[1]) * (other.shape[0] - other.shape[1]) < 0:
        return max(likeness(one, np.rot90(other, turns)) for turns in (1, 3))  # the flag flips when aiming upwards
    other = cv2.resize(np.ascontiguousarray(other), one.shape[::-1], interpolation=cv2.INTER_AREA)
    low = max(float(np.mean(grey <= BLACK)) for grey in (one, other))
    high = min(float(np.mean(grey < WHITE)) for grey in (one, other))
    first, second = (detail(grey, low, high) for grey in (one, other))
    if min(first.std(), second.std()) < 1e-4:
        return 0.0
    rows, columns = (round(REACH * side) for side in one.shape)
    padded = cv2.copyMakeBorder(first, rows, rows, columns, columns, cv2.BORDER_CONSTANT)
    norm, best = np.sqrt(np.sum(first**2) * np.sum(second**2)), 0.0
    for zoom, degrees in product(ZOOMS, ROLLS):
        turn = cv2.getRotationMatrix2D((one.shape[1] / 2, one.shape[0] / 2), degrees, zoom)
        turned = cv2.warpAffine(second, turn, one.shape[::-1])
        best = max(best, float(cv2.matchTemplate(padded, turned, cv2.TM_CCORR).max() / norm))
        if best >= ALIKE or (zoom != 1 and best < PROMISING):
            break
    return best


def detail(grey: Array, low: float, high: float) -> Array:
    """Band-passed ranks, which no tone curve changes, cut to the ranks that both pictures show."""
    _, place, counts = np.unique(grey, return_inverse=True, return_counts=True)
    ranks = ((np.cumsum(counts) - counts / 2) / grey.size)[place].reshape(grey.shape)
    ranks = np.clip(ranks, low, high).astype(np.float32)
    band = cv2.GaussianBlur(ranks, (0, 0), 1.0) - cv2.GaussianBlur(ranks, (0, 0), 3.0)
    return np.asarray(np.sign(band) * np.sqrt(np.abs(band)), np.float32)  # so that no single edge decides

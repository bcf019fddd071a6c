"""A first alignment of the pair, from small copies. Blur and noise leave few corners to match, so it matches blocks."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from ..colour import Array
from ..tiles import Box

SIDE = 192  # pixels on the long side
ROLLS = (0, 4, -4, 8, -8)  # degrees; refinement bridges half a step
ZOOMS = (1, 1.08, 0.92)
REACH = 0.25  # of a side
BLOCK, SEARCH = 24, 6  # pixels: the side of a matched block, and how far it is looked for
AGREEMENT = 0.5  # pixels
TIE = 0.03  # likeness that the blocks' motion may lose: correlation also rewards following a subject
CERTAIN = 0.75  # likeness that ends the search
RELATED = 0.45  # likeness below which two photos show different things
FLAT = 0.004  # of the codes' range; a picture that varies less has nothing to align by


class Match(NamedTuple):
    homography: Array  # from the dark picture's pixel (x, y, 1) to the bright one's
    likeness: float  # correlation of their detail; NaN if neither has any


def match_views(dark: Array, bright: Array) -> Match:
    """Align two float RGB pictures of about one view, whatever their sizes and tone curves."""
    shrink = min(1, SIDE / max(dark.shape))
    size = max(round(dark.shape[1] * shrink), 8), max(round(dark.shape[0] * shrink), 8)
    greys = [cv2.resize(picture, size, interpolation=cv2.INTER_AREA).mean(axis=2) for picture in (dark, bright)]
    first, second = ranked(*greys)
    pose = np.eye(3)
    if greys[1].std() <= FLAT:
        likeness = 0 if greys[0].std() > 4 * FLAT else np.nan
    else:
        likeness = correlation(first, second, pose)
        for guess in guesses(detail(first), detail(second)):
            tried = refined(first, second, guess)
            if (score := correlation(first, second, tried)) > likeness - TIE:
                pose, likeness = tried, score
            if likeness > CERTAIN:
                break
    homography = resizing(first.shape, bright.shape) @ pose @ resizing(dark.shape, first.shape)
    return Match(homography, likeness)


def resizing(source: tuple[int, ...], target: tuple[int, ...]) -> Array:
    """The homography between the pixels of one view at two sizes."""
    down, across = target[0] / source[0], target[1] / source[1]
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])


def zooming(zoom: float) -> Array:
    return np.array([[zoom, 0, (zoom - 1) / 2], [0, zoom, (zoom - 1) / 2], [0, 0, 1]])


def warped(picture: Array, pose: Array, size: tuple[int, int], method: int = cv2.INTER_LINEAR) -> Array:
    flags = method | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(picture, pose, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def ranked(dark: Array, bright: Array) -> tuple[Array, Array]:
    """Both on one scale of tones, which ends where the bright shot clips."""
    order = np.sort(bright, axis=None)
    lifted = order[np.searchsorted(np.sort(dark, axis=None), dark)]
    low, high = order[0], order[-1] + 1e-6
    return np.sqrt((lifted - low) / (high - low) + 0.05), np.sqrt((bright - low) / (high - low) + 0.05)


def detail(grey: Array) -> Array:
    return cv2.GaussianBlur(grey, (0, 0), 2) - cv2.GaussianBlur(grey, (0, 0), 6)


def moved(grey: Array, pose: Array) -> tuple[Array, Array]:
    """The picture in the other's view, and where it covers that."""
    size = grey.shape[1], grey.shape[0]
    shared = cv2.warpPerspective(np.ones_like(grey), pose, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP) > 0.99
    return warped(grey, pose, size), shared


def correlation(first: Array, second: Array, pose: Array) -> float:
    """Of the detail's roots, so that one lamp or window cannot make strangers alike."""
    seen, shared = moved(second, pose)
    one, other = (np.sign(band) * np.sqrt(np.abs(band)) * shared for band in (detail(first), detail(seen)))
    return float((one * other).sum() / np.sqrt((one**2).sum() * (other**2).sum() + 1e-12) * min(1, 1.6 * shared.mean()))


def guesses(first: Array, second: Array) -> Iterator[Array]:
    """The best shift without a turn, and then the best of all turns and zooms."""
    rows, columns = (round(REACH * side) for side in first.shape)
    padded = cv2.copyMakeBorder(second, rows, rows, columns, columns, cv2.BORDER_CONSTANT)
    found = []
    for degrees, zoom in product(ROLLS, ZOOMS):
        turn = cv2.getRotationMatrix2D((first.shape[1] / 2, first.shape[0] / 2), degrees, zoom)
        turned = cv2.warpAffine(first, turn, first.shape[::-1])
        _, peak, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(padded, turned, cv2.TM_CCORR))
        found.append((peak / zoom, np.vstack([turn + [[0, 0, x - columns], [0, 0, y - rows]], [0, 0, 1]])))
        if len(found) == 1:
            yield found[0][1]
    yield max(found, key=lambda pair: pair[0])[1]


def refined(first: Array, second: Array, pose: Array) -> Array:
    """The motion that most blocks agree on, so that a subject which moved has no say."""
    one = first - cv2.GaussianBlur(first, (0, 0), 4)
    for _ in range(2):
        seen, shared = moved(second, pose)
        other = seen - cv2.GaussianBlur(seen, (0, 0), 4)
        places, shifts = [], []
        tops, lefts = (range(SEARCH, side - BLOCK - SEARCH, BLOCK // 2) for side in first.shape)
        for box in (Box(top, left, BLOCK, BLOCK) for top, left in product(tops, lefts)):
            scores = cv2.matchTemplate(other[box.grown(SEARCH).slices], one[box.slices], cv2.TM_CCOEFF_NORMED)
            _, best, _, (x, y) = cv2.minMaxLoc(scores)
            if best > 0.6 and 0 < x < 2 * SEARCH and 0 < y < 2 * SEARCH and shared[box.slices].all():
                places.append((box.left + (BLOCK - 1) / 2, box.top + (BLOCK - 1) / 2))
                shifts.append((x + vertex(scores[y, x - 1 : x + 2]), y + vertex(scores[y - 1 : y + 2, x])))
        if len(places) < 6:
            break
        source, target = np.array(places), np.add(places, shifts) - SEARCH
        similarity, agreed = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=AGREEMENT)
        if similarity is None:
            break
        change = np.vstack([similarity, [0, 0, 1]])
        if 12 < agreed.sum() < 0.6 * len(places):
            general, more = cv2.findHomography(source, target, cv2.RANSAC, AGREEMENT)
            if general is not None and more.sum() > 1.5 * agreed.sum():
                change = general
        pose = pose @ change
    return pose


def vertex(scores: Array) -> float:
    """Where the parabola through three scores peaks, from the middle one."""
    return float((scores[2] - scores[0]) / (4 * scores[1] - 2 * scores[0] - 2 * scores[2] + 1e-6))

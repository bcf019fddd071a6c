"""Registration by mutual information (Thévenaz & Unser 2000), which needs no corners and no response."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..colour import Array
from ..model.lattice import grid
from .features import magnified
from .joint import AFFINE, HOMOGRAPHY, Fit, Patches, refine

BINS = 64  # of the joint histogram, a side
WINDOW = 0.8  # σ of the Parzen window, in bins
SEARCH_SIDE, SEARCH_BINS = 48, 8  # pixels and tones at which every shift is tried
MOST_SEARCHED = 4096  # pixels, even beside a thumbnail: the search's memory grows as their square
REACH = 0.3  # of a side: the largest shift
ROLLS = np.arange(-24, 25, 6)  # degrees
FINEST_SIDE = 400  # pixels; the frames' own pixels take over from there
SQUARE = 10  # pixels a side of a patch


def mutual_information(tone: Array, template: Array, weight: Array) -> Fit:
    """Minus Σ p(a, b) log p(a, b) / p(a) p(b), over a joint histogram with Parzen windows."""
    (a, _), (b, bins_a_tone) = (_in_bins(picture, weight) for picture in (template, tone))
    joint = np.zeros(BINS * BINS)
    row, column = a.astype(np.intp), b.astype(np.intp)
    cell, down, across = (row * BINS + column).ravel(), a % 1, b % 1
    for upper, rows in ((0, weight * (1 - down)), (BINS, weight * down)):
        for offset, share in ((upper, rows * (1 - across)), (upper + 1, rows * across)):
            joint += np.bincount(cell + offset, share.ravel(), BINS * BINS)
    joint = _windowed(joint.reshape(BINS, BINS) / joint.sum()) + 1e-3 / BINS**2
    first, second = joint.sum(axis=1, keepdims=True), joint.sum(axis=0)
    gained = np.log(joint / (first * second))

    score = np.gradient(_windowed(gained), axis=1)
    pull = cv2.remap(score.astype(np.float32), b.reshape(len(b), -1), a.reshape(len(a), -1), cv2.INTER_LINEAR)
    fisher = ((joint * score**2).sum(axis=1) / first[:, 0]).astype(np.float32)  # stands in for the curvature
    cost = -float(np.vdot(joint, gained))
    return Fit(cost, weight * pull.reshape(b.shape) * bins_a_tone, weight * fisher[row] * bins_a_tone**2)


def _in_bins(tone: Array, weight: Array) -> tuple[Array, np.float32]:
    """Positions in the histogram, which spans the tones that count; and how many bins a unit of tone covers."""
    mean = np.average(tone, weights=weight)
    deviation = np.sqrt(np.average((tone - mean) ** 2, weights=weight)) + 1e-9
    low = max(mean - 4 * deviation, 0)
    scale = np.float32((BINS - 5) / (mean + 4 * deviation - low))
    return np.clip((tone - np.float32(low)) * scale + 2, 0, np.float32(BINS - 1.001)), scale


def _windowed(table: Array) -> Array:
    return np.asarray(cv2.GaussianBlur(table, (0, 0), WINDOW))


def match(a: Array, b: Array) -> tuple[Array, int]:
    """As `features.match`, with no corners to count: a search on tiny copies, refined on ever larger ones."""
    factor = 1
    while a.size / factor**2 > MOST_SEARCHED or (
        max(a.shape) / factor > SEARCH_SIDE and min(*a.shape, *b.shape) / factor >= 2 * SQUARE
    ):
        factor *= 2
    homography = magnified(_search(_binned(a, factor), _binned(b, factor)), factor)
    for free in (AFFINE, AFFINE, HOMOGRAPHY, HOMOGRAPHY):
        if factor >= 1 and max(a.shape) / factor <= FINEST_SIDE and min(a.shape) / factor >= SQUARE:
            patches = _patches(_binned(a, factor), _binned(b, factor))
            small, _ = refine(patches, magnified(homography, 1 / factor), mutual_information, free)
            homography = magnified(small, factor)
        factor //= 2
    return homography, 0


def _binned(picture: Array, factor: int) -> Array:
    rows, columns = (max(side // factor, 1) for side in picture.shape)
    small = cv2.resize(picture[: rows * factor, : columns * factor], (columns, rows), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(small, (0, 0), 0.7))


def _search(a: Array, b: Array) -> Array:
    """The roll and whole shift with most information, as a share of the joint entropy, which is fair to overlaps."""
    ranks = np.arange(1, SEARCH_BINS) / SEARCH_BINS
    first, second = (np.searchsorted(np.quantile(p, ranks), p).astype(np.uint8) for p in (a, b))
    (rows, columns), (down, across) = a.shape, (int(REACH * side) for side in a.shape)
    outside, best = SEARCH_BINS, (-np.inf, np.eye(3))
    for roll in sorted(ROLLS, key=abs):
        turn = np.vstack([cv2.getRotationMatrix2D((columns / 2, rows / 2), float(roll), 1), (0, 0, 1)])
        turn = turn @ [[1, 0, -across], [0, 1, -down], [0, 0, 1]]
        size, flags = (columns + 2 * across, rows + 2 * down), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        turned = cv2.warpAffine(second, turn[:2], size, flags=flags, borderValue=outside)
        cells = (sliding_window_view(turned, a.shape) * np.uint8(SEARCH_BINS) + first).reshape(-1, a.size)
        kinds = (SEARCH_BINS + 1) * SEARCH_BINS
        counts = np.bincount((cells + kinds * np.arange(len(cells))[:, None]).ravel(), minlength=kinds * len(cells))
        joint = counts.reshape(len(cells), -1, SEARCH_BINS)[:, :outside] + 0.5
        joint /= joint.sum(axis=(1, 2), keepdims=True)
        shared = (_entropy(joint.sum(axis=1)) + _entropy(joint.sum(axis=2))) / _entropy(joint.reshape(len(joint), -1))
        y, x = divmod(int(shared.argmax()), 2 * across + 1)
        if shared.max() > best[0]:
            best = shared.max(), turn @ [[1, 0, x], [0, 1, y], [0, 0, 1]]
    return best[1]


def _entropy(shares: Array) -> Array:
    return np.asarray(-(shares * np.log(shares)).sum(axis=1))


def _patches(a: Array, b: Array) -> Patches:
    rows, columns = (side // SQUARE for side in a.shape)

    def squares(picture: Array) -> Array:
        cut = picture[: rows * SQUARE, : columns * SQUARE].reshape(rows, SQUARE, columns, SQUARE)
        return cut.swapaxes(1, 2).reshape(-1, SQUARE, SQUARE)

    def read(homography: Array) -> tuple[Array, Array]:
        flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, a.shape[::-1]
        tone = cv2.warpPerspective(b, homography, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return squares(tone), squares(cv2.warpPerspective(np.ones_like(b), homography, size, flags=flags))

    centres = grid(rows, columns, (SQUARE - 1) / 2, SQUARE).reshape(-1, 2).astype(float)
    return Patches(squares(a), centres, (a.shape[0], a.shape[1]), 1, read)

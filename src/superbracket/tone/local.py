"""Compress a small picture's range and keep its detail. Everything here is in stops."""

from collections.abc import Callable

import cv2
import numpy as np

from ..colour import Array

Curve = Callable[[Array], Array]

DETAIL = 1.5  # stops; smaller differences are texture, and larger ones are edges
HIGHLIGHT_CLARITY = 1.25  # makes up for the contrast that the shoulder of the final curve takes
SAMPLING = 1.0  # stops between the brightnesses at which the filter is worked out
# Between these levels of the pyramid, the detail that is kept fades to this share, which lets whole windows darken.
FADING_LEVELS, COARSE_SHARE = (3, 8), 0.45
SMALLEST_LEVEL = 2  # pixels; a pyramid that stops sooner leaves a wide glow around large dark shapes
CELL = 6  # pixels between the grid's nodes
LEVEL_SPACING = 0.5  # stops between them
LEAST_SLOPE = 0.15  # brighter light always comes out brighter, so that no edge is reversed


def local_laplacian(picture: Array, curve: Curve, clarity: float) -> Array:
    """Take edges and large areas through `curve`, and multiply the contrast of detail by `clarity`.

    The local Laplacian filter of Paris, Hasinoff & Kautz (2011), which leaves no rims at edges, sampled at a few
    brightnesses as Aubry et al. (2014) do.
    """
    pyramid, curved = _gaussian(picture), curve(picture)
    bands = [np.zeros_like(level) for level in pyramid[:-1]]
    for centre in np.arange(picture.min(), picture.max() + SAMPLING, SAMPLING, dtype=np.float32):
        near = np.clip(picture, centre - DETAIL, centre + DETAIL)
        contrast = np.float32(clarity * np.interp(centre, (0, 3), (1, HIGHLIGHT_CLARITY)))
        lost = _gaussian(contrast * near - curve(near))
        for band, guide, fine, coarse in zip(bands, pyramid, lost, lost[1:], strict=False):
            band += np.maximum(1 - np.abs(guide - centre) / SAMPLING, 0) * (fine - _enlarged(coarse, fine))
    restored = np.zeros_like(pyramid[-1])
    for level, band in reversed(list(enumerate(bands))):
        restored = _enlarged(restored, band) + np.float32(np.interp(level, FADING_LEVELS, (1, COARSE_SHARE))) * band
    return np.asarray(curved + restored)


def fitted_grid(picture: Array, gains: Array, curve: Curve, clarity: float, levels: Array) -> Array:
    """Gains at nodes of place and level that give each pixel its own.

    A level that is absent near a node takes the gain of the nearest that is present, and bends to `curve` beyond it.
    """
    height, width = picture.shape
    rows, columns = -(-height // CELL) + 1, -(-width // CELL) + 1
    y, x = (
        np.rint((np.arange(n) + 0.5) / n * (nodes - 1)).astype(int) for n, nodes in ((height, rows), (width, columns))
    )
    level = np.rint((picture - levels[0]) / LEVEL_SPACING).astype(int)
    nodes = ((y[:, None] * columns + x) * len(levels) + level).ravel()

    def gathered(values: Array | None) -> Array:
        sums = np.bincount(nodes, values, rows * columns * len(levels)).astype(np.float32).reshape(rows, columns, -1)
        return np.asarray(cv2.GaussianBlur(sums, (5, 5), 0.9, borderType=cv2.BORDER_CONSTANT))

    counts, sums = gathered(None), gathered(gains.ravel())
    # Weights between levels: round at the top, and with tails that never vanish, so that every node gets a gain.
    reach = np.exp(-3 * np.hypot(levels - levels[:, None], LEVEL_SPACING), dtype=np.float64)
    near = np.clip(levels, levels[:, None] - DETAIL, levels[:, None] + DETAIL)
    beyond = curve(levels) - levels - (curve(near) - near) + (clarity - 1) * (near - levels[:, None])
    grid = (sums @ reach + counts @ (reach * beyond)) / (counts @ reach)
    return _rising(grid + levels) - levels


def _rising(values: Array) -> Array:
    ramp = LEAST_SLOPE * LEVEL_SPACING * np.arange(values.shape[-1])
    raised = np.maximum.accumulate(values - ramp, axis=-1)
    lowered = np.minimum.accumulate((values - ramp)[..., ::-1], axis=-1)[..., ::-1]
    return np.asarray((raised + lowered) / 2 + ramp)


def _gaussian(picture: Array) -> list[Array]:
    pyramid = [picture]
    while max(pyramid[-1].shape) > SMALLEST_LEVEL:
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    return pyramid


def _enlarged(coarse: Array, fine: Array) -> Array:
    return cv2.pyrUp(coarse, dstsize=fine.shape[::-1])

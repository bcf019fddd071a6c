"""The shift that matches each patch to a template, and how sure it is."""

from typing import Any

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from .patches import PATCH

BEST_PIXELS = 0.02  # aliasing leaves no single patch better than this
CORRELATED = 8.0  # blurred pixels to each independent one
INNER = np.pad(np.ones((PATCH - 2, PATCH - 2), np.float32), 1).ravel()  # the rim is only there for gradients

Symmetric = tuple[float, float, float]  # a 2×2 matrix: xx, xy and yy


def shifts(tone: Array, template: Array, weight: Array) -> tuple[Array, Array, Array]:
    """One Lucas–Kanade step for each patch, which may also differ by a gain and an offset.

    Returns how far the frame's patch lies from where it was read (n, xy), the precision of that (n, 3) as a
    `Symmetric`, and how alike the two are (n,).
    """
    shift, precision, alike = np.empty((len(tone), 2)), np.empty((len(tone), 3)), np.empty(len(tone))
    match_patches(tone + template, template - tone, weight * INNER, shift, precision, alike)
    return shift, precision, alike


@inline
def inverse(xx: Any, xy: Any, yy: Any, ridge: Any) -> Symmetric:
    """Of a matrix with `ridge` added to its diagonal."""
    determinant = (xx + ridge) * (yy + ridge) - xy * xy
    return (yy + ridge) / determinant, -xy / determinant, (xx + ridge) / determinant


@inline
def terms_at(both: Array, error: Array, i: int) -> tuple[Any, ...]:
    return both[i + 1] - both[i - 1], both[i + PATCH] - both[i - PATCH], both[i], error[i]


@kernel
def match_patches(sums: Array, errors: Array, weights: Array, shift: Array, precision: Array, alike: Array) -> None:
    """In the names of moments, x and y are the gradients of the two patches' sum s, and e is their difference."""
    for n in range(len(sums)):
        both, error, weight = sums[n], errors[n], weights[n]
        support = heaviest = mean_x = mean_y = mean_s = mean_e = np.float32(0)
        for i in range(PATCH, PATCH * (PATCH - 1)):
            (x, y, s, e), w = terms_at(both, error, i), weight[i]
            support, heaviest = support + w, max(heaviest, w)
            mean_x, mean_y, mean_s, mean_e = mean_x + w * x, mean_y + w * y, mean_s + w * s, mean_e + w * e
        support += np.float32(1e-6)
        mean_x, mean_y, mean_s, mean_e = mean_x / support, mean_y / support, mean_s / support, mean_e / support
        xx = xy = yy = xs = ys = ss = xe = ye = se = ee = np.float32(0)
        for i in range(PATCH, PATCH * (PATCH - 1)):
            (x, y, s, e), w = terms_at(both, error, i), weight[i]
            x, y, s, e = x - mean_x, y - mean_y, s - mean_s, e - mean_e
            xx, xy, yy, xs, ys = xx + w * x * x, xy + w * x * y, yy + w * y * y, xs + w * x * s, ys + w * y * s
            ss, xe, ye, se, ee = ss + w * s * s, xe + w * x * e, ye + w * y * e, se + w * s * e, ee + w * e * e
        # Take out what a gain explains. The gradients are four times too large.
        contrast = ss + 1e-20
        by_x, by_y, by_e = xs / (1.01 * contrast), ys / (1.01 * contrast), se / (1.01 * contrast)
        a, b, c = (xx - by_x * xs) / 16, (xy - by_x * ys) / 16, (yy - by_y * ys) / 16
        pull_x, pull_y = (xe - by_x * se) / 4, (ye - by_y * se) / 4
        p, q, r = inverse(a, b, c, 1e-3 * (a + c) + 1e-20)
        across, down = p * pull_x + q * pull_y, q * pull_x + r * pull_y
        left = max(float(ee - by_e * se - across * pull_x - down * pull_y), 0) + 1e-5 * contrast
        alike[n] = max(float((contrast - left) / (contrast + left)), 0) ** 6
        worth = alike[n] * max(support / (heaviest + 1e-6) / CORRELATED - 4, 0) / left
        p, q, r = inverse(a * worth, b * worth, c * worth, 1e-6)
        precision[n, 0], precision[n, 1], precision[n, 2] = inverse(p, q, r, BEST_PIXELS**2)
        shift[n, 0], shift[n, 1] = min(max(across, -2), 2), min(max(down, -2), 2)

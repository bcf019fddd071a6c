"""The simplest motion that explains the patches' shifts: a shift, a homography, or that and a smooth drift."""

import math

import cv2
import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..model.lattice import Lattice
from ..model.motion import Motion
from .features import plausible
from .patches import Level
from .shifts import inverse

OUTLIER = 6.0  # squared deviations at which a patch counts half
EARNED = 25.0  # the fall in cost that pays for a homography's six more parameters
SHIFT_EARNED = 12.0  # and for any motion at all, which noise on a bare wall does not reach
DRIFT_SIGMAS = (4.0, 2.0, 1.0)  # in patches, from broad to narrow
DRIFT_EARNED = 0.9  # a drift must cut the cost of patches that it was not fitted to, to this share
SHIFT, HOMOGRAPHY = slice(2, 6, 3), slice(8)  # the free entries of a flattened homography


def fit_motion(level: Level, seen: Array, precision: Array, start: Array) -> Motion:
    """`seen` (n, xy) is where the frame shows each centre, with a `precision` (n, 3) of xx, xy and yy."""
    centres = level.centres.reshape(-1, 2).astype(np.float64)

    def error(homography: Array) -> Array:
        return np.asarray(seen - cv2.perspectiveTransform(centres[None], homography)[0])

    shift = np.eye(3)
    shift[:2, 2] = np.sort(seen - centres, axis=0)[[(len(seen) - 1) // 2, len(seen) // 2]].mean(axis=0)  # the median
    fits = [_refine(centres, seen, precision, shift, SHIFT), _refine(centres, seen, precision, start, HOMOGRAPHY)]
    costs = [cost(error(fit), precision) for fit in fits]
    homography = fits[int(costs[1] < costs[0] - EARNED and plausible(fits[1], level.size))]
    if np.array_equal(start, np.eye(3)) and cost(seen - centres, precision) < min(costs) + SHIFT_EARNED:
        homography = start
    shape = level.centres.shape[:2]
    if min(shape) < 5 or not (drift := _drift(error(homography), precision, shape)).any():
        return Motion(homography)
    values = np.ascontiguousarray(drift.T.reshape(2, *shape), np.float32)
    return Motion(homography, Lattice(values, level.spacing / 2, level.spacing))


def _refine(centres: Array, seen: Array, precision: Array, homography: Array, free: slice) -> Array:
    """Robust Gauss–Newton on the `free` entries, damped as Levenberg and Marquardt do."""
    homography, slopes = homography / homography[2, 2], np.zeros((2, 9))
    for caution in (30.0, 5.0, 1.0):
        equations = np.zeros((8, 9))
        add_equations(centres, seen, precision, homography, caution, slopes, equations)
        normal = equations[free, free]
        normal += np.diag(1e-6 * np.diag(normal) + 1e-12)
        homography.flat[free] += np.linalg.solve(normal, equations[free, 8])
    return np.asarray(homography)


def _drift(error: Array, precision: Array, shape: tuple[int, ...]) -> Array:
    """Smooth what the homography leaves, at each width that predicts a patch from its neighbours alone."""
    drift = np.zeros_like(error)
    for sigma in DRIFT_SIGMAS:
        left = error - drift
        bell: Array = cv2.getGaussianKernel(2 * round(2.5 * sigma) + 1, sigma)
        bell /= bell.max()
        spread = float(np.minimum(np.einsum("ni,ni->n", left, left), 100).mean()) + 1e-4
        local = np.zeros_like(left)
        for caution in (10.0, 2.0):
            own = pulls(left, local, precision, caution).reshape(*shape, 5)
            near = cv2.sepFilter2D(own, -1, bell, bell, borderType=cv2.BORDER_CONSTANT)
            local = mean_shift(near, 1 / spread)
        if cost(left - mean_shift(near - own, 1 / spread), precision) < DRIFT_EARNED * cost(left, precision) - EARNED:
            drift += local
    return drift


def pulls(shift: Array, expected: Array, precision: Array, caution: float) -> Array:
    """(n, 5): each patch's precision, and that times its shift. Those far from the `expected` shift count less."""
    out = np.empty((len(shift), 5))
    weigh_shifts(shift, expected, precision, caution, out)
    return out


def mean_shift(sums: Array, stay: float) -> Array:
    """From sums of `pulls`, and a precision with which to `stay` at no shift."""
    out = np.empty((sums.size // 5, 2))
    divide_pulls(sums.reshape(-1, 5), stay, out)
    return out


@inline
def squared(x: float, y: float, precision: Array) -> float:
    """In units of OUTLIER."""
    return float(precision[0] * x * x + 2 * precision[1] * x * y + precision[2] * y * y) / OUTLIER


@kernel
def cost(error: Array, precision: Array) -> float:
    """Cauchy's: squared deviations near 0, and their logarithm far out."""
    total = 0.0
    for n in range(len(error)):
        total += OUTLIER * math.log1p(squared(error[n, 0], error[n, 1], precision[n]))
    return total


@kernel
def add_equations(
    centres: Array, seen: Array, precision: Array, h: Array, caution: float, slopes: Array, equations: Array
) -> None:
    """The normal equations of a step in the homography's eight entries. `slopes` is scratch, and starts as zeros."""
    for n in range(len(centres)):
        x, y = centres[n, 0], centres[n, 1]
        scale = 1 / (h[2, 0] * x + h[2, 1] * y + h[2, 2])
        x, y = x * scale, y * scale
        for axis in range(2):
            now = h[axis, 0] * x + h[axis, 1] * y + h[axis, 2] * scale
            slopes[axis, 3 * axis], slopes[axis, 3 * axis + 1], slopes[axis, 3 * axis + 2] = x, y, scale
            slopes[axis, 6], slopes[axis, 7], slopes[axis, 8] = -now * x, -now * y, seen[n, axis] - now
        weight = 1 / (1 + squared(slopes[0, 8], slopes[1, 8], precision[n]) / caution)
        for i in range(8):
            across = weight * (precision[n, 0] * slopes[0, i] + precision[n, 1] * slopes[1, i])
            down = weight * (precision[n, 1] * slopes[0, i] + precision[n, 2] * slopes[1, i])
            for j in range(9):
                equations[i, j] += across * slopes[0, j] + down * slopes[1, j]


@kernel
def weigh_shifts(shift: Array, expected: Array, precision: Array, caution: float, out: Array) -> None:
    for n in range(len(shift)):
        x, y = shift[n, 0], shift[n, 1]
        weight = 1 / (1 + squared(x - expected[n, 0], y - expected[n, 1], precision[n]) / caution)
        xx, xy, yy = weight * precision[n, 0], weight * precision[n, 1], weight * precision[n, 2]
        out[n, 0], out[n, 1], out[n, 2], out[n, 3], out[n, 4] = xx, xy, yy, xx * x + xy * y, xy * x + yy * y


@kernel
def divide_pulls(sums: Array, stay: float, out: Array) -> None:
    for n in range(len(sums)):
        xx, xy, yy = inverse(sums[n, 0], sums[n, 1], sums[n, 2], stay)
        out[n, 0], out[n, 1] = xx * sums[n, 3] + xy * sums[n, 4], xy * sums[n, 3] + yy * sums[n, 4]

"""The simplest motion that explains the patches' shifts: a shift, a homography, or that and a smooth drift."""

import cv2
import numpy as np

from ..colour import Array
from ..model.lattice import Lattice
from ..model.motion import Motion
from .features import plausible
from .patches import Level, inverse

OUTLIER = 6.0  # squared deviations at which a patch counts half
EARNED = 25.0  # the fall in cost that pays for a homography's six more parameters
SHIFT_EARNED = 12.0  # and for any motion at all, which noise on a bare wall does not reach
DRIFT_SIGMAS = (4.0, 2.0, 1.0)  # in patches, from broad to narrow
DRIFT_EARNED = 0.9  # a drift must cut the cost of patches that it was not fitted to, to this share


def fit_motion(level: Level, seen: Array, precision: Array, start: Array, *, drifting: bool = True) -> Motion:
    """`seen` (rows, columns, xy) is where the frame shows each centre, with `precision` (rows, columns, 2, 2)."""
    centres = level.centres.astype(np.float64)
    shift = np.eye(3)
    shift[:2, 2] = np.median((seen - centres).reshape(-1, 2), axis=0)
    fits = [_refine(centres, seen, precision, shift, [2, 5]), _refine(centres, seen, precision, start, list(range(8)))]
    costs = [_cost(seen - cv2.perspectiveTransform(centres, fit), precision).sum() for fit in fits]
    homography = fits[int(costs[1] < costs[0] - EARNED and plausible(fits[1], level.size))]
    if np.array_equal(start, np.eye(3)) and _cost(seen - centres, precision).sum() < min(costs) + SHIFT_EARNED:
        homography = start
    drift = _drift(seen - cv2.perspectiveTransform(centres, homography), precision) if drifting else None
    if drift is None:
        return Motion(homography)
    values = np.ascontiguousarray(np.moveaxis(drift, -1, 0), np.float32)
    return Motion(homography, Lattice(values, level.spacing / 2, level.spacing))


def _squared(error: Array, precision: Array) -> Array:
    x, y = error[..., 0], error[..., 1]
    return np.asarray(precision[..., 0, 0] * x * x + 2 * precision[..., 0, 1] * x * y + precision[..., 1, 1] * y * y)


def _cost(error: Array, precision: Array) -> Array:
    return np.asarray(OUTLIER * np.log1p(_squared(error, precision) / OUTLIER))


def _refine(centres: Array, seen: Array, precision: Array, homography: Array, free: list[int]) -> Array:
    """Robust Gauss–Newton on the `free` entries, damped as Levenberg and Marquardt do."""
    points = np.column_stack([centres.reshape(-1, 2), np.ones(centres.size // 2)])
    seen, precision, homography = seen.reshape(-1, 2), precision.reshape(-1, 2, 2), homography / homography[2, 2]
    for caution in (30.0, 5.0, 1.0):
        scaled = points / (points @ homography[2])[:, None]
        now = scaled @ homography[:2].T
        slopes = np.zeros((len(points), 2, 8))
        slopes[:, 0, :3] = slopes[:, 1, 3:6] = scaled
        slopes[:, :, 6:] = -now[:, :, None] * scaled[:, None, :2]
        slopes = slopes[..., free]
        weight = 1 / (1 + _squared(seen - now, precision) / (OUTLIER * caution))
        weighted = (precision * weight[:, None, None] @ slopes).reshape(-1, len(free))
        normal = weighted.T @ slopes.reshape(-1, len(free))
        normal += np.diag(1e-6 * np.diag(normal) + 1e-12)
        homography.flat[free] += np.linalg.solve(normal, weighted.T @ (seen - now).ravel())
    return np.asarray(homography)


def _drift(error: Array, precision: Array) -> Array | None:
    """Smooth what the homography leaves, at each width that predicts a patch from its neighbours alone."""
    drift = np.zeros_like(error)
    for sigma in DRIFT_SIGMAS if min(error.shape[:2]) >= 5 else ():
        left = error - drift
        bell: Array = cv2.getGaussianKernel(2 * round(2.5 * sigma) + 1, sigma)
        bell /= bell.max()
        spread = float(np.mean(np.minimum((left**2).sum(axis=2), 100))) + 1e-4
        local = np.zeros_like(left)
        for caution in (10.0, 2.0):
            weighted = precision / (1 + _squared(left - local, precision) / (OUTLIER * caution))[..., None, None]
            own = np.concatenate([weighted, weighted @ left[..., None]], axis=3)
            near = cv2.sepFilter2D(own.reshape(*left.shape[:2], 6), -1, bell, bell, borderType=cv2.BORDER_CONSTANT)
            local = _mean(near.reshape(own.shape), spread)
        held_out = _mean(near.reshape(own.shape) - own, spread)
        if _cost(left - held_out, precision).sum() < DRIFT_EARNED * _cost(left, precision).sum() - EARNED:
            drift += local
    return drift if drift.any() else None


def _mean(sums: Array, spread: float) -> Array:
    """From sums of precision and of precision × shift. It falls to zero where nothing is known."""
    return np.asarray((inverse(sums[..., :2] + np.eye(2) / spread) @ sums[..., 2:])[..., 0])

"""Sums along the ridge of a scatter plot, in which points off the ridge count little."""

import numpy as np

from ..colour import Array
from ..compiled import kernel


def ridge_sums(bins: Array, weight: Array, values: Array, ridge: Array, spread: float) -> Array:
    """For each bin, the sum of the points' weights, and the weighted sums of each row of `values` (rows, points).

    A weight falls to a quarter where the first row lies `spread` from the bin's `ridge`. All but `bins` is float32.
    """
    sums = np.zeros((len(ridge), len(values) + 1))
    add_to_bins(bins, weight, values, ridge.astype(np.float32), np.float32(1 / spread), sums)
    return sums.T


@kernel
def add_to_bins(bins: Array, weight: Array, values: Array, ridge: Array, sharpness: np.float32, sums: Array) -> None:
    for n in range(len(bins)):
        off = (values[0, n] - ridge[bins[n]]) * sharpness
        robust = weight[n] / (np.float32(1) + off * off) ** 2
        sums[bins[n], 0] += robust
        for row in range(len(values)):
            sums[bins[n], row + 1] += robust * values[row, n]

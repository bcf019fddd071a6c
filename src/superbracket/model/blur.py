"""The blur of lens and pixel, on the solver's grid."""

import numpy as np

from ..colour import Array

FREQUENCIES = 32  # samples of the transfer function, far more than a kernel has taps


def taps(lens: float, grid: int) -> Array:
    """One side of the separable blur B, centre first, for a Gaussian lens of σ = `lens` pixels over square pixels.

    The blur that the model has elsewhere is divided out: that of the result's own square pixels, and of
    bilinear sampling.
    """
    cycles = (np.arange(FREQUENCIES) + 0.5) / (2 * FREQUENCIES)  # per fine pixel
    transfer = np.sinc(cycles * grid) * np.exp(-2 * (np.pi * lens * grid * cycles) ** 2) / np.sinc(cycles) ** 3
    radius = max(2, round(2.2 * grid * np.sqrt(lens**2 + 1 / 12)))
    waves = 2 * np.cos(2 * np.pi * np.outer(cycles, np.arange(1, radius + 1))) - 2  # each keeps the sum at 1
    sides = np.linalg.lstsq(waves, transfer - 1)[0]
    while sides.min() < 0:  # a negative tap would make negative light beside a lamp
        waves[:, sides.argmin()] = 0
        sides = np.linalg.lstsq(waves, transfer - 1)[0] * waves.any(axis=0)
    return np.array([1 - 2 * sides.sum(), *sides], np.float32)

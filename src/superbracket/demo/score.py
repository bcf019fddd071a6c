"""How close a result is to the known truth, for the demo and the benchmarks."""

import numpy as np

from ..colour import Array

MU = 5000  # of the μ-law, under which an error counts about equally in light and shade


def compressed(light: Array, ceiling: float) -> Array:
    """The μ-law: light from 0 to `ceiling`, as values in 0..1."""
    return np.asarray(np.log1p(MU * np.clip(light / ceiling, 0, 1)) / np.log1p(MU))


def psnr(estimate: Array, truth: Array) -> float:
    """In dB, for values in 0..1."""
    return float(-10 * np.log10(np.mean((estimate - truth) ** 2)))

"""The blur of lens and pixel, on the solver's grid."""

import numpy as np

from ..colour import Array

EVEN_SAMPLING = 1 / 6  # the variance that bilinear sampling adds, over all positions between fine pixels
FREQUENCIES = 32  # samples of the transfer function, far more than a kernel has taps


def taps(lens: float, grid: int, sampling: float = EVEN_SAMPLING) -> Array:
    """One side of the separable blur B, centre first, for a Gaussian lens of σ = `lens` pixels over square pixels.

    It leaves out the blur that the model has elsewhere: that of the result's own square pixels, and that of
    bilinear sampling, whose variance is `sampling` fine pixels².
    """
    cycles = (np.arange(FREQUENCIES) + 0.5) / (2 * FREQUENCIES)  # per fine pixel
    wanted = np.sinc(cycles * grid) / np.sinc(cycles) * np.exp(-2 * (np.pi * lens * grid * cycles) ** 2)
    on_nodes, evenly, midway = np.ones(FREQUENCIES), np.sinc(cycles) ** 2, np.cos(np.pi * cycles)
    shares = [np.interp(sampling, (0, EVEN_SAMPLING, 1 / 4), corner) for corner in np.eye(3)]
    sampled = shares @ np.array([on_nodes, evenly, midway])
    radius = max(2, round(2.2 * grid * np.sqrt(lens**2 + 1 / 12)))
    waves = 2 * np.cos(2 * np.pi * np.outer(cycles, np.arange(1, radius + 1))) - 2  # each keeps the sum at 1
    waves *= (sampled / cycles)[:, None]  # a scene's amplitude falls as 1 / frequency
    while (sides := np.linalg.lstsq(waves, (wanted - sampled) / cycles)[0] * waves.any(axis=0)).min() < 0:
        waves[:, sides.argmin()] = 0  # a negative tap would make negative light beside a lamp
    return np.array([1 - 2 * sides.sum(), *sides], np.float32)


def lens_within(blur: float, scale: int) -> float:
    """The lens's σ in pixels, if it and the sensor's square pixels blur a result by σ = `blur` of its own pixels."""
    return float(np.sqrt(max(blur**2 - (scale**2 - 1) / 12, 0)) / scale)

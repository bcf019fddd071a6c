"""What each method makes of a sample: its light, and K⁻¹ of eq. 5."""

from dataclasses import dataclass

import numpy as np

from ..colour import Array
from ..model.shot import SAME_EXPOSURE, Model, Shot
from ..options import MergeOptions
from ..solve.recipe import CURVED_KNEE, RAW_KNEE

RANGE = 255  # the paper's variances take light and codes to run from 0 to this
LEVELS = 4096  # at which weights are tabulated: enough to tell the last two codes apart
MAXIMUM = (0.997, 0.998)  # the fullness between which MLPM's mask falls: it drops the maximum intensity alone
FALLBACK = 1e-5  # of the shortest exposure's weight: it holds the light where all else is masked or absent


@dataclass(frozen=True, eq=False)
class Weights:
    """One frame's tables (3, LEVELS), over √(light + ε) from 0 to each channel's `ceiling`."""

    precision: Array  # K⁻¹
    usable: Array  # 1, falling to 0 where the channel is clipped
    ceilings: Array  # (3,)
    fallback: float
    offset: float  # taken from the light, in the reference's units


def total_variance(slope: Array, sensor: Array | float, rounding: float) -> Array:
    """σ²(z) = σv² + g'(z)² σw²: eq. 4."""
    return np.asarray(sensor + slope**2 * rounding)


def weights_of(shot: Shot, offset: float, model: Model, options: MergeOptions) -> Weights:
    light = response_of(shot)
    ceilings = np.sqrt(light[:, -1] / shot.exposure + model.floor)
    own = (np.linspace(0, ceilings, LEVELS, axis=1) ** 2 - model.floor) * shot.exposure
    fullness = np.linspace(0, 1, RANGE + 1)
    full = np.array([np.interp(own[c], light[c], fullness) for c in range(3)])

    if options.method == "paper":
        slope = np.array([np.interp(full[c], fullness, np.gradient(light[c], fullness)) for c in range(3)])
        # Eq. 4 is the variance of g(z), and the residual is g(z) / t.
        precision = shot.exposure**2 / total_variance(slope, options.sensor_variance, options.rounding_variance)
        knee = RAW_KNEE if shot.frame.sensor else CURVED_KNEE
    else:
        precision, knee = np.full_like(full, 1 / options.sensor_variance), MAXIMUM
    usable = np.clip((knee[1] - full) / (knee[1] - knee[0]), 0, 1) ** 2
    if options.method == "lpm" or shot.exposure < SAME_EXPOSURE * model.shortest:
        usable[:] = 1
    fallback = FALLBACK * precision.min() * (model.shortest / shot.exposure) ** 4
    return Weights(precision.astype(np.float32), usable.astype(np.float32), ceilings, float(fallback), offset)


def response_of(shot: Shot) -> Array:
    """g: the shot's own light (3, 256) at codes spread evenly up to its clip level."""
    codes = np.linspace(0, shot.clip, RANGE + 1)
    if shot.table.shape[1] == 1:
        return np.asarray(shot.table * codes)
    return np.array([np.interp(codes, np.arange(len(row)), row) for row in shot.table])

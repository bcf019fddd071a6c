"""The colour mapping of Jia et al., "Bayesian correction of image intensity with spatial consideration" (2004)."""

from dataclasses import dataclass

import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..options import CorrectOptions
from .lab import from_lab, to_lab
from .seeds import Seeds, find_seeds
from .shot import CLIPPED
from .tones import look_up

BINS = 65536
STIFFEST = 1e13  # of σ_I² / σ_f²; beyond it double precision cannot hold the system


@dataclass(frozen=True, eq=False)
class Mapping:
    """f, for each of l, α and β."""

    low: Array  # (3,) the first bin's value
    high: Array
    values: Array  # (3, BINS)

    def __call__(self, codes: Array) -> Array:
        """The dark shot's RGB codes as the bright shot's. They may pass 1."""
        return from_lab(look_up(np.clip((to_lab(codes) - self.low) / (self.high - self.low), 0, 1), self.values))


def fit_mapping(dark: Array, bright: Array, covered: Array, options: CorrectOptions, peak: float) -> Mapping:
    """The most probable mapping (eq. 8) between two aligned pictures of RGB codes, where `covered` holds.

    It also spans the grey of code `peak`, which a small copy of the dark shot may lack.
    """
    usable = covered
    if options.keep_highlights and (unsaturated := covered & (bright.max(axis=2) < CLIPPED)).any():
        usable = unsaturated
    source, target = to_lab(dark), to_lab(bright)
    seeds = find_seeds(source, target, usable, options.seeds)
    low, high = source.min(axis=(0, 1)), source.max(axis=(0, 1)) + 1e-3
    high = np.maximum(high, to_lab(np.full((1, 1, 3), peak, np.float32))[0, 0])
    statistics = colour_transfer if options.keep_highlights else match_histogram
    stiffness = min(options.colour_sigma / options.bend_sigma, STIFFEST**0.5) ** 2
    values = []
    for c in range(3):
        bins = np.linspace(float(low[c]), float(high[c]), BINS)
        wanted = seeded(bins, statistics(bins, source[usable, c], target[usable, c]), seeds, c, options.seed_reach)
        values.append(monotone(smoothed(wanted, stiffness)))
    return Mapping(low, high, np.array(values, np.float32))


def match_histogram(bins: Array, source: Array, target: Array) -> Array:
    """g of eq. 1: each bin goes to the value below which as many of the target's pixels lie."""
    counts = np.bincount(np.rint(np.interp(source, bins[[0, -1]], (0, len(bins) - 1))).astype(int), minlength=len(bins))
    ranks = (np.cumsum(counts) - counts / 2) / len(source)
    return np.asarray(np.interp(ranks, np.linspace(0, 1, len(target)), np.sort(target)))


def colour_transfer(bins: Array, source: Array, target: Array) -> Array:
    """g of section 3.2: Reinhard's match of mean and deviation, which has no upper limit."""
    return np.asarray((bins - source.mean()) * target.std() / max(source.std(), 1e-6) + target.mean())


def seeded(bins: Array, matched: Array, seeds: Seeds, channel: int, reach: float) -> Array:
    """The likelihood's mean (eq. 5): α g(ℓ) + (1 − α) c̄_H, with α = 1 − exp(−‖ℓ − c̄_L‖² / (2 β² σ_c²)) (eq. 6)."""
    if not len(seeds.erosions):
        return matched
    order = np.argsort(seeds.dark[:, channel])
    dark = seeds.dark[order, channel]
    nearest = order[np.searchsorted((dark[1:] + dark[:-1]) / 2, bins)]
    distance = (bins - seeds.dark[nearest, channel]) / (bins[-1] - bins[0])
    alpha = 1 - np.exp(-0.5 * (distance / (reach * seeds.erosions[nearest] / seeds.erosions.max())) ** 2)
    return np.asarray(alpha * matched + (1 - alpha) * seeds.bright[nearest, channel])


def smoothed(wanted: Array, stiffness: float) -> Array:
    """The f that minimises ‖f − wanted‖² + stiffness ‖f″‖² (eqs. 7 and 8)."""
    # A straight line costs nothing, so taking one out changes only the rounding error.
    line = np.linspace(wanted[0], wanted[-1], len(wanted))
    rows = np.ones(len(wanted) - 2)
    bands = stiffness * np.array([np.convolve(rows, taps) for taps in ((1, 4, 1), (-2, -2, 0), (1, 0, 0))])
    bands[0] += 1
    solution = wanted - line
    solve_pentadiagonal(bands, solution)
    return np.asarray(solution + line)


@kernel
def solve_pentadiagonal(bands: Array, values: Array) -> None:
    """Solve in place, by elimination. bands[k, i] is entry (i, i + k) of a symmetric positive definite matrix."""
    count = len(values)
    for i in range(count):
        for k in range(1, min(3, count - i)):
            factor = bands[k, i] / bands[0, i]
            values[i + k] -= factor * values[i]
            for j in range(k, 3):
                bands[j - k, i + k] -= factor * bands[j, i]
    for i in range(count - 1, -1, -1):
        for k in range(1, min(3, count - i)):
            values[i] -= bands[k, i] * values[i + k]
        values[i] /= bands[0, i]


def monotone(values: Array) -> Array:
    """The mean of the rising envelopes from above and below, which leaves a rising curve as it is."""
    return np.asarray((np.maximum.accumulate(values) + np.minimum.accumulate(values[::-1])[::-1]) / 2)

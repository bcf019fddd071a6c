"""Tone curves from matching histograms, and then from matching the re-blurred dark shot with the bright one."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..colour import Array
from ..solve.cosines import OPPONENT
from .compare import Evidence
from .shot import CLIPPED, CODES
from .tones import Tones

BRIGHT_KNOTS = np.array([0, 0.08, 0.18, 0.3, 0.45, 0.6, 0.75, 0.88, 1])  # codes
DARK_SHARES = np.array([0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99])  # of pixels below each knot
SAMPLES, TAPS = 2400, 12  # places that are compared, and points along the shake at each
INDEPENDENT = 500  # samples' worth of weight that they get in all, since their errors are alike
# Prior deviations. Gains are logarithms, and a bend is the step from one segment's gain to the next.
DARK_BEND, CHANNEL_BEND, BRIGHT_BEND, BRIGHT_GAIN, MIXING = 0.08, 0.08, 0.15, 0.5, 0.05
KNOWN = 0.02  # of those, for files that are linear
DOUBTED = 0.3  # weight that distrusted samples keep: the fault may lie with the curves
OUTLIER = 8, 0.08, 0.2  # errors fade from this many deviations plus this share of the range, or at most that share
SHADING_CELLS, SHADING_BLUR = 32, 1.5  # along the long side; cells
SHADING_PRIOR = 10.0  # as much weight as pixels with a 30% error have


def matched_tones(dark: Array, bright: Array, dark_curve: Array, bright_curve: Array) -> Tones:
    """Curves that roughly match the histograms of (n, 3) samples of each shot: Jia et al.'s g, in RGB."""
    knots, shares, gains = dark_knots(dark), np.linspace(0.2, 0.98, 40), []
    for low, high in zip(np.quantile(dark, shares, axis=0).T, np.quantile(bright, shares, axis=0).T, strict=True):
        kept = slice(max(int((high < 0.9).sum()), 1))
        light, wanted = np.interp(low[kept], CODES, dark_curve), np.interp(high[kept], CODES, bright_curve)
        gain = np.log(np.maximum(wanted, 1e-4) / np.maximum(light, 1e-4))
        gains.append(np.interp((knots[1:] + knots[:-1]) / 2, low[kept], gain))
    return Tones(
        dark_ramps=ramps(dark_curve, knots),
        dark_gains=np.array(gains),
        dark_black=np.exp(gains)[:, 0] * dark_curve[0],
        mixing=np.zeros((3, 2)),
        bright_ramps=ramps(bright_curve, BRIGHT_KNOTS),
        bright_gains=np.zeros(len(BRIGHT_KNOTS) - 1),
        bright_black=bright_curve[0],
        shading=np.ones((1, 1, 3), np.float32),
    )


def dark_knots(codes: Array) -> Array:
    """Close together where the dark shot has many pixels, and never far apart above them, where its lamps lie."""
    knots = [0.0]
    for code in [*np.quantile(codes, DARK_SHARES), 1.0]:
        while knots[-1] > 0 and 1.12 * (farthest := 1.35 * knots[-1] + 0.02) < code:
            knots.append(farthest)
        if 1.12 * knots[-1] + 0.005 < code < 0.9:
            knots.append(code)
    return np.array([*knots, 1])


def ramps(curve: Array, knots: Array) -> Array:
    ends = np.interp(knots, CODES, curve)[:, None]
    return np.asarray(np.clip(curve, ends[:-1], ends[1:]) - ends[:-1])


def refitted_tones(tones: Tones, evidence: Sequence[Evidence], *, linear: bool) -> Tones:
    """Gauss-Newton steps, so that the dark shot's light, blurred, gives the bright shot's codes.

    The unknowns are each channel's dark gains, mixing and black, and then the bright gains. Blur acts on light and not
    on codes, so the smeared edges tell the bright curve too, and lamps' trails tell the dark one above white.
    """
    rng = np.random.default_rng(0)
    drawn = [sampled(one, SAMPLES // len(evidence), rng) for one in evidence]
    taps, light, bright, trust = (np.concatenate(parts) for parts in zip(*drawn, strict=True))
    index, start = nearest(tones.mixed(taps)), tones
    by_gain = tones.dark_ramps.T.astype(np.float32)[index.swapaxes(0, 1)].mean(axis=0)  # (n, 3, segments)
    by_mixing = tones.dark_slope[np.arange(3), index].swapaxes(1, 2) @ (taps @ OPPONENT[1:].T) / TAPS
    prior, own = prior_precision(tones, linear), by_gain.shape[2] + 3
    for _ in range(3):
        blurred = light + np.einsum("ncs,cs->nc", by_gain, np.exp(tones.dark_gains) - np.exp(start.dark_gains))
        blurred += np.einsum("ncs,cs->nc", by_mixing, tones.mixing - start.mixing) + tones.dark_black - start.dark_black
        code = np.interp(blurred, tones.bright[0], CODES)
        error, root = weighed(bright, code, trust)
        values = np.append(np.column_stack([tones.dark_gains, tones.mixing, tones.dark_black]), tones.bright_gains)
        normal, right = prior + np.eye(len(values)), -prior @ values
        for c, at in enumerate(nearest(code).T):
            by_dark = by_gain[:, c] * np.exp(tones.dark_gains[c]), by_mixing[:, c], np.ones(len(at))
            rows = np.column_stack([*by_dark, -tones.bright_ramps.T[at] * np.exp(tones.bright_gains)])
            rows *= (root[:, c] / tones.bright_slope[0, at])[:, None]
            columns = np.r_[c * own : (c + 1) * own, 3 * own : len(values)]
            normal[np.ix_(columns, columns)] += rows.T @ rows
            right[columns] += rows.T @ (root[:, c] * error[:, c])
        step = np.linalg.solve(normal, right)
        values += step / max(1, np.abs(step).max())
        gains, mixing, black = np.hsplit(values[: 3 * own].reshape(3, own), [-3, -1])
        tones = replace(tones, dark_gains=gains, mixing=mixing, dark_black=black[:, 0], bright_gains=values[3 * own :])
    return tones


def nearest(codes: Array) -> Array:
    return np.asarray(np.rint(np.clip(codes, 0, 1) * (len(CODES) - 1)), np.intp)


def sampled(evidence: Evidence, count: int, rng: np.random.Generator) -> tuple[Array, Array, Array, Array]:
    """At random places: dark codes along the shake, their exact blur in light, the bright codes, and the trust."""
    view = evidence.view
    y, x = np.unravel_index(rng.choice(np.flatnonzero(evidence.inside), count), evidence.inside.shape)
    down, across = view.blur.path(TAPS).T
    along = evidence.clean[y[:, None] - down, x[:, None] - across]
    return along, view.blurred[y, x], view.bright[y, x], evidence.trust[y, x]


def weighed(bright: Array, code: Array, trust: Array) -> tuple[Array, Array]:
    """The errors in predicted codes, and the roots of their robust weights. Where both clip there is no error."""
    error, live = np.minimum(bright, CLIPPED) - np.minimum(code, CLIPPED), np.minimum(code, bright) < CLIPPED
    deviation = 2.6 * np.quantile(np.abs(error[live]), 0.3) + 1e-4 if live.any() else 1.0
    scale = min(OUTLIER[0] * deviation + OUTLIER[1], OUTLIER[2])
    weight = live * (np.sqrt(trust)[:, None] + DOUBTED) / (1 + (error / scale) ** 2) ** 2
    return error, np.sqrt(weight * INDEPENDENT / len(error)) / deviation


def prior_precision(tones: Tones, linear: bool) -> Array:
    """One camera has one curve, so the dark curves should bend as the bright one does, and all channels alike.

    The bright curve bends gently, and keeps its mean gain, which sets the scale of light.
    """
    segments, gains = len(tones.dark_ramps), np.eye(len(tones.bright_ramps))
    middles = [(np.diff(part) @ CODES[1:]) / (part[:, -1] + 1e-12) for part in (tones.dark_ramps, tones.bright_ramps)]
    followed = np.diff([np.interp(middles[0], middles[1], unit) for unit in gains]).T
    bend, mixing = np.diff(np.eye(segments, segments + 3), axis=0), np.eye(2, segments + 3, segments)
    of_dark = np.vstack([np.kron(np.eye(3) - 1 / 3, bend / CHANNEL_BEND), np.kron(np.eye(3), mixing / MIXING)])
    of_bright = np.vstack([np.diff(gains, axis=0) / BRIGHT_BEND, gains / BRIGHT_GAIN, 30 * gains.sum(axis=0)])
    rows = np.block(
        [
            [np.kron(np.eye(3), bend / DARK_BEND), np.tile(-followed / DARK_BEND, (3, 1))],
            [of_dark, np.zeros((len(of_dark), len(gains)))],
            [np.zeros((len(of_bright), of_dark.shape[1])), of_bright],
        ]
    )
    return np.asarray(rows.T @ rows / (KNOWN**2 if linear else 1))


def shaded(tones: Tones, evidence: Sequence[Evidence], size: tuple[int, int]) -> Tones:
    """With the smooth gain that best explains what is left, in evidence that covers a picture of this size."""
    sums = np.zeros((2, *size, 3), np.float32)
    for one in evidence:
        view, inner = one.view, one.core._replace(top=one.margin, left=one.margin).slices
        variance = view.bright_variance + view.blurred_variance + (0.02 * view.blurred) ** 2
        weighted = view.usable * one.trust[..., None] * view.blurred / variance
        sums[0][one.core.slices], sums[1][one.core.slices] = (
            (weighted * view.residual)[inner],
            (weighted * view.blurred)[inner],
        )
    cells = [max(round(side * SHADING_CELLS / max(size)), 1) for side in size[::-1]]
    small = (cv2.resize(total, cells, interpolation=cv2.INTER_AREA) for total in sums)
    excess, weight = (cv2.GaussianBlur(total, (0, 0), SHADING_BLUR) for total in small)
    return replace(tones, shading=np.clip(1 + excess / (weight + SHADING_PRIOR), 0.5, 2))

"""The response and the exposures, from comparagrams (Mann & Mann 2001), in one robust least-squares fit.

A point of the scene with light a in one frame and b in another, each under its file's own curve, gives
log a + c(a) - log t_a = log b + c(b) - log t_b. The correction c is smooth, and zero if the file tells the truth.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array
from ..tiles import threaded
from .links import by_brightness
from .preview import ABSENT, UNCLIPPED, Preview
from .ridge import ridge_sums

KNOTS = 36
BINS = 48  # along each comparagram
BEND = 150.0  # weight of the correction's third differences, against points that are good to 1%
TILT = 12.0  # and of its first differences: where no frame tells, the file's own curve goes on
DISTINCT = 0.25  # log ratio of exposures below which frames say nothing about the response
TAG_SLACK = 0.2  # log ratio by which a tag may be off and still be right
POWERS = (0.35, 3.0)  # of the file's own curve, between which tags are believed
ROUGHEST = 0.02
ROUGH = 0.006  # the step in tone that halves a pixel's weight; low, since shake spreads an edge into a gentle ramp
SPAN = 100.0  # the ratio of light that one comparagram resolves well
TONES = np.linspace(0, 1, 4096)  # √light, at which curves are tabulated


@dataclass(frozen=True, eq=False)
class Radiometry:
    exposures: Array  # each frame's, up to one factor
    curve: Array | None  # true light at each of TONES under the file's own curve; None if that curve stands
    fitted: bool = False  # the frames tested the curve, even if it stands
    anchored: bool = True  # False if response and exposures are known only up to a common power


def corrected(light: Array, curve: Array | None) -> Array:
    """Light under a file's own curve, as true light."""
    if curve is None:
        return light
    gains = (curve / np.maximum(TONES, TONES[1]) ** 2).astype(np.float32)
    position = np.sqrt(np.clip(light, 0, 1)) * (len(curve) - 1) + 0.5
    return np.asarray(light * gains.take(position.astype(np.int32)))


def fit_radiometry(
    views: Sequence[Preview], times: Sequence[float | None], *, curved: bool, binding: bool
) -> Radiometry:
    """From previews in one view. `times` are hints unless `binding`; the response is fitted only if `curved`."""
    order, count = by_brightness(views), len(views)
    pairs = [(order[n], order[n + gap]) for gap in (1, 2, 4, 8, 16) for n in range(count - gap)]
    flatness = list(threaded(_flatness, views))
    points = list(threaded(lambda p: _comparagrams(views[p[0]], views[p[1]], flatness[p[0]] + flatness[p[1]]), pairs))
    first, second = np.repeat(np.reshape(pairs, (-1, 2)), [len(p[0]) for p in points], axis=0).T.astype(int)
    a, b, support = np.concatenate([np.empty((3, 0)), *points], axis=1)
    frames = np.eye(count)[second] - np.eye(count)[first]
    tags = np.log([np.nan if time is None else time for time in times])

    logs, _, plain = _fit(a, b, support, frames, tags, curved=False)
    if binding:
        logs = tags
    if not curved or np.ptp(logs) < DISTINCT or len(a) < BINS / 2:
        return Radiometry(np.exp(logs), None)
    own, log_curve, bent = _fit(a, b, support, frames, tags, curved=True)
    power = _power(own, tags, binding)
    if plain < 1.3 * bent + 0.05 and abs((power or 1) - 1) < 0.03:
        return Radiometry(np.exp(logs), None, True, power is not None)
    curve = np.exp((power or 1) * (log_curve - log_curve[-1])) * (TONES > 0)
    return Radiometry(np.exp(tags if binding else (power or 1) * own), curve, True, power is not None)


def _flatness(view: Preview) -> Array:
    """The squared range of tones around each pixel: what misalignment or shake could do to it."""
    return np.asarray(cv2.morphologyEx(view.tone, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) ** 2)


def _comparagrams(first: Preview, second: Preview, roughness: Array) -> Array:
    """One for each span of light from the previews' white up to saturation, in units of its own top."""
    tops = np.geomspace(first.white, 1, 1 + int(np.ceil(-np.log(first.white) / np.log(SPAN))), dtype=np.float32)
    return np.hstack([_comparagram(first, second, roughness, top) for top in tops])


def _comparagram(first: Preview, second: Preview, roughness: Array, top: float) -> Array:
    """The ridge of two frames' joint histogram: rows of the first's light, the second's, and their support."""
    present = (first.fullness < ABSENT) & (second.fullness < ABSENT)
    # Where noise or texture leaves nothing flat, the flattest there is must do.
    rough = np.clip(np.quantile(np.append(roughness[present][::7], 1), 0.05), ROUGH**2, ROUGHEST**2)
    flat = np.repeat(present / (1 + roughness / np.float32(rough)), 3)
    unclipped = flat * np.repeat(np.maximum(first.fullness, second.fullness) < UNCLIPPED, 3)
    a, b = first.light.ravel() / top, second.light.ravel() / top
    tones = np.sqrt(np.clip(a, 0, 1)), np.sqrt(np.clip(b, 0, 1))
    bins, ridge = ((tones[0] + tones[1]) * (BINS / 2.0001)).astype(np.uint8), np.zeros(BINS)
    # Where the ridge runs into clipping, the pixels that are left are no fair sample of it.
    total, clipped = ridge_sums(bins, flat, (np.maximum(*tones) > UNCLIPPED)[None].astype(np.float32), ridge, np.inf)
    values = np.array([tones[0] - tones[1], a, b])
    for spread in (np.inf, 0.05):
        support, gaps = ridge_sums(bins, unclipped, values[:1], ridge, spread)
        ridge = gaps / (support + 1e-9)
    support, _, *lights = ridge_sums(bins, unclipped, values, ridge, 0.015)
    means, fair = np.array(lights) / (support + 1e-9), clipped < 0.1 * total
    return np.asarray(np.vstack([means, support])[:, fair & (support > 0.5) & (means.min(axis=0) > 1e-4)])


def _position(tone: Array) -> Array:
    """Where a tone lies among the knots, which crowd towards the toe and the shoulder."""
    ends = np.log(0.03 / 1.12), np.log(1.03 / 0.12)
    tone = np.minimum(tone, 1)
    return np.asarray((np.log((tone + 0.03) / (1.12 - tone)) - ends[0]) / (ends[1] - ends[0]) * (KNOTS - 1))


def _hats(tone: Array) -> Array:
    return np.asarray(np.maximum(1 - np.abs(_position(tone)[:, None] - np.arange(KNOTS)), 0))


def _fit(a: Array, b: Array, support: Array, frames: Array, tags: Array, *, curved: bool) -> tuple[Array, Array, float]:
    """Log exposures, log light at each of TONES, and the typical misfit in deviations."""
    count, tones = frames.shape[1], np.sqrt([a, b])
    rows = np.hstack([frames, (_hats(tones[0]) - _hats(tones[1])) * curved])
    target = np.log(b / a)
    # Without a fixed gauge the fit would shrink to nothing: mid-tones keep the file's contrast.
    gauge = np.vstack([1e3 * _hats(np.array([0.2, 0.75])), BEND * np.diff(np.eye(KNOTS), 3, axis=0)])
    gauge = np.vstack([gauge, 0.1 * BEND * np.diff(np.eye(KNOTS), 2, axis=0)])
    gauge = np.vstack([gauge, TILT * np.diff(np.eye(KNOTS), axis=0)])
    prior = np.zeros((count + KNOTS, count + KNOTS))
    prior[count:, count:] = gauge.T @ gauge
    # Frames that share no tones with the rest fall back on their tags.
    known = np.isfinite(tags)
    prior[:count, :count] = np.diag(np.where(known, 1e-3, 1e-6))
    hint = prior[:, :count] @ np.where(known, tags - tags[known].mean() if known.any() else 0, 0)
    # A point is good to about a third of a code, and far less in the blacks, where noise is cut off.
    variance = 0.007**2 + ((0.0015 + 0.015 / np.sqrt(support)) ** 2 * 4 / tones**2 + (3e-4 / tones**2) ** 2).sum(axis=0)
    weight = 1 / variance
    for _ in range(6):
        found = np.linalg.solve(rows.T @ (rows * weight[:, None]) + prior, rows.T @ (weight * target) + hint)
        misfit = (rows @ found - target) ** 2 / variance
        weight = 1 / (variance * (1 + misfit / 4))
    log_curve = 2 * np.log(np.maximum(TONES, TONES[1])) + np.interp(_position(TONES), np.arange(KNOTS), found[count:])
    rises = np.maximum(np.diff(log_curve), 0.1 / np.arange(1, len(TONES)))  # monotone, with some slope everywhere
    return found[:count], np.concatenate([[0], np.cumsum(rises)]), float(np.sqrt(misfit).mean()) if len(a) else 0.0


def _power(own: Array, tags: Array, binding: bool) -> float | None:
    """The power that takes the pixels' exposures to the tags', going by the tags that agree; None if none do."""
    known = np.isfinite(tags)
    own, tags = own[known], tags[known]
    first, second = np.nonzero(own[:, None] - own > DISTINCT)
    best: tuple[int, float, Array] | None = None
    for i, j in list(zip(first, second, strict=True))[:: len(first) // 200 + 1]:
        power = (tags[i] - tags[j]) / (own[i] - own[j])
        agree = (np.abs(tags - tags[j] - power * (own - own[j])) < TAG_SLACK) | binding
        if POWERS[0] < power < POWERS[1] or (binding and power > 0):
            best = max(best or (0, 0.0, agree), (int(agree.sum()), -abs(np.log(power)), agree), key=lambda x: x[:2])
    return None if best is None else float(np.polyfit(own[best[2]], tags[best[2]], 1)[0])

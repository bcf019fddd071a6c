"""Shot, read and rounding noise, from how aligned frames differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..frame import Frame
from ..model.shot import Model, Shot
from .levels import is_linear
from .probes import CELL, read_cells

SMOOTHED = 0.36  # the share of white noise that cubic interpolation takes away, midway between two pixels
ROUNDING = 0.04  # codes² in luma that rounding three channels alone leaves
FINE_STEP = 6.7  # the RMS step of JPEG quality 95, which leaves an error of about one code
FLOOR_DEVIATIONS = 8.0  # ε, in deviations of the longest exposure's luma in black
SHAKEN = 0.7  # of another frame's fine contrast
SHADOW_SMOOTHING = 1.25  # the most by which fine contrast falls, for each stop of exposure less, past the first


@dataclass(frozen=True)
class Noise:
    """The variance of luma is read + shot × light + rounding × g'(z)²: eq. 4 with a shot term, at the first ISO."""

    read: float
    shot: float
    rounding: float  # codes²; with JPEG's error


class Comparison(NamedTuple):
    """Of a frame with its parent, the earlier frame that is nearest in exposure."""

    terms: Array  # (cells, 4): what multiplies read, shot and rounding noise, and aliasing
    seen: Array  # (cells,) variances
    contrast: float = 1.0  # the frame's fine contrast over the parent's


NOTHING_SHARED = Comparison(np.empty((0, 4)), np.empty(0))


def measure_noise(model: Model, known: Noise | None = None, white: float = 1.0) -> tuple[Model, Noise]:
    """The model with each shot's variance and softness, and its floor and aliasing.

    A lone frame tells its noise from texture poorly, so it takes the `known` one. `white` is the previews'.
    """
    shots, cells = model.shots, read_cells(model, white)
    parents = [
        min(range(n), key=lambda m: abs(np.log(shots[m].exposure / shots[n].exposure))) for n in range(1, len(shots))
    ]
    if parents:
        passed = np.mean(1 - SMOOTHED * np.sin(np.pi * model.phases) ** 2, axis=1) ** 2
        pairs = [_compare(shots, cells, passed, child, parent) for child, parent in enumerate(parents, 1)]
    else:
        pairs = [_compare_neighbours(shots[0], cells[0])]
    steady = [pair for pair in pairs if SHAKEN < pair.contrast < 1 / SHAKEN] or pairs  # blur would pass for noise
    terms, seen = np.concatenate([pair.terms for pair in steady]), np.concatenate([pair.seen for pair in steady])
    least = np.array([1e-13 * white**2, 1e-9 * white, ROUNDING, 1e-3])
    read, shot_noise, rounding, aliasing = fit_variances(terms, seen, least)
    noise = Noise(read, shot_noise, max(rounding, _compression_error(shots[0].frame)))
    noise = known if known and not parents else noise

    sharpness = [1.0]
    for child, (parent, pair) in enumerate(zip(parents, pairs, strict=False), 1):
        sharpness.append(sharpness[parent] * _own_contrast(pair.contrast, shots[child], shots[parent]))
    fitted = [
        replace(
            shot,
            variance=_polynomial(shot, shots[0], noise),
            scatter=_polynomial(shot, shots[0], replace(noise, rounding=(rounding * noise.rounding) ** 0.5)),
            softness=_softness(sharp / max(sharpness[0], float(np.median(sharpness)))),
        )
        for shot, sharp in zip(shots, sharpness, strict=True)
    ]
    floor = FLOOR_DEVIATIONS * min(shot.variance[0] ** 0.5 / shot.exposure for shot in fitted)
    return replace(model, shots=tuple(fitted), floor=max(floor, 1e-9 * white), aliasing=min(aliasing, 0.25)), noise


def _own_contrast(contrast: float, child: Shot, parent: Shot) -> float:
    """What is left of the child's fine contrast over the parent's, once the camera's treatment of shadows is excused.

    Frames far apart share only the darker one's shadows, which cameras smooth more and sharpen less. That says nothing
    of its highlights, where it counts, and would multiply from frame to frame.
    """
    stops = math.log2(child.exposure / parent.exposure)
    excused = 1.0 if is_linear(child.frame) else SHADOW_SMOOTHING ** math.copysign(max(abs(stops) - 1, 0), stops)
    return contrast / float(np.clip(contrast, min(excused, 1), max(excused, 1)))


def _softness(contrast: float) -> float:
    """For a frame with this share of the others' fine contrast. A long smear errs well beside an edge too."""
    return max(0.9 - contrast, 0) ** 2 / max(contrast, 0.3) ** 4


def _compression_error(frame: Frame) -> float:
    """In codes². It falls on texture, where frames cannot tell it from aliasing, so it is taken from the file.

    It grows more slowly than the step squared: a coarse step zeroes coefficients that were small anyway.
    """
    return ((frame.quantisation or FINE_STEP) / FINE_STEP) ** 1.2 if frame.lossy else ROUNDING


def _terms(shot: Shot, reference: Shot, light: Array) -> Array:
    """What multiplies read, shot and rounding noise in the variance of a shot's own `light`."""
    speeds = shot.frame.tags.iso, reference.frame.tags.iso
    gain = speeds[0] / speeds[1] if speeds[0] and speeds[1] else 1.0
    table = shot.table[1, : int(shot.clip) + 1]
    codes = np.linspace(0, len(table) - 1, 86).astype(int)  # three 8-bit codes apart, which evens out the slope
    slope = np.interp(light, table[codes], np.gradient(table[codes], codes)) if len(table) > 85 else 0 * light
    return np.stack([np.full_like(light, gain**2), gain * np.maximum(light, 0), slope**2], axis=-1)


def _rises(cells: Array) -> Array:
    return np.concatenate([np.diff(cells, axis=axis).reshape(len(cells), -1) for axis in (1, 2)], axis=1)


def _compare(shots: Sequence[Shot], cells: Array, passed: Array, child: int, parent: int) -> Comparison:
    """`passed` is the share of each shot's noise that interpolation leaves."""
    usable = np.isfinite(cells[child] + cells[parent]).all(axis=(1, 2))
    a, b = cells[child, usable].astype(np.float64), cells[parent, usable].astype(np.float64)
    if not len(a):
        return NOTHING_SHARED
    level = (a if shots[child].exposure > shots[parent].exposure else b).mean(axis=(1, 2))
    terms = sum(
        _terms(shots[n], shots[0], level * shots[n].exposure) / shots[n].exposure ** 2 * passed[n]
        for n in (child, parent)
    )
    rises = _rises(a), _rises(b)
    shared = np.maximum(2 * np.mean(rises[0] * rises[1], axis=1), 0)  # noise drops out of the product
    own = [2 * np.mean(rise**2, axis=1) + 1e-30 for rise in rises]
    means = [np.abs(side.mean(axis=(1, 2))) + 1e-15 for side in (a, b)]
    clear = shared > 0.6 * np.sqrt(own[0] * own[1])
    contrast = np.median((np.sqrt(own[0] / own[1]) * means[1] / means[0])[clear]) if clear.sum() >= 10 else 1.0
    return Comparison(np.column_stack([terms, shared]), (a - b).var(axis=(1, 2), ddof=1), float(contrast))


def _compare_neighbours(shot: Shot, cells: Array) -> Comparison:
    """The same for a lone frame, from its cross differences two pixels apart, which pass no ramp."""
    cells = cells[np.isfinite(cells).all(axis=(1, 2))].astype(np.float64)
    if not len(cells):
        return NOTHING_SHARED
    cross = cells[:, 2:, 2:] - cells[:, :-2, 2:] - cells[:, 2:, :-2] + cells[:, :-2, :-2]
    texture = cells.reshape(-1, 2, CELL // 2, 2, CELL // 2).mean(axis=(2, 4)).var(axis=(1, 2))
    terms = np.column_stack([_terms(shot, shot, cells.mean(axis=(1, 2))), texture])
    return Comparison(terms, np.mean(cross**2, axis=(1, 2)) / 4)


def fit_variances(terms: Array, seen: Array, least: Array) -> Array:
    """Coefficients, each at least `least`, that fit variances in relative terms. Ghosts count little."""
    terms, seen = terms[seen > 0], seen[seen > 0]
    if len(seen) < 10:
        return least
    expected, trust = seen + 1e-3 * np.median(seen), np.ones(len(seen))
    for _ in range(6):
        rows, target = terms * (trust / expected)[:, None], (seen - terms @ least) * trust / expected
        found = least + _non_negative(rows, target)
        expected = terms @ found
        trust = 1 / np.sqrt(1 + (seen / (2.5 * expected)) ** 4)
    return np.asarray(found)


def _non_negative(rows: Array, target: Array) -> Array:
    """Least squares with no negative coefficient. With four of them, every subset can be tried."""
    scale = np.linalg.norm(rows, axis=0) + 1e-300
    normal, pull = (rows / scale).T @ (rows / scale) + 1e-9 * np.eye(len(scale)), target @ (rows / scale)
    free = np.array(list(product((0, 1), repeat=len(scale))))
    normals = normal * free[:, None] * free[..., None] + np.eye(len(scale)) * (1 - free[:, None])
    trials = np.linalg.solve(normals, (pull * free)[..., None])[..., 0]
    return np.asarray(trials[np.argmax(trials @ pull * (trials.min(axis=1) >= 0))] / scale)


def _polynomial(shot: Shot, reference: Shot, noise: Noise) -> tuple[float, ...]:
    """The variance in the form that kernels can work out without a table. See `Shot.variance`."""
    light = np.linspace(0, 0.9, 64) ** 3
    variance = _terms(shot, reference, light) @ (noise.read, noise.shot, noise.rounding)
    fitted = _non_negative(light[:, None] ** np.array([0, 1, 2, 4]) / variance[:, None], np.ones(len(light)))
    return max(fitted[0], variance[0]), *fitted[1:]

"""Bring each frame into agreement with the reference, on the previews: its own curve, a smooth gain, and its ghosts.

Phones tone every frame in their own way, so no single response fits them all. Frames join a running mean from the
reference outwards, as they do at full size; what is found here is whatever needs a wide view to be seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..colour import Array
from ..model.lattice import Lattice
from ..model.shot import LUMA, SAME_EXPOSURE, Model, Shot
from ..tiles import threaded
from .preview import ABSENT, Preview

SPARSE = 3  # tones are fitted at every third pixel
LEVELS = 20  # of a frame's own curve
GAIN_SIGMAS = (0.12, 0.02)  # of the picture's long side
UNNOTICED = 0.01  # a log ratio that is not worth a correction
TONE_ERROR = 0.03  # log ratio left after the corrections, where nothing moves
GHOST = 12.0  # squared deviations
SCRAP = 0.015  # of the picture's long side: the widest thing in a blown area that is no subject of its own
FILL_CELLS = 24  # along the picture: highlights are filled in from no further than a few of these
SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Agreement:
    model: Model
    overview: Array  # (rows, columns, 3), the frames' mean light
    fullness: Array  # (rows, columns), of the least full frame
    variance: Array  # (rows, columns), of the mean at full size
    ghosts: Array  # (rows, columns), the share of the weight that was dropped


@dataclass(eq=False)
class Mean:
    light: Array
    weight: Array  # inverse variance
    bound: Array  # the same had nothing clipped
    cover: Array


def agree(model: Model, previews: Sequence[Preview], *, curves: bool, gains: bool, fill: bool) -> Agreement:
    size, factor = previews[0].fullness.shape, previews[0].factor
    views = threaded(lambda n: previews[n].seen_through(model.shots[n].motion, size), range(len(previews)))
    mean = Mean(np.zeros((*size, 3), np.float32), *np.zeros((3, *size), np.float32))
    shots, weights = [], []
    dropped, fullness = np.zeros(size, np.float32), np.full(size, ABSENT, np.float32)
    for shot, view in zip(model.shots, views, strict=True):
        light = view.light / np.float32(shot.exposure)
        if shot.gain is not None:
            light *= np.moveaxis(shot.gain.values, 0, -1)
        present = (view.fullness < ABSENT).astype(np.float32)
        unclipped = np.clip((0.99 - view.fullness) / 0.06, 0, 1) ** 2
        usable = present if shot.exposure < SAME_EXPOSURE * model.shortest else unclipped
        level = np.maximum(_luma(light), 0)
        level += np.minimum(mean.cover, 1) * (np.maximum(_luma(mean.light), 0) - level)
        variance = variance_at(shot, level)
        trust = np.ones(size, np.float32)
        if shots:
            if gains:
                shot, light = _match_tones(shot, light, variance / factor, unclipped, mean, factor, curves)
            if np.isfinite(model.tolerance):
                trust = _trust(light, variance / factor, usable, mean, model.tolerance, factor) * present
                if (taken := _takeover(trust, usable, light, mean)).any():
                    shots = [_distrusted(earlier, 1 - taken, factor) for earlier in shots]
                    for plane in (mean.weight, mean.bound, mean.cover):
                        plane *= 1 - taken
                    trust = np.maximum(trust, taken)
                shot = _distrusted(shot, trust + 1 - present, factor)
        precision = trust * present / variance
        weight = precision * usable + np.float32(1e-6 * (model.shortest / shot.exposure) ** 2) * (
            trust * present + 1e-8
        )
        mean.weight += weight
        mean.light += (light - mean.light) * (weight / np.maximum(mean.weight, 1e-35))[..., None]
        mean.bound += precision
        mean.cover += 4 * trust * usable
        dropped += (1 - trust) * usable / variance
        fullness = np.minimum(fullness, view.fullness + ABSENT * (trust < 0.25))
        shots.append(shot)
        weights.append(weight[::SPARSE, ::SPARSE].copy())
    shares = [float(np.mean(weight / np.maximum(mean.weight[::SPARSE, ::SPARSE], 1e-35))) for weight in weights]
    shots = [replace(shot, share=share) for shot, share in zip(shots, shares, strict=True)]
    ghosts = dropped / (dropped + mean.weight + 1e-30)
    model = replace(model, shots=tuple(shots))
    unseen = (mean.cover < 1) & (fullness < ABSENT) & (mean.light.min(axis=2) > 0.85)
    patches = cv2.morphologyEx(unseen.astype(np.uint8), cv2.MORPH_OPEN, SQUARE)
    if fill and patches.any():
        nearby = (
            _blown_nearby(mean, unseen)
            * cv2.blur(cv2.dilate(patches, SQUARE, iterations=2).astype(np.float32), (3, 3))[..., None]
        )
        mean.light[unseen] = np.maximum(mean.light[unseen], nearby[unseen])
        model = replace(model, highlights=Lattice.binned(np.sqrt(nearby + np.float32(model.floor)), factor))
    return Agreement(model, mean.light, fullness, 1 / (mean.weight + 1e-30), ghosts)


def _distrusted(shot: Shot, trust: Array, factor: int) -> Shot:
    if trust.min() > 0.999:
        return shot
    so_far = 1 if shot.trust is None else shot.trust.values[0]
    return replace(shot, trust=Lattice.binned((so_far * trust)[..., None], factor))


def _takeover(trust: Array, usable: Array, light: Array, mean: Mean) -> Array:
    """Where a frame is at odds with no more than scraps in a blown area. It then shows that area alone."""
    width = 2 * max(round(SCRAP * max(trust.shape) / 2), 2) + 1
    blown = ((mean.cover < 3) & (mean.bound > 0)).astype(np.uint8)
    if not (blown & (trust < 0.5)).any():
        return np.zeros_like(trust)
    area = cv2.morphologyEx(blown, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8))
    area &= cv2.blur(blown.astype(np.float32), (2 * width + 1,) * 2) > 0.4
    # A subject in front of the area, in this frame or before, differs over more than a scrap, and keeps its outline.
    own, so_far = _luma(light), _luma(mean.light)
    subject = np.where(blown, own < 0.5 * so_far, (own > np.maximum(3 * so_far, 1)) & (trust < 0.5))
    area &= (
        cv2.dilate(
            cv2.erode(subject.astype(np.uint8), np.ones((width // 2 + 1,) * 2, np.uint8)),
            np.ones((2 * width + 5,) * 2, np.uint8),
        )
        == 0
    )
    disputed = cv2.dilate((trust < 0.5).astype(np.uint8), np.ones((5, 5), np.uint8))
    return np.asarray(cv2.blur((area * disputed).astype(np.float32), (3, 3)) * (usable > 0.5))


def _blown_nearby(mean: Mean, unseen: Array) -> Array:
    """Around each pixel, the mean light of those that the reference clips and another frame measured."""
    blown = (mean.cover >= 1) & ~unseen & (_luma(mean.light) > 1)
    sums = [np.dstack([np.maximum(mean.light, 0) * blown[..., None], blown]).astype(np.float32)]
    while max(sums[-1].shape[:2]) > FILL_CELLS:
        sums.append(cv2.pyrDown(sums[-1]))
    total = sums.pop()
    for finer in reversed(sums):  # the nearer, the more it counts
        total = finer + 0.1 * cv2.pyrUp(total, dstsize=finer.shape[1::-1])
    return np.asarray(total[..., :3] / (total[..., 3:] + np.float32(0.01 * 0.1 ** len(sums))))


def variance_at(shot: Shot, light: Array) -> Array:
    """Of one of the shot's pixels, with `light` and the result in the reference's units."""
    own, (v0, v1, v2, v4) = np.minimum(light * np.float32(shot.exposure), 1), np.float32(shot.variance)  # type: ignore[arg-type,misc]
    return np.asarray((v0 + own * (v1 + own * (v2 + own * own * v4))) / np.float32(shot.exposure**2))


def _luma(light: Array) -> Array:
    return np.asarray(cv2.transform(light, np.array([LUMA])))


def _match_tones(
    shot: Shot, light: Array, variance: Array, usable: Array, mean: Mean, factor: int, curves: bool
) -> tuple[Shot, Array]:
    """The shot and its light, under the curve and the smooth gain that match it to the mean."""
    sparse = np.s_[SPARSE // 2 :: SPARSE, SPARSE // 2 :: SPARSE]
    own, wanted = (np.ascontiguousarray(cv2.blur(picture, (SPARSE, SPARSE))[sparse]) for picture in (light, mean.light))
    if min(own.shape[:2]) < 4:
        return shot, light
    known = cv2.erode(usable * (mean.cover > 1), SQUARE)[sparse]
    noise = (variance + 1 / (mean.weight * factor + 1e-12))[sparse][..., None]
    lift = np.sqrt(noise)
    ratio = np.log((np.maximum(wanted, 0) + lift) / (np.maximum(own, 0) + lift))
    rough = cv2.morphologyEx(np.log(np.maximum(_luma(wanted), 0) + lift[..., 0]), cv2.MORPH_GRADIENT, SQUARE)
    doubt = TONE_ERROR**2 + noise / (np.maximum(wanted, 0) + lift) ** 2 + (0.04 * rough[..., None]) ** 2
    weight = known[..., None] * TONE_ERROR**2 / doubt

    tone = np.sqrt(np.clip((own + wanted) * (0.5 * shot.exposure), 0, 1))
    curve = np.array([_own_curve(tone[..., c], ratio[..., c], weight[..., c], curves) for c in range(3)], np.float32)
    if curve.any():
        gains = np.exp(curve)
        ratio -= _along(curve, own * np.float32(shot.exposure))
        light = light * _along(gains, light * np.float32(shot.exposure))
        shot = replace(shot, table=np.ascontiguousarray(shot.table * _along(gains, shot.table.T).T))
    smooth = _smooth_gain(ratio, weight)
    if smooth.any():
        gain = cv2.resize(np.exp(smooth), light.shape[1::-1])
        if shot.gain is None:
            shot = replace(shot, gain=Lattice.binned(np.exp(smooth), SPARSE * factor))
        else:
            shot = replace(shot, gain=replace(shot.gain, values=shot.gain.values * np.moveaxis(gain, -1, 0).copy()))
        light = light * gain
    return shot, light


def _own_curve(tone: Array, ratio: Array, weight: Array, curved: bool) -> Array:
    """The log gain at each of 256 tones of √light; the same at all unless `curved`."""
    bins, ratio, weight = (tone.ravel() * (LEVELS - 1) + 0.5).astype(np.intp), ratio.ravel(), weight.ravel()
    steps = np.diff(np.eye(LEVELS), axis=0)
    stiffness = (30 if curved else 1e9) * steps.T @ steps + 3 * np.eye(LEVELS) / LEVELS
    curve = np.zeros(LEVELS)
    for spread in (0.3, 0.1, 0.05):
        robust = weight / (1 + ((ratio - curve.astype(np.float32)[bins]) / spread) ** 2) ** 2
        curve = np.linalg.solve(
            np.diag(np.bincount(bins, robust, LEVELS)) + stiffness, np.bincount(bins, robust * ratio, LEVELS)
        )
    if np.sqrt(np.sum(robust * curve[bins] ** 2) / (robust.sum() + 1e-9)) < UNNOTICED / 2:
        return np.zeros(256)
    return np.asarray(np.interp(np.linspace(0, LEVELS - 1, 256), np.arange(LEVELS), curve))


def _along(curves: Array, light: Array) -> Array:
    """Each channel's curve (3, 256) at the tones of `light` (rows, [columns,] 3)."""
    tones = cv2.convertScaleAbs(np.sqrt(np.maximum(light, 0)).reshape(len(light), -1, 3), alpha=255)
    return np.asarray(cv2.LUT(tones, np.ascontiguousarray(curves.T[None]))).reshape(light.shape)


def _smooth_gain(ratio: Array, weight: Array) -> Array:
    """The part of a log ratio that varies slowly. It is too stiff, and too timid, to explain away a ghost."""
    gain = np.zeros_like(ratio)
    for share in GAIN_SIGMAS:
        width = 2 * round(1.2 * share * max(ratio.shape[:2])) + 1

        def blurred(values: Array, width: int = width) -> Array:
            return np.asarray(cv2.blur(cv2.blur(values, (width, width)), (width, width)))

        left = ratio - gain
        robust = weight / (1 + (left**2).mean(axis=2, keepdims=True) / 0.2**2) ** 2
        gain += blurred(robust * left) / (blurred(robust) + 0.01 + 3 / width**2)
    needed = np.sum(weight * gain**2) / (weight.sum() + 1e-9) > UNNOTICED**2
    return gain * needed


def _trust(light: Array, variance: Array, usable: Array, mean: Mean, tolerance: float, factor: int) -> Array:
    """0 where a neighbourhood differs from the mean by more than noise, tone and a slight shift explain."""
    width = (5, 5) if factor == 1 else (3, 3)  # wide enough to be free of aliasing
    own, wanted = (cv2.GaussianBlur(picture, width, 0) for picture in (light, mean.light))
    level, covered = np.maximum(_luma(wanted), 0), cv2.erode(np.minimum(mean.cover / 3, 1), SQUARE)
    edge = cv2.morphologyEx(level, cv2.MORPH_GRADIENT, SQUARE)
    edge += (1 - covered) * np.minimum(cv2.morphologyEx(_luma(own), cv2.MORPH_GRADIENT, SQUARE), 3 * level)
    expected = variance / 3 + (TONE_ERROR * (5 - 4 * covered) * level) ** 2 + (0.07 * edge) ** 2
    error = own - wanted
    above = covered / (expected + 1 / (3 * factor * mean.weight + 1e-12))
    under = cv2.erode(usable, SQUARE) / (expected + 1 / (3 * factor * mean.bound + 1e-12))
    misfit = _luma(np.maximum(error, 0) ** 2) * above + _luma(np.minimum(error, 0) ** 2) * under
    ghost = (cv2.blur(np.minimum(misfit / (GHOST * tolerance), 3), (3, 3)) > 1).astype(np.uint8)
    # A blown area is only a lower bound, which the soft outline of a dark subject in it would pass.
    crossing = ((ghost > 0) & (mean.cover < 1) & (_luma(own) < 0.3 * level)).astype(np.uint8)
    ghost[(cv2.dilate(crossing, SQUARE, iterations=width[0] // 2 + 1) > 0) & (mean.cover < 1)] = 1
    # A subject matches its background here and there, by chance: close those holes.
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(max(ghost.shape) / 120) + 1,) * 2)
    ghost = cv2.dilate(cv2.morphologyEx(ghost, cv2.MORPH_CLOSE, disc), SQUARE)
    return np.asarray(np.maximum(1 - 1.5 * cv2.blur(ghost.astype(np.float32), (3, 3)), 0) ** 2)

"""Bring each frame into agreement with the reference, on the previews: its own curve, a smooth gain, and its ghosts.

Frames join a running mean from the reference outwards, as they do at full size.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..colour import Array
from ..model.lattice import Lattice
from ..model.shot import SAME_EXPOSURE, Model, Shot
from ..tiles import threaded
from .ghosts import blown_nearby, takeover, trust_in
from .mean import Mean, luma_of
from .preview import ABSENT, Preview
from .tones import SPARSE, match_tones


@dataclass(frozen=True, eq=False)
class Agreement:
    model: Model
    overview: Array  # (rows, columns, 3), the frames' mean light
    variance: Array  # (rows, columns), of the mean at full size
    ghosts: Array  # (rows, columns), the share of the weight that was dropped


def agree(model: Model, previews: Sequence[Preview], *, curves: bool, gains: bool, fill: bool) -> Agreement:
    size, factor = previews[0].fullness.shape, previews[0].factor
    views = threaded(lambda n: previews[n].seen_through(model.shots[n].motion, size), range(len(previews)), ahead=1)
    mean = Mean(np.zeros((*size, 3), np.float32), *np.zeros((3, *size), np.float32))
    shots: list[Shot] = []
    weights = []
    dropped, fullness = np.zeros(size, np.float32), np.full(size, ABSENT, np.float32)
    for shot, view in zip(model.shots, views, strict=True):
        light = np.divide(view.light, np.float32(shot.exposure), out=view.light)
        if shot.gain is not None:
            light *= np.moveaxis(shot.gain.values, 0, -1)
        present = (view.fullness < ABSENT).astype(np.float32)
        unclipped = np.clip((0.99 - view.fullness) / 0.06, 0, 1) ** 2
        usable = present if shot.exposure < SAME_EXPOSURE * model.shortest else unclipped
        level = np.maximum(luma_of(light), 0)
        level += np.minimum(mean.cover, 1) * (np.maximum(luma_of(mean.light), 0) - level)
        variance = variance_at(shot, level)
        trust = np.ones(size, np.float32)
        if shots:
            if gains:
                shot = match_tones(shot, light, variance / factor, unclipped, mean, factor, curves)
            if np.isfinite(model.tolerance):
                trust = trust_in(light, variance / factor, usable, mean, model.tolerance, factor) * present
                ceiling = 1 / min(earlier.exposure for earlier in shots)
                if (taken := takeover(trust, usable, light, mean, ceiling)).any():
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
        cv2.accumulateProduct(light - mean.light, cv2.merge([weight / np.maximum(mean.weight, 1e-35)] * 3), mean.light)
        mean.bound += precision
        mean.cover += 4 * trust * usable
        dropped += (1 - trust) * usable / variance
        fullness = np.minimum(fullness, view.fullness + np.float32(ABSENT) * (trust < 0.25))
        shots.append(shot)
        weights.append(weight[::SPARSE, ::SPARSE].copy())
    shares = [float(np.mean(weight / np.maximum(mean.weight[::SPARSE, ::SPARSE], 1e-35))) for weight in weights]
    shots = [replace(shot, share=share) for shot, share in zip(shots, shares, strict=True)]
    ghosts = dropped / (dropped + mean.weight + 1e-30)
    model = replace(model, shots=tuple(shots))
    if fill and (nearby := blown_nearby(mean, fullness < ABSENT)) is not None:
        np.maximum(mean.light, nearby, out=mean.light, where=(mean.cover < 1)[..., None])
        model = replace(model, highlights=Lattice.binned(np.sqrt(nearby + np.float32(model.floor)), factor))
    return Agreement(model, mean.light, 1 / (mean.weight + 1e-30), ghosts)


def _distrusted(shot: Shot, trust: Array, factor: int) -> Shot:
    if trust.min() > 0.999:
        return shot
    so_far = 1 if shot.trust is None else shot.trust.values[0]
    return replace(shot, trust=Lattice.binned((so_far * trust)[..., None], factor))


def variance_at(shot: Shot, light: Array) -> Array:
    """Of one of the shot's pixels, with `light` and the result in the reference's units."""
    own, (v0, v1, v2, v4) = np.minimum(light * np.float32(shot.exposure), 1), np.array(shot.variance, np.float32)
    return np.asarray((v0 + own * (v1 + own * (v2 + own * own * v4))) / np.float32(shot.exposure**2))

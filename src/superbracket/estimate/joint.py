"""A frame's homography and exposure, refined together on its pixels by Levenberg–Marquardt (Candocia 2003).

This is the 2006 paper's fine-tuning. It knows one homography a frame and no drift, and any criterion can steer it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..model.motion import Motion
from ..model.shot import Shot
from ..tiles import threaded
from .alignment import Template, level_steps, waves
from .features import plausible
from .patches import PATCH, Level, Sampler
from .preview import Preview

AFFINE, HOMOGRAPHY, WITH_EXPOSURE = 6, 8, 9  # how many parameters are free
TRIALS = 12  # at a level, at most
SETTLED = 0.01  # pixels of the level
FEWEST_PIXELS = 200
OUTLIER = 4.0  # times the typical error, at which a pixel counts half


class Fit(NamedTuple):
    cost: float
    pull: Array  # minus the cost's derivative by each pixel's tone
    curvature: Array  # and the second derivative


Criterion = Callable[[Array, Array, Array], Fit]
"""Of a frame's tones and the template's, and each pixel's weight."""


@dataclass(frozen=True, eq=False)
class Patches:
    """Squares (n, side, side) of a view of `size`, with pixels that each cover `step` of the view's."""

    template: Array
    centres: Array  # (n, xy)
    size: tuple[int, int]
    step: int
    read: Callable[[Array], tuple[Array, Array]]  # the frame's tones and weights, under a homography


def squared_error(tone: Array, template: Array, weight: Array) -> Fit:
    """Least squares on √light, with Cauchy's loss against things that moved."""
    error = template - tone
    spread = np.float32((OUTLIER * np.average(np.abs(error), weights=weight)) ** 2 + 1e-12)
    trust = weight / (1 + error**2 / spread)
    return Fit(float(np.vdot(trust, error**2) / weight.sum()), trust * error, trust)


def refine(patches: Patches, homography: Array, criterion: Criterion, free: int) -> tuple[Array, float]:
    """The homography that suits the criterion best, and the factor on the frame's tones that goes with it."""
    inner, half = np.s_[:, 1:-1, 1:-1], max(patches.size) / 2
    unit = np.array([[half, 0, patches.size[1] / 2], [0, half, patches.size[0] / 2], [0, 0, 1]])
    x, y = ((patches.centres - unit[:2, 2]) / half).T
    one, none = np.ones_like(x), np.zeros_like(x)
    # How each patch's xy and log tone change with each parameter.
    chain = np.array(
        [
            [x, y, one, none, none, none, -x * x, -x * y, none],
            [none, none, none, x, y, one, -x * y, -y * y, none],
            [none] * 8 + [one],
        ]
    ).transpose(2, 0, 1)[..., :free]
    chain[:, :2] *= half / patches.step

    def equations(homography: Array, gain: float) -> tuple[float, Array, Array]:
        tone, weight = (plane.reshape(patches.template.shape) for plane in patches.read(homography))
        if weight[inner].sum() < FEWEST_PIXELS or not plausible(homography, patches.size):
            return np.inf, np.eye(free), np.zeros(free)
        tone = tone * np.float32(gain)
        fit = criterion(tone[inner], patches.template[inner], weight[inner])
        across, down = tone[:, 1:-1, 2:] - tone[:, 1:-1, :-2], tone[:, 2:, 1:-1] - tone[:, :-2, 1:-1]
        slopes = np.stack([across / 2, down / 2, tone[inner]], axis=1).reshape(len(tone), 3, -1)
        normals = (slopes * fit.curvature.reshape(len(tone), 1, -1)) @ slopes.transpose(0, 2, 1)
        pulls = slopes @ fit.pull.reshape(len(tone), -1, 1)
        rows = chain.reshape(-1, free).T
        return fit.cost, rows @ (normals @ chain).reshape(-1, free), rows @ pulls.ravel()

    gain, damping = 1.0, 1e-3
    cost, normal, pull = equations(homography, gain)
    for _ in range(TRIALS):
        change = np.zeros(WITH_EXPOSURE)
        change[:free] = np.linalg.solve(normal + np.diag(damping * np.diag(normal) + 1e-20), pull)
        moved = homography @ unit @ (np.eye(3) + np.append(change[:8], 0).reshape(3, 3)) @ np.linalg.inv(unit)
        trial = moved / moved[2, 2], gain * float(np.exp(change[8]))
        if np.sqrt(np.mean((chain[:, :2] @ change[:free]) ** 2)) < SETTLED and abs(change[8]) < 1e-3:
            return trial
        if (found := equations(*trial))[0] < cost:
            (homography, gain), (cost, normal, pull), damping = trial, found, damping / 10
        else:
            damping = max(10 * damping, 1.0)
    return homography, gain


def align_jointly(
    shots: Sequence[Shot],
    previews: Sequence[Preview],
    criterion: Criterion,
    free: int,
    advance: Callable[[float], None],
) -> list[Shot]:
    """As `alignment.align`: each shot against the mean of those before it, from the previews' level down."""
    shots, size, factor = list(shots), shots[0].frame.size, previews[0].factor
    templates = [Template(Level(step, size)) for step in level_steps(size, factor) if step <= 2 * factor]

    def follow(index: int) -> tuple[Shot, list[tuple[Array, Array]]]:
        shot, gain = shots[index], 1.0
        samplers = [Sampler(shot, previews[index], template.level) for template in templates]
        for sampler, template in zip(samplers, templates, strict=True) if index else ():
            homography, gain = refine(_patches(sampler, template), shot.motion.homography, criterion, free)
            shot = replace(shot, motion=Motion(homography))
        seen = [sampler.patches(shot.motion) for sampler in samplers]
        return replace(shot, exposure=shot.exposure / gain**2), [(tone * gain, weight) for tone, weight in seen]

    for wave in waves([shot.exposure for shot in shots]):
        for index, (shot, seen) in zip(wave, list(threaded(follow, wave)), strict=True):
            shots[index] = shot
            for template, (tone, weight) in zip(templates, seen, strict=True):
                template.add(tone, weight)
        advance((max(wave) + 1) / len(shots))
    return shots


def _patches(sampler: Sampler, template: Template) -> Patches:
    level, known = template.level, np.minimum(template.weight, 1)

    def read(homography: Array) -> tuple[Array, Array]:
        tone, weight = sampler.patches(Motion(homography))
        return tone, weight * known

    mean = (template.total / (template.weight + np.float32(1e-9))).reshape(-1, PATCH, PATCH)
    return Patches(mean, level.centres.reshape(-1, 2).astype(float), level.size, level.step, read)

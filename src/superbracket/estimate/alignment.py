"""Motion to a small fraction of a pixel, from coarse to fine.

Each frame is matched to the mean of the frames aligned before it. That mean holds the tones that the reference
has lost, and less aliasing and noise than any one frame.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..colour import Array
from ..model.motion import Motion
from ..model.shot import Shot
from ..tiles import threaded
from .flow import fit_motion, mean_shift, pulls
from .patches import PATCH, Level, Sampler
from .preview import Preview
from .shifts import shifts

COARSEST_SIDE = 80  # pixels, at least
STEPS = 4  # of Lucas–Kanade at a level, at most
SETTLED = 0.1  # pixels of the level: a step this small leaves far less
STAY = 0.3  # the precision with which a patch that shows nothing stays where the coarser level put it
WAVE_RATIO = 5.0  # frames within this exposure ratio of aligned ones share enough tones with them
LARGEST_FRINGE = 3e-3  # magnification; past it the fit has failed, as no lens is so poor


class Template:
    """The weighted mean of aligned frames' patches at one level."""

    def __init__(self, level: Level) -> None:
        self.level = level
        self.total, self.weight = np.zeros((2, level.centres.size // 2, PATCH**2), np.float32)

    def add(self, tone: Array, weight: Array) -> None:
        self.total += tone * weight
        self.weight += weight

    def compare(self, tone: Array, weight: Array) -> tuple[Array, Array, Array]:
        known = self.weight + np.float32(1e-9)
        mean = (self.total + np.float32(1e-9) * tone) / known
        return shifts(tone, mean, weight * np.minimum(known, 1))


def align(shots: Sequence[Shot], previews: Sequence[Preview], advance: Callable[[float], None]) -> list[Shot]:
    """Refine each shot's motion. They come in order outwards from the reference, which is first."""
    shots, size = list(shots), shots[0].frame.size
    templates = [Template(Level(step, size)) for step in level_steps(size, previews[0].factor)]
    groups = waves([shot.exposure for shot in shots])

    def follow(index: int) -> tuple[Motion, list[tuple[Array, Array]]]:
        samplers = [Sampler(shots[index], previews[index], template.level) for template in templates]
        motion, trusts = shots[index].motion, []
        for sampler, template in zip(samplers, templates, strict=True):
            motion, alike = _follow(sampler, template, motion) if index else (motion, np.ones(1))
            trusts.append(alike[:, None].astype(np.float32) ** 2)
        if index in groups[-1]:  # no frame is matched to these
            return motion, []
        patches = [sampler.patches(motion) for sampler in samplers]
        return motion, [(tone, weight * trust) for (tone, weight), trust in zip(patches, trusts, strict=True)]

    for wave in groups:
        for index, (motion, patches) in zip(wave, list(threaded(follow, wave)), strict=True):
            shots[index] = replace(shots[index], motion=motion)
            for template, (tone, weight) in zip(templates, patches, strict=False):
                template.add(tone, weight)
        advance((max(wave) + 1) / len(shots))
    return shots


def level_steps(size: tuple[int, int], factor: int) -> list[int]:
    steps = [factor]
    while max(size) / (2 * steps[0]) >= COARSEST_SIDE and min(size) / (2 * steps[0]) >= PATCH:
        steps.insert(0, 2 * steps[0])
    return steps + [step for step in (4, 1) if step * 2 <= factor or step == 1 < factor]


def waves(exposures: Sequence[float]) -> list[list[int]]:
    """Groups of frames that can be aligned at once, each to all the groups before it."""
    groups, done, waiting = [[0]], [exposures[0]], list(range(1, len(exposures)))
    while waiting:
        wave = [n for n in waiting if min(done) / WAVE_RATIO < exposures[n] < max(done) * WAVE_RATIO]
        groups.append(wave[: max(4, len(done))][:32] or waiting[:1])
        done += [exposures[n] for n in groups[-1]]
        waiting = [n for n in waiting if n not in groups[-1]]
    return groups


def _follow(sampler: Sampler, template: Template, motion: Motion) -> tuple[Motion, Array]:
    """The motion that one level supports, and how alike each patch then is to the template."""
    level = template.level
    for _ in range(STEPS):
        shift, precision, alike = template.compare(*sampler.patches(motion))
        now = motion.locate(level.centres)
        turn = motion.jacobian(level.size[1] / 2, level.size[0] / 2)
        shift = mean_shift(pulls(shift, shift, precision, 1.0), STAY)
        seen = now.reshape(-1, 2) + shift @ turn.T * level.step
        motion = fit_motion(level, seen, (precision + (STAY, 0, STAY)) / level.step**2, motion.homography)
        if np.sqrt(np.mean((motion.locate(level.centres) - now) ** 2)) < SETTLED * level.step:
            break
    return motion, alike


def measure_fringes(shot: Shot, preview: Preview) -> tuple[float, float, float]:
    """Lateral chromatic aberration: how much larger than the green picture the red and the blue are."""
    level = Level(2, shot.frame.size)
    red, green, blue = (Sampler(shot, preview, level, tuple(mix)).patches(Motion()) for mix in np.eye(3))
    outward = (level.centres.reshape(-1, 2) - np.array(level.size[::-1]) / 2) / level.step

    def magnification(tone: Array, weight: Array) -> float:
        gain = green[0].mean(axis=1, keepdims=True) / tone.mean(axis=1, keepdims=True)
        shift, precision, _ = shifts(tone * gain, green[0], weight * green[1])
        precision = precision[:, [[0, 1], [1, 2]]]
        # A mosaic's planes are also shifted as a whole, so the fit has a shift beside the magnification.
        slopes = np.concatenate([outward[..., None], np.broadcast_to(np.eye(2), precision.shape)], axis=2)
        found, trust = np.zeros(3), np.ones(len(shift))
        for _ in range(4):
            weighted = (precision * trust[:, None, None] @ slopes).reshape(-1, 3)
            spread = np.linalg.inv(weighted.T @ slopes.reshape(-1, 3) + 1e-9 * np.eye(3))
            found = spread @ weighted.T @ shift.ravel()
            misfit = np.einsum("ni,nij,nj->n", shift - slopes @ found, precision, shift - slopes @ found)
            trust = 1 / (1 + misfit / 4)
        significant = abs(found[0]) * np.hypot(*level.size) / 2 > 0.15 and found[0] ** 2 > 100 * spread[0, 0]
        return float(found[0]) if significant and abs(found[0]) < LARGEST_FRINGE else 0.0

    return magnification(*red), 0.0, magnification(*blue)

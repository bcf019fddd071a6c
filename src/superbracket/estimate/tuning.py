"""The blur, the prior's strength and the frames' softness, by how well a solve predicts samples held back from it.

The 2006 paper sets these by hand, and leaves estimating them as future work.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from ..colour import Array
from ..model.shot import LUMA, Model
from ..solve.solver import HALO, RIM, TILE, WIDEST_LENS, Solver, inside_of, settings_for
from ..solve.tile import bilinear
from ..solve.work import Settings
from ..tiles import Box, plan, threaded
from .levels import is_linear

HELD_BACK = 0.15  # of the samples
GRID, INSIDE = 2, inside_of(HALO)
SCORING_SOFTNESS = 0.005  # held-back samples on edges count as if they had this, whatever is on trial
OUTLIER = 9.0  # squared deviations
PROBES = 10  # tiles
PROBED_FRAMES = 7  # with many more, the prior would have no say in what is predicted, nor the blur
SOFTNESSES = np.log([0.0004, 0.002, 0.01, 0.05, 0.15])
STRENGTHS = np.log([0.125, 0.25, 0.5, 1, 2])
LENSES = np.array([0, 0.17, 0.27, 0.35, 0.43, 0.51, 0.6, WIDEST_LENS])
CAUTION = 1.5  # on the strength: held-back samples cannot see the ringing that the blur hides from them
USUAL_LENS, USUAL_SOFTNESS = 0.35, 0.002  # where the search starts
INTERPOLATION_ERROR = 0.05  # of the squared gradient
FINER_LENS = 1.07  # on a finer grid than the probes', the steps run out with this much of the blur left in
LARGE = 2_000_000  # pixels from which steps take time that is worth saving
MANY = 9  # frames
FEWEST_STEPS, CLEARLY = 3, 0.95  # where frames disagree, a short solve predicts better, by this share of the error
LEAST_SOFTNESS = 0.0005  # what bilinear sampling itself gets wrong
STILL_LENS = 0.25  # the most that is believed of frames from a tripod
STRONGEST = 2.5  # past this, what the prior smooths away is texture that the frames disagree on, not noise
MISFIT = 0.015  # the softness at which half the lens blur is left alone: undoing it amplifies what the model gets wrong
HOPELESS = 0.05  # the softness from which a finer grid than the result's gains nothing
LONE_SOFTNESS, LONE_LENS = 0.003, 0.15  # for one frame, which cannot tell


def tune(model: Model, overview: Array, factor: int, scale: int) -> Model:
    if len(model.shots) == 1:
        return replace(model, softness=LONE_SOFTNESS, lens=LONE_LENS, strength=CAUTION)
    few = _few(model)
    probes = list(threaded(lambda box: Probe(few, box), _detailed(model, overview, factor, PROBES)))

    @cache
    def error(softness: float, lens: float, strength: float = 1.0, steps: int = model.steps) -> float:
        settings = settings_for(replace(few, lens=lens, strength=strength, steps=steps), GRID)
        settings = settings._replace(notch=settings.notch[:0])  # it would pass for blur
        return sum(threaded(lambda probe: probe.error(settings, softness), probes))

    def softness_at(lens: float, near: float) -> float:
        return math.exp(_lowest(lambda x: error(math.exp(x), lens), SOFTNESSES, math.log(near)))

    softness, lens = softness_at(USUAL_LENS, USUAL_SOFTNESS), 0.0
    if softness < 2 * MISFIT:
        lens = _lowest(lambda x: error(softness, x), LENSES, USUAL_LENS)
        softness = softness_at(lens, softness)
    doubt = 1 + (softness / MISFIT) ** 6
    # Frames that sample the same spots predict each other under any blur.
    lens = min(lens, STILL_LENS + 1.2 * model.spread) / doubt
    # A camera processes each frame in its own way. If that shows, edges are best taken from the reference.
    processed = not is_linear(model.shots[0].frame)
    softness = min(softness * doubt, math.exp(SOFTNESSES[-1])) if processed else softness
    strength = math.exp(_lowest(lambda x: error(softness, lens, math.exp(x)), STRENGTHS, 0))
    strength, steps = min(CAUTION * strength, STRONGEST), _steps(model, scale)
    # In deep noise, held-back samples hardly show what steps gain. So this asks for a clear verdict, and never of raw.
    if math.prod(model.size) > LARGE and model.shots[0].frame.lossy:
        few_steps, all_steps = (error(softness, lens, strength, n) for n in (FEWEST_STEPS, model.steps))
        steps = FEWEST_STEPS if few_steps < CLEARLY * all_steps else steps
    if scale > GRID:
        lens *= FINER_LENS
    softness += LEAST_SOFTNESS
    agreeing = softness < HOPELESS or not processed
    return replace(model, softness=softness, lens=lens, strength=strength, steps=steps, agreeing=agreeing)


def untuned(model: Model) -> Model:
    """Without a solve, aliasing is an error like any other, and so is what interpolating a frame loses."""
    return replace(model, softness=model.aliasing + INTERPOLATION_ERROR)


def _steps(model: Model, scale: int) -> int:
    """As many as gain a tenth of a dB. A few compressed files have less to recover, and binning drops the slowest."""
    if model.luma_only and model.shots[0].frame.lossy:
        if scale == 1:  # the last two gain 0.15 to 0.5 dB, for a seventh of a large merge's time
            return 4 if math.prod(model.size) > LARGE else 6
        return 9 if len(model.shots) < MANY else 12
    return 15


def _few(model: Model) -> Model:
    """The reference, and frames from across the exposures."""
    others = sorted(range(1, len(model.shots)), key=lambda n: model.shots[n].exposure)
    chosen = {others[round(n)] for n in np.linspace(0, len(others) - 1, PROBED_FRAMES - 1)}
    return replace(model, shots=tuple(model.shots[n] for n in [0, *sorted(chosen)]))


def _lowest(error: Callable[[float], float], trials: Array, start: float) -> float:
    """Walk downhill through the trials, then take the foot of the parabola through the best three."""

    def at(n: int) -> float:
        return error(float(trials[n]))

    best = int(np.abs(trials - start).argmin())
    for direction in (1, -1):
        while 0 <= best + direction < len(trials) and at(best + direction) < at(best):
            best += direction
    if best in (0, len(trials) - 1):
        return float(trials[best])
    bend, slope, _ = np.polyfit(trials[best - 1 : best + 2], [at(best + n) for n in (-1, 0, 1)], 2)
    return float(np.clip(-slope / (2 * bend), trials[best - 1], trials[best + 1]) if bend > 0 else trials[best])


def _detailed(model: Model, overview: Array, factor: int, count: int) -> list[Box]:
    """Tiles from the more detailed half of the view."""
    boxes = plan(*model.size, *INSIDE)
    boxes = [box for box in boxes if (box.height, box.width) == INSIDE] or boxes
    tone = np.log(np.maximum(overview[..., 1], 0) + 3 * np.float32(model.floor))
    window = (max(INSIDE[1] // factor, 1), max(INSIDE[0] // factor, 1))
    detail = cv2.blur(np.abs(cv2.Laplacian(tone, -1)), window)
    corners = np.array(boxes)
    middles = np.minimum((corners[:, :2] + corners[:, 2:] // 2) // factor, np.subtract(detail.shape, 1))
    ranked = np.argsort(-detail[middles[:, 0], middles[:, 1]], kind="stable")[: max(len(boxes) // 2, count)]
    return [boxes[n] for n in ranked[np.unique(np.linspace(0, len(ranked) - 1, count).astype(int))]]


class Probe:
    """One tile, with some of its samples held back."""

    def __init__(self, model: Model, box: Box) -> None:
        self.solver = solver = Solver(model, GRID, INSIDE)
        (self.part,), block = solver.gather(box), solver.block
        window = np.s_[..., RIM : RIM + TILE[0], RIM : RIM + TILE[1]]
        samples = block.picture(block.samples).reshape(-1, block.channels, 4, block.box.height, block.box.width)
        values, self.weights, x, y = np.moveaxis(samples[: block.layers][window], 2, 0)
        luma = np.tensordot(np.array(LUMA, np.float32), block.picture(block.mean[:3]), 1)
        texture = 0.5 * sum((np.roll(luma, step, axis) - luma) ** 2 for step in (-1, 1) for axis in (0, 1))[window]  # type: ignore[index]

        held = np.random.default_rng(0).random((block.layers, 1, *TILE), np.float32) < HELD_BACK
        self.kept = self.weights * ~held
        inside = np.zeros(TILE, bool)
        inside[HALO:-HALO, HALO:-HALO] = True
        scored = np.nonzero(held & inside & (self.weights > 0))
        _, channel, row, column = scored
        self.values, weight = values[scored], self.weights[scored]
        self.scoring = weight / (1 + weight * SCORING_SOFTNESS * texture[row, column]) / OUTLIER
        plane = np.full_like(channel, 3) if model.luma_only else channel
        nodes, self.shares = bilinear(solver.tile, row, column, y[scored], x[scored])
        self.nodes = nodes + plane * solver.work.x.shape[1]

    def error(self, settings: Settings, softness: float) -> float:
        self.weights[:] = self.kept
        self.solver.block.soften(softness)
        self.solver.settings = settings
        self.solver.solve_tile(self.part)
        predicted = (self.solver.work.x.take(self.nodes) * self.shares).sum(axis=0)
        return float(np.log1p(self.scoring * (predicted - self.values) ** 2).sum())

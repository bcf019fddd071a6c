"""`paper`, `lpm` and `mlpm`, from the estimated model to strips of the result."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby

import numpy as np

from ..colour import Array
from ..errors import SuperbracketError
from ..estimate.camera import Estimate
from ..lanes import LANES, planes
from ..model.shot import Model
from ..options import MergeOptions
from ..scene import Strip
from ..solve.tile import lay_out
from ..tiles import Box, per_thread, plan, threaded
from . import steepest
from .photometry import with_gains_and_offsets
from .samples import LinearBlock
from .steepest import ESTIMATE, MEAN, Problem
from .weights import weights_of

INSIDE = 96  # coarse pixels a side that a tile delivers, at least
SPREAD = 2.5  # the halo, in deviations of the blur that all the steps add up to
WIDEST_HALO = 32  # coarse pixels; by then the prior has cut off what the steps would spread further
STABILITY_STEPS = 12  # of Lanczos, which find the largest eigenvalue to a percent or so
SEARCH = 0.5  # of the time goes on finding the step lengths


def point_spread(options: MergeOptions) -> Array:
    """One side of the Gaussian window, centre first: 5 × 5 with σ = 1 at scale 2, and 9 × 9 with σ = 1.5 at scale 3."""
    sigma = options.blur or options.scale / 2
    size = options.blur_size or max(2 * math.floor(2.9 * sigma) + 1, 3)
    reach = np.arange(max(size // 2, 2) + 1)
    return _normalised(np.exp(-0.5 * (reach / sigma) ** 2) * (reach <= size // 2))


def _normalised(taps: Array) -> Array:
    return np.asarray(taps / (2 * taps.sum() - taps[0]), np.float32)


class Method:
    """One of the three, set up for a bracket."""

    def __init__(self, found: Estimate, model: Model, options: MergeOptions) -> None:
        self.options, self.scale = options, options.scale
        offsets = [0.0] * len(model.shots)
        if options.method != "paper":
            model, offsets = with_gains_and_offsets(found, model, binding=options.exposures is not None)
        # The paper knows no subsampled colour: each channel is a picture of its own.
        shots = tuple(replace(shot, frame=replace(shot.frame, chroma_step=(1, 1))) for shot in model.shots)
        self.model = replace(model, shots=shots)
        self.weights = [weights_of(*each, self.model, options) for each in zip(shots, offsets, strict=True)]

        self.taps = point_spread(options)
        pitch = self.scale * (2 if shots[0].frame.mosaic else 1)
        self.tent = _normalised(np.maximum(pitch - np.arange(max(pitch, 3)), 0))
        self.ring = 2 + math.ceil((len(self.taps) - 1) / self.scale)
        spread = (options.blur or self.scale / 2) / self.scale * math.sqrt(options.iterations)
        self.halo = self.ring + 1 + min(math.ceil(SPREAD * spread), WIDEST_HALO)
        self.side = -(-(INSIDE + 2 * self.halo) // LANES) * LANES
        self.boxes = plan(*model.size, self.side - 2 * self.halo)
        self.steps: Array | None = None

    def strips(self, draw: int, advance: Callable[[float], None]) -> Iterator[Strip]:
        """The result, with this `Model.draw` of the noise added to the frames."""
        if self.steps is None:
            self.steps = self._find_steps(lambda share: advance(SEARCH * share))
        steps, solved = self.steps, 0
        tiles = self._each_tile(replace(self.model, draw=draw), lambda tile, box: tile.solved(box, steps))
        for top, row in groupby(zip(self.boxes, tiles, strict=True), key=lambda pair: pair[0].top):
            parts = [light for _, light in row]
            solved += len(parts)
            advance(SEARCH + (1 - SEARCH) * solved / len(self.boxes))
            yield Strip(top * self.scale, np.concatenate(parts, axis=1))

    def _find_steps(self, advance: Callable[[float], None]) -> Array:
        fixed, count = self.options.step, self.options.iterations
        matrices: list[Array] = []
        for found in self._each_tile(
            self.model, lambda tile, box: tile.reduced(box, STABILITY_STEPS if fixed else count or 1)
        ):
            matrices.append(found)
            advance(len(matrices) / len(self.boxes))
        if not fixed:
            return steepest.hessian_steps(np.concatenate(matrices))[:count]
        if fixed > (longest := steepest.longest_stable_step(np.concatenate(matrices))):
            raise SuperbracketError(
                f"With a step of {fixed:g} the descent diverges. These photos need one under {longest:.2g}"
            )
        return np.full(count, float(fixed))

    def _each_tile(self, model: Model, work: Callable[["TileSolver", Box], Array]) -> Iterator[Array]:
        solver = per_thread(lambda: TileSolver(self, model))
        return threaded(lambda box: work(solver(), box), self.boxes, ahead=model.size[1] // INSIDE + 2)


class TileSolver:
    """One thread's planes."""

    def __init__(self, method: Method, model: Model) -> None:
        self.method, self.model = method, model
        self.height = self.width = method.side
        self.block = LinearBlock(model, method.weights, self.height, self.width, method.scale)

    @cached_property
    def problem(self) -> Problem:
        method, height, width = self.method, self.height, self.width
        tile = lay_out(method.scale, height, width, max(len(method.taps), len(method.tent)) - 1)
        rings = planes(2, height * width)
        for ring, rim in zip(rings, (1, method.ring), strict=True):
            ring[: height * width].reshape(height, width)[rim : -rim - 1, rim : -rim - 1] = 1
        room = (planes(count, tile.length) for count in (5, steepest.PLANES, 2, 2))
        return Problem(tile, method.taps, method.tent, 1 / method.options.prior_variance, rings[:, None], *room)

    def reduced(self, box: Box, count: int) -> Array:
        """Each channel's tridiagonal matrix."""
        matrices = np.zeros((self.block.channels, 2, count))
        for channel in self._channels(box):
            steepest.tridiagonalise(self.problem, matrices[channel])
        return matrices

    def solved(self, box: Box, steps: Array) -> Array:
        tile, halo, scale = self.problem.tile, self.method.halo, self.method.scale
        light = np.empty((self.block.channels, box.height, scale, box.width, scale), np.float32)
        for channel in self._channels(box):
            steepest.descend(self.problem, steps)
            phases = self.problem.planes[ESTIMATE, tile.start : tile.length - tile.start].reshape(scale**2, -1)
            for phase, flat in enumerate(phases):
                picture = flat[: self.height * self.width].reshape(self.height, self.width)[halo:, halo:]
                light[channel, :, phase // scale, :, phase % scale] = picture[: box.height, : box.width]
        matrix = self.model.development if len(light) == 3 else self.model.development.sum(axis=1, keepdims=True)
        return np.asarray(light.reshape(len(light), -1).T @ matrix.T).reshape(box.height * scale, -1, 3)

    def _channels(self, box: Box) -> Iterator[int]:
        """Set the problem up for each channel in turn."""
        block, problem, halo = self.block, self.problem, self.method.halo
        block.gather(Box(box.top - halo, box.left - halo, self.height, self.width))
        stride = 4 * block.channels
        for channel in range(block.channels):
            layers, reference = ((4 * channel, stride * count, stride) for count in (block.layers, 1))
            steepest.interpolate(problem, block.samples, layers, block.margin, self.width, MEAN)
            if self.method.options.start == "mean":
                problem.planes[ESTIMATE] = problem.planes[MEAN]
            else:
                steepest.interpolate(problem, block.samples, reference, block.margin, self.width, ESTIMATE)
            steepest.begin(problem, block.samples, layers, block.margin, self.width)
            yield channel

"""A block of the reference's view, with every frame's samples and weights brought into it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..lanes import LANES, planes
from ..model.lattice import Lattice
from ..model.shot import LUMA, SAME_EXPOSURE, Model, Shot
from ..tiles import Box
from . import sample, weigh
from .jitter import add_noise, channel_noise

NO_PATTERN, NO_NODES, NONE = np.empty((0, 0), np.uint8), (np.empty((0, 1, 1), np.float32), 0.0, 1.0), (0.0, 0.0, 0.0)
CHANNELS = (1, 0, 0), (0, 1, 0), (0, 0, 1)
REACH = 4  # pixels that interpolation and demosaicing read past a position
RAW_KNEE, CURVED_KNEE = (0.94, 0.99), (0.90, 0.985)  # fullness over which a weight falls to nothing
NO_KNEE = (2.0, 3.0)  # for the shortest exposure: nothing knows highlights better
LOWER_BOUND_ERROR = 0.02  # of √light: how firmly a pixel that no frame measured is held at its lower bound
FIRST_SOFTNESS, MOST_FIRST_SOFTNESS = 0.4, 0.005  # of the first frame that sees a pixel: a share, and a limit
LUMA_WORTH = sum(share**2 for share in LUMA)  # one channel's precision over that of the mix


def _nodes(lattice: Lattice | None) -> sample.Nodes:
    return NO_NODES if lattice is None else (lattice.values, float(lattice.origin), float(lattice.spacing))


class Recipe(NamedTuple):
    """What the kernels are told of a shot. Working it out for every box would keep other threads from the GIL."""

    codes: tuple[Array, int, Array, Array, float]
    development: sample.Development
    lattices: tuple[sample.Nodes, ...]  # displacement, gain and trust
    knee: tuple[float, float]
    weighing: tuple[float, ...]
    readings: Array


def _recipe(model: Model, shot: Shot, displacement: Lattice) -> Recipe:
    frame, sensor = shot.frame, shot.frame.sensor
    pattern = NO_PATTERN if sensor is None or sensor.pattern is None else sensor.pattern
    codes = frame.pixels.reshape(len(frame.pixels), -1), frame.pixels.shape[2], shot.table, pattern, float(shot.clip)
    ceilings = tuple(np.sqrt(sensor.balance / shot.exposure + model.floor).tolist()) if sensor else NONE
    bias = _root_bias(shot, model.floor) if frame.mosaic and not model.photometric else NONE
    development = bias, float(1 / shot.exposure), float(model.floor), frame.mosaic, ceilings
    lattices = tuple(map(_nodes, (displacement, shot.gain, shot.trust)))
    knee = NO_KNEE if shot.exposure < SAME_EXPOSURE * model.shortest else RAW_KNEE if sensor else CURVED_KNEE
    doubts = shot.softness, model.softness, model.aliasing, model.tolerance
    fallback = 1e-3 * (model.shortest / shot.exposure) ** 2
    weighing = tuple(map(float, (shot.exposure, model.floor, *shot.variance, *knee, *doubts, fallback)))
    mixes, worth = ([LUMA], 1) if model.luma_only else (CHANNELS, LUMA_WORTH)
    readings = [(*mix, c if frame.mosaic else -1, worth, model.fringes[c]) for c, mix in enumerate(mixes)]
    return Recipe(codes, development, lattices, knee, weighing, np.array(readings, float))


def _root_bias(shot: Shot, floor: float) -> tuple[float, ...]:
    """By how much light the mean of a mosaic's √(light + ε) falls short in black: σ² / 4ε, for each channel."""
    lift = floor * shot.exposure
    return tuple(float(min(shot.variance[0] * read / (4 * lift), lift / 8)) for read in channel_noise(shot, 2))


class Block:
    """Flat planes of `height` rows of `width`. They are reused, as fresh memory costs more than filling it."""

    def __init__(self, model: Model, height: int, width: int, grid: int = 0) -> None:
        """With a `grid`, each frame's own samples are kept too, for the solver."""
        self.model, self.grid = model, grid
        self.recipes = {shot: _recipe(model, shot, model.displacements[n]) for n, shot in enumerate(model.shots)}
        self.reach = REACH + math.ceil(max(map(abs, model.fringes)) * max(model.size))
        self.height, self.width = height, -(-width // LANES) * LANES
        self.margin = 2 * self.width + LANES
        length = self.height * self.width + 2 * self.margin
        self.moved, self.gain, self.trust = planes(2, length), planes(3, length), planes(1, length)
        self.rows = planes(2, self.width + LANES)
        self.ones = planes(3, length)
        self.ones += 1
        self.seen, self.weights, self.mean = planes(4, length), planes(7, length), planes(weigh.MEAN_PLANES, length)
        self.channels = 1 if model.luma_only else 3
        layers = len(model.shots) + 1 if grid else 0
        self.samples = planes(layers * self.channels * 4, length)
        self.layers, self.still = 0, False
        self.crop = planes(sample.CROP_PLANES, 0)
        self.box = Box(0, 0, self.height, self.width)

    def picture(self, flat: Array) -> Array:
        """Planes as (planes, rows, columns), without their margins."""
        rows, columns = self.box.height, self.box.width
        return flat[:, self.margin : self.margin + rows * columns].reshape(-1, rows, columns)

    def gather(self, box: Box) -> None:
        for _ in self.add_shots(box):
            pass

    def add_shots(self, box: Box) -> Iterator[int]:
        """Add each frame that sees the box to `mean` and `samples`. While its index is out, `seen` is that frame."""
        self.box = box._replace(width=-(-box.width // LANES) * LANES)
        self.mean[:] = 0
        self.mean[weigh.FULL] = sample.ABSENT
        self.layers = 0
        for index, shot in enumerate(self.model.shots):
            window = self._window(shot)
            rows, columns = shot.frame.size
            if index == 0 or (-window.height < window.top < rows and -window.width < window.left < columns):
                self._add(shot, window)
                yield index
        if self.model.highlights is not None and self.picture(self.mean)[weigh.COVER].min() < 1:
            weigh.raise_unmeasured(self.mean, self._spread(self.model.highlights, self.gain))
        if self.grid:
            self._hold_unmeasured()
        if self.grid and self.model.softness:
            self.soften(self.model.softness)

    def soften(self, softness: float) -> None:
        """Trust the samples on edges less."""
        place = (self.box.height, self.box.width, self.margin, self.layers, self.channels)
        first = min(softness * FIRST_SOFTNESS, MOST_FIRST_SOFTNESS)
        weigh.soften(self.mean, place, (first, float(softness)), self.samples, self.weights)

    def _spread(self, lattice: Lattice | None, out: Array) -> Array:
        if lattice is None:
            return self.ones
        sample.spread(_nodes(lattice), tuple(self.box), self.margin, self.rows, out)
        return out

    def _window(self, shot: Shot) -> Box:
        """The frame's pixels that the block's fall among."""
        box = self.box
        bounds = sample.bounds(self.recipes[shot].lattices[0], tuple(box))
        self.still = not any(bounds)
        left, top = math.floor(bounds[0]) - self.reach, math.floor(bounds[1]) - self.reach
        right, bottom = math.ceil(bounds[2]) + self.reach, math.ceil(bounds[3]) + self.reach
        width = -(-(box.width + right - left) // LANES) * LANES
        return Box(box.top + top, box.left + left, box.height + bottom - top, width)

    def _add(self, shot: Shot, window: Box) -> None:
        recipe = self.recipes[shot]
        self._decode(shot, window)
        terms = recipe.development, recipe.lattices, recipe.weighing
        held = self.rows, self.ones, self.moved, self.gain, self.trust, self.seen, self.mean, self.weights
        weigh.add_frame(self.crop, tuple(window), tuple(self.box), self.margin, terms, self.still, held)
        if self.grid:
            self._pick(shot, window, self.gain if shot.gain else self.ones, self.weights, recipe.knee)

    def _read(self, shot: Shot, window: Box) -> None:
        """Only what `_pick` needs, with no bias, for a block that keeps no mean."""
        recipe = self.recipes[shot]
        self._decode(shot, window)
        sample.develop(self.crop, window.height, window.width, (NONE, *recipe.development[1:]))
        sample.spread(recipe.lattices[0], tuple(self.box), self.margin, self.rows, self.moved)

    def _pick(self, shot: Shot, window: Box, gain: Array, weights: Array, knee: tuple[float, float]) -> Array:
        """Keep the frame's own samples as the next layer, and return it."""
        model, box, layer = self.model, self.box, self._next_layer()
        place = (box.top - window.top, box.left - window.left, box.height, box.width, self.margin)
        (a, b), (c, d) = shot.motion.jacobian(box.left + box.width / 2, box.top + box.height / 2).tolist()
        turn = [entry / (a * d - b * c) for entry in (d, -b, -c, a)]  # its inverse
        height, width = model.size
        view = (float(self.grid), float(model.floor), *knee, *turn, width / 2 - box.left, height / 2 - box.top)
        sample.pick(self.crop, window.width, self.moved, place, gain, weights, self.recipes[shot].readings, view, layer)
        return layer

    def _decode(self, shot: Shot, window: Box) -> None:
        frame, length = shot.frame, (window.height + 4) * window.width
        if self.crop.shape[1] < length:
            self.crop = planes(sample.CROP_PLANES, length * 5 // 4)
        sample.decode(*self.recipes[shot].codes, tuple(window), self.crop)
        if frame.alpha is not None:
            rows = np.arange(window.top, window.top + window.height)
            columns = np.arange(window.left, window.left + window.width)
            clear = frame.alpha.take(rows, 0, mode="clip").take(columns, 1, mode="clip") < 128
            self.crop[sample.FULLNESS, 2 * window.width : length - 2 * window.width][clear.ravel()] = sample.ABSENT
        if self.model.draw:
            light = self.crop[:3, 2 * window.width : length - 2 * window.width].reshape(3, window.height, -1)
            add_noise(light, shot, window, (self.model.draw, self.model.shots.index(shot)))

    def _next_layer(self) -> Array:
        """The planes (channels, 4, length) for one more frame's samples."""
        self.layers += 1
        return np.asarray(self.samples.reshape(-1, self.channels, 4, self.samples.shape[1])[self.layers - 1])

    def _hold_unmeasured(self) -> None:
        """Where every usable frame is clipped, the mean's lower bound stands in as a sample."""
        cover = self.mean[weigh.COVER]
        if self.picture(cover[None]).min() >= 1:
            return
        values = np.float32(LUMA)[None] @ self.mean[:3] if self.model.luma_only else self.mean[:3]  # type: ignore[index,arg-type]
        layer = self._next_layer()
        layer[:, 0] = values
        layer[:, 1] = np.maximum(1 - cover, 0) / (LOWER_BOUND_ERROR**2 * (values**2 + self.model.floor))
        layer[:, 2:] = (self.grid - 1) / 2

"""A block of the reference's view, with every frame's samples and weights brought into it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..lanes import LANES, planes
from ..model.shot import LUMA, Model, Shot
from ..tiles import Box
from .develop import ABSENT, CROP_PLANES, FULLNESS, decode, develop
from .jitter import add_noise
from .recipe import Recipe, codes_of, recipe_for
from .sample import Knee, Picking, Place, interpolate, pick
from .spread import Nodes, bounds, nodes_of, spread
from .weigh import COVER, FRAME_PLANES, FULL, MEAN_PLANES, raise_unmeasured, soften, weigh

REACH = 4  # pixels that interpolation and demosaicing read past a position
LOWER_BOUND_ERROR = 0.02  # of √light: how firmly a pixel that no frame measured is held at its lower bound
FIRST_SOFTNESS, MOST_FIRST_SOFTNESS = 0.4, 0.005  # of the first frame that sees a pixel: a share, and a limit


class Scratch(NamedTuple):
    """Planes that each frame overwrites on its way in, and `ones` to stand in for a gain or a trust that it lacks."""

    moved: Array  # xy
    gain: Array
    trust: Array
    weights: Array  # see `weigh`
    rows: Array  # see `spread`
    ones: Array


@kernel
def add_frame(
    crop: Array, window: Box, box: Box, margin: int, recipe: Recipe, scratch: Scratch, seen: Array, mean: Array
) -> None:
    """All the steps from a decoded window to the mean, in one call: many threads queue for the GIL between calls."""
    moved, gain, trust, weights, rows, ones = scratch
    develop(crop, window, recipe.development)
    for lattice, target in ((recipe.displacement, moved), (recipe.gain, gain), (recipe.trust, trust)):
        spread(lattice, box, margin, rows, target)
    place = Place(box.top - window.top, box.left - window.left, box.height, box.width, margin, window.width)
    moved, gain = moved[: 0 if recipe.still else 2], gain[: len(recipe.gain.values)]
    interpolate(crop, place, moved, gain, recipe.weighing.lift, seen)
    weigh(seen, trust if len(recipe.trust.values) else ones, place, recipe.weighing, mean, weights)


class Block:
    """Flat planes of `height` rows of `width`. They are reused, as fresh memory costs more than filling it."""

    def __init__(self, model: Model, height: int, width: int, grid: int = 0) -> None:
        """With a `grid`, each frame's own samples are kept too, for the solver."""
        self.model, self.grid = model, grid
        self.codes = {shot: codes_of(shot) for shot in model.shots}
        self.recipes = {shot: recipe_for(model, shot, model.displacements[n]) for n, shot in enumerate(model.shots)}
        self.reach = REACH + math.ceil(max(map(abs, model.fringes)) * max(model.size))
        self.height, self.width = height, -(-width // LANES) * LANES
        self.margin = 2 * self.width + LANES
        length = self.height * self.width + 2 * self.margin
        self.scratch = Scratch(
            moved=planes(2, length),
            gain=planes(3, length),
            trust=planes(1, length),
            weights=planes(FRAME_PLANES, length),
            rows=planes(2, self.width + LANES),
            ones=planes(3, length),
        )
        self.scratch.ones.fill(1)
        self.seen, self.mean = planes(4, length), planes(MEAN_PLANES, length)
        self.channels = 1 if model.luma_only else 3
        layers = len(model.shots) + 1 if grid else 0
        self.samples = planes(layers * self.channels * 4, length)
        self.layers = 0
        self.crop = planes(CROP_PLANES, 0)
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
        self.mean[FULL] = ABSENT
        end = self.margin + self.box.height * self.box.width
        self.scratch.weights[:, end : end + self.margin] = 0  # the last row looks here, where a larger box has been
        self.layers = 0
        for index, shot in enumerate(self.model.shots):
            window = self._window(shot)
            rows, columns = shot.frame.size
            if index == 0 or (-window.height < window.top < rows and -window.width < window.left < columns):
                self.add(shot, window)
                yield index
        if self.model.highlights is not None and self.picture(self.mean)[COVER].min() < 1:
            raise_unmeasured(self.mean, self.spread(nodes_of(self.model.highlights), self.scratch.gain))
        if self.grid:
            self.hold_unmeasured()
        if self.grid and self.model.softness:
            self.soften(self.model.softness)

    def soften(self, softness: float) -> None:
        """Trust the samples on edges less."""
        shares = min(softness * FIRST_SOFTNESS, MOST_FIRST_SOFTNESS), float(softness)
        samples = self.samples[: 4 * self.channels * self.layers]
        soften(self.mean, self.box, self.margin, self.channels, shares, samples, self.scratch.weights)

    def add(self, shot: Shot, window: Box) -> None:
        """One frame, from the window of its pixels that the block's fall among."""
        recipe, scratch = self.recipes[shot], self.scratch
        self.decode(shot, window)
        add_frame(self.crop, window, self.box, self.margin, recipe, scratch, self.seen, self.mean)
        if self.grid:
            self.pick(shot, window, scratch.gain if shot.gain else scratch.ones, scratch.weights, recipe.weighing.knee)

    def spread(self, lattice: Nodes, out: Array) -> Array:
        spread(lattice, self.box, self.margin, self.scratch.rows, out)
        return out

    def pick(self, shot: Shot, window: Box, gain: Array, weights: Array, knee: Knee) -> Array:
        """Keep the frame's own samples as the next layer, and return it."""
        box, (height, width), layer = self.box, self.model.size, self._next_layer()
        place = Place(box.top - window.top, box.left - window.left, box.height, box.width, self.margin, window.width)
        (a, b), (c, d) = shot.motion.jacobian(box.left + box.width / 2, box.top + box.height / 2).tolist()
        turn = tuple(entry / (a * d - b * c) for entry in (d, -b, -c, a))  # its inverse
        centre = width / 2 - box.left, height / 2 - box.top
        how = Picking(self.recipes[shot].readings, knee, float(self.model.floor), float(self.grid), turn, centre)
        pick(self.crop, place, self.scratch.moved, gain, weights, how, layer)
        return layer

    def decode(self, shot: Shot, window: Box) -> None:
        """Fill `crop` with the frame's own light."""
        frame, length = shot.frame, (window.height + 4) * window.width
        if self.crop.shape[1] < length:
            self.crop = planes(CROP_PLANES, length * 5 // 4)
        decode(self.codes[shot], window, self.crop)
        if frame.alpha is not None:
            rows = np.arange(window.top, window.top + window.height)
            columns = np.arange(window.left, window.left + window.width)
            clear = frame.alpha.take(rows, 0, mode="clip").take(columns, 1, mode="clip") < 128
            self.crop[FULLNESS, 2 * window.width : length - 2 * window.width][clear.ravel()] = ABSENT
        if self.model.draw:
            light = self.crop[:3, 2 * window.width : length - 2 * window.width].reshape(3, window.height, -1)
            add_noise(light, shot, window, (self.model.draw, self.model.shots.index(shot)))

    def hold_unmeasured(self) -> None:
        """Where every usable frame is clipped, the mean's lower bound stands in as a sample."""
        cover = self.mean[COVER]
        if self.picture(cover[None]).min() >= 1:
            return
        values = np.array([LUMA], np.float32) @ self.mean[:3] if self.model.luma_only else self.mean[:3]
        layer = self._next_layer()
        layer[:, 0] = values
        layer[:, 1] = np.maximum(1 - cover, 0) / (LOWER_BOUND_ERROR**2 * (values**2 + self.model.floor))
        layer[:, 2:] = (self.grid - 1) / 2

    def _window(self, shot: Shot) -> Box:
        box = self.box
        low_x, low_y, high_x, high_y = bounds(self.recipes[shot].displacement, box)
        left, top = math.floor(low_x) - self.reach, math.floor(low_y) - self.reach
        right, bottom = math.ceil(high_x) + self.reach, math.ceil(high_y) + self.reach
        width = -(-(box.width + right - left) // LANES) * LANES
        return Box(box.top + top, box.left + left, box.height + bottom - top, width)

    def _next_layer(self) -> Array:
        """The planes (channels, 4, length) for one more frame's samples."""
        self.layers += 1
        return np.asarray(self.samples.reshape(-1, self.channels, 4, self.samples.shape[1])[self.layers - 1])

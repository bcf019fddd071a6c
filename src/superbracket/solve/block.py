"""A block of the reference's view, with every frame's samples and weights brought into it."""

import math
from collections.abc import Iterator

import numpy as np

from ..colour import Array
from ..lanes import LANES, planes
from ..model.lattice import Lattice
from ..model.shot import LUMA, SAME_EXPOSURE, Model, Shot
from ..tiles import Box
from . import sample, weigh
from .jitter import add_noise, channel_noise

NO_PATTERN, NO_PLANES, NO_BIAS = np.empty((0, 0), np.uint8), np.empty((0, 0), np.float32), (0.0, 0.0, 0.0)
CHANNELS = (1, 0, 0), (0, 1, 0), (0, 0, 1)
REACH = 4  # pixels that interpolation and demosaicing read past a position
RAW_KNEE, CURVED_KNEE = (0.94, 0.99), (0.90, 0.985)  # fullness over which a weight falls to nothing
NO_KNEE = (2.0, 3.0)  # for the shortest exposure: nothing knows highlights better
LOWER_BOUND_ERROR = 0.02  # of √light: how firmly a pixel that no frame measured is held at its lower bound
FIRST_SOFTNESS, MOST_FIRST_SOFTNESS = 0.4, 0.005  # of the first frame that sees a pixel: a share, and a limit
LUMA_WORTH = sum(share**2 for share in LUMA)  # one channel's precision over that of the mix


def _nodes(lattice: Lattice) -> sample.Nodes:
    return lattice.values, float(lattice.origin), float(lattice.spacing)


class Block:
    """Flat planes of `height` rows of `width`. They are reused, as fresh memory costs more than filling it."""

    def __init__(self, model: Model, height: int, width: int, grid: int = 0) -> None:
        """With a `grid`, each frame's own samples are kept too, for the solver."""
        self.model, self.grid = model, grid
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
            window = self._locate(self.model.displacements[index])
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

    def _locate(self, displacement: Lattice) -> Box:
        """Fill in `moved`, and return the frame's pixels that the block's fall among."""
        box = self.box
        bounds = sample.locate(_nodes(displacement), tuple(box), self.margin, self.rows, self.moved)
        self.still = not any(bounds)
        reach = REACH + math.ceil(max(map(abs, self.model.fringes)) * max(self.model.size))
        left, top = (math.floor(bound) - reach for bound in bounds[:2])
        right, bottom = (math.ceil(bound) + reach for bound in bounds[2:])
        width = -(-(box.width + right - left) // LANES) * LANES
        return Box(box.top + top, box.left + left, box.height + bottom - top, width)

    def _add(self, shot: Shot, window: Box) -> None:
        model, box = self.model, self.box
        self._read(shot, window, self._root_bias(shot))
        place = (box.top - window.top, box.left - window.left, box.height, box.width, self.margin)
        gain, moved = self._spread(shot.gain, self.gain), NO_PLANES if self.still else self.moved
        sample.interpolate(
            self.crop, window.width, moved, place, gain if shot.gain else NO_PLANES, float(model.floor), self.seen
        )
        knee = RAW_KNEE if shot.frame.sensor else CURVED_KNEE
        knee = NO_KNEE if shot.exposure < SAME_EXPOSURE * model.shortest else knee
        fallback = 1e-3 * (model.shortest / shot.exposure) ** 2
        terms = (
            shot.exposure,
            model.floor,
            *shot.variance,
            *knee,
            shot.softness,
            model.softness,
            model.aliasing,
            model.tolerance,
        )
        trust = self._spread(shot.trust, self.trust)
        weigh.weigh(self.seen, trust, place, tuple(map(float, (*terms, fallback))), self.mean, self.weights)
        if self.grid:
            self._pick(shot, window, gain, self.weights, knee)

    def _pick(self, shot: Shot, window: Box, gain: Array, weights: Array, knee: tuple[float, float]) -> Array:
        """Keep the frame's own samples as the next layer, and return it."""
        model, box, layer = self.model, self.box, self._next_layer()
        place = (box.top - window.top, box.left - window.left, box.height, box.width, self.margin)
        (a, b), (c, d) = shot.motion.jacobian(box.left + box.width / 2, box.top + box.height / 2).tolist()
        turn = [entry / (a * d - b * c) for entry in (d, -b, -c, a)]  # its inverse
        centre = (model.size[1] / 2 - box.left, model.size[0] / 2 - box.top)
        for channel, out in enumerate(layer):
            mix, worth = (LUMA, 1.0) if model.luma_only else (CHANNELS[channel], LUMA_WORTH)
            only = channel if shot.frame.mosaic else -1
            reading = (*mix, only, worth, self.grid, model.floor, *knee, *turn, model.fringes[channel], *centre)
            sample.pick(self.crop, window.width, self.moved, place, gain, weights, tuple(map(float, reading)), out)
        return layer

    def _root_bias(self, shot: Shot) -> tuple[float, ...]:
        """By how much light the mean of a mosaic's √(light + ε) falls short in black: σ² / 4ε, for each channel."""
        if not shot.frame.mosaic or self.model.photometric:
            return NO_BIAS
        lift = self.model.floor * shot.exposure
        return tuple(float(min(shot.variance[0] * read / (4 * lift), lift / 8)) for read in channel_noise(shot, 2))

    def _read(self, shot: Shot, window: Box, bias: tuple[float, ...] = NO_BIAS) -> None:
        frame, length = shot.frame, (window.height + 4) * window.width
        if self.crop.shape[1] < length:
            self.crop = planes(sample.CROP_PLANES, length * 5 // 4)
        pattern = NO_PATTERN if frame.sensor is None or frame.sensor.pattern is None else frame.sensor.pattern
        codes = frame.pixels.reshape(len(frame.pixels), -1)
        sample.decode(codes, frame.pixels.shape[2], shot.table, pattern, float(shot.clip), tuple(window), self.crop)
        if frame.alpha is not None:
            rows = np.arange(window.top, window.top + window.height)
            columns = np.arange(window.left, window.left + window.width)
            clear = frame.alpha.take(rows, 0, mode="clip").take(columns, 1, mode="clip") < 128
            self.crop[sample.FULLNESS, 2 * window.width : length - 2 * window.width][clear.ravel()] = sample.ABSENT
        if self.model.draw:
            light = self.crop[:3, 2 * window.width : length - 2 * window.width].reshape(3, window.height, -1)
            add_noise(light, shot, window, (self.model.draw, self.model.shots.index(shot)))
        sample.compress(self.crop, length - 2 * window.width, bias, 1 / shot.exposure, self.model.floor)
        if frame.mosaic:
            sample.demosaic(self.crop, window.height, window.width)
        if frame.sensor:
            ceilings = np.sqrt(frame.sensor.balance / shot.exposure + self.model.floor)
            sample.neutralise(self.crop, length - 2 * window.width, tuple(map(float, ceilings)))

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

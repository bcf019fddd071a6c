"""Small copies of the frames, on which everything coarse is estimated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..frame import Frame
from ..model.lattice import grid
from ..model.motion import Motion
from ..model.shot import Shot
from .mean import luma_of

SIDE = 720  # pixels, at most
MANY_FRAMES = 48  # past this the previews shrink, so that together they take no more memory
TUNING_BYTES = 100 << 20  # for the tiles on which settings are tried, whatever the size
UNCLIPPED = 0.98  # the fullness up to which a pixel can be compared with another frame's
POOL = 7  # pixels a side
HEADROOM, NOISE_HEADROOM = 8.0, 200.0  # from the bright end of a picture's bulk, and from its grain, up to its white
DIM, DIMMEST = 0.1, 1e-8  # whites: above the first, saturation serves as well; under the second, float32 gives out
ABSENT = 2.0  # the fullness of a pixel that is transparent, or outside the frame


@dataclass(frozen=True, eq=False)
class Preview:
    light: Array  # (rows, columns, 3) float32, the mean of the frame's own light
    fullness: Array  # (rows, columns) float32, the largest code / clip among the pixels of each
    factor: int
    white: float = 1.0  # the light that is shown as white, by which the floors of every estimate are scaled

    @cached_property
    def luma(self) -> Array:
        return luma_of(self.light)

    @cached_property
    def tone(self) -> Array:
        """Roughly the frame as it is displayed: grey, 0..1."""
        return np.asarray(np.sqrt(np.clip(self.luma / np.float32(self.white), 0, 1)))

    @cached_property
    def well_exposed(self) -> float:
        """The share of pixels that are neither near black nor near clipping."""
        return float(np.mean((self.tone > 0.1) & (self.fullness < 0.92)))

    def pooled(self) -> "Preview":
        """The mean over a few pixels. For linear light it keeps every ratio, and frees stars of noise and misfit."""
        window = np.ones((POOL, POOL), np.uint8)
        return replace(self, light=cv2.blur(self.light, window.shape), fullness=cv2.dilate(self.fullness, window))

    def seen_through(self, motion: Motion, size: tuple[int, ...], step: int = 1) -> "Preview":
        """Every `step`th pixel of this frame in the reference's view, whose preview is of `size`."""
        middle = (self.factor - 1) / 2
        points = grid(-(-size[0] // step), -(-size[1] // step), middle, self.factor * step)
        where = (motion.locate(points) - middle) / self.factor
        light = cv2.remap(self.light, where, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        fullest = cv2.dilate(self.fullness, np.ones((3, 3), np.uint8))
        fullness = cv2.remap(fullest, where, None, cv2.INTER_NEAREST, None, cv2.BORDER_CONSTANT, ABSENT)
        return replace(self, light=light, fullness=fullness)


def binning_factor(frames: Sequence[Frame]) -> int:
    """One for all frames, and whole repeats of a mosaic."""
    period = max(len(pattern_of(frame)) for frame in frames)
    longest, shortest = max(max(frame.size) for frame in frames), min(min(frame.size) for frame in frames)
    side = SIDE * min(1, math.sqrt(MANY_FRAMES / len(frames)))
    return min(period * math.ceil(longest / side / period), shortest)


def estimating_bytes(frames: Sequence[Frame]) -> tuple[int, int]:
    """The memory that estimating takes at its peak, and what of that it keeps."""
    pixels = max(math.prod(frame.size) for frame in frames) // binning_factor(frames) ** 2
    kept = pixels * (32 + 28 * len(frames))  # these figures are measured
    return max(pixels * (220 + 56 * len(frames)), kept + TUNING_BYTES), kept


def preview(shot: Shot, factor: int) -> Preview:
    light, fullness = binned(shot, shot.frame.pixels, factor)
    if sensor := shot.frame.sensor:  # as `solve.sample.neutralise` does
        blown = fullness > UNCLIPPED
        light[blown] = np.where(light[blown] > 0.96 * sensor.balance, light[blown].max(axis=1)[:, None], light[blown])
    if (alpha := shot.frame.alpha) is not None:
        opacity = cv2.resize(alpha, fullness.shape[::-1], interpolation=cv2.INTER_AREA)
        fullness[opacity < 250] = ABSENT
    return Preview(light, fullness, factor)


def common_white(previews: Sequence[Preview]) -> float:
    """For linear frames. Beside a sun, among stars or in a dark burst, nearly all lies far under saturation."""
    white = 0.0
    for small in previews:
        luma = small.luma[::3]
        if (lit := np.abs(luma[luma != 0])).size:
            grain = np.median(np.abs(luma - np.roll(luma, 1, axis=1)))
            white = max(white, HEADROOM * float(np.quantile(lit, 0.9)), NOISE_HEADROOM * float(grain))
        if white >= DIM:
            return 1.0
    return max(white, DIMMEST) if white else 1.0


def pattern_of(frame: Frame) -> Array:
    pattern = frame.sensor.pattern if frame.sensor else None
    return np.zeros((1, 1), np.uint8) if pattern is None else pattern


def binned(shot: Shot, pixels: Array, factor: int) -> tuple[Array, Array]:
    """Mean light and greatest fullness in squares of `factor`, of the shot's pixels or of crops from them."""
    out = np.zeros((len(pixels) // factor, pixels.shape[1] // factor, 4), np.float32)
    masks = np.ones((1, 1, 3), np.float32)
    if shot.frame.mosaic:
        masks = np.eye(3, dtype=np.float32)[pattern_of(shot.frame)]
        masks /= masks.mean(axis=(0, 1))
    add_up(pixels, shot.table, masks / np.float32(factor**2), factor, out)
    return np.ascontiguousarray(out[..., :3]), np.minimum(out[..., 3] / np.float32(shot.clip), 1)


@kernel
def add_up(pixels: Array, table: Array, masks: Array, factor: int, out: Array) -> None:
    green, blue, period = pixels.shape[2] // 3, pixels.shape[2] // 3 * 2, len(masks)
    for y in range(len(out) * factor):
        row, phase, column = y // factor, y % period, 0
        for cell in range(out.shape[1]):
            red_sum = green_sum = blue_sum = top = np.float32(0)
            for n in range(factor):
                x = np.uint64(cell * factor + n)
                r, g, b = pixels[y, x, 0], pixels[y, x, green], pixels[y, x, blue]
                top = max(top, np.float32(max(r, g, b)))
                if table.shape[1] == 1:
                    light = np.float32(r) * table[0, 0], np.float32(g) * table[1, 0], np.float32(b) * table[2, 0]
                else:
                    light = table[0, np.uint64(r)], table[1, np.uint64(g)], table[2, np.uint64(b)]
                red_sum += light[0] * masks[phase, np.uint64(column), 0]
                green_sum += light[1] * masks[phase, np.uint64(column), 1]
                blue_sum += light[2] * masks[phase, np.uint64(column), 2]
                column = column + 1 if column + 1 < period else 0
            out[row, cell, 0] += red_sum
            out[row, cell, 1] += green_sum
            out[row, cell, 2] += blue_sum
            out[row, cell, 3] = max(out[row, cell, 3], top)

"""Small copies of the frames, on which everything coarse is estimated."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..colour import Array
from ..frame import Frame
from ..model.lattice import grid
from ..model.motion import Motion
from ..model.shot import Shot
from .binning import binned, pattern_of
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

    def forget(self) -> None:
        """Free the planes that were worked out from the light."""
        for name in ("luma", "tone"):
            vars(self).pop(name, None)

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
    light, fullness = binned(shot, shot.frame.pixels, np.zeros((1, 2), int), shot.frame.size, factor)
    if sensor := shot.frame.sensor:  # as `solve.develop.neutralise` does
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

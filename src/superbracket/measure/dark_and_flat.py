"""Dark and flat frames.

A corrected frame is still a sensor's counts: noise below black is kept, and a clipped pixel stays clipped. So only
the flat's fine pattern, such as dust, is divided into the pixels. Its vignetting becomes the sensor's shading,
which the solver applies after it has weighed each sample.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..colour import Array
from ..errors import SuperbracketError
from ..estimate.binning import pattern_of
from ..estimate.levels import clip_levels, is_linear
from ..frame import Frame, Sensor
from ..io.read import find_photos, read_frames, reoriented
from ..options import MergeOptions
from ..tiles import threaded

NODES = 17  # a side, of the shading
DEAD = 0.05  # of the light around it: a pixel of a flat that gets less cannot be restored, and is left as it is
SPOILT = 0.01  # the share of a flat's pixels that may be clipped or dead
SAME_TIME = 0.1  # log ratio
BRIGHTEST_DARK = 0.5  # of the clip level


def corrected(frames: Sequence[Frame], options: MergeOptions, notes: list[str]) -> list[Frame]:
    for frame in frames:
        if not is_linear(frame):
            raise SuperbracketError(
                f"--dark and --flat need linear photos, and {frame.name} is not. Use raw files, or if it is, "
                "add --response linear"
            )
    frames = [_as_counts(frame, clip) for frame, clip in zip(frames, clip_levels(frames), strict=True)]
    times = options.exposures or [frame.tags.seconds for frame in frames]
    darks = Darks(_read_like(frames, options.dark, options), times, notes) if options.dark else None
    flats = _read_like(frames, options.flat, options) if options.flat else []
    pattern, shading = _master_flat(flats, darks) if flats else (None, None)
    flag = frames[0].tags.orientation

    def correct(shot: tuple[Frame, float | None]) -> Frame:
        frame = reoriented(shot[0], flag)
        sensor, dark = _sensor(frame), _sensor(frame).black if darks is None else darks.at(shot[1])
        light = (frame.pixels - np.float32(dark)) * (np.float32(1) if pattern is None else pattern)
        # Whole counts need room under black for the noise.
        black = 0.0 if frame.pixels.dtype.kind == "f" else float(np.mean(dark, dtype=np.float64))
        counts = np.where(frame.pixels < sensor.white, np.minimum(light + black, sensor.white), frame.pixels)
        pixels = counts if frame.pixels.dtype.kind == "f" else np.rint(np.maximum(counts, 0))
        sensor = replace(sensor, black=black, shading=sensor.shading if shading is None else shading)
        done = replace(frame, pixels=pixels.astype(frame.pixels.dtype), sensor=sensor)
        return reoriented(done, shot[0].tags.orientation)

    return list(threaded(correct, zip(frames, times, strict=True), ahead=1))


class Darks:
    """Each pixel's count without light, as bias + current × time."""

    def __init__(self, frames: Sequence[Frame], wanted: Sequence[float | None], notes: list[str]) -> None:
        for frame in frames:
            if np.median(frame.pixels[::7, ::7]) > BRIGHTEST_DARK * _sensor(frame).white:
                raise SuperbracketError(f"{frame.name} is too bright to be a dark frame")
        times = [frame.tags.seconds for frame in frames]
        known = [time for time in times if time]
        self.bias, self.current, self.time = _typical([frame.pixels for frame in frames]), None, 0.0
        if len(known) == len(times) and all(wanted) and np.ptp(np.log(known)) > SAME_TIME:
            spans = sorted(set(known))
            means = [_typical([frame.pixels for frame in frames if frame.tags.seconds == time]) for time in spans]
            self.bias, self.time = np.mean(means, axis=0), float(np.mean(spans))
            lever = np.subtract(spans, self.time, dtype=np.float32)
            self.current = np.tensordot(lever / (lever @ lever), means, 1)
        elif np.ptp(np.log([*known, *filter(None, wanted)] or [1])) > SAME_TIME:
            notes.append(
                "The same dark frame was taken from every exposure, which removes the bias alone. To remove dark "
                "current too, give dark frames with two or more exposure times in their tags."
            )

    def at(self, seconds: float | None) -> Array:
        if self.current is None:
            return self.bias
        return np.asarray(self.bias + self.current * np.float32((seconds or 0) - self.time))


def _as_counts(frame: Frame, clip: float) -> Frame:
    """With a sensor, which holds black, white and shading. Floats keep their units through its matrix."""
    if frame.sensor:
        return frame
    if frame.pixels.dtype == np.uint8:
        frame, clip = replace(frame, pixels=frame.pixels * np.uint16(257)), clip * 257
    unit = clip if frame.pixels.dtype.kind == "f" else 1
    return replace(frame, curve=None, sensor=Sensor(None, 0.0, clip, np.ones(3), unit * np.eye(3)))


def _sensor(frame: Frame) -> Sensor:
    assert frame.sensor is not None
    return frame.sensor


def _read_like(photos: Sequence[Frame], paths: Sequence[Path], options: MergeOptions) -> list[Frame]:
    """Dark or flat frames, in the counts and the orientation of the first photo."""
    first, frames = photos[0], []
    for frame in read_frames(find_photos(paths), memory=options.memory):
        frame = reoriented(_as_counts(frame, frame.top_code), first.tags.orientation)
        for photo in photos:
            turned = (photo.tags.orientation > 4) != (first.tags.orientation > 4)
            kinds = [(each.pixels.shape[2], each.pixels.dtype, each.mosaic) for each in (frame, photo)]
            if frame.size != photo.size[:: -1 if turned else 1] or kinds[0] != kinds[1]:
                raise SuperbracketError(
                    f"{frame.name} and {photo.name} differ in size or kind. Dark and flat frames must come from the "
                    "photos' own camera, in the same format"
                )
        frames.append(replace(frame, sensor=first.sensor))
    return frames


def _typical(stack: Sequence[Array]) -> Array:
    """The mean, but for each pixel's highest and lowest count, which a cosmic ray or a star may have made."""
    total, high, low = stack[0].astype(np.float32), stack[0].copy(), stack[0].copy()
    for pixels in stack[1:]:
        total += pixels
        np.maximum(high, pixels, out=high)
        np.minimum(low, pixels, out=low)
    return np.asarray(total / len(stack) if len(stack) < 3 else (total - high - low) / (len(stack) - 2))


def _master_flat(flats: Sequence[Frame], darks: Darks | None) -> tuple[Array, Array]:
    """The gains that undo the fine pattern (like the pixels), and the shading. Each colour's mean stays as it is."""
    lit = []
    for flat in flats:
        sensor = _sensor(flat)
        light = flat.pixels - np.float32(sensor.black if darks is None else darks.at(flat.tags.seconds))
        level = light.mean(dtype=np.float64)
        if np.mean(flat.pixels == sensor.white) > SPOILT or np.mean(flat.pixels == flat.top_code) > 0.5:
            raise SuperbracketError(f"{flat.name} is clipped, so it cannot serve as a flat frame. Expose it less")
        if level <= 0 or np.mean(light < DEAD * level) > 0.5:
            raise SuperbracketError(f"{flat.name} is too dark to be a flat frame")
        lit.append(light / np.float32(level))
    return _split(_typical(lit), flats[0])


def _split(flat: Array, frame: Frame) -> tuple[Array, Array]:
    height, width = frame.size
    down, across = _hats(height), _hats(width)
    colours = np.tile(pattern_of(frame), (height, 1))[:height].take(np.arange(width), 1, mode="wrap")
    pattern, shading = np.ones_like(flat), np.ones((down.shape[1], across.shape[1], 3), np.float32)
    for colour in range(3 if frame.mosaic else flat.shape[2]):
        plane = 0 if frame.mosaic else colour
        own = colours == colour if frame.mosaic else np.ones((height, width), bool)
        relative = own * flat[..., plane] / flat[..., plane][own].mean(dtype=np.float64).astype(np.float32)
        gains = 1 / np.maximum(down.T @ relative @ across / (down.T @ own @ across), DEAD)
        relative *= down @ gains @ across.T
        np.divide(1, relative, out=pattern[..., plane], where=relative > DEAD)
        shading[..., colour:] = gains[..., None]
    return pattern, shading


def _hats(length: int) -> Array:
    """(length, nodes): linear interpolation between nodes, the outer two of which lie on the ends."""
    nodes = int(np.clip(length // 16, 2, NODES))
    distance = np.abs(np.linspace(0, nodes - 1, length)[:, None] - np.arange(nodes))
    return np.asarray(np.maximum(1 - distance, 0), np.float32)

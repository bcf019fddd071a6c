"""The level at which a sensor really clips, which is often under the one in its tags."""

from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np

from ...colour import Array
from ...frame import Frame
from ...tiles import threaded

LEVELS = 65536
LOWEST_CLIP = 0.7  # of the tagged range; some cameras clip at 0.77 at their in-between ISOs
PILE_WIDTH = 0.01  # of the range: wider than clipping's spread, narrower than shot noise on a bright, even wall
PILE_HEIGHT = 4  # times the fullest level just below
STRAY_SHARE = 2e-5  # of the samples may be hot pixels, above the clip level
FEWEST_CLIPPED = 12  # samples


def with_true_white(frames: list[Frame]) -> list[Frame]:
    """Lower `white` to where counts pile up. Frames of one camera and ISO share it: a dark one may not show it."""
    groups: dict[object, list[int]] = defaultdict(list)
    for index, frame in enumerate(frames):
        if frame.sensor is not None and frame.pixels.dtype == np.uint16:
            groups[frame.tags.camera, frame.tags.iso, frame.sensor.white].append(index)
    frames = list(frames)
    for members in groups.values():
        counts = sum(threaded(_histograms, [frames[index] for index in members]), np.zeros((3, LEVELS)))
        for index in members:
            sensor = frames[index].sensor
            assert sensor is not None
            white = min(_clip_level(channel, sensor.black, sensor.white) for channel in counts)
            frames[index] = replace(frames[index], sensor=replace(sensor, white=white))
    return frames


def _histograms(frame: Frame) -> Array:
    """How many samples each channel has at each level."""
    assert frame.sensor is not None
    pattern, pixels = frame.sensor.pattern, frame.pixels
    if pattern is None:
        planes = [(channel, pixels[..., channel]) for channel in range(pixels.shape[2])]
    else:
        planes = [(c, pixels[y :: len(pattern), x :: len(pattern), 0]) for (y, x), c in np.ndenumerate(pattern)]
    counts = np.zeros((3, LEVELS))
    for channel, plane in planes:
        counts[channel] += cv2.calcHist([np.ascontiguousarray(plane)], [0], None, [LEVELS], [0, LEVELS]).ravel()
    return counts


def _clip_level(counts: Array, black: float, white: float) -> float:
    """The foot of a pile at the top of a histogram; light alone thins out towards its top."""
    enough = max(FEWEST_CLIPPED, STRAY_SHARE * counts.sum())
    top = LEVELS - 1 - int(np.searchsorted(np.cumsum(counts[::-1]), enough))
    if top < black + LOWEST_CLIP * (white - black):
        return white
    width = int(PILE_WIDTH * (white - black)) + 1
    foot = max(top - width, 1)
    below = counts[max(foot - 4 * width, 0) : foot].max()
    piled = np.flatnonzero(counts[foot : top + 1] > PILE_HEIGHT * max(below, 1))
    return min(white, float(foot + piled[0])) if counts[foot + piled].sum() >= enough else white

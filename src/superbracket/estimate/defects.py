"""Find and repair a sensor's hot and dead pixels.

Light passes through a lens, so even a star spreads into the pixels beside it, and it moves when the camera does.
A stuck pixel does neither. A site is repaired only when the frames show both, clearly enough to rule a star out.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..frame import Frame, Sensor
from ..tiles import threaded

LEVELS = 65536
STANDS_OUT = 6.0  # sigmas beyond the most extreme neighbour of the same colour
COLD = 5.0  # sigmas by which a sample under black falls short, in a lone frame, before it shows as a speck
WELL_LIT = 20.0  # sigmas of the noise in black; shot noise never takes this much light down to nothing
OWN_SPREAD = 0.015  # of a stuck pixel's excess reaches each pixel beside it; the sharpest lens gives several times that
SPREAD_DOUBT = 0.04  # the most that the measured spread may be uncertain by; an ordinary star's is 0.2 or more
SIGMAS = 2.0  # by which the measured spread may pass OWN_SPREAD
REACH = 3  # pixels; the window holds every colour of X-Trans several times
NOISE_SAMPLES, NOISE_BINS = 60_000, 12
MAD_TO_SIGMA = 1.4826
COARSEST_STEP = 64  # counts, as in 10 bits stored as 16; noise is never taken for less than one step
MOST_SUSPECTS = 5e-3  # of a frame's pixels; no working sensor has nearly as many stuck ones
SITES_AT_ONCE = 20_000

DOWN, ACROSS = (offsets.ravel() for offsets in np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1])
DISTANCE = np.hypot(DOWN, ACROSS)


@dataclass(frozen=True)
class Mosaic:
    counts: Array
    pattern: Array
    sensor: Sensor
    sigma: Array  # of the noise, at each count
    exposure: float


class Evidence(NamedTuple):
    """What one frame shows at each suspect site; or, stacked, what all frames do."""

    reading: Array
    expected: Array  # from the nearest pixels of the same colour
    doubt: Array  # of `expected`, from noise and texture
    spread: Array  # mean excess of the four pixels beside the site, in counts of the site's colour
    spread_doubt: Array


def without_stuck_pixels(frames: Sequence[Frame]) -> list[Frame]:
    """The same frames, with their stuck pixels replaced from their neighbours.

    The repair is in place, since a copy would double the memory that a set takes. Frames that are not undeveloped
    sensor counts are left alone.
    """
    sensors: dict[object, list[Frame]] = defaultdict(list)
    for frame in frames:
        is_mosaic = frame.sensor is not None and frame.pixels.shape[2] == 1 and frame.pixels.dtype == np.uint16
        if is_mosaic and min(frame.size) > 4 * REACH:
            sensors[frame.tags.camera, frame.size, frame.tags.orientation].append(frame)
    for alike in sensors.values():
        _repair(list(threaded(_mosaic, alike)))
    return list(frames)


def _repair(mosaics: list[Mosaic]) -> None:
    lone = len(mosaics) == 1
    suspects = np.unique(np.concatenate(list(threaded(lambda mosaic: _suspects(mosaic, lone), mosaics))))
    for start in range(0, len(suspects), SITES_AT_ONCE):
        rows, columns = np.unravel_index(suspects[start : start + SITES_AT_ONCE], mosaics[0].counts.shape)
        evidence = Evidence(*np.stack([_evidence(mosaic, rows, columns) for mosaic in mosaics], axis=1))
        stuck = (_does_not_spread(evidence) | _sees_nothing(evidence, mosaics)) & _stays(evidence, mosaics)
        if lone:
            stuck |= _is_cold(evidence, mosaics[0])
        for mosaic, expected in zip(mosaics, evidence.expected, strict=True):
            mosaic.counts[rows[stuck], columns[stuck]] = np.rint(expected[stuck])


def _mosaic(frame: Frame) -> Mosaic:
    sensor, counts = frame.sensor, frame.pixels[..., 0]
    assert sensor is not None
    pattern = np.zeros((1, 1), np.uint8) if sensor.pattern is None else sensor.pattern
    rng = np.random.default_rng(0)
    rows, columns = (rng.integers(0, length - len(pattern), NOISE_SAMPLES) for length in counts.shape)
    first, second = (counts[rows, columns + step].astype(np.float32) for step in (0, len(pattern)))
    exposure = frame.tags.exposure or max(float(np.median(first)) - sensor.black, 1)
    return Mosaic(counts, pattern, sensor, _noise(first, second, sensor.black), exposure)


def _noise(first: Array, second: Array, black: float) -> Array:
    """Sigma at each count, from pairs of like pixels. Above the brightest of them it grows as shot noise does."""
    levels, differences = (first + second) / 2, np.abs(first - second) / np.sqrt(2)
    bins = np.argsort(levels).reshape(NOISE_BINS, -1)
    step = np.min(np.abs(first - second), where=first != second, initial=COARSEST_STEP) if differences.any() else 1
    centres = np.median(levels[bins], axis=1)
    sigmas = np.maximum.accumulate(np.maximum(MAD_TO_SIGMA * np.median(differences[bins], axis=1), step))
    counts = np.arange(LEVELS)
    growth = np.sqrt(np.maximum((counts - black) / max(centres[-1] - black, 4 * sigmas[-1]), 1))
    return np.asarray(np.interp(counts, centres, sigmas) * growth, np.float32)


def _suspects(mosaic: Mosaic, lone: bool) -> Array:
    found = np.empty(int(MOST_SUSPECTS * mosaic.counts.size) + 256, np.int64)
    margins = (STANDS_OUT * mosaic.sigma).astype(np.int32)
    black, cold = int(mosaic.sensor.black), int(margins[0]) // (2 if lone else 1)
    return found[: _find_outliers(mosaic.counts, len(mosaic.pattern), margins, black, cold, found)]


@kernel
def _find_outliers(counts: Array, period: int, margins: Array, black: int, cold: int, found: Array) -> int:
    """Flat indices of pixels far outside the range of their four like neighbours.

    A dark one lacks half of its light; or nearly all of it, where texture has widened the margins. Under black,
    it need only be `cold` counts short.
    """
    height, width = counts.shape
    number = 0
    for y in range(height):
        row = counts[y]
        above = counts[y - period if y >= period else y + period]
        below = counts[y + period if y + period < height else y - period]
        for x in range(width):
            left = row[x - period if x >= period else x + period]
            right = row[x + period if x + period < width else x - period]
            high = np.int64(max(max(left, right), max(above[x], below[x])))
            low = np.int64(min(min(left, right), min(above[x], below[x])))
            count = np.int64(row[x])
            short = cold if count < black else margins[0]
            if (count - high > margins[0] or low - count > short) and number < len(found):
                hot = count - high > margins[high] + high - low
                dead = (2 if low - count > margins[low] else 16) * (count - black) < low - black and count < low
                if hot and period < y < height - period - 1 and period < x < width - period - 1:
                    # A first, rough look at the spread keeps stars and texture from filling the list.
                    far = period + 1
                    near = np.int32(row[x - 1]) + row[x + 1] + counts[y - 1, x] + counts[y + 1, x]
                    beyond = np.int32(row[x - far]) + row[x + far] + counts[y - far, x] + counts[y + far, x]
                    hot = 3 * (near - beyond) < count - high
                if hot or dead:
                    found[number] = y * width + x
                    number += 1
    return number


def _evidence(mosaic: Mosaic, rows: Array, columns: Array) -> Array:
    period, (height, width) = len(mosaic.pattern), mosaic.counts.shape
    down, across = _inside(rows[:, None] + DOWN, height, period), _inside(columns[:, None] + ACROSS, width, period)
    windows = mosaic.counts[down, across].astype(np.float32)
    evidence = np.empty((len(Evidence._fields), len(rows)), np.float32)
    phases = rows % period * period + columns % period
    for phase in np.unique(phases):
        colours = mosaic.pattern[(phase // period + DOWN) % period, (phase + ACROSS) % period]
        evidence[:, phases == phase] = np.array(_examined(windows[phases == phase], colours, mosaic))
    return evidence


def _inside(indices: Array, length: int, period: int) -> Array:
    """Past the frame's edge, a pixel of the same colour stands in."""
    step = -(-REACH // period) * period
    return np.asarray(indices + step * (indices < 0) - step * (indices >= length))


def _examined(windows: Array, colours: Array, mosaic: Mosaic) -> Evidence:
    """Windows, one a row, that share one layout of colours."""

    def level_and_doubt(chosen: Array) -> tuple[Array, Array]:
        level = np.median(windows[:, chosen], axis=1)
        texture = MAD_TO_SIGMA * np.median(np.abs(windows[:, chosen] - level[:, None]), axis=1)
        return level, np.maximum(texture, mosaic.sigma[level.astype(int)])

    centre = len(colours) // 2
    alike = (colours == colours[centre]) & (DISTANCE > 0)
    expected, doubt = level_and_doubt(alike & (np.sort(DISTANCE[alike])[3] >= DISTANCE))
    beside = np.flatnonzero(DISTANCE == 1)
    gains = mosaic.sensor.balance[colours[beside], None] / mosaic.sensor.balance[colours[centre]]
    around = {colour: level_and_doubt((colours == colour) & (DISTANCE >= 2)) for colour in set(colours[beside])}
    levels, doubts = np.stack([around[colour] for colour in colours[beside]], axis=1)
    spread = (gains * (windows[:, beside].T - levels)).mean(axis=0)
    # Clipping hides the spread. The 0.6 is a mean of four, less a background that is itself uncertain.
    clipped = (windows[:, beside] >= mosaic.sensor.white).any(axis=1)
    spread_doubt = np.where(clipped, LEVELS, 0.6 * (gains * doubts).mean(axis=0))
    return Evidence(windows[:, centre], expected, doubt, spread, spread_doubt)


def _does_not_spread(evidence: Evidence) -> Array:
    """Fit spread = share × excess over all frames."""
    excess, weights = evidence.reading - evidence.expected, evidence.spread_doubt**-2.0
    information = (weights * excess**2).sum(axis=0) + 1e-9
    share, doubt = (weights * excess * evidence.spread).sum(axis=0) / information, information**-0.5
    return np.asarray((doubt < SPREAD_DOUBT) & (np.abs(share) < OWN_SPREAD + SIGMAS * doubt))


def _sees_nothing(evidence: Evidence, mosaics: list[Mosaic]) -> Array:
    """Light spreads into a dark speck too, so a site that stays black among lit ones is dead, whatever the texture.

    One frame is too little to go by: among millions of pixels, noise takes a few dark specks down to black.
    """
    black = np.array([[mosaic.sensor.black] for mosaic in mosaics])
    seen, light = (np.sum(counts - black, axis=0) for counts in (evidence.reading, evidence.expected))
    noise = np.hypot.reduce([mosaic.sigma[int(mosaic.sensor.black)] for mosaic in mosaics])
    return np.asarray((seen < 2 * OWN_SPREAD * light) & (light > WELL_LIT * noise) & (len(mosaics) > 1))


def _is_cold(evidence: Evidence, mosaic: Mosaic) -> Array:
    """No scene takes a sample under black, but read noise has long tails, which one frame cannot average away."""
    reading, black = evidence.reading[0], mosaic.sensor.black
    lowest = np.maximum(evidence.expected[0] - COLD * evidence.doubt[0], black - COLD * mosaic.sigma[int(black)])
    return np.asarray(reading < np.minimum(lowest, black))


def _stays(evidence: Evidence, mosaics: list[Mosaic]) -> Array:
    """Whether every frame shows at least half of the fault that the clearest frame leads us to expect in it.

    A hot pixel's excess shrinks with the exposure, and a dead one lacks a fixed share of the light.
    A pixel that is stuck at one count may be hot in one frame and dead in the next.
    """
    count, expected, doubt = evidence[:3]
    black, white, exposure = np.array([(m.sensor.black, m.sensor.white, m.exposure) for m in mosaics]).T[..., None]
    excess, light = count - expected, np.maximum(expected - black, 1)
    clearest = np.argmax(np.abs(excess) / doubt, axis=0), np.arange(count.shape[1])
    fault = excess[clearest]
    hot = np.minimum(fault * np.minimum(exposure / exposure[clearest[0], 0], 1), white - expected)
    dead = -fault / light[clearest] * light * (expected < white)
    shown = np.sign(fault) * excess > np.where(fault > 0, hot, dead) / 2 - 3 * doubt
    return np.asarray((shown | (np.abs(count - count[clearest]) < doubt)).all(axis=0))

"""How much each pixel of a frame counts: the inverse of its variance, and nothing where it clips or shows a ghost.

Frames join a running mean one by one, from the reference outwards, and each is tested against the mean so far.
Where the reference is clipped or black that mean is vague, so the next frame is believed, and later ones must
agree with it: one coherent frame fills each gap.
"""

from typing import NamedTuple

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, below, least, load, most, splat, store, unit
from ..model.shot import LUMA
from ..tiles import Box
from .develop import ABSENT, FULLNESS, tent
from .sample import Knee, Place, taper

# Planes of the running mean, after red, green and blue.
WEIGHT = 3  # the sum of the weights
BOUND = 4  # the same had nothing clipped: how surely the light is no less than the mean
COVER = 5  # how many unclipped frames saw the pixel
FULL = 6  # the fullness of the least full frame
MEAN_PLANES = 7
# Planes that describe the frame last added.
PRECISION, MISFIT, SCRATCH, OWN, UNSURE, FIT, IN_MEAN = range(7)
FRAME_PLANES = 7

TONE_ERROR = 0.015  # of √light: what a fitted response leaves between frames
BLOWN_TONE_ERROR, BLOWN_ALIASING = 0.06, 0.1  # what is added to that, and to aliasing, beside blown pixels
FILL_NOISE = 0.08  # of √light: the most that a frame may have, to fill in a blown pixel
TOO_DARK = 0.75  # of √light: far under the level at which a pixel is blown, a frame shows something else
FULL_COVER = 4.0  # what one frame adds; a quarter of it is enough to measure a pixel
GHOST = 7.0  # squared deviations, averaged over 3×3 pixels, at which a frame's weight is halved


class Weighing(NamedTuple):
    """Of one frame. The three shares are of the squared gradient, and add to its variance."""

    exposure: float
    lift: float  # ε
    variance: tuple[float, ...]  # see `Shot.variance`
    knee: Knee
    softness: float  # the frame's own share
    common: float  # every frame's: `Model.softness`
    aliasing: float  # the share by which it may differ from the mean, and be no ghost
    tolerance: float
    fallback: float  # the weight that it keeps where it clips


@inline
def luma(array: Array, i: int) -> Lanes:
    return LUMA[0] * load(array, 0, i) + LUMA[1] * load(array, 1, i) + LUMA[2] * load(array, 2, i)


@inline
def squared_gradient(array: Array, plane: int, i: int, width: int) -> Lanes:
    """From one-sided differences, which see detail at the pixel pitch too."""
    centre, total = load(array, plane, i), splat(0.0)
    for step in (-width, -1, 1, width):
        rise = load(array, plane, i + step) - centre
        total += 0.5 * rise * rise
    return total


@inline
def weigh(seen: Array, trust: Array, place: Place, how: Weighing, mean: Array, out: Array) -> None:
    """Add a frame to the mean. `out` gets its precision, before clipping is counted."""
    exposure, lift, (v0, v1, v2, v4), knee, softness, common, aliasing, tolerance, fallback = how
    width, pixels = place.width, range(place.margin, place.margin + place.height * place.width, LANES)
    for i in pixels:
        store(out, SCRATCH, i, luma(mean, i))
        store(out, OWN, i, luma(seen, i))
        store(out, UNSURE, i, 1 - unit(load(mean, COVER, i) / FULL_COVER))
    for i in pixels:
        known, own, so_far = unit(load(mean, COVER, i)), load(out, OWN, i), load(out, SCRATCH, i)
        level = own + known * (so_far - own)  # a sample's own noise must not set its weight
        level = most(level * level, lift)
        light = least((level - lift) * exposure, 1.0)
        variance = (v0 + light * (v1 + light * (v2 + light * light * v4))) / (4 * exposure * exposure * level)
        texture = squared_gradient(out, SCRATCH, i, width)
        # A frame too short to show a blown pixel through its noise would fill it with specks.
        blown = (1 - known) * below(1e-12, load(mean, BOUND, i))
        fit = 1 - blown * unit(variance / (FILL_NOISE**2 * level) - 1)
        fit *= 1 - blown * unit((TOO_DARK - own / most(so_far, 1e-9)) / 0.15)
        store(out, PRECISION, i, 1 / (variance + softness * texture))
        store(out, FIT, i, fit)
        store(out, IN_MEAN, i, (variance + softness * texture) / (variance + (softness + known * common) * texture))

        # Beside a blown pixel the mean has lost its edges, and cameras bloom and bend their curves.
        unsure = unit(4 * tent(out, UNSURE, i, width))
        texture += unsure * squared_gradient(out, OWN, i, width)
        tone = TONE_ERROR + unsure * BLOWN_TONE_ERROR
        expected = variance + (aliasing + softness + common + unsure * BLOWN_ALIASING) * texture + tone * tone * level
        above = 1 / (expected + 1 / most(load(mean, WEIGHT, i), 1e-12))
        under = taper(load(seen, FULLNESS, i), knee) / (expected + 1 / most(load(mean, BOUND, i), 1e-12))
        misfit = splat(0.0)
        for plane in range(3):
            error = load(seen, plane, i) - load(mean, plane, i)
            misfit += LUMA[plane] * error * error * (above + below(error, 0.0) * (under - above))
        store(out, MISFIT, i, misfit * below(load(seen, FULLNESS, i), ABSENT - 1))
    for i in pixels:
        excess = least(tent(out, MISFIT, i, width) / (GHOST * tolerance), 1e3)
        store(out, SCRATCH, i, excess * excess * excess * excess)
    for i in pixels:
        full = load(seen, FULLNESS, i)
        trusted = load(trust, 0, i) * load(out, FIT, i) * most(1.1 / (1 + tent(out, SCRATCH, i, width)) - 0.1, 0.0)
        precision, present = trusted * load(out, PRECISION, i), below(full, ABSENT - 1)
        usable = taper(full, knee)
        # Where all are clipped or absent, the shortest exposure that can be trusted holds the mean.
        weight = precision * usable * load(out, IN_MEAN, i) + fallback * (trusted * present + 1e-8)
        total = load(mean, WEIGHT, i) + weight
        share = weight / most(total, 1e-35)
        for plane in range(3):
            store(mean, plane, i, load(mean, plane, i) + share * (load(seen, plane, i) - load(mean, plane, i)))
        store(mean, WEIGHT, i, total)
        store(mean, BOUND, i, load(mean, BOUND, i) + precision * present)
        store(mean, COVER, i, load(mean, COVER, i) + FULL_COVER * trusted * usable)
        store(mean, FULL, i, least(load(mean, FULL, i), full + below(trusted, 0.25) * ABSENT))
        store(out, PRECISION, i, precision)


@kernel
def soften(
    mean: Array, box: Box, margin: int, channels: int, softness: tuple[float, float], samples: Array, scratch: Array
) -> None:
    """Add a share of the finished mean's squared gradient to the variance of each sample.

    The first frame that sees a pixel is what the others are measured against, so it has the first, smaller share.
    """
    width, pixels = box.width, range(margin, margin + box.height * box.width, LANES)
    for i in pixels:
        store(scratch, SCRATCH, i, luma(mean, i))
    for i in pixels:
        texture, earlier = squared_gradient(scratch, SCRATCH, i, width), splat(0.0)
        for first in range(1, len(samples), 4 * channels):
            own = splat(1e-12)
            for plane in range(first, first + 4 * channels, 4):
                own += load(samples, plane, i)
            added = texture * (softness[0] + (softness[1] - softness[0]) * unit(4 * earlier / own))
            for plane in range(first, first + 4 * channels, 4):
                store(samples, plane, i, load(samples, plane, i) / (1 + load(samples, plane, i) * added))
            earlier += own


@kernel
def raise_unmeasured(mean: Array, highlights: Array) -> None:
    """Where the mean is only the level at which a longer exposure clips, it would show as a grey patch."""
    for i in range(0, mean.shape[1], LANES):
        unmeasured = unit(1 - load(mean, COVER, i)) * below(0.9, load(mean, FULL, i))
        for plane in range(3):
            value = load(mean, plane, i)
            store(mean, plane, i, value + unmeasured * most(load(highlights, plane, i) - value, 0.0))

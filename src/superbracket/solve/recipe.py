"""What the kernels are told of a shot. Working it out for every box would keep other threads from the GIL."""

from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..model.lattice import Lattice
from ..model.shot import LUMA, SAME_EXPOSURE, Model, Shot
from .develop import Codes, Development
from .jitter import channel_noise
from .spread import Nodes, nodes_of
from .weigh import Weighing

RAW_KNEE, CURVED_KNEE = (0.94, 0.99), (0.90, 0.985)  # fullness over which a weight falls to nothing
NO_KNEE = (2.0, 3.0)  # for the shortest exposure: nothing knows highlights better
MOST_TOLERANCE = 1e20  # keeps every ghost; kernels take no infinities
LUMA_WORTH = sum(share**2 for share in LUMA)  # one channel's precision over that of the mix
ZEROS = (0.0, 0.0, 0.0)


class Recipe(NamedTuple):
    development: Development
    displacement: Nodes
    still: bool  # the displacement is 0 everywhere
    gain: Nodes  # with no planes, it is 1 everywhere
    trust: Nodes  # likewise
    weighing: Weighing
    readings: Array  # see `Picking`


def codes_of(shot: Shot) -> Codes:
    pixels, sensor = shot.frame.pixels, shot.frame.sensor
    pattern = np.empty((0, 0), np.uint8) if sensor is None or sensor.pattern is None else sensor.pattern
    return Codes(pixels.reshape(len(pixels), -1), pixels.shape[2], shot.table, pattern, float(shot.clip))


def recipe_for(model: Model, shot: Shot, displacement: Lattice) -> Recipe:
    """Numbers are made plain floats, as Numba would compile the kernels again for another type."""
    frame, sensor, lift = shot.frame, shot.frame.sensor, float(model.floor)
    ceilings = tuple(np.sqrt(sensor.balance / shot.exposure + model.floor).tolist()) if sensor else ZEROS
    bias = _root_bias(shot, model.floor) if frame.mosaic and not model.photometric else ZEROS
    weighing = Weighing(
        exposure=float(shot.exposure),
        lift=lift,
        variance=tuple(map(float, shot.variance)),
        knee=NO_KNEE if shot.exposure < SAME_EXPOSURE * model.shortest else RAW_KNEE if sensor else CURVED_KNEE,
        softness=float(shot.softness),
        common=float(model.softness),
        aliasing=float(model.aliasing),
        tolerance=float(min(model.tolerance, MOST_TOLERANCE)),
        fallback=float(1e-3 * (model.shortest / shot.exposure) ** 2),
    )
    mixes, worth = ([LUMA], 1) if model.luma_only else (np.eye(3).tolist(), LUMA_WORTH)
    readings = [(*mix, c if frame.mosaic else -1, worth, model.fringes[c]) for c, mix in enumerate(mixes)]
    return Recipe(
        development=Development(bias, float(1 / shot.exposure), lift, frame.mosaic, ceilings),
        displacement=nodes_of(displacement),
        still=not displacement.values.any(),
        gain=nodes_of(shot.gain),
        trust=nodes_of(shot.trust),
        weighing=weighing,
        readings=np.array(readings, float),
    )


def _root_bias(shot: Shot, floor: float) -> tuple[float, ...]:
    """By how much light the mean of a mosaic's √(light + ε) falls short in black: σ² / 4ε, for each channel."""
    lift = floor * shot.exposure
    return tuple(float(min(shot.variance[0] * read / (4 * lift), lift / 8)) for read in channel_noise(shot, 2))

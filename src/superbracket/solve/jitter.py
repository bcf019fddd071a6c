"""One more draw of a frame's noise, from which a result's variance is measured."""

from functools import cache

import numpy as np

from ..colour import Array
from ..model.shot import LUMA, Shot
from ..tiles import Box

AMPLITUDE = 0.5  # of the noise's own: small enough that the prior and the ghost test decide much as they did
DEMOSAICED = 1.3  # luma's variance in a demosaiced frame, over what three whole channels would leave in it
PERIOD = 509  # pixels after which the draw repeats, far beyond the solver's reach


@cache
def _white_noise() -> Array:
    return np.random.default_rng(0).standard_normal((3, PERIOD, PERIOD), np.float32)


def add_noise(light: Array, shot: Shot, window: Box, seed: tuple[int, int]) -> None:
    """To a window (3, rows, columns) of the shot's own light. A pixel gets the same in every window."""
    down, across = np.random.default_rng(seed).integers(PERIOD, size=2)
    rows, columns = np.arange(window.height) + window.top + down, np.arange(window.width) + window.left + across
    noise = _white_noise().take(rows, 1, mode="wrap").take(columns, 2, mode="wrap")
    sensor, (v0, v1, v2, v4) = shot.frame.sensor, map(np.float32, shot.scatter)
    balance = np.ones(3) if sensor is None else sensor.balance
    mix = np.square(LUMA) * (DEMOSAICED if shot.frame.mosaic else 1)
    if shot.frame.grey:
        noise, mix = noise[:1], np.array(LUMA)
    # The model holds luma's variance. A channel's is larger, and more so the more that white balance amplifies it.
    read, photon = (np.float32(balance**power / (mix @ balance**power))[:, None, None] for power in (2, 1))  # type: ignore[index]
    level = np.clip(light, 0, None)
    light += np.float32(AMPLITUDE) * noise * np.sqrt(read * v0 + photon * level * (v1 + level * (v2 + level**2 * v4)))

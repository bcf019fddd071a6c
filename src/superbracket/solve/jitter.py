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


def channel_noise(shot: Shot, power: int) -> list[float]:
    """Each channel's variance over luma's, which the model holds.

    White balance amplifies it to a `power`: 2 for read noise, and 1 for shot noise.
    """
    gains = [1.0] * 3 if shot.frame.sensor is None else [gain**power for gain in shot.frame.sensor.balance.tolist()]
    in_luma = sum(gain * share ** (1 if shot.frame.grey else 2) for gain, share in zip(gains, LUMA, strict=True))
    return [gain / in_luma for gain in gains]


def add_noise(light: Array, shot: Shot, window: Box, seed: tuple[int, int]) -> None:
    """To a window (3, rows, columns) of the shot's own light. A pixel gets the same in every window."""
    down, across = np.random.default_rng(seed).integers(PERIOD, size=2)
    rows, columns = np.arange(window.height) + window.top + down, np.arange(window.width) + window.left + across
    noise = _white_noise().take(rows, 1, mode="wrap").take(columns, 2, mode="wrap")
    v0, v1, v2, v4 = map(np.float32, shot.scatter)
    noise, spread = noise[:1] if shot.frame.grey else noise, DEMOSAICED if shot.frame.mosaic else 1
    read, photon = (np.array(channel_noise(shot, power), np.float32)[:, None, None] / spread for power in (2, 1))
    level = np.clip(light, 0, None)
    light += np.float32(AMPLITUDE) * noise * np.sqrt(read * v0 + photon * level * (v1 + level * (v2 + level**2 * v4)))

"""How much brighter than the photo an HDR screen should show each pixel."""

import numpy as np

from ..colour import Array, Primaries
from .curves import KNOTS, standard_codes
from .toning import Toning

HEADROOM = 4.0  # stops above white; more than almost any screen has
KNEE = 2.0  # times white; up to here, highlights keep their true brightness
SHADOWS, MIDTONES = 0.03, 0.18  # of the photo's white; the gain fades in between them


def extra_stops(toning: Toning, light: Array, codes: Array, primaries: Primaries) -> Array:
    """Stops, from 0 to HEADROOM, that put the highlights of a photo's 8-bit `codes` back in proportion to its midtones.

    Shadows stay as the photo has lifted them.
    """
    decoded = np.interp(np.linspace(0, 1, 256), standard_codes(KNOTS[KNOTS <= 1], primaries), KNOTS[KNOTS <= 1])
    shown = np.maximum(decoded.astype(np.float32)[codes] @ primaries.luminance, 1e-6)
    true = np.maximum(light @ primaries.luminance * np.float32(toning.scale * toning.midtone_gain), 1e-6)
    room = 2**HEADROOM - KNEE
    wanted = np.minimum(true, KNEE) + room * np.tanh(np.maximum(true - KNEE, 0) / room)
    fade = np.clip((shown - SHADOWS) / (MIDTONES - SHADOWS), 0, 1)
    return np.asarray(np.clip(np.log2(wanted / shown), 0, HEADROOM) * fade)

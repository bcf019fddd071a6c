"""Curves as tables indexed by a float's own bits, which are as exact in deep shadow as in highlights."""

import numpy as np

from ..colour import Array, Primaries, encode_srgb
from ..compiled import inline
from ..lanes import Lanes, between, floats_from, least, most

LOWEST_STOP, HIGHEST_STOP = -40, 12  # below the first 16-bit code of a pure gamma; above any shoulder's end
KNOT_BITS = 8  # 256 knots a stop
FRACTION_BITS = 23 - KNOT_BITS
FIRST_KNOT = (127 + LOWEST_STOP) << KNOT_BITS
LAST_KNOT = (127 + HIGHEST_STOP) << KNOT_BITS
DARKEST, BRIGHTEST = np.float32(2.0**LOWEST_STOP), np.float32(2.0**HIGHEST_STOP)

KNOTS = (np.arange(FIRST_KNOT, LAST_KNOT + 2, dtype=np.int32) << FRACTION_BITS).view(np.float32).astype(np.float64)
"""The light at which a table holds its curve."""

GAMMAS = {"Adobe RGB": 563 / 256, "ProPhoto RGB": 1.8}
"""The spaces whose standard has a curve of its own. Photos in all others have sRGB's."""


def standard_codes(light: Array, primaries: Primaries) -> Array:
    """Light as the codes, in 0..1, of the standard space with these primaries."""
    gamma = GAMMAS.get(primaries.name)
    return encode_srgb(light) if gamma is None else np.asarray(np.clip(light, 0, 1) ** (1 / gamma))


@inline
def look_up(table: Array, light: Lanes) -> Lanes:
    return between(table, floats_from(DARKEST, least(most(light, DARKEST), BRIGHTEST)) * 2.0**-FRACTION_BITS)

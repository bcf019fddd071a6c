"""Curves as tables indexed by a float's own bits, which are as exact in deep shadow as in highlights."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32
from numba.extending import intrinsic

from ..colour import Array, Primaries, encode_srgb
from ..compiled import inline
from ..lanes import FLOATS, INTEGERS, LANES, VECTOR, Lanes, least, most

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


_intrinsic: Callable[[Any], Callable[..., Lanes]] = intrinsic  # callers leave out the first argument


@inline
def look_up(table: Array, light: Lanes) -> Lanes:
    return between(table, knot_of(least(most(light, DARKEST), BRIGHTEST)))


def _all(value: int) -> Any:
    return ir.Constant(INTEGERS, [value] * LANES)


@_intrinsic
def knot_of(_: Any, light: Lanes) -> Any:
    """Where light lies among KNOTS."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.sub(builder.bitcast(values[0], INTEGERS), _all(FIRST_KNOT << FRACTION_BITS))
        return builder.fmul(builder.sitofp(bits, FLOATS), ir.Constant(FLOATS, [2.0**-FRACTION_BITS] * LANES))

    return VECTOR(VECTOR), emit


@_intrinsic
def between(_: Any, table: Any, place: Lanes) -> Any:
    """A contiguous float32 table, interpolated linearly. No `place` reads outside it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, word, pair = context.make_array(table)(context, builder, values[0]), ir.IntType(32), ir.IntType(64)
        last = builder.sub(builder.trunc(array.nitems, word), word(2))
        last = builder.shuffle_vector(builder.insert_element(_all(0), last, word(0)), _all(0), _all(0))
        index = builder.fptosi(values[1], INTEGERS)
        index = builder.select(builder.icmp_unsigned("<", index, last), index, last)
        pairs = ir.Constant(ir.VectorType(pair, LANES), None)  # an entry and the next are one load
        for lane in map(word, range(LANES)):
            address = builder.gep(array.data, [builder.zext(builder.extract_element(index, lane), pair)])
            entries = builder.load(builder.bitcast(address, pair.as_pointer()), typ=pair, align=4)
            pairs = builder.insert_element(pairs, entries, lane)
        both = builder.bitcast(pairs, ir.VectorType(ir.FloatType(), 2 * LANES))
        here, after = (
            builder.shuffle_vector(both, both, ir.Constant(INTEGERS, list(range(first, 2 * LANES, 2))))
            for first in (0, 1)
        )
        fraction = builder.fsub(values[1], builder.sitofp(index, FLOATS))
        return builder.fadd(here, builder.fmul(fraction, builder.fsub(after, here)))

    is_table = (table.dtype, table.ndim, table.layout) == (float32, 1, "C")
    return (VECTOR(table, VECTOR), emit) if is_table else None

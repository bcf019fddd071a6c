"""Sixteen floats at a time, inside kernels.

Numba vectorises a loop only when it can prove that this is safe, which for stencils over many planes it cannot.
Here the vector is a value: LLVM maps it to whatever registers the processor has. Arithmetic mixes vectors and
numbers freely. Arrays are (planes, length) float32, and nothing checks bounds: `planes` allocates with margins.
"""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .colour import Array

LANES = 16
WORD, PAIR = ir.IntType(32), ir.IntType(64)
FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(WORD, LANES)
FAST = ("fast",)

Lanes = Any  # only kernels ever hold one


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


VECTOR = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def planes(count: int, length: int) -> Array:
    """Zeroed planes that start on cache lines, an odd count of lines apart so that they share no cache sets."""
    stride = (-(-length // LANES) | 1) * LANES
    memory = np.zeros(count * stride + LANES, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + count * stride].reshape(count, stride)


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == VECTOR:
        return value
    return _broadcast(builder, context.cast(builder, value, kind, types.float32))


def _broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(number.type, LANES), None), number, WORD(0))
    return builder.shuffle_vector(first, first, ir.Constant(INTEGERS, None))


def _define(function: Any, emit: Callable[..., Any], count: int, result: Any = VECTOR, mixed: bool = False) -> None:
    """Teach Numba that `function` of `count` vectors or numbers is the code that `emit` builds."""

    def typed(*kinds: Any) -> Any:
        fits = all(kind == VECTOR or isinstance(kind, types.Number) for kind in kinds)
        return result if fits and (VECTOR in kinds or not mixed) else None

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_vector(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    typers: list[Callable[..., Any]] = [lambda: typed(), lambda a: typed(a), lambda a, b: typed(a, b)]
    type_callable(function)(lambda _: typers[count])
    for kinds in product((VECTOR, types.Number), repeat=count):
        if VECTOR in kinds or not mixed:
            lower_builtin(function, *kinds)(lowered)


def _operation(count: int, result: Any = VECTOR) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        _define(emit, emit, count, result)
        return emit

    return define


def _call(builder: Any, name: str, *values: Any, result: Any = FLOATS) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, fastmath=FAST)


def _all(value: float, kind: Any = FLOATS) -> Any:
    return ir.Constant(kind, [value] * LANES)


def _polynomial(builder: Any, x: Any, *coefficients: float) -> Any:
    """Highest power first."""
    value = _all(coefficients[0])
    for coefficient in coefficients[1:]:
        value = _call(builder, "fmuladd", value, x, _all(coefficient))
    return value


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=FAST)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in (_name, f"i{_name}"):
        _define(getattr(operator, _operator), _arithmetic(_instruction), 2, mixed=True)


@_operation(1)
def splat(builder: Any, x: Any) -> Any:
    return x


@_operation(0)
def ramp(builder: Any) -> Any:
    """0, 1, ... 15."""
    return ir.Constant(FLOATS, [float(lane) for lane in range(LANES)])


@_operation(2)
def least(builder: Any, a: Any, b: Any) -> Any:
    return _call(builder, "minnum", a, b)


@_operation(2)
def most(builder: Any, a: Any, b: Any) -> Any:
    return _call(builder, "maxnum", a, b)


@_operation(1)
def unit(builder: Any, x: Any) -> Any:
    """Clamped to 0..1."""
    return least(builder, most(builder, x, _all(0.0)), _all(1.0))


@_operation(2)
def below(builder: Any, a: Any, b: Any) -> Any:
    """1 where a < b, else 0."""
    return builder.select(builder.fcmp_ordered("<", a, b), _all(1.0), _all(0.0))


@_operation(1)
def size(builder: Any, x: Any) -> Any:
    return _call(builder, "fabs", x)


@_operation(1)
def root(builder: Any, x: Any) -> Any:
    return _call(builder, "sqrt", x)


@_operation(1)
def floor(builder: Any, x: Any) -> Any:
    return _call(builder, "floor", x)


@_operation(1, types.float32)
def lowest(builder: Any, x: Any) -> Any:
    """The smallest lane, as a number."""
    return _call(builder, "vector.reduce.fmin", x, result=ir.FloatType())


@_operation(2)
def floats_from(builder: Any, a: Any, b: Any) -> Any:
    """How many float32 values lie from a up to b, both positive: 2²³ for each doubling."""
    return builder.sitofp(builder.sub(builder.bitcast(b, INTEGERS), builder.bitcast(a, INTEGERS)), FLOATS)


@_operation(1)
def exp(builder: Any, x: Any) -> Any:
    """To 4 parts in a million, for |x| < 80."""
    stops = builder.fmul(x, _all(1 / math.log(2)))
    whole = floor(builder, stops)
    part = _polynomial(builder, builder.fsub(stops, whole), 0.01353417, 0.05201146, 0.24144275, 0.69300383, 1.0000026)
    exponent = builder.shl(builder.fptosi(whole, INTEGERS), _all(23, INTEGERS))
    return builder.bitcast(builder.add(builder.bitcast(part, INTEGERS), exponent), FLOATS)


@_operation(1)
def log(builder: Any, x: Any) -> Any:
    """Of positive numbers, by the series of 2 artanh((m - 1) / (m + 1)) for a mantissa m between √½ and √2."""
    bits = builder.bitcast(x, INTEGERS)
    exponent = builder.ashr(builder.sub(bits, _all(0x3F3504F3, INTEGERS)), _all(23, INTEGERS))
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, _all(23, INTEGERS))), FLOATS)
    ratio = builder.fdiv(builder.fsub(mantissa, _all(1.0)), builder.fadd(mantissa, _all(1.0)))
    series = builder.fmul(ratio, _polynomial(builder, builder.fmul(ratio, ratio), 2 / 5, 2 / 3, 2.0))
    return _call(builder, "fmuladd", builder.sitofp(exponent, FLOATS), _all(math.log(2)), series)


def load(array: Array, plane: int, index: int) -> Lanes:
    """array[plane, index : index + LANES]"""


def store(array: Array, plane: int, index: int, value: Lanes) -> None:
    """array[plane, index : index + LANES] = value"""


def between(table: Array, place: Lanes) -> Lanes:
    """A flat table, interpolated linearly. No `place` reads outside it."""


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    array = context.make_array(kinds[0])(context, builder, values[0])
    plane, index = (context.cast(builder, values[n], kinds[n], types.intp) for n in (1, 2))
    offset = builder.add(builder.mul(plane, builder.extract_value(array.shape, 1)), index)
    return builder.bitcast(builder.gep(array.data, [offset]), FLOATS.as_pointer())


def _is_dense(array: Any, dimensions: int) -> bool:
    return (array.dtype, array.ndim, array.layout) == (types.float32, dimensions, "C")


type_callable(load)(lambda _: lambda array, plane, index: VECTOR if _is_dense(array, 2) else None)
type_callable(store)(lambda _: lambda array, plane, index, value: types.none if _is_dense(array, 2) else None)
type_callable(between)(lambda _: lambda table, place: VECTOR if _is_dense(table, 1) else None)


@lower_builtin(load, types.Array, types.Integer, types.Integer)  # type: ignore[untyped-decorator]
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature.args, values), typ=FLOATS, align=4)


@lower_builtin(store, types.Array, types.Integer, types.Integer, VECTOR)  # type: ignore[untyped-decorator]
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[3], _address(context, builder, signature.args, values), align=4)
    return context.get_dummy_value()


@lower_builtin(between, types.Array, VECTOR)  # type: ignore[untyped-decorator]
def _between(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    table, place = context.make_array(signature.args[0])(context, builder, values[0]), values[1]
    last = _broadcast(builder, builder.sub(builder.trunc(table.nitems, WORD), WORD(2)))
    index = builder.fptosi(place, INTEGERS)
    index = builder.select(builder.icmp_unsigned("<", index, last), index, last)
    pairs = ir.Constant(ir.VectorType(PAIR, LANES), None)  # an entry and the next are one load
    for lane in map(WORD, range(LANES)):
        address = builder.gep(table.data, [builder.zext(builder.extract_element(index, lane), PAIR)])
        entries = builder.load(builder.bitcast(address, PAIR.as_pointer()), typ=PAIR, align=4)
        pairs = builder.insert_element(pairs, entries, lane)
    both = builder.bitcast(pairs, ir.VectorType(ir.FloatType(), 2 * LANES))
    here, after = (
        builder.shuffle_vector(both, both, ir.Constant(INTEGERS, list(range(first, 2 * LANES, 2)))) for first in (0, 1)
    )
    fraction = builder.fsub(place, builder.sitofp(index, FLOATS))
    return builder.fadd(here, builder.fmul(fraction, builder.fsub(after, here)))

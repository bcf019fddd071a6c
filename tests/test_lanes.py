"""Vector arithmetic, against NumPy's."""

import numba
import numpy as np
from numpy.testing import assert_allclose

from superbracket import lanes
from superbracket.lanes import LANES, load, planes, store


@numba.njit
def every_operation(given, out):
    for i in range(1, 1 + 8 * LANES, LANES):  # off the cache lines
        a, b = load(given, 0, i), load(given, 1, i)
        arithmetic = a + b, a - 2, 3 * a, 1 / b, lanes.splat(7) + lanes.ramp(), lanes.splat(lanes.lowest(a))
        choices = lanes.least(a, b), lanes.most(a, 0.5), lanes.unit(a), lanes.below(a, b), lanes.size(a), lanes.floor(a)
        for plane, value in enumerate((*arithmetic, *choices, lanes.root(b), lanes.exp(a), lanes.log(b))):
            store(out, plane, i, value)


def test_every_operation_matches_numpy():
    given, out, used = planes(2, 9 * LANES), planes(15, 9 * LANES), np.s_[:, 1 : 1 + 8 * LANES]
    a, b = given[used]
    a[:], b[:] = 79 * np.linspace(-1, 1, len(a)) ** 3, np.geomspace(1e30, 1e-30, len(a))
    every_operation(given, out)
    arithmetic = a + b, a - 2, 3 * a, 1 / b, 7 + np.arange(len(a)) % LANES, a.reshape(8, -1).min(axis=1).repeat(LANES)
    choices = np.minimum(a, b), np.maximum(a, 0.5), a.clip(0, 1), a < b, np.abs(a), np.floor(a)
    assert_allclose(out[used], [*arithmetic, *choices, np.sqrt(b), np.exp(a), np.log(b)], rtol=1e-5)
    assert not out[:, 0].any() and not out[:, 1 + 8 * LANES :].any()


@numba.njit
def look_up(table, given, out):
    store(out, 0, 0, lanes.between(table, load(given, 0, 0)))
    store(out, 1, 0, lanes.floats_from(1.0, 1 + load(given, 0, 0)))


def test_tables_are_interpolated_and_floats_are_counted():
    given, out, table = planes(1, LANES), planes(2, LANES), np.arange(8, dtype=np.float32) ** 2
    given[0] = np.linspace(0, 7, LANES)
    look_up(table, given, out)
    assert_allclose(out[0], np.interp(given[0], np.arange(8), table), rtol=1e-6)
    assert_allclose(out[1], 2**23 * np.interp(1 + given[0], [1, 2, 4, 8], [0, 1, 2, 3]), rtol=1e-6)


def test_planes_are_zeroed_and_start_on_cache_lines():
    made = planes(3, 50)
    assert made.shape[1] >= 50 and not made.any() and all(plane.ctypes.data % 64 == 0 for plane in made)

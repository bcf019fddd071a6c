"""The kernels that read frames and lattices, against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superbracket.estimate.binning import binned
from superbracket.frame import Frame
from superbracket.lanes import LANES, planes
from superbracket.model.shot import Shot
from superbracket.solve.develop import ABSENT, CROP_PLANES, FULLNESS, decode
from superbracket.solve.recipe import codes_of
from superbracket.solve.spread import Nodes, bounds, spread
from superbracket.tiles import Box

quick = settings(max_examples=40, deadline=None, derandomize=True)
corners = st.integers(-60, 90)


@quick
@given(corners, corners, st.sampled_from([1.0, 2.5, 6.0, 16.0, 40.0]), st.integers(1, 9), st.integers(1, 9))
def test_a_lattice_is_bilinear_between_nodes_and_constant_past_them(top, left, spacing, rows, columns):
    nodes, origin = np.random.default_rng(0).random((2, rows, columns), np.float32), (spacing - 1) / 2
    lattice, box, out = Nodes(nodes, origin, spacing), Box(top, left, 20, 48), planes(2, 20 * 48)
    spread(lattice, box, 0, planes(2, 48 + LANES), out)
    limits = bounds(lattice, box)
    down, across = (
        np.array([np.interp(start + np.arange(length), origin + spacing * np.arange(n), hat) for hat in np.eye(n)])
        for start, length, n in ((top, 20, rows), (left, 48, columns))
    )
    expected = down.T @ nodes @ across
    assert out[:, : 20 * 48].reshape(2, 20, 48) == pytest.approx(expected, abs=1e-5)
    assert (expected.min(axis=(1, 2)) > np.array(limits[:2]) - 1e-5).all()
    assert (expected.max(axis=(1, 2)) < np.array(limits[2:]) + 1e-5).all()


@quick
@given(corners, corners, st.sampled_from([1, 3]))
def test_past_a_frames_edges_its_colours_repeat_and_are_absent(top, left, channels):
    rng = np.random.default_rng(0)
    pixels, table = rng.integers(256, size=(50, 70, channels), dtype=np.uint8), rng.random((3, 256), np.float32)
    crop = planes(CROP_PLANES, 34 * 48)
    decode(codes_of(Shot(Frame("a", pixels), table, 255)), Box(top, left, 30, 48), crop)
    found, (y, x) = crop[:4, 2 * 48 : 32 * 48].reshape(4, 30, 48), np.mgrid[top : top + 30, left : left + 48]
    codes = np.broadcast_to(pixels[y.clip(0, 49), x.clip(0, 69)], (30, 48, 3))
    assert np.array_equal(found[:3], [table[c, codes[..., c]] for c in range(3)])
    inside = (y == y.clip(0, 49)) & (x == x.clip(0, 69))
    assert found[FULLNESS] == pytest.approx(np.where(inside, codes.max(axis=2) / 255, ABSENT))


@quick
@given(st.integers(1, 7), st.sampled_from([1, 3]))
def test_crops_are_binned_side_by_side(factor, channels):
    rng = np.random.default_rng(0)
    pixels, table = rng.integers(256, size=(50, 70, channels), dtype=np.uint8), rng.random((3, 256), np.float32)
    places, size = np.array([[3, 9], [30, 0]]), (4 * factor, 5 * factor)
    light, fullness = binned(Shot(Frame("a", pixels), table, 255), pixels, places, size, factor)
    codes = np.hstack([pixels[y : y + size[0], x : x + size[1]] for x, y in places]).reshape(4, factor, 10, factor, -1)
    assert light == pytest.approx(table[np.arange(3), codes].mean(axis=(1, 3)), abs=1e-5)
    assert fullness == pytest.approx(codes.max(axis=(1, 3, 4)) / 255)

"""The solver's operators against dense matrices, and its tiles against each other."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from brackets import bracket, error, pebbles, shrunk
from numpy.testing import assert_allclose

from superbracket.colour import encode_srgb
from superbracket.io.read import read_frames
from superbracket.lanes import planes
from superbracket.merging import estimate_frames
from superbracket.model.blur import taps
from superbracket.model.motion import Motion
from superbracket.options import MergeOptions
from superbracket.solve import tile as operators
from superbracket.solve.solver import Solver
from superbracket.solve.strips import solve_strips
from superbracket.tiles import Box, Stages

ROWS, COLUMNS, FRAMES = 8, 16, 3


@numba.njit
def fold(tile, samples, inner, out):
    operators.fold(tile, samples, range(0, 4 * FRAMES, 4), 0, COLUMNS, inner, out)


def places(tile):
    """Where each fine pixel (rows, columns) lies in a plane."""
    y, x = np.mgrid[: ROWS * tile.grid, : COLUMNS * tile.grid]
    phase = y % tile.grid * tile.grid + x % tile.grid
    return tile.start + phase * tile.pitch + y // tile.grid * COLUMNS + x // tile.grid


def applied(tile, operator, picture):
    source, out = planes(1, tile.length), planes(1, tile.length)
    source[0, places(tile)] = picture
    operator(source, out)
    return out[0, places(tile)].astype(float)


@pytest.mark.parametrize("grid", [2, 3, 4])
def test_the_fold_is_the_dense_normal_equations(grid):
    rng, tile = np.random.default_rng(grid), operators.lay_out(grid, ROWS, COLUMNS, 3)
    samples, inner, folded = planes(4 * FRAMES, ROWS * COLUMNS), planes(1, ROWS * COLUMNS), planes(5, tile.length)
    drawn = rng.random((FRAMES, 4, ROWS, COLUMNS)) * np.array([1, 1, grid, grid])[:, None, None]
    drawn[0, 2:] = np.rint(drawn[0, 2:])  # on the nodes, and on the cells' ends
    kept = np.pad(np.ones((ROWS - 3, COLUMNS - 3)), (1, 2))
    samples[:, : ROWS * COLUMNS], inner[0, : ROWS * COLUMNS] = drawn.reshape(4 * FRAMES, -1), kept.ravel()
    fold(tile, samples, inner, folded)

    values, weights, x, y = np.moveaxis(drawn, 1, 0)
    across = np.maximum(1 - np.abs((x + grid * np.arange(COLUMNS)).reshape(-1, 1) - np.arange(COLUMNS * grid)), 0)
    down = np.maximum(1 - np.abs((y + grid * np.arange(ROWS)[:, None]).reshape(-1, 1) - np.arange(ROWS * grid)), 0)
    sampling = (down[:, :, None] * across[:, None]).reshape(values.size, -1)

    def misfit(pull, picture):
        return applied(tile, lambda source, out: operators.misfit(tile, folded, pull, source, 0, out, 0), picture)

    a, b = rng.normal(size=(2, ROWS * grid, COLUMNS * grid))
    dense = sampling.T @ ((weights * kept).ravel() * (values.ravel() - sampling @ a.ravel()))
    assert_allclose(misfit(1.0, a).ravel(), dense, atol=1e-5)
    assert np.vdot(misfit(0.0, a), b) == pytest.approx(np.vdot(a, misfit(0.0, b)), abs=1e-4)


@pytest.mark.parametrize(("grid", "lens"), [(2, 0.0), (2, 0.5), (3, 0.3), (4, 0.7)])
def test_the_blur_is_a_dense_symmetric_one_that_keeps_light(grid, lens):
    side = taps(lens, grid)
    tile, reach = operators.lay_out(grid, ROWS, COLUMNS, len(side) - 1), len(side) - 1

    def blur(source, out):
        scratch = planes(1, tile.length)
        operators.convolve(tile, tile.across, side, source, 0, scratch, 0)
        operators.convolve(tile, tile.down, side, scratch, 0, out, 0)

    def dense(length):
        return np.pad(side, (0, length))[np.abs(np.arange(length) - np.arange(length)[:, None])]

    # Rows and phases run into each other at the tile's edges, which a margin hides.
    inside = np.random.default_rng(0).random((2, ROWS * grid - 2 * reach, COLUMNS * grid - 2 * reach))
    a, b = np.pad(inside, [(0, 0), (reach, reach), (reach, reach)])
    assert_allclose(applied(tile, blur, a), dense(ROWS * grid) @ a @ dense(COLUMNS * grid), atol=1e-6)
    assert np.vdot(applied(tile, blur, a), b) == pytest.approx(np.vdot(a, applied(tile, blur, b)), rel=1e-6)
    assert side.min() >= 0 and 2 * side.sum() - side[0] == pytest.approx(1)


@pytest.fixture(scope="module")
def model():
    frames = read_frames(bracket(pebbles(), (0, -2, 1, 2)))
    return estimate_frames(frames, MergeOptions(reference=0), Stages())[0].model


def whole(model, scale=2, fast=False):
    return Solver(model, scale, model.size, fast=fast).solved(Box(0, 0, *model.size))


@pytest.mark.parametrize("changes", [{}, {"softness": 0.15, "lens": 0.0, "steps": 3, "agreeing": False}])
@pytest.mark.parametrize(("scale", "fast"), [(1, False), (2, False), (3, False), (2, True)])
def test_tiles_leave_no_seams(model, scale, fast, changes):
    """A box that straddles the corner of four tiles is solved in one piece."""
    box, model = Box(30, 50, 40, 70), replace(model, **changes)
    alone = Solver(model, scale, box[2:], fast=fast).solved(box)
    tiled = whole(model, scale, fast)[Box(*(scale * side for side in box)).slices]
    codes = 255 * np.abs(encode_srgb(alone) - encode_srgb(tiled))
    assert error(alone, tiled) < 0.1 and np.quantile(codes, 0.999) < 0.5 and codes.max() < 4


def test_frames_that_disagree_are_solved_as_well_on_the_coarse_grid(model):
    doubted, truth = replace(model, softness=0.15, lens=0.0, steps=3), shrunk(pebbles(), 1)
    coarse = replace(doubted, agreeing=False)
    assert Solver(coarse, 1, model.size).grid == 1
    assert error(whole(coarse, 1), truth) < 1.05 * error(whole(doubted, 1), truth)


@pytest.mark.parametrize("memory", [1, 1 << 30])
def test_strips_cover_the_view_in_order_whatever_the_memory(model, memory):
    strips = list(solve_strips(model, 2, fast=False, memory=memory, advance=lambda share: None))
    assert [strip.top for strip in strips] == [0, *np.cumsum([len(strip.light) for strip in strips[:-1]])]
    assert error(np.vstack([strip.light for strip in strips]), whole(model)) < 0.01


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize(("scale", "fast"), [(1, False), (2, False), (3, False), (2, True)])
def test_a_solver_remembers_nothing_of_its_last_box(model, scale, fast, step):
    """Or the result would depend on which thread took which block."""
    shots = [replace(shot, frame=replace(shot.frame, chroma_step=(step, step))) for shot in model.shots]
    model = replace(model, steps=18, shots=shots)
    box, solver = Box(60, 90, 48, 86), Solver(model, scale, model.size, fast=fast)
    first = solver.solved(box)
    solver.solved(Box(0, 0, *model.size))
    assert np.array_equal(solver.solved(box), first)


@pytest.mark.parametrize(
    "homography",
    [
        [[1, 0, 1e5], [0, 1, -1e5], [0, 0, 1]],
        [[1, 0, 191], [0, 1, -127], [0, 0, 1]],
        [[0, -1, 160], [1, 0, -30], [0, 0, 1]],
        [[-1, 0, 191], [0, -1, 127], [0, 0, 1]],
        [[2, 0, -90], [0, 2, -60], [2e-3, -1e-3, 1]],
        [[0.4, 0, 50], [0, 0.4, 30], [0, 0, 1]],
    ],
    ids=["far away", "one corner", "quarter turn", "half turn", "zoomed in", "zoomed out"],
)
def test_a_wild_motion_is_read_safely_and_dropped(model, homography):
    wild = replace(model.shots[1], motion=Motion(np.array(homography, float)), trust=None)
    light = whole(replace(model, shots=(model.shots[0], wild)))
    assert np.isfinite(light).all() and error(light, shrunk(pebbles(), 2)) < 12

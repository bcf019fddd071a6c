"""The work that toning does on every pixel, a row at a time."""

import math
from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, below, between, floor, least, load, log, most, store
from .curves import DARKEST, look_up

COLUMN = 3  # the plane of a row, after red, green and blue, that holds each pixel's place among the grid's columns


class Grade(NamedTuple):
    """What turns a scene's light into a screen's. Its curves are float32 tables over `curves.KNOTS`.

    It starts with factors on the light, by place and brightness: a bilateral grid (Chen, Paris & Durand 2007).
    """

    grid: Array  # (rows, columns, levels) float32; the corner nodes lie on the picture's corners
    darkest: float  # log2 of the first level's brightness
    spacing: float  # stops between levels
    weights: Array  # (4,) float32, of red, green, blue and their greatest in brightness
    luminance: Array  # (3,) float32 weights
    saturation: float
    hue_kept: float  # 0 takes each channel through the curve by itself; 1 keeps the hue of the light
    bleach: Array  # from lifted light to how far its colour has gone to white
    curve: Array  # from lifted light to the screen's, 0..1


@inline
def lift(row: Array, width: int, grade: Grade, down: float, nodes: Array) -> None:
    """Multiply a row, which lies at a share `down` of the picture's height, by its gains. `nodes` is scratch."""
    grid, weights = grade.grid, grade.weights
    rows, columns, levels = grid.shape
    i = int(down * (rows - 1))
    share = np.float32(down * (rows - 1) - i)
    for j in range(columns):
        for k in range(levels):
            nodes[np.uint64(j * levels + k)] = grid[i, j, k] + share * (grid[i + 1, j, k] - grid[i, j, k])
    for x in range(0, width, LANES):
        red, green, blue, across = load(row, 0, x), load(row, 1, x), load(row, 2, x), load(row, COLUMN, x)
        brightness = weights[0] * red + weights[1] * green + weights[2] * blue
        stops = log(most(brightness + weights[3] * most(most(red, green), blue), DARKEST)) * (1 / math.log(2))
        across *= columns - 1
        node = floor(across) * levels + least(most((stops - grade.darkest) / grade.spacing, 0.0), levels - 1.01)
        left = between(nodes, node)
        gain = left + (across - floor(across)) * (between(nodes, node + levels) - left)
        for plane in range(3):
            store(row, plane, x, load(row, plane, x) * gain)


@inline
def either(choice: Lanes, chosen: Lanes, other: Lanes) -> Lanes:
    return other + choice * (chosen - other)


@inline
def show(row: Array, width: int, grade: Grade) -> None:
    """Take lifted light through the curve.

    A curve on each channel turns hues. They are kept by putting the middle channel back in its place between the
    other two.
    """
    curve, luminance = grade.curve, grade.luminance
    for x in range(0, width, LANES):
        red, green, blue = load(row, 0, x), load(row, 1, x), load(row, 2, x)
        grey = most(luminance[0] * red + luminance[1] * green + luminance[2] * blue, DARKEST)
        high, low = most(most(red, green), blue), least(least(red, green), blue)
        middle = most(least(red, green), least(most(red, green), blue))
        # Pale colours gain the most, and none leaves the gamut: negative light is mixed with grey until it is 0.
        purity = most(grey - low, DARKEST) / grey
        spread = least(1 + (grade.saturation - 1) * most(1 - purity, 0.0), least(grade.saturation, 1 / purity))
        top = look_up(curve, grey + spread * (high - grey))
        bottom = look_up(curve, grey + spread * (low - grey))
        centre = look_up(curve, grey + spread * (middle - grey))
        centre += grade.hue_kept * (either((middle - low) / most(high - low, DARKEST), top, bottom) - centre)
        whiter = look_up(grade.bleach, high)
        bottom, centre = either(whiter, top, bottom), either(whiter, top, centre)
        for plane, value in ((0, red), (1, green), (2, blue)):
            store(row, plane, x, either(below(value, high), either(below(low, value), centre, bottom), top))


@kernel
def tone_rows(
    light: Array,
    rows: Array,
    scale: float,
    grade: Grade,
    black: Array,
    tables: Array,
    top_code: float,
    scratch: tuple[Array, Array],
    codes: Array,
) -> None:
    """(h, w × 3) light, whose `rows` lie at these shares of the picture's height, as rounded codes.

    A grade with an empty grid is skipped. Each channel's light above `black` is encoded by its own table.
    """
    (row, nodes), width, factor = scratch, light.shape[1] // 3, np.float32(scale)
    for y in range(len(light)):
        for x in range(width):
            for plane in range(3):
                row[plane, x] = light[y, 3 * x + plane] * factor
        if grade.grid.size:
            lift(row, width, grade, rows[y], nodes)
            show(row, width, grade)
        for plane in range(3):
            for x in range(0, width, LANES):
                store(row, plane, x, look_up(tables[plane], load(row, plane, x) - black[plane]) * top_code + 0.5)
        for x in range(width):
            for plane in range(3):
                codes[y, 3 * x + plane] = np.int32(row[plane, x])

"""The work that toning does on every pixel."""

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from .curves import DARKEST, look_up

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


@inline
def stops(light: np.float32) -> np.float32:
    """log2, to within 0.001."""
    bits = np.float32(light).view(np.int32)
    mantissa = np.float32(bits & 0x7FFFFF) * np.float32(2.0**-23)
    fraction = mantissa * (np.float32(1.42086) + mantissa * (np.float32(-0.57725) + mantissa * np.float32(0.15639)))
    return np.float32(np.float32((bits >> 23) - 127) + fraction)


@kernel
def look_up_gains(
    light: Array, rows: Array, columns: Array, grid: Array, weights: Array, darkest: float, spacing: float, gains: Array
) -> None:
    """Interpolate a grid of gains at each pixel's place, given in nodes, and brightness.

    Brightness is `weights` times red, green, blue and the greatest of them.
    """
    levels = grid.shape[2]
    nodes, across = grid.reshape(len(grid), -1), np.empty(grid.shape[1] * levels, np.float32)
    depths = np.empty(len(columns), np.float32)
    of_red, of_green, of_blue, of_peak = weights[0], weights[1], weights[2], weights[3]
    first, per_stop, last = np.float32(darkest), np.float32(1 / spacing), np.float32(levels - 1.001)
    step, one = np.uint32(levels), np.uint32(1)
    for y in range(len(rows)):
        i = int(rows[y])
        above, below, down = nodes[i], nodes[i + 1], rows[y] - np.float32(i)
        for n in range(len(across)):
            across[n] = above[n] + down * (below[n] - above[n])
        row, gain = light[y], gains[y]
        for x in range(len(columns)):
            red, green, blue = row[3 * x], row[3 * x + 1], row[3 * x + 2]
            brightness = of_red * red + of_green * green + of_blue * blue + of_peak * max(red, green, blue)
            depths[x] = min(max((stops(max(brightness, DARKEST)) - first) * per_stop, ZERO), last)
        for x in range(len(columns)):
            j, k = np.int32(columns[x]), np.int32(depths[x])
            right, deeper = columns[x] - np.float32(j), depths[x] - np.float32(k)
            near = np.uint32(np.uint32(j) * step + np.uint32(k))
            far = np.uint32(near + step)
            left_gain = across[near] + deeper * (across[near + one] - across[near])
            right_gain = across[far] + deeper * (across[far + one] - across[far])
            gain[x] = left_gain + right * (right_gain - left_gain)


@kernel
def show(
    light: Array,
    gains: Array,
    luminance: Array,
    saturation: float,
    hue_kept: float,
    bleach: Array,
    curve: Array,
    shown: Array,
) -> None:
    """Lift (n * 3) light by its gains, and take it through the curve.

    A curve on each channel turns hues. They are kept by putting the middle channel back in its place between the
    other two.
    """
    of_red, of_green, of_blue = luminance[0], luminance[1], luminance[2]
    vivid, kept = np.float32(saturation), np.float32(hue_kept)
    for x in range(len(gains)):
        red, green, blue = light[3 * x] * gains[x], light[3 * x + 1] * gains[x], light[3 * x + 2] * gains[x]
        grey = max(of_red * red + of_green * green + of_blue * blue, DARKEST)
        high, low = max(red, green, blue), min(red, green, blue)
        middle = max(min(red, green), min(max(red, green), blue))
        # Pale colours gain the most, and none leaves the gamut: negative light is mixed with grey until it is 0.
        purity = max(grey - low, DARKEST) / grey
        spread = min(ONE + (vivid - ONE) * max(ONE - purity, ZERO), ONE / purity)
        top = look_up(curve, grey + spread * (high - grey))
        bottom = look_up(curve, grey + spread * (low - grey))
        between = look_up(curve, grey + spread * (middle - grey))
        between += kept * (bottom + (top - bottom) * (middle - low) / max(high - low, DARKEST) - between)
        whiter = look_up(bleach, high)
        bottom, between = bottom + whiter * (top - bottom), between + whiter * (top - between)
        shown[3 * x] = top if red == high else bottom if red == low else between
        shown[3 * x + 1] = top if green == high else bottom if green == low else between
        shown[3 * x + 2] = top if blue == high else bottom if blue == low else between


@kernel
def encode(light: Array, black: Array, tables: Array, top_code: float, codes: Array) -> None:
    """(n * 3) light as rounded codes, each channel by its own table."""
    red, green, blue, top = tables[0], tables[1], tables[2], np.float32(top_code)
    red_black, green_black, blue_black = black[0], black[1], black[2]
    for x in range(len(light) // 3):
        codes[3 * x] = np.int32(look_up(red, light[3 * x] - red_black) * top + HALF)
        codes[3 * x + 1] = np.int32(look_up(green, light[3 * x + 1] - green_black) * top + HALF)
        codes[3 * x + 2] = np.int32(look_up(blue, light[3 * x + 2] - blue_black) * top + HALF)

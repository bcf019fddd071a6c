"""The work that toning does on every pixel."""

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from .curves import DARKEST, look_up

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


@inline
def stops(light: np.float32) -> np.float32:
    """log2, to within 0.005, and with a continuous slope."""
    bits = np.float32(light).view(np.int32)
    mantissa = np.float32(bits & 0x7FFFFF) * np.float32(2.0**-23)
    return np.float32(np.float32((bits >> 23) - 127) + mantissa * (np.float32(4 / 3) - mantissa * np.float32(1 / 3)))


@kernel
def encode(light: Array, scale: np.float32, black: Array, tables: Array, top_code: np.float32, codes: Array) -> None:
    for channel in range(3):
        table, floor = tables[channel], black[channel]
        for y in range(light.shape[0]):
            for x in range(light.shape[1]):
                codes[y, x, channel] = look_up(table, light[y, x, channel] * scale - floor) * top_code + HALF


@kernel
def grade(light, rows, columns, gains, weights, settings, curve, shown, black, tables, top_code, codes):
    scale, darkest, spacing, saturation = settings
    for y in range(light.shape[0]):
        i = int(rows[y])
        fy = rows[y] - np.float32(i)
        for x in range(light.shape[1]):
            r, g, b = light[y, x, 0] * scale, light[y, x, 1] * scale, light[y, x, 2] * scale
            grey = max(weights[0] * r + weights[1] * g + weights[2] * b, DARKEST)
            z = min(max((stops(grey) - darkest) / spacing, ZERO), np.float32(gains.shape[2] - 1.001))
            k = int(z)
            gain = gains[i, 0, k] + (z - np.float32(k)) * (gains[i, 0, k + 1] - gains[i, 0, k])
            shown[0, x, 0] = look_up(curve, r * gain)
            shown[0, x, 1] = look_up(curve, g * gain)
            shown[0, x, 2] = look_up(curve, b * gain)
        encode(shown, ONE, black, tables, top_code, codes[y : y + 1])

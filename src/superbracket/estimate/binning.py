"""A frame's own light, averaged over squares of its pixels."""

import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..frame import Frame
from ..model.shot import Shot


def pattern_of(frame: Frame) -> Array:
    pattern = frame.sensor.pattern if frame.sensor else None
    return np.zeros((1, 1), np.uint8) if pattern is None else pattern


def binned(shot: Shot, pixels: Array, corners: Array, size: tuple[int, int], factor: int) -> tuple[Array, Array]:
    """Mean light and greatest fullness in squares of `factor`, of crops of `size` at `corners` (xy), side by side."""
    rows, columns = size[0] // factor, size[1] // factor
    light = np.zeros((rows, len(corners), columns, 3), np.float32)
    fullness = np.empty((rows, len(corners), columns), np.float32)
    masks = np.eye(3)[pattern_of(shot.frame)] if shot.frame.mosaic else np.ones((1, 1, 3))
    masks = (masks / masks.mean(axis=(0, 1))).astype(np.float32)
    masks = masks.take(np.arange(columns * factor) % len(masks), axis=1)
    codes, tops = pixels.reshape(len(pixels), -1), np.empty(columns * factor * pixels.shape[2], pixels.dtype)
    bin_crops(codes, corners, shot.table, masks, float(shot.clip), tops, light, fullness)
    return light.reshape(rows, -1, 3), fullness.reshape(rows, -1)


@inline
def add_row(codes: Array, channels: int, table: Array, masks: Array, factor: int, light: Array) -> None:
    """A constant number of `channels` halves the time. Three of them are no mosaic, and need no masks."""
    share = np.float32(1 / factor**2)
    red = green = blue = np.float32(0)
    cell, left = np.uint64(0), factor
    for x in range(len(masks)):
        r, g, b = codes[channels * x], codes[channels * x + channels // 3], codes[channels * x + channels // 3 * 2]
        if table.shape[1] == 1:
            own = np.float32(r) * table[0, 0], np.float32(g) * table[1, 0], np.float32(b) * table[2, 0]
        else:
            own = table[0, np.uint64(r)], table[1, np.uint64(g)], table[2, np.uint64(b)]
        if channels == 1:
            own = own[0] * masks[x, 0], own[1] * masks[x, 1], own[2] * masks[x, 2]
        red, green, blue, left = red + own[0], green + own[1], blue + own[2], left - 1
        if not left:
            light[cell, 0] += red * share
            light[cell, 1] += green * share
            light[cell, 2] += blue * share
            red = green = blue = np.float32(0)
            cell, left = cell + np.uint64(1), factor


@kernel
def bin_crops(
    codes: Array, corners: Array, table: Array, masks: Array, clip: float, tops: Array, light: Array, fullness: Array
) -> None:
    """`tops` is scratch, for the greatest code in each column of a row of squares."""
    channels, factor = len(tops) // masks.shape[1], masks.shape[1] // fullness.shape[2]
    fill = np.float32(1 / clip)
    for crop in range(len(corners)):
        for row in range(len(light)):
            for y in range(row * factor, (row + 1) * factor):
                line = codes[corners[crop, 1] + y, corners[crop, 0] * channels :]
                for i in range(len(tops)):
                    tops[i] = line[i] if y == row * factor else max(tops[i], line[i])
                if channels == 3:
                    add_row(line, 3, table, masks[0], factor, light[row, crop])
                else:
                    add_row(line, 1, table, masks[y % len(masks)], factor, light[row, crop])
            for cell in range(fullness.shape[2]):
                top = tops[cell * factor * channels]
                for i in range(1, factor * channels):
                    top = max(top, tops[np.uint64(cell * factor * channels + i)])
                fullness[row, crop, cell] = min(max(np.float32(top) * fill, np.float32(0)), np.float32(1))

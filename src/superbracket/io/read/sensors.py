"""From a raw file's counts and calibration to the form that `Sensor` promises."""

import numpy as np

from ...colour import SRGB, Array
from ...frame import Sensor
from ...scene import STRIP_ROWS
from .header import Picture, Unreadable

TOP_COUNT = 65535
MOST_SPARE_BITS = 4  # by which counts are shifted up, so that uneven black levels can be evened to 1/16 of a count


def sensor_picture(
    counts: Array,
    pattern: Array | None,
    black: Array,
    white: float,
    balance: Array,
    matrix: Array,
    shading: Array | None = None,
) -> Picture:
    """A copy of (h, w, channels) counts with one black level. `black` is (rows, columns, channels), and repeats."""
    if not white > black.max():
        raise Unreadable("its white level is not above its black level")
    offsets, level, scale = black.max() - black, float(black.max()), 1
    if counts.dtype.kind == "f":
        counts = counts.astype(np.float32)
    else:
        if np.any(offsets % 1):
            scale = 2 ** int(np.clip(np.log2(TOP_COUNT / (white + offsets.max())), 0, MOST_SPARE_BITS))
        counts, offsets = counts.astype(np.uint16, order="C"), np.rint(offsets * scale).astype(np.int32)
    if offsets.any() or scale > 1:
        _raise_black(counts, offsets, scale)
    if counts.dtype.kind == "f":  # floats hold noise below zero, and are read through a gain alone
        counts -= np.float32(level)
        level, white = 0.0, white - level
    if pattern is None and counts.shape[2] == 1:
        balance, matrix = np.ones(3), np.eye(3)
    elif not (np.isfinite(balance).all() and balance.min() > 0):
        balance = np.ones(3)
    return Picture(counts, Sensor(pattern, level * scale, white * scale, balance / balance.min(), matrix, shading))


def camera_matrix(from_xyz: Array) -> Array:
    """From balanced camera RGB to linear sRGB, given the camera's response to XYZ. Without one, the identity."""
    from_srgb = np.asarray(from_xyz, float) @ SRGB.to_xyz
    grey = from_srgb.sum(axis=1, keepdims=True)
    if not (grey.min() > 0 and np.linalg.cond(from_srgb / grey) < 1e3):
        return np.eye(3)
    return np.linalg.inv(from_srgb / grey)


def _raise_black(counts: Array, offsets: Array, scale: int) -> None:
    """Adding, where subtracting would cut off the noise below black."""
    height, width = counts.shape[:2]
    columns = np.arange(width) % offsets.shape[1]
    for top in range(0, height, STRIP_ROWS):
        strip = counts[top : top + STRIP_ROWS]
        added = offsets[np.arange(top, top + len(strip)) % len(offsets)][:, columns]
        strip[:] = strip + added if counts.dtype.kind == "f" else np.minimum(strip * np.int32(scale) + added, TOP_COUNT)

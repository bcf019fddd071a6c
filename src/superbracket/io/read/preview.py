"""A small sRGB picture of any photo, quickly."""

import os
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from ...colour import SRGB, Array, encode_srgb
from ...frame import Frame, Sensor
from ...scene import STRIP_ROWS
from .files import blaming, read_header
from .frames import frame_of
from .profiles import UNDECLARED, conversion
from .recolour import light_of
from .samples import as_bytes, top_code

DIFFUSE_WHITE_CODE = 0.58  # PQ's code for 203 cd/m²
PQ_AT_MOST = 0.03  # no ordinary curve is this dark at that code
LIGHT_STEPS = 65535  # from black to white; one is at most a twentieth of an sRGB code


def read_preview(path: str | os.PathLike[str], side: int) -> Array:
    """Upright 8-bit RGB whose longer side is at most `side`."""
    header = read_header(path)
    with blaming(header.path):
        picture = header.thumbnail(side) if header.thumbnail else None
        if picture is not None and header.raw:
            header = replace(header, raw=False, profile=UNDECLARED)
        frame = frame_of(header, picture or header.decode())
        codes = _displayed(frame, side) if frame.sensor is None else _developed(frame.pixels, frame.sensor, side)
        return np.ascontiguousarray(np.broadcast_to(as_bytes(codes), (*codes.shape[:2], 3)))


def shrunk(image: Array, side: int) -> Array:
    scale = side / max(image.shape[:2])
    if scale >= 1:
        return image
    height, width = (max(1, round(length * scale)) for length in image.shape[:2])
    return np.atleast_3d(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))


def _displayed(frame: Frame, side: int) -> Array:
    small = shrunk(frame.pixels, side)
    if frame.curve is None:
        is_linear = small.dtype.kind == "f" or (small.dtype == np.uint16 and small.shape[2] == 1)
        return encode_srgb(small / np.float32(frame.top_code)) if is_linear else small
    matrix = conversion(frame.primaries, SRGB) if small.shape[2] == 3 and frame.primaries != SRGB else None
    if small.dtype.kind == "f":  # `described` has made these linear
        return encode_srgb(small if matrix is None else cv2.transform(small, matrix))
    white = frame.curve[int(DIFFUSE_WHITE_CODE * len(frame.curve))]
    return _looked_up(small, frame.curve / white if white < PQ_AT_MOST else frame.curve, matrix)


def _looked_up(codes: Array, curve: Array, matrix: Array | None) -> Array:
    """Whole codes as sRGB bytes. Tables and strips are for the page, which asks for photos at their full size."""
    light = light_of(np.arange(int(top_code(codes)) + 1, dtype=codes.dtype), curve)
    if matrix is None:
        return np.atleast_3d(cv2.LUT(codes, as_bytes(encode_srgb(light))))
    shown, light = np.empty(codes.shape, np.uint8), light * np.float32(LIGHT_STEPS)
    for row in range(0, len(codes), STRIP_ROWS):
        mixed = cv2.transform(cv2.LUT(codes[row : row + STRIP_ROWS], light), matrix)
        shown[row : row + STRIP_ROWS] = cv2.LUT(np.clip(mixed, 0, LIGHT_STEPS).astype(np.uint16), _srgb_bytes())
    return shown


@cache
def _srgb_bytes() -> Array:
    return as_bytes(encode_srgb((np.arange(LIGHT_STEPS + 1) + 0.5) / LIGHT_STEPS))


def _developed(counts: Array, sensor: Sensor, side: int) -> Array:
    """One pixel for each repeat of the mosaic, balanced, with clipped highlights white."""
    if sensor.pattern is not None:
        period = len(sensor.pattern)
        rows, columns = (length // period * period for length in counts.shape[:2])
        planes: list[list[Array]] = [[], [], []]
        for (y, x), channel in np.ndenumerate(sensor.pattern):
            planes[channel].append(shrunk(counts[y:rows:period, x:columns:period], side))
        counts = np.dstack([np.mean(sites, axis=0, dtype=np.float32) for sites in planes])
    light = (shrunk(counts, side).astype(np.float32) - sensor.black) / (sensor.white - sensor.black)
    return encode_srgb((np.minimum(light * sensor.balance, 1) @ sensor.matrix.T).astype(np.float32))

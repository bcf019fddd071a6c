"""The eight EXIF orientations, for pixels and for everything that lies on them."""

from dataclasses import replace

import cv2
import numpy as np

from ...colour import Array
from ...frame import Frame

INVERSE = {6: 8, 8: 6}  # the other six undo themselves
FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}  # OpenCV's; flags from 5 up transpose first


def reoriented(frame: Frame, orientation: int) -> Frame:
    """The frame as if its flag had been `orientation`."""
    applied = frame.tags.orientation
    if orientation == applied:
        return frame
    stored = turned_frame(frame, INVERSE.get(applied, applied))
    return replace(turned_frame(stored, orientation), tags=replace(frame.tags, orientation=orientation))


def turned_frame(frame: Frame, orientation: int) -> Frame:
    """Apply a flag to all that is laid out as the pixels are. The tags stay as they were."""
    sensor = frame.sensor
    if sensor is not None and sensor.pattern is not None:
        sensor = replace(sensor, pattern=_turned_pattern(sensor.pattern, frame.size, orientation))
    if sensor is not None and sensor.shading is not None:
        sensor = replace(sensor, shading=turned(sensor.shading, orientation))
    return replace(
        frame,
        pixels=turned(frame.pixels, orientation),
        alpha=None if frame.alpha is None else turned(frame.alpha, orientation),
        sensor=sensor,
        chroma_step=turned_pair(frame.chroma_step, orientation),
    )


def turned(image: Array, orientation: int) -> Array:
    """A stored image as the flag says to show it. OpenCV transposes in blocks, many times faster than NumPy."""
    if orientation == 1:
        return image
    result = cv2.transpose(image) if orientation > 4 else image
    if orientation in FLIP_CODES:
        result = cv2.flip(result, FLIP_CODES[orientation], result if orientation > 4 else None)
    return result.reshape(result.shape[:2] + image.shape[2:])


def turned_pair(pair: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (pair[1], pair[0]) if orientation > 4 else pair


def _turned_pattern(pattern: Array, size: tuple[int, int], orientation: int) -> Array:
    """Turn a small mosaic whose far corner has the same phase as the frame's."""
    period = len(pattern)
    mosaic = np.tile(pattern, (2, 2))[: period + size[0] % period, : period + size[1] % period]
    return turned(np.ascontiguousarray(mosaic), orientation)[:period, :period].copy()

"""Makers' raw files, through LibRaw. Counts stay as the sensor gave them, but for one even black level."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rawpy

from ....colour import Array
from ..header import TRUNCATED, Header, Picture, Unreadable, utf8_name
from ..sensors import camera_matrix, sensor_picture
from . import jpeg
from .raw_length import least_length
from .tiff_tags import described

ORIENTATIONS = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # from LibRaw's `flip`
REMEDY = "convert it to DNG or 16-bit TIFF"
SMALLEST_THUMBNAIL = 0.5  # of the wanted side; a smaller one is not worth showing


def header(path: Path) -> Header:
    with opened(path) as raw:
        sizes, colours, filters = raw.sizes, raw.num_colors, raw.color_desc
    if colours > 1 and not set(filters[:colours]) <= set(b"RGB"):
        raise Unreadable(f"its sensor's filters are {filters.decode()}, not red, green and blue; {REMEDY}")
    diagonal = sizes.top_margin + sizes.height > sizes.raw_height or sizes.left_margin + sizes.width > sizes.raw_width
    if diagonal or abs(sizes.pixel_aspect - 1) > 0.01:
        raise Unreadable("its sensor's pixels do not lie on a square grid; convert it to 16-bit TIFF")
    if path.stat().st_size < least_length(path, sizes.height * sizes.width):
        raise Unreadable(TRUNCATED)
    tags, software, _ = described(path)
    return Header(
        path,
        (sizes.height, sizes.width),
        replace(tags, orientation=ORIENTATIONS.get(sizes.flip, 1)),
        software,
        lambda: _decode(path),
        thumbnail=lambda side: thumbnail(path, side),
        raw=True,
        channels=1,
        sample_bytes=2,
    )


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    try:
        with rawpy.RawPy() as raw:
            raw.open_file(utf8_name(path))
            yield raw
    except rawpy.LibRawFileUnsupportedError:
        raise Unreadable(f"it is damaged, or a kind of raw file that LibRaw does not know; {REMEDY}") from None
    except rawpy.LibRawIOError:
        raise Unreadable(TRUNCATED) from None


def thumbnail(path: Path, side: int) -> Picture | None:
    """The camera's own JPEG, which lies the same way up as the sensor data."""
    try:
        with opened(path) as raw:
            kind, data = raw.extract_thumb()
            samples = jpeg.decoded(data, side=side) if kind == rawpy.ThumbFormat.JPEG else np.array(data)
            as_stored = (samples.shape[0] > samples.shape[1]) == (raw.sizes.height > raw.sizes.width)
    except (rawpy.LibRawError, Unreadable, ValueError, OSError, SyntaxError):
        return None
    return Picture(samples, upright=not as_stored) if max(samples.shape[:2]) >= SMALLEST_THUMBNAIL * side else None


def _decode(path: Path) -> Picture:
    with opened(path) as raw:
        counts, blacks = raw.raw_image_visible, np.array(raw.black_level_per_channel, float)
        pattern = None
        if counts.ndim == 3:
            counts, black = counts[..., :3], blacks[None, None, :3]
        elif raw.num_colors == 1:
            counts, black = counts[..., None], blacks[None, None, :1]
        else:
            # LibRaw's pattern starts in the margin, and numbers the two greens apart.
            sites = np.roll(raw.raw_pattern, (-raw.sizes.top_margin, -raw.sizes.left_margin), (0, 1))
            pattern = np.array([b"RGB".find(letter) for letter in raw.color_desc], np.uint8)[sites]
            counts, black = counts[..., None], blacks[sites][..., None]
        balance = raw.camera_whitebalance[:3]
        balance = balance if min(balance) > 0 else raw.daylight_whitebalance[:3]
        return sensor_picture(counts, pattern, black, _white(raw), np.array(balance), _matrix(raw))


def _white(raw: Any) -> float:
    """Some makers also state a lower level, up to which the sensor is linear."""
    stated = [level for level in raw.camera_white_level_per_channel or () if level > 0.6 * raw.white_level]
    return float(min([raw.white_level, *stated]))


def _matrix(raw: Any) -> Array:
    """LibRaw's table for the camera, or else the file's own matrix."""
    if raw.rgb_xyz_matrix[:3].any() or not raw.color_matrix.any():
        return camera_matrix(raw.rgb_xyz_matrix[:3])
    return np.asarray(raw.color_matrix[:, :3] / raw.color_matrix[:, :3].sum(axis=1, keepdims=True), float)

"""The pictures inside a TIFF, as tifffile gives them."""

from typing import Any

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC

from ....colour import Array
from ..header import TRUNCATED, Unreadable


def sensor_page(file: Any) -> Any:
    """The full-size sensor data among the first picture and those that hang from it, or None."""
    pages = [file.pages.first, *(file.pages.first.pages or ())]
    raw = [page for page in pages if page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)]
    return max(raw, key=lambda page: (not page.subfiletype, page.size), default=None)


def check_complete(page: Any) -> None:
    ends = [start + length for start, length in zip(page.dataoffsets, page.databytecounts, strict=False)]
    if not ends or max(ends) > page.parent.filehandle.size:
        raise Unreadable(TRUNCATED)
    bits = page.size * np.min(page.bitspersample) // (4 if page.photometric == PHOTOMETRIC.YCBCR else 1)
    if page.compression == COMPRESSION.NONE and bits > 8 * page.parent.filehandle.size:
        raise Unreadable(f"it claims {page.imagewidth} × {page.imagelength} pixels, more than the file can hold")


def samples_of(page: Any) -> Array:
    """(height, width, samples), whether the file interleaves them or not."""
    planes, _, height, width, interleaved = page.shaped
    samples = page.asarray(squeeze=False, maxworkers=1).reshape(planes, height, width, interleaved)
    return np.asarray(samples[0] if planes == 1 else np.moveaxis(samples[..., 0], 0, 2))

"""The pictures inside a TIFF, as tifffile gives them."""

import math
from typing import Any

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC

from ....colour import Array
from ..header import TRUNCATED, Unreadable

SENSOR_DATA = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)


def sensor_page(file: Any) -> Any:
    """The full-size sensor data among the first picture and those that hang from it, or None."""
    pages = [file.pages.first, *(file.pages.first.pages or ())]
    raw = [page for page in pages if page.photometric in SENSOR_DATA]
    return max(raw, key=lambda page: (not page.subfiletype, page.size), default=None)


def check_present(page: Any) -> None:
    """That the file reaches to the end of the picture's data."""
    ends = [start + length for start, length in zip(page.dataoffsets, page.databytecounts, strict=False)]
    if not ends or max(ends) > page.parent.filehandle.size:
        raise Unreadable(TRUNCATED)


def check_complete(page: Any) -> None:
    """That the data is also enough for the picture's size."""
    check_present(page)
    samples = page.size // (4 if page.photometric == PHOTOMETRIC.YCBCR else 1)
    least_bits = samples * np.min(page.bitspersample) if page.compression == COMPRESSION.NONE else 0
    if page.compression == COMPRESSION.JPEG and page.photometric in SENSOR_DATA:
        least_bits = samples  # lossless JPEG takes at least a bit for each
    # tifffile would leave the strips that are not listed black.
    if least_bits > 8 * page.parent.filehandle.size or len(page.dataoffsets) < math.prod(page.chunked):
        raise Unreadable(f"it claims {page.imagewidth} × {page.imagelength} pixels, more than the file holds")


def samples_of(page: Any) -> Array:
    """(height, width, samples), whether the file interleaves them or not."""
    planes, _, height, width, interleaved = page.shaped
    samples = page.asarray(squeeze=False, maxworkers=1).reshape(planes, height, width, interleaved)
    return np.asarray(samples[0] if planes == 1 else np.moveaxis(samples[..., 0], 0, 2))

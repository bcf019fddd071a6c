"""The pictures inside a TIFF, as tifffile gives them."""

import math
from typing import Any

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC

from ....colour import Array
from ..header import TRUNCATED, Unreadable, check_holds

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
    least_bits = 0  # a sample
    if page.compression == COMPRESSION.NONE and page.photometric != PHOTOMETRIC.YCBCR:
        least_bits = np.min(page.bitspersample).item()
    elif page.compression == COMPRESSION.JPEG and page.photometric in SENSOR_DATA:
        least_bits = 1
    most_pixels = 8 * page.parent.filehandle.size / (least_bits * page.samplesperpixel) if least_bits else math.inf
    listed = len(page.dataoffsets) >= math.prod(page.chunked)  # tifffile would leave the other strips black
    check_holds(page.imagelength, page.imagewidth, most_pixels if listed else 0)


def samples_of(page: Any) -> Array:
    """(height, width, samples), whether the file interleaves them or not."""
    planes, _, height, width, interleaved = page.shaped
    samples = page.asarray(squeeze=False, maxworkers=1).reshape(planes, height, width, interleaved)
    return np.asarray(samples[0] if planes == 1 else np.moveaxis(samples[..., 0], 0, 2))

"""TIFF, which is also the wrapping of DNG and of many makers' raw files."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from ....colour import Array
from ..header import TRUNCATED, Header, Picture, Unreadable
from ..icc import embedded, to_srgb
from ..profiles import Profile, srgb_curve
from ..samples import as_bytes, quantised, top_code, widened
from ..suffixes import RAW_SUFFIXES
from .tiff_pages import check_complete, check_present, samples_of, sensor_page
from .tiff_tags import described

COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)


def header(path: Path) -> Header:
    with tifffile.TiffFile(path) as file:
        if not file.pages:
            raise Unreadable(TRUNCATED)
        first, sensor = file.pages.first, sensor_page(file)
        if sensor is not None:
            check_present(sensor)
        if first.is_dng and sensor is not None:
            from . import dng

            return dng.header(path, first, sensor)
        # Makers' older files say only in private tags that they are raw, and their first picture is a thumbnail.
        if sensor is not None or path.suffix.lower() in RAW_SUFFIXES - {".dng"}:
            from . import raw

            return raw.header(path)
        check_complete(first)
        if first.imagedepth > 1 or len(pictures := _pictures(file)) > 1:
            count = first.imagedepth if first.imagedepth > 1 else len(pictures)
            raise Unreadable(f"it is a stack of {count} pictures; save each as a file of its own")
        return _picture_header(path, first)


def _pictures(file: Any) -> list[Any]:
    """Full-size pages: not thumbnails, masks or a pyramid's levels."""
    first = file.pages.first
    return [page for page in file.pages if page.shape == first.shape and not page.keyframe.is_mask]


def _picture_header(path: Path, page: Any) -> Header:
    if page.photometric not in COLOUR_SAMPLES or page.dtype is None or page.dtype.kind == "c":
        raise Unreadable("its kind of TIFF cannot be read; save it as RGB or grey")
    if COLOUR_SAMPLES[page.photometric] == 1 and page.samplesperpixel > 2:
        raise Unreadable(f"it has {page.samplesperpixel} grey channels; save it as RGB, or as one file for each")
    tags, software, profile = described(path)
    profile = embedded(page.iccprofile, profile)
    table = profile.table
    if page.photometric == PHOTOMETRIC.SEPARATED:
        profile = Profile(curve=profile.curve)
    elif page.photometric == PHOTOMETRIC.CIELAB:
        profile = Profile(curve=srgb_curve())
    across, down = (page.subsampling or (2, 2)) if page.photometric == PHOTOMETRIC.YCBCR else (1, 1)

    def decode() -> Picture:
        with tifffile.TiffFile(path) as file:
            return _picture(file.pages.first, table)

    return Header(
        path,
        (page.imagelength, page.imagewidth),
        tags,
        software,
        decode,
        profile=profile,
        channels=1 if page.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK) else 3,
        sample_bytes=4 if page.dtype.kind == "f" else min(page.dtype.itemsize, 4),
        chroma_step=(down, across),
        lossy=page.compression in JPEGS,
    )


def _picture(page: Any, icc: bytes | None) -> Picture:
    samples, colours = samples_of(page), COLOUR_SAMPLES[page.photometric]
    # An extra sample that is marked as having no meaning is a saved selection, not transparency.
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNASSALPHA
    has_alpha = extra != EXTRASAMPLE.UNSPECIFIED and samples.shape[2] > colours
    if page.photometric == PHOTOMETRIC.PALETTE:
        # Some writers store 8-bit colours in the 16-bit table.
        table = page.colormap.T.astype(np.uint8 if page.colormap.max() < 256 else np.uint16)
        return Picture(table[samples[..., 0].astype(np.uint16)])
    samples = _full_range(samples[..., : colours + has_alpha], page.bitspersample)
    if page.photometric not in (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK):
        colour = _grey_or_rgb(samples[..., :colours], page, icc)
        samples = np.dstack([colour, quantised(samples[..., -1] / top_code(samples), colour)]) if has_alpha else colour
    return Picture(samples, premultiplied=extra == EXTRASAMPLE.ASSOCALPHA)


def _full_range(samples: Array, bits: int) -> Array:
    """Any depth as uint8, uint16 or float, with white at the top."""
    if samples.dtype.kind == "f":
        return samples
    if samples.dtype.kind == "i" or bits > 16:
        return samples.astype(np.float32) / np.float32(2 ** (bits - (samples.dtype.kind == "i")) - 1)
    if bits < 8:
        return np.rint(samples * np.float32(255 / (2**bits - 1))).astype(np.uint8)
    return widened(samples, bits)


def _grey_or_rgb(samples: Array, page: Any, icc: bytes | None) -> Array:
    top = top_code(samples)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        return np.asarray(samples.dtype.type(top) - samples)
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return to_srgb(as_bytes(samples), "CMYK", icc)
    if page.photometric == PHOTOMETRIC.CIELAB:
        opponents = samples[..., 1:].astype(f"i{samples.itemsize}") * np.float32(256 / (top + 1))
        lab = np.dstack([samples[..., 0] * np.float32(100 / top), opponents]).astype(np.float32)
        return quantised(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), samples)
    if page.compression in JPEGS:  # the codec has already made RGB of YCbCr
        return samples
    return cv2.cvtColor(samples[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)

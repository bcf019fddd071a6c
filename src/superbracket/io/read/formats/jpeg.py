"""JPEG. Of a file with a gain map or a motion clip, the main picture is read."""

import io
import re
from pathlib import Path

import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from PIL.Image import Exif
from PIL.JpegImagePlugin import JpegImageFile

from ....colour import Array
from ..header import TRUNCATED, Header, Picture, Unreadable, check_holds
from ..icc import embedded, to_srgb
from ..profiles import Profile
from ..tags import describe_parsed

MOST_PIXELS_PER_BYTE = 64 * 8  # a block takes at least one bit
# libjpeg only warns of these, and paints the rest grey or garbled.
DAMAGE = re.compile(r"premature end|bad huffman|bad arithmetic|instead of RST", re.I)
LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0xd[0-79]")
MOST_PADDING = 32  # bytes; some encoders leave a few after the picture, but a decoder that lost step leaves many


def header(path: Path) -> Header:
    with path.open("rb") as file:
        image = JpegImageFile(file)  # not Image.open, whose size limit is below ours
        length = file.seek(0, io.SEEK_END)
    check_holds(image.height, image.width, MOST_PIXELS_PER_BYTE * length)
    try:
        exif = image.getexif()
    except Exception:  # Pillow raises many kinds on a damaged block
        exif = Exif()
    tags, software, profile = describe_parsed(exif, image.info.get("exif", b""))
    mode, profile = image.mode, embedded(image.info.get("icc_profile"), profile)
    (_, across, down, _), (_, chroma_across, chroma_down, _) = image.layer[0], image.layer[-1]

    def decode(side: int = 0) -> Picture:
        samples = decoded(path.read_bytes(), mode, side)
        return Picture(to_srgb(samples, mode, profile.table) if mode == "CMYK" else samples)

    return Header(
        path,
        (image.height, image.width),
        tags,
        software,
        decode,
        thumbnail=decode,
        profile=Profile(curve=profile.curve) if mode == "CMYK" else profile,
        channels=1 if mode == "L" else 3,
        chroma_step=(max(down // chroma_down, 1), max(across // chroma_across, 1)),
        lossy=True,
        quantisation=float(np.sqrt(np.mean(np.square(image.quantization.get(0, [1]))))),
    )


def decoded(data: bytes, mode: str = "RGB", side: int = 0) -> Array:
    """Straight into an array, without the GIL. With `side`, at the smallest scale that is at least that long."""
    if mode != "CMYK":
        try:
            height, width, *_ = simplejpeg.decode_jpeg_header(data)
            smallest = {"min_height" if height > width else "min_width": side if side < max(height, width) else 0}
            return np.asarray(simplejpeg.decode_jpeg(data, "GRAY" if mode == "L" else "RGB", **smallest))
        except ValueError as complaint:
            _refuse_damage(str(complaint), data)
    # Pillow knows Adobe's inverted inks and unusual sampling, and bears with harmless faults in the markers.
    image = JpegImageFile(io.BytesIO(data))
    return np.array(image if image.mode == mode else image.convert(mode))


def _refuse_damage(complaint: str, data: bytes) -> None:
    if "end of JPEG file" in complaint:
        raise Unreadable(TRUNCATED)
    left_over = LEFT_OVER.search(complaint)
    padded = any(filler * MOST_PADDING + b"\xff\xd9" in data for filler in (b"\0", b"\xff"))
    if DAMAGE.search(complaint) or (left_over and int(left_over[1]) > MOST_PADDING and not padded):
        raise ValueError(complaint)

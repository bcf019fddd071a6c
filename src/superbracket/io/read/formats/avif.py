"""AVIF. Pillow reads the tags, but would cut 10 and 12 bits to 8."""

import re
from dataclasses import replace
from pathlib import Path

import imagecodecs
from PIL.AvifImagePlugin import AvifImageFile
from PIL.ExifTags import Base

from ..header import Header, Picture, Unreadable
from ..icc import embedded
from ..profiles import from_cicp
from ..samples import widened
from ..tags import describe
from .whole import check_boxes

PROPERTIES_WITHIN = 1 << 20  # bytes from the start; the main picture's come first
COLOUR_BOX = re.compile(rb"colrnclx\0(.)\0(.)\0(.)", re.S)  # primaries, transfer, matrix
CODEC_BOX = re.compile(rb"av1C\x81.(.)", re.S)
HIGH_DEPTH, TWELVE_BITS, MONOCHROME, HALVED_ACROSS, HALVED_DOWN = 0x40, 0x20, 0x10, 0x08, 0x04


def header(path: Path) -> Header:
    with path.open("rb") as file:
        start = file.read(PROPERTIES_WITHIN)
        check_boxes(file)
        file.seek(0)
        image = AvifImageFile(file)
    if image.n_frames > 1:
        raise Unreadable("it is an animation; save each picture as a file of its own")
    tags, software, profile = describe(image.info.get("exif"))
    colour = COLOUR_BOX.search(start)
    if colour and (declared := from_cicp(ord(colour[1]), ord(colour[2]))).curve is not None:
        profile = declared
    flags = next(ord(box[1]) for box in CODEC_BOX.finditer(start))
    bits = 12 if flags & TWELVE_BITS else 10 if flags & HIGH_DEPTH else 8
    return Header(
        path,
        (image.height, image.width),
        # The container's rotation is the one that counts, and Pillow gives it as the EXIF flag.
        replace(tags, orientation=image.getexif().get(Base.Orientation, 1)),
        software,
        lambda: Picture(widened(imagecodecs.avif_decode(path.read_bytes()), bits)),
        profile=embedded(image.info.get("icc_profile"), profile),
        channels=1 if flags & MONOCHROME else 3,
        sample_bytes=1 if bits == 8 else 2,
        chroma_step=(1, 1) if flags & MONOCHROME else (1 + bool(flags & HALVED_DOWN), 1 + bool(flags & HALVED_ACROSS)),
        lossy=not (colour and colour[3] == b"\0"),  # lossless files keep RGB as it is
    )

"""EXIF from TIFF and raw files.

LibRaw gives no camera name and no sub-second times, and the rest only after decoding.
"""

import io
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL.ExifTags import IFD, Base
from PIL.Image import Exif
from PIL.JpegImagePlugin import JpegImageFile

from ..tags import Described, describe, directory, portable, portable_from

TAGS_WITHIN = 1 << 21  # bytes from the start of the file, or of the JPEG in it
TIFF_STARTS = {b"II": b"II*\0", b"MM": b"MM\0*"}
RAF_JPEG_OFFSET = 84
RW2_ISO, RW2_JPEG = 0x17, 0x2E


def described(path: Path) -> Described:
    with path.open("rb") as file, suppress(Exception):  # Pillow raises many kinds on a damaged directory
        start = file.read(4)
        file.seek(0)
        if start in TIFF_STARTS.values() or b"+" in start[2:]:
            exif = Exif()
            exif.load_from_fp(file)
            return describe(portable_from(exif))
        if start == b"FUJI":
            file.seek(RAF_JPEG_OFFSET)
            file.seek(int.from_bytes(file.read(4)))
            return describe(_of_jpeg(file.read(TAGS_WITHIN)))
        data = file.read(TAGS_WITHIN)
        return describe(_of_cr3(data) if data[4:8] == b"ftyp" else _of_disguised_tiff(data))
    return describe(None)


def _parsed(tiff: bytes) -> Exif:
    exif = Exif()
    exif.load(tiff)
    return exif


def _of_jpeg(data: bytes) -> bytes:
    return portable_from(JpegImageFile(io.BytesIO(data)).getexif())


def _of_disguised_tiff(data: bytes) -> bytes:
    """ORF and RW2 differ from TIFF in their magic number, and MRW puts a wrapper in front."""
    if data.startswith(b"\0MRM"):
        data = data[data.index(b"\0TTW") + 8 :]
    exif = _parsed(TIFF_STARTS[data[:2]] + data[4:])
    if data.startswith(b"IIU"):
        with suppress(Exception):
            return _of_jpeg(exif[RW2_JPEG])
        directory(exif, IFD.Exif).setdefault(Base.ISOSpeedRatings, exif.get(RW2_ISO, 0))
    return portable_from(exif)


def _of_cr3(data: bytes) -> bytes:
    """The main, EXIF and GPS directories are each a TIFF of their own, in a box."""

    def box(name: bytes) -> dict[int, Any]:
        at = data.find(name + TIFF_STARTS[b"II"])
        return dict(_parsed(data[at + 4 : at - 4 + struct.unpack_from(">I", data, at - 4)[0]])) if at > 0 else {}

    return portable(box(b"CMT1"), box(b"CMT2"), box(b"CMT4"))

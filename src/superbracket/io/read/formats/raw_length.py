"""How long a maker's raw file has to be. Cut short, some decode to garbage, and on others LibRaw prints a complaint."""

import struct
from contextlib import suppress
from pathlib import Path

import tifffile

MOST_PIXELS_PER_BYTE = 32  # even a black frame takes more
RAF_DATA = 100  # where the offset and the length of the sensor data stand
RW2_FORMAT, RW2_DATA, FIRST_COMPRESSED_RW2 = 0x2D, 0x118, 8
RW2_BYTES_PER_PIXEL = 16 / 14  # the tightest of the fixed packings


def least_length(path: Path, pixels: int) -> int:
    with path.open("rb") as file:
        start = file.read(RAF_DATA + 8)
    stated = 0
    with suppress(Exception):  # LibRaw has accepted the file; that tifffile does not is no fault
        if start.startswith(b"FUJI"):
            stated = sum(struct.unpack_from(">2I", start, RAF_DATA))
        elif start.startswith(b"IIU"):
            with tifffile.TiffFile(path) as tiff:
                tags = tiff.pages.first.tags
                if tags.valueof(RW2_FORMAT, 0) < FIRST_COMPRESSED_RW2:
                    stated = tags.valueof(RW2_DATA, 0) + int(RW2_BYTES_PER_PIXEL * pixels)
        elif start[8:10] == b"CR":
            with tifffile.TiffFile(path) as tiff:
                stated = max(page.dataoffsets[0] + page.databytecounts[0] for page in tiff.pages)
    return max(stated, pixels // MOST_PIXELS_PER_BYTE)

"""Whether a file's compressed pixels are all there. Some decoders paint what is missing without a word."""

import os
import struct
from typing import BinaryIO

from ..header import TRUNCATED, Unreadable

BOX = struct.Struct(">I4sQ")  # the size, the kind, and the size again if the first is 1
ZEROS = 1 << 16  # bytes; more than a flat picture or padded tags end in


def check_end(file: BinaryIO, end: int) -> None:
    """Of data that should reach to `end`. A copy that broke off may have its full length, filled up with zeros."""
    if end > file.seek(0, os.SEEK_END):
        raise Unreadable(TRUNCATED)
    file.seek(max(end - ZEROS, 0))
    if file.read(ZEROS) == bytes(ZEROS):
        raise Unreadable("the file ends in zeros, as after a copy that broke off")


def check_boxes(file: BinaryIO) -> None:
    """Of HEIC and AVIF, which keep their pixels in `mdat` boxes."""
    start, length = 0, file.seek(0, os.SEEK_END)
    while file.seek(start) < length:
        size, kind, long_size = BOX.unpack(file.read(BOX.size).ljust(BOX.size, b"\0"))
        size = {0: length - start, 1: long_size}.get(size, size)
        if size < 8:  # some makers append data of their own
            return
        start += size
        if kind == b"mdat":
            check_end(file, start)

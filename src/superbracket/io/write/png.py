"""16-bit PNG, deflated band by band on every core."""

import struct
import zlib
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from ...colour import Array
from ...scene import Strip
from ...version import SOFTWARE
from .deflate import deflate_part, differenced
from .profile import icc_profile
from .sink import Job, PhotoSink

SUB_FILTER, PIXEL_BYTES = 1, 6
ZLIB_HEADER, EMPTY_LAST_BLOCK = b"\x78\x01", b"\x03\x00"


class PngSink(PhotoSink[tuple[bytes, Array]]):
    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        self.checksum = isal_zlib.adler32(b"")
        file.write(b"\x89PNG\r\n\x1a\n")
        file.write(_chunk(b"IHDR", struct.pack(">IIBB3x", job.scene.width, job.scene.height, 16, 2)))
        file.write(_chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(icc_profile(job.scene.primaries))))
        file.write(_chunk(b"eXIf", job.exif))
        file.write(_chunk(b"tEXt", b"Software\0" + SOFTWARE.encode()))
        file.write(_chunk(b"IDAT", ZLIB_HEADER))

    def encode(self, band: Strip) -> tuple[bytes, Array]:
        samples = self.photo(band, 16).astype(">u2").reshape(len(band.light), -1).view(np.uint8)
        rows = np.hstack([np.full((len(samples), 1), SUB_FILTER, np.uint8), differenced(samples, PIXEL_BYTES)])
        return _chunk(b"IDAT", deflate_part(rows)), rows

    def write(self, encoded: tuple[bytes, Array]) -> None:
        chunk, rows = encoded
        self.checksum = isal_zlib.adler32(rows.reshape(-1).data, self.checksum)
        self.file.write(chunk)

    def finish(self) -> None:
        self.file.write(_chunk(b"IDAT", EMPTY_LAST_BLOCK + struct.pack(">I", self.checksum)) + _chunk(b"IEND", b""))


def _chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", isal_zlib.crc32(data, isal_zlib.crc32(name)))

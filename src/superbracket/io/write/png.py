"""16-bit PNG, deflated band by band on every core."""

import struct
import zlib
from typing import BinaryIO

import numpy as np

from ...colour import Array
from ...scene import Strip
from ...version import SOFTWARE
from .sink import Job, PhotoSink

SUB_FILTER = 1
ZLIB_HEADER, EMPTY_LAST_BLOCK = b"\x78\x01", b"\x03\x00"


class PngSink(PhotoSink[tuple[bytes, Array]]):
    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        self.checksum = zlib.adler32(b"")
        file.write(b"\x89PNG\r\n\x1a\n")
        file.write(_chunk(b"IHDR", struct.pack(">IIBB3x", job.scene.width, job.scene.height, 16, 2)))
        file.write(_chunk(b"tEXt", b"Software\0" + SOFTWARE.encode()))
        file.write(_chunk(b"IDAT", ZLIB_HEADER))

    def encode(self, band: Strip) -> tuple[bytes, Array]:
        samples = self.photo(band, 16).astype(">u2").reshape(len(band.light), -1).view(np.uint8)
        rows = np.empty((len(samples), 1 + samples.shape[1]), np.uint8)
        rows[:, 0], rows[:, 1:] = SUB_FILTER, samples
        rows[:, 7:] -= samples[:, :-6]
        # Raw deflate that ends on a byte boundary can be joined into one stream.
        packer = zlib.compressobj(1, wbits=-15, strategy=zlib.Z_RLE)
        return _chunk(b"IDAT", packer.compress(rows.data) + packer.flush(zlib.Z_SYNC_FLUSH)), rows

    def write(self, encoded: tuple[bytes, Array]) -> None:
        chunk, rows = encoded
        self.checksum = zlib.adler32(rows.data, self.checksum)
        self.file.write(chunk)

    def finish(self) -> None:
        self.file.write(_chunk(b"IDAT", EMPTY_LAST_BLOCK + struct.pack(">I", self.checksum)) + _chunk(b"IEND", b""))


def _chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(data, zlib.crc32(name)))

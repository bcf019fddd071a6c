"""JPEG, encoded band by band on every core.

Each band is a baseline JPEG of its own, with the same tables and a restart marker after every row of blocks.
Restart markers count to eight and a band has eight such rows, so the bands' scans join into one.
"""

import struct
from typing import BinaryIO

import cv2

from ...colour import Array, Primaries
from ...scene import Strip
from .profile import icc_profile
from .sink import Job, PhotoSink

QUALITY = 95
START, END, LAST_RESTART = b"\xff\xd8", b"\xff\xd9", b"\xff\xd7"
APP0, APP1, APP2, FRAME, SCAN = 0xE0, 0xE1, 0xE2, 0xC0, 0xDA


class JpegSink(PhotoSink[bytes]):
    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        self.bands: list[bytes] = []

    def encode(self, band: Strip) -> bytes:
        return encode_band(self.photo(band), QUALITY)

    def write(self, encoded: bytes) -> None:
        self.bands.append(encoded)

    def finish(self) -> None:
        self.file.writelines([described(self.job), *joined(self.bands, self.job.scene.height)])


def described(job: Job, xmp: bytes = b"") -> bytes:
    """The start of a file: its tags and its profile."""
    return START + segment(APP1, b"Exif\0\0" + job.exif) + xmp + profile_segment(job.scene.primaries)


def profile_segment(primaries: Primaries) -> bytes:
    return segment(APP2, b"ICC_PROFILE\0\1\1" + icc_profile(primaries))


def encode_band(codes: Array, quality: int) -> bytes:
    """Grey or RGB codes, by OpenCV, whose encoder releases the GIL."""
    settings = {
        cv2.IMWRITE_JPEG_QUALITY: quality,
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR: cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
        cv2.IMWRITE_JPEG_RST_INTERVAL: -(-codes.shape[1] // 8),
    }
    pixels = cv2.cvtColor(codes, cv2.COLOR_RGB2BGR) if codes.ndim == 3 else codes
    return cv2.imencode(".jpg", pixels, [value for setting in settings.items() for value in setting])[1].tobytes()


def joined(bands: list[bytes], height: int) -> list[bytes | memoryview]:
    """The tables and the scan of the whole picture: all that follows a file's metadata."""
    segments, marker, start = [], 0, len(START)
    while marker != SCAN:
        marker, length = struct.unpack_from(">xBH", bands[0], start)
        segments.append((marker, bands[0][start + 4 : start + 2 + length]))
        start += 2 + length
    parts: list[bytes | memoryview] = [
        segment(marker, body[:1] + struct.pack(">H", height) + body[3:] if marker == FRAME else body)
        for marker, body in segments
        if marker != APP0
    ]
    for band in bands:
        parts += memoryview(band)[start : -len(END)], LAST_RESTART
    return [*parts[:-1], END]


def segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

"""TIFF in deflated strips: a 16-bit photo, or float radiance."""

from typing import BinaryIO

import numpy as np
from PIL.ExifTags import Base

from ...colour import SRGB, Array, Primaries
from ...frame import Tags
from ...options import OutputOptions
from ...scene import Strip
from ...tiles import threaded
from .deflate import deflate, differenced
from .directory import HEADER_BYTES, LONG, LONG8, SHORT, UNDEFINED, Directory, finish_tiff
from .metadata import RESOLUTION, kept_tags
from .profile import icc_profile
from .sink import BAND_ROWS, Job, PhotoSink, Sink
from .targets import PathLike, atomic

DEFLATE = 8
GREY, RGB = 1, 2
CLASSIC_BYTES = 2**32 - 2**24  # with room for the directories; larger files are BigTIFF


class Blocks:
    """The strips or tiles of a TIFF, written ahead of the directories that list them."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.offsets: list[int] = []
        self.lengths: list[int] = []
        file.write(bytes(HEADER_BYTES))

    def add(self, block: bytes) -> None:
        self.offsets.append(self.file.tell())
        self.lengths.append(self.file.write(block))

    def finish_strips(self, tags: Directory) -> None:
        big = self.file.tell() > CLASSIC_BYTES
        strips: Directory = {
            Base.RowsPerStrip: (LONG, BAND_ROWS),
            Base.StripOffsets: (LONG8 if big else LONG, self.offsets),
            Base.StripByteCounts: (LONG8 if big else LONG, self.lengths),
        }
        finish_tiff(self.file, RESOLUTION | tags | strips, big=big)


class TiffSink(PhotoSink[bytes]):
    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        self.blocks = Blocks(file)

    def encode(self, band: Strip) -> bytes:
        return packed_integers(self.photo(band, 16))

    def write(self, encoded: bytes) -> None:
        self.blocks.add(encoded)

    def finish(self) -> None:
        self.blocks.finish_strips(self.job.tags | layout(self.job.size, 3, 16) | _profile(self.job.scene.primaries))


class FloatTiffSink(Sink[bytes]):
    """Grey scenes have one channel here, as programs for microscopes and telescopes expect."""

    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        self.blocks = Blocks(file)
        self.channels = 1 if job.scene.grey else 3

    def encode(self, band: Strip) -> bytes:
        return packed_floats(band.light[..., : self.channels])

    def write(self, encoded: bytes) -> None:
        self.blocks.add(encoded)

    def finish(self) -> None:
        profile = _profile(self.job.scene.primaries, linear=True) if self.channels == 3 else {}
        self.blocks.finish_strips(self.job.tags | layout(self.job.size, self.channels, 32) | profile)


def write_tiff16(
    path: PathLike,
    pixels: Array,
    *,
    primaries: Primaries = SRGB,
    linear: bool = False,
    tags: Tags | None = None,
    options: OutputOptions | None = None,
) -> None:
    """Write (h, w) or (h, w, 1 or 3) pixels atomically, to a path that `check_target` has passed.

    They are uint8, uint16, or floats from 0 to 1; and codes in the standard curve of the primaries, unless `linear`.
    """
    pixels = np.atleast_3d(pixels)
    height, width, channels = pixels.shape
    scale = np.float32(65535 / (1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max))

    def strip(top: int) -> bytes:
        return packed_integers(np.clip(np.rint(pixels[top : top + BAND_ROWS] * scale), 0, 65535).astype(np.uint16))

    described = kept_tags(tags or Tags(), primaries, options or OutputOptions())
    described |= _profile(primaries, linear=linear) if channels == 3 else {}
    with atomic(path) as temporary, temporary.open("xb") as file:
        blocks = Blocks(file)
        for block in threaded(strip, range(0, height, BAND_ROWS)):
            blocks.add(block)
        blocks.finish_strips(described | layout((height, width), channels, 16))


def layout(size: tuple[int, int], channels: int, bits: int) -> Directory:
    """The tags of pixels from `packed_integers`, or with 32 bits, from `packed_floats`."""
    floats = bits == 32
    return {
        Base.ImageLength: (LONG, size[0]),
        Base.ImageWidth: (LONG, size[1]),
        Base.SamplesPerPixel: (SHORT, channels),
        Base.BitsPerSample: (SHORT, [bits] * channels),
        Base.SampleFormat: (SHORT, [3 if floats else 1] * channels),
        Base.PhotometricInterpretation: (SHORT, RGB if channels == 3 else GREY),
        Base.PlanarConfiguration: (SHORT, 1),
        Base.Compression: (SHORT, DEFLATE),
        Base.Predictor: (SHORT, 3 if floats else 2),
    }


def packed_integers(codes: Array) -> bytes:
    return deflate(differenced(codes.reshape(len(codes), -1), codes.shape[2]))


def packed_floats(light: Array) -> bytes:
    """The floating-point predictor: a row's bytes are sorted by significance, then differenced."""
    rows, _, channels = light.shape
    by_significance = light.astype(">f4", "C").view(np.uint8).reshape(rows, -1, 4).transpose(0, 2, 1)
    return deflate(differenced(by_significance.reshape(rows, -1), channels))


def _profile(primaries: Primaries, *, linear: bool = False) -> Directory:
    return {Base.InterColorProfile: (UNDEFINED, icc_profile(primaries, linear=linear))}

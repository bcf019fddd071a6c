"""Floating-point linear DNG (DNG 1.4), for raw editors.

Editors clip at 1, so the light is divided by its peak, and BaselineExposure asks for that to be undone. The peak
is known only after the last row; until then the rows wait in a nameless file beside the result.
"""

import math
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL.ExifTags import Base

from ...colour import D65, REC2020, Array
from ...scene import Strip
from ...tiles import cores, threaded
from ...version import NAME
from ..read.profiles import adaptation, conversion, gamut_area, xyz
from .directory import ASCII, BYTE, DIRECTORY, LONG, RATIONAL, SHORT, SIGNED_RATIONAL, Directory, finish_tiff
from .metadata import with_shot
from .sink import Job, Sink
from .small import encode_jpeg
from .tiff import Blocks, layout, packed_floats

TILE = 256
LINEAR_RAW, YCBCR, JPEG, ILLUMINANT_D65 = 34892, 6, 7, 21
VERSION = (1, 4, 0, 0)


class DngSink(Sink[tuple[Array, float]]):
    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        self.preview = job.toning.result().photo(job.scene.overview)
        self.waiting = tempfile.TemporaryFile(dir=Path(file.name).parent)  # noqa: SIM115
        self.peak = 1.0
        # Editors also clip at 0, which in narrow primaries would cost a raw file its most vivid colours.
        self.primaries = max(job.scene.primaries, REC2020, key=gamut_area)
        self.matrix = (conversion(job.scene.primaries, self.primaries) / job.scene.white).astype(np.float32)

    def encode(self, band: Strip) -> tuple[Array, float]:
        light = np.maximum(cv2.transform(band.light, self.matrix), 0)
        return light, float(light.max())

    def write(self, encoded: tuple[Array, float]) -> None:
        light, peak = encoded
        self.waiting.write(light.data)
        self.peak = max(self.peak, peak)

    def finish(self) -> None:
        stops = math.ceil(100 * math.log2(self.peak)) / 100
        tiles = Blocks(self.file)
        for tile in threaded(lambda light: _packed_tile(light, 2**-stops), self._tiles(), ahead=4 * cores()):
            tiles.add(tile)
        raw = layout(self.job.size, 3, 32) | {
            Base.NewSubfileType: (LONG, 0),
            Base.PhotometricInterpretation: (SHORT, LINEAR_RAW),
            Base.TileWidth: (LONG, TILE),
            Base.TileLength: (LONG, TILE),
            Base.TileOffsets: (LONG, tiles.offsets),
            Base.TileByteCounts: (LONG, tiles.lengths),
            Base.WhiteLevel: (LONG, (1, 1, 1)),
        }
        main = self._tags(stops) | self._written_preview() | self._colour(stops) | {Base.SubIFDs: (DIRECTORY, raw)}
        finish_tiff(self.file, main)

    def close(self) -> None:
        with closing(self.waiting):
            super().close()

    def _tiles(self) -> Iterator[Array]:
        width = self.job.scene.width
        self.waiting.seek(0)
        while rows := self.waiting.read(TILE * width * 12):
            light = np.frombuffer(rows, np.float32).reshape(-1, width, 3)
            yield from (light[:, left : left + TILE] for left in range(0, width, TILE))

    def _tags(self, stops: float) -> Directory:
        """The exposure bias says how far the stored light is under the reference's.

        darktable ignores BaselineExposure, but makes up for a bias, so the file does not open black there.
        """
        if self.job.options.strip_metadata:
            return self.job.tags
        bias: Directory = {Base.ExposureBiasValue: (SIGNED_RATIONAL, -stops)}
        return with_shot(self.job.tags, bias, self.job.scene.primaries)

    def _written_preview(self) -> Directory:
        offset, (height, width, _) = self.file.tell(), self.preview.shape
        length = self.file.write(encode_jpeg(self.preview, self.job.scene.primaries))
        return {
            Base.NewSubfileType: (LONG, 1),
            Base.ImageLength: (LONG, height),
            Base.ImageWidth: (LONG, width),
            Base.SamplesPerPixel: (SHORT, 3),
            Base.BitsPerSample: (SHORT, (8, 8, 8)),
            Base.PlanarConfiguration: (SHORT, 1),
            Base.Compression: (SHORT, JPEG),
            Base.PhotometricInterpretation: (SHORT, YCBCR),
            Base.YCbCrSubSampling: (SHORT, (1, 1)),
            Base.RowsPerStrip: (LONG, height),
            Base.StripOffsets: (LONG, offset),
            Base.StripByteCounts: (LONG, length),
        }

    def _colour(self, stops: float) -> Directory:
        """A made-up camera whose channels are the primaries, and which sees D65 as neutral."""
        from_xyz = np.linalg.solve(self.primaries.to_xyz, adaptation(xyz(D65), xyz(self.primaries.white)))
        return {
            Base.DNGVersion: (BYTE, VERSION),
            Base.DNGBackwardVersion: (BYTE, VERSION),
            Base.UniqueCameraModel: (ASCII, f"{NAME} {self.primaries.name}".encode()),
            Base.Orientation: (SHORT, 1),
            Base.ColorMatrix1: (SIGNED_RATIONAL, from_xyz.round(6).ravel().tolist()),
            Base.CalibrationIlluminant1: (SHORT, ILLUMINANT_D65),
            Base.AsShotNeutral: (RATIONAL, (1, 1, 1)),
            Base.BaselineExposure: (SIGNED_RATIONAL, stops),
        }


def _packed_tile(light: Array, scale: float) -> bytes:
    """Rounded to 16 significant bits: the last byte would be noise, and a third of the file."""
    tile = np.zeros((TILE, TILE, 3), np.float32)
    tile[: light.shape[0], : light.shape[1]] = light * np.float32(scale)
    return packed_floats(((tile.view(np.uint32) + 0x80) & 0xFFFFFF00).view(np.float32))

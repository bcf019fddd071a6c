"""OpenEXR scan lines with ZIP compression."""

import struct
from typing import BinaryIO

import numpy as np

from ...colour import Array
from ...scene import Scene, Strip
from ...version import SOFTWARE
from .deflate import deflate
from .sink import Job, Sink

CHUNK_ROWS = 16  # fixed by the format for ZIP
ZIP = 3
LARGEST_HALF = 65_504
SMALLEST_SMOOTH_HALF = 2.0**-15  # below this, half floats have steps over 0.2%
PIXEL_TYPES = {"<f2": 1, "<f4": 2}


class ExrSink(Sink[list[bytes]]):
    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        scene = job.scene
        self.channels = dict.fromkeys("BGR", "<f2" if fits_half(scene) else "<f4")  # in alphabetical order
        if scene.uncertain:
            self.channels |= dict.fromkeys(("clipped.Y", "variance.B", "variance.G", "variance.R"), "<f4")
        file.write(self._header())
        self.table_start = file.tell()
        self.offsets: list[int] = []
        file.write(bytes(8 * -(-scene.height // CHUNK_ROWS)))

    def _header(self) -> bytes:
        scene = self.job.scene
        channels = b"".join(
            name.encode() + struct.pack("<xi4xii", PIXEL_TYPES[kind], 1, 1) for name, kind in self.channels.items()
        )
        window = struct.pack("<4i", 0, 0, scene.width - 1, scene.height - 1)
        attributes = {
            "channels": ("chlist", channels + b"\0"),
            "compression": ("compression", bytes([ZIP])),
            "dataWindow": ("box2i", window),
            "displayWindow": ("box2i", window),
            "lineOrder": ("lineOrder", b"\0"),
            "pixelAspectRatio": ("float", struct.pack("<f", 1)),
            "screenWindowCenter": ("v2f", bytes(8)),
            "screenWindowWidth": ("float", struct.pack("<f", 1)),
            "chromaticities": ("chromaticities", np.array(scene.primaries.chromaticities, "<f4").tobytes()),
            "Software": ("string", SOFTWARE.encode()),
        }
        listed = (
            f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value
            for name, (kind, value) in attributes.items()
        )
        return b"v/1\x01\x02\0\0\0" + b"".join(listed) + b"\0"

    def encode(self, band: Strip) -> list[bytes]:
        planes = [band.light[..., channel] for channel in (2, 1, 0)]
        if band.variance is not None and band.clipped is not None:
            planes += [band.clipped, *(band.variance[..., channel] for channel in (2, 1, 0))]
        stored = [plane.astype(kind).view(np.uint8) for plane, kind in zip(planes, self.channels.values(), strict=False)]
        rows = np.concatenate(stored, axis=1)
        return [_chunk(band.top + top, rows[top : top + CHUNK_ROWS]) for top in range(0, len(rows), CHUNK_ROWS)]

    def write(self, encoded: list[bytes]) -> None:
        for chunk in encoded:
            self.offsets.append(self.file.tell())
            self.file.write(chunk)

    def finish(self) -> None:
        self.file.seek(self.table_start)
        self.file.write(np.array(self.offsets, "<u8").tobytes())


def fits_half(scene: Scene) -> bool:
    """Whether 16-bit floats hold the scene without overflow or banding, as far as its overview tells."""
    brightness = scene.overview.max(axis=2)
    lit = brightness[brightness > 0]
    if scene.absolute or not lit.size:
        return not scene.absolute
    # One pixel may hold all the light of an overview's pixel.
    peak = lit.max() * max(4, scene.height * scene.width / brightness.size)
    return bool(peak < LARGEST_HALF and np.mean(lit < SMALLEST_SMOOTH_HALF) < 0.001)


def _chunk(top: int, rows: Array) -> bytes:
    """Even bytes, then odd ones, as differences, deflated. A chunk that would grow is stored as it is."""
    split = rows.reshape(-1, 2).T.ravel()
    split[1:] = np.diff(split) + 128
    packed = deflate(split)
    data = packed if len(packed) < rows.nbytes else rows.tobytes()
    return struct.pack("<ii", top, len(data)) + data

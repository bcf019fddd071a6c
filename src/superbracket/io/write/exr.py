"""OpenEXR scan lines with ZIP compression."""

import struct
from typing import BinaryIO

import cv2
import numpy as np
from PIL.ExifTags import GPS, IFD, Base

from ...colour import Array
from ...scene import Scene, Strip
from ..exr_toning import toning_attributes
from .deflate import deflate, differenced
from .directory import Directory
from .metadata import plain_values, within
from .sink import Job, Sink

CHUNK_ROWS = 16  # fixed by the format for ZIP
ZIP = 3
LARGEST_HALF = 65_504
SMALLEST_SMOOTH_HALF = 2.0**-15  # below this, half floats have steps over 0.2%
PIXEL_TYPES = {"<f2": 1, "<f4": 2}

# OpenEXR's standard attributes, where it has them
TEXTS = {
    "Software": Base.Software,
    "cameraMake": Base.Make,
    "cameraModel": Base.Model,
    "cameraSerialNumber": Base.BodySerialNumber,
    "lensMake": Base.LensMake,
    "lensModel": Base.LensModel,
    "lensSerialNumber": Base.LensSerialNumber,
    "capDate": Base.DateTimeOriginal,
    "owner": Base.Copyright,
    "Artist": Base.Artist,
}
NUMBERS = {
    "expTime": Base.ExposureTime,
    "aperture": Base.FNumber,
    "isoSpeed": Base.ISOSpeedRatings,
    "nominalFocalLength": Base.FocalLength,
}
ANGLES = {"latitude": (GPS.GPSLatitude, GPS.GPSLatitudeRef), "longitude": (GPS.GPSLongitude, GPS.GPSLongitudeRef)}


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
            "pixelAspectRatio": _number(1),
            "screenWindowCenter": ("v2f", bytes(8)),
            "screenWindowWidth": _number(1),
            "chromaticities": ("chromaticities", np.array(scene.primaries.chromaticities, "<f4").tobytes()),
            **_described(self.job.tags),
            **toning_attributes(scene),
        }
        listed = (
            f"{name}\0{kind}\0".encode() + struct.pack("<i", len(value)) + value
            for name, (kind, value) in attributes.items()
        )
        return b"v/1\x01\x02\0\0\0" + b"".join(listed) + b"\0"

    def encode(self, band: Strip) -> list[bytes]:
        light = band.light if self.channels["R"] == "<f4" else self._halves(band.light)
        planes = [light[..., channel] for channel in (2, 1, 0)]
        if self.job.scene.uncertain and band.variance is not None and band.clipped is not None:
            planes += [band.clipped, *(band.variance[..., channel] for channel in (2, 1, 0))]
        kinds = self.channels.values()
        rows = np.hstack([plane.astype(kind, "C").view(np.uint8) for plane, kind in zip(planes, kinds, strict=True)])
        return [_chunk(band.top + top, rows[top : top + CHUNK_ROWS]) for top in range(0, len(rows), CHUNK_ROWS)]

    def _halves(self, light: Array) -> Array:
        if max(light.max(), -light.min()) > LARGEST_HALF:
            self.job.notes.append(f"A few pixels of the EXR were cut to {LARGEST_HALF:,}. A --linear TIFF keeps them.")
            light = np.clip(light, -LARGEST_HALF, LARGEST_HALF)
        # OpenCV converts several times as fast as NumPy.
        return np.reshape(cv2.multiply(light.reshape(len(light), -1), 1.0, dtype=cv2.CV_16F), light.shape)

    def write(self, encoded: list[bytes]) -> None:
        for chunk in encoded:
            self.offsets.append(self.file.tell())
            self.file.write(chunk)

    def finish(self) -> None:
        self.file.seek(self.table_start)
        self.file.write(np.array(self.offsets, "<u8").tobytes())


def _described(tags: Directory) -> dict[str, tuple[str, bytes]]:
    values, location = plain_values(tags), within(tags, IFD.GPSInfo)
    attributes = {name: ("string", values[tag]) for name, tag in TEXTS.items() if tag in values}
    attributes |= {name: _number(np.ravel(values[tag])[0]) for name, tag in NUMBERS.items() if tag in values}
    for name, (angle, side) in ANGLES.items():
        if angle in location and side in location:
            degrees = sum(float(part) / 60**place for place, part in enumerate(np.ravel(location[angle][1])))
            attributes[name] = _number(-degrees if location[side][1] in (b"S", b"W") else degrees)
    return attributes


def _number(value: float) -> tuple[str, bytes]:
    return "float", struct.pack("<f", float(value))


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
    split = differenced(np.concatenate([rows.ravel()[0::2], rows.ravel()[1::2]]), 1)
    split[1:] += 128
    packed = deflate(split)
    data = packed if len(packed) < rows.nbytes else rows.tobytes()
    return struct.pack("<ii", top, len(data)) + data

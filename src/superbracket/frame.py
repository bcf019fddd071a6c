"""One photo, as the camera stored it."""

import os
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np

from .colour import SRGB, Array, Primaries

Source = str | os.PathLike[str] | Array

MAX_FRAMES = 1000
MAX_PIXELS = 420_000_000  # a frame; above the 400 MP of pixel-shift medium format


@dataclass(frozen=True)
class Tags:
    """What the file says about the shot. Absent, zero and senseless values are None."""

    seconds: float | None = None
    aperture: float | None = None
    iso: float | None = None
    focal_length: float | None = None  # mm, the 35 mm equivalent where the file gives one
    taken: datetime | None = None  # naive, by the camera's clock
    camera: str | None = None
    lens: str | None = None
    orientation: int = 1  # the EXIF flag that has been applied to the pixels
    exif: bytes = field(default=b"", repr=False)  # all of it, location too: writers choose what to keep

    @property
    def exposure(self) -> float | None:
        """Seconds × ISO / 100 / f-number². A missing ISO or f-number counts as 100 or 1."""
        if self.seconds is None:
            return None
        return self.seconds * (self.iso or 100) / 100 / (self.aperture or 1) ** 2


@dataclass(frozen=True, eq=False)
class Sensor:
    """What turns a raw frame's counts into colour. Everything is upright, as the pixels are."""

    pattern: Array | None  # (n, n) uint8, the channel of pixel [y % n, x % n]; None for linear and monochrome raws
    black: float  # counts; noise below it is kept. Float counts have had it taken off
    white: float  # counts at which the sensor really clips
    balance: Array  # (3,) gains that make grey equal in all channels; the smallest is 1
    matrix: Array  # (3, 3) from balanced camera RGB to linear sRGB; rows sum to 1
    shading: Array | None = None  # (h, w, 3) gains that undo lens shading; its corner samples lie on the frame's


@dataclass(frozen=True, eq=False)
class Frame:
    """Upright pixels at the file's own depth, and what is known about them."""

    name: str  # the file's name, or "array 2"
    pixels: Array  # C-contiguous (height, width, 1 or 3); uint8, uint16 or finite float32
    tags: Tags = Tags()
    path: Path | None = None
    primaries: Primaries = SRGB
    curve: Array | None = None  # the file's own profile: light at evenly spaced codes from 0 to 1
    alpha: Array | None = None  # (height, width) uint8; None when opaque
    sensor: Sensor | None = None  # raw files alone
    chroma_step: tuple[int, int] = (1, 1)  # rows and columns that share one colour sample in the file
    lossy: bool = False
    quantisation: float | None = None  # the RMS step of a JPEG's luma table, in codes

    @property
    def size(self) -> tuple[int, int]:
        """Height and width."""
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def mosaic(self) -> bool:
        """Whether each pixel holds one colour of several."""
        return self.sensor is not None and self.sensor.pattern is not None

    @property
    def grey(self) -> bool:
        return self.pixels.shape[2] == 1 and not self.mosaic

    @property
    def top_code(self) -> float:
        """The pixel value that stands for 1."""
        return 1.0 if self.pixels.dtype.kind == "f" else float(np.iinfo(self.pixels.dtype).max)

"""Primaries, and the sRGB curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Chromaticity = tuple[float, float]

D65: Chromaticity = (0.3127, 0.3290)


@dataclass(frozen=True)
class Primaries:
    """CIE xy of a linear RGB space's red, green, blue and white."""

    name: str
    red: Chromaticity
    green: Chromaticity
    blue: Chromaticity
    white: Chromaticity = D65

    @property
    def to_xyz(self) -> Array:
        """The matrix from linear RGB to XYZ, under which white has Y = 1."""
        *colours, white = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in self.chromaticities)
        columns = np.column_stack(colours)
        return np.asarray(columns * np.linalg.solve(columns, white))

    @property
    def chromaticities(self) -> tuple[Chromaticity, ...]:
        return self.red, self.green, self.blue, self.white

    @property
    def luminance(self) -> Array:
        """The weights of red, green and blue in luminance."""
        return np.asarray(self.to_xyz[1], np.float32)


SRGB = Primaries("sRGB", (0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
DISPLAY_P3 = Primaries("Display P3", (0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
ADOBE_RGB = Primaries("Adobe RGB", (0.64, 0.33), (0.21, 0.71), (0.15, 0.06))
REC2020 = Primaries("Rec. 2020", (0.708, 0.292), (0.170, 0.797), (0.131, 0.046))


def encode_srgb(light: Array) -> Array:
    """Linear light, clipped to 0..1, as sRGB codes in 0..1."""
    light = np.clip(light, 0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def decode_srgb(code: Array) -> Array:
    """sRGB codes in 0..1 as linear light."""
    return np.where(code <= 0.04045, code / 12.92, ((np.maximum(code, 0) + 0.055) / 1.055) ** 2.4)

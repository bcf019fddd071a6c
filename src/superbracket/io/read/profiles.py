"""What a file says its codes mean: primaries, and a curve from codes to light."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from ...colour import ADOBE_RGB, D65, DISPLAY_P3, REC2020, SRGB, Array, Primaries, decode_srgb

CODES = np.linspace(0, 1, 255 * 16 + 1)  # every 8-bit code is a sample
ADOBE_GAMMA = 563 / 256
PROPHOTO = Primaries("ProPhoto RGB", (0.7347, 0.2653), (0.1596, 0.8404), (0.0366, 0.0001), (0.3457, 0.3585))
KNOWN = (SRGB, DISPLAY_P3, ADOBE_RGB, REC2020, PROPHOTO)
SAME_CHROMATICITY = 0.002  # in xy; copies of one standard's profile differ by less
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])

# ITU-T H.273, table 2
CICP_PRIMARIES = {
    1: SRGB,
    5: Primaries("BT.601 PAL", (0.64, 0.33), (0.29, 0.60), (0.15, 0.06)),
    6: Primaries("BT.601 NTSC", (0.630, 0.340), (0.310, 0.595), (0.155, 0.070)),
    9: REC2020,
    11: Primaries("DCI-P3", DISPLAY_P3.red, DISPLAY_P3.green, DISPLAY_P3.blue, (0.314, 0.351)),
    12: DISPLAY_P3,
}


@dataclass(frozen=True, eq=False)
class Profile:
    primaries: Primaries = SRGB
    curve: Array | None = None  # light at CODES; None when the file does not say
    channel_curves: Array | None = None  # (3, n), where the channels differ; codes are then brought to `curve`
    table: bytes | None = None  # an ICC profile that no matrix describes; pixels are converted through it


UNDECLARED = Profile()


@cache
def srgb_curve() -> Array:
    return decode_srgb(CODES).astype(np.float32)


@lru_cache(16)
def power_curve(gamma: float) -> Array:
    return np.asarray(CODES**gamma, np.float32)


def linear(primaries: Primaries = SRGB) -> Profile:
    return Profile(primaries, power_curve(1.0))


@lru_cache(16)
def from_cicp(primaries: int, transfer: int) -> Profile:
    """Code points of ITU-T H.273, as AVIF, HEIC and PNG carry them. The top code is light 1, for PQ and HLG too."""
    curve: Array | None
    if transfer in (1, 6, 14, 15):
        curve = np.where(CODES < 0.081, CODES / 4.5, ((CODES + 0.099) / 1.099) ** (1 / 0.45))
    elif transfer == 16:
        root = CODES ** (32 / 2523)
        curve = (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
    elif transfer == 18:
        curve = np.where(CODES <= 0.5, CODES**2 / 3, (np.exp((CODES - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        curve = {4: power_curve(2.2), 5: power_curve(2.8), 8: power_curve(1.0), 13: srgb_curve()}.get(transfer)
    return Profile(CICP_PRIMARIES.get(primaries, SRGB), None if curve is None else curve.astype(np.float32))


def from_chromaticities(xy: Sequence[float]) -> Primaries:
    """Red, green, blue and white; a standard's own figures when they are close, and sRGB when senseless."""
    for known in KNOWN:
        if np.abs(np.ravel(known.chromaticities) - xy).max() < SAME_CHROMATICITY:
            return known
    red, green, blue, white = ((round(float(x), 5), round(float(y), 5) or 1e-5) for x, y in np.reshape(xy, (4, 2)))
    primaries = Primaries("custom", red, green, blue, white)
    return primaries if np.isfinite(xy).all() and gamut_area(primaries) > 0.01 and white[1] > 0.1 else SRGB


def from_colourants(to_xyz: Array) -> Primaries:
    """Primaries from an ICC matrix, whose columns have been adapted to D50."""
    white = to_xyz.sum(axis=1)
    for own_white in (D65, PROPHOTO.white):
        columns = adaptation(white, xyz(own_white)) @ to_xyz
        primaries = from_chromaticities([*(columns[:2] / columns.sum(axis=0)).T.ravel(), *own_white])
        if primaries in KNOWN:
            break
    return primaries


def xyz(chromaticity: tuple[float, float]) -> Array:
    x, y = chromaticity
    return np.array([x / y, 1, (1 - x - y) / y])


def adaptation(white: Array, new_white: Array) -> Array:
    """Bradford's matrix, from XYZ under one white to XYZ under another."""
    return np.asarray(np.linalg.solve(BRADFORD, np.diag(BRADFORD @ new_white / (BRADFORD @ white)) @ BRADFORD))


def conversion(source: Primaries, target: Primaries) -> Array:
    """The matrix from one linear RGB to another; white stays white."""
    return np.asarray(np.linalg.solve(target.to_xyz, adaptation(xyz(source.white), xyz(target.white)) @ source.to_xyz))


def gamut_area(primaries: Primaries) -> float:
    return float(abs(np.linalg.det(np.subtract([primaries.green, primaries.blue], primaries.red))) / 2)

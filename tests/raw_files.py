"""Synthetic raw files: a simple sensor, and a DNG writer."""

import struct
from fractions import Fraction

import numpy as np
import tifffile

RGGB, GRBG, GBRG, BGGR = BAYER_ORDERS = [
    np.array(order, np.uint8).reshape(2, 2) for order in ((0, 1, 1, 2), (1, 0, 2, 1), (1, 2, 0, 1), (2, 1, 1, 0))
]
X_ROWS = ("GGRGGB", "GGBGGR", "BRGRBG", "GGBGGR", "GGRGGB", "RBGBRG")
X_TRANS = np.array([["RGB".index(letter) for letter in row] for row in X_ROWS], np.uint8)

BLACK, WHITE = 512, 16383
GAINS = np.array([2.0, 1.0, 1.4])
SRGB_TO_CAMERA = np.array([[0.7, 0.25, 0.05], [0.1, 0.78, 0.12], [0.04, 0.26, 0.7]])  # balanced: rows sum to 1
XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])


def channel_map(pattern, shape):
    return pattern[np.arange(shape[0])[:, None] % len(pattern), np.arange(shape[1]) % len(pattern)]


def sense(light, pattern=RGGB, *, black=BLACK, white=WHITE, clip=None, rng=None, full_well=8000, read_noise=3):
    """Counts for (h, w, 3) linear sRGB: (h, w) under a pattern, (h, w, 3) under None. With `rng` they are noisy."""
    signal = np.maximum(light @ SRGB_TO_CAMERA.T / GAINS, 0)
    if pattern is not None:
        signal = np.take_along_axis(signal, channel_map(pattern, signal.shape)[..., None], 2)[..., 0]
    if rng is not None:
        signal = (rng.poisson(np.minimum(signal, 4) * full_well) + rng.normal(0, read_noise, signal.shape)) / full_well
    return np.clip(np.rint(black + signal * (white - black)), 0, clip or white).astype(np.uint16)


def ratios(values):
    fractions = [Fraction(float(value)).limit_denominator(100_000) for value in np.ravel(values)]
    return len(fractions), [part for fraction in fractions for part in fraction.as_integer_ratio()]


def write_dng(
    path, counts, pattern=RGGB, *, black=BLACK, white=WHITE, seconds=0.01, iso=100, orientation=1, camera="Test camera",
    tags=(), **options,
):  # fmt: skip
    """A DNG that develops `sense`'s counts back to their sRGB.

    Without a pattern it is a linear DNG, or monochrome when `counts` has one plane. `black` may be a square array,
    which repeats. `tags` are tifffile's extratags, and replace ours; `options` go to tifffile.
    """
    colour = pattern is not None or counts.ndim == 3
    samples = counts.shape[2] if counts.ndim == 3 else 1
    own = [
        (271, "s", 0, "Test"), (272, "s", 0, camera), (274, "H", 1, orientation), (50708, "s", 0, camera),
        (33434, "2I", *ratios(seconds)), (33437, "2I", *ratios(4)), (34855, "H", 1, iso), (50706, "B", 4, (1, 4, 0, 0)),
        (50713, "H", 2, np.shape(black) or (1, 1)), (50714, "2I", *ratios(np.repeat(black, samples))),
        (50717, "I", samples, (white,) * samples),
    ]  # fmt: skip
    if pattern is not None:
        own += [(33421, "H", 2, pattern.shape), (33422, "B", pattern.size, pattern.tobytes())]
    if colour:
        matrix = SRGB_TO_CAMERA @ XYZ_TO_SRGB / GAINS[:, None]
        own += [(50721, "2i", *ratios(matrix)), (50728, "2I", *ratios(1 / GAINS)), (50778, "H", 1, 21)]
    chosen = {tag[0]: tag for tag in (*own, *tags)}
    layout = {"photometric": "cfa" if pattern is not None else "linear_raw" if colour else "minisblack"}
    tifffile.imwrite(path, counts, extratags=chosen.values(), metadata=None, subfiletype=0, **layout, **options)
    if not colour:  # tifffile writes LinearRaw with three samples only
        with tifffile.TiffFile(path, mode="r+b") as file:
            file.pages.first.tags[262].overwrite(34892)
    return path


def gain_maps(size, gains):
    """An OpcodeList2 tag as phones write it: one (rows, columns) map for each of a Bayer mosaic's four sites."""
    block = struct.pack(">I", 4)
    for (top, left), site in zip(np.ndindex(2, 2), gains, strict=True):
        rows, columns = site.shape
        parameters = struct.pack(">8I", top, left, *size, 0, 1, 2, 2)
        parameters += struct.pack(">2I4dI", rows, columns, 1 / (rows - 1), 1 / (columns - 1), 0, 0, 1)
        parameters += site.astype(">f4").tobytes()
        block += struct.pack(">4I", 9, 0x01030000, 1, len(parameters)) + parameters
    return 51009, 7, len(block), block

"""From whatever a codec or a caller gives to the three sample types of a frame, with alpha set apart."""

import cv2
import numpy as np

from ...colour import Array
from .files import check_size
from .header import Unreadable

WIDENING = 257  # 255 × 257 = 65535
NO_DATA = np.float32(1e30)  # and beyond: how instruments mark a missing float; its square would overflow
FILL = np.float32(1e20)  # and how NumPy's masked arrays do, once filled


def checked_array(source: object) -> Array:
    """The caller's array itself, once its shape and type are those of a picture."""
    if not isinstance(source, np.ndarray):
        raise Unreadable(f"a photo is a path or a NumPy array, not {type(source).__name__}")
    if source.ndim != 2 and not (source.ndim == 3 and 1 <= source.shape[2] <= 4):
        raise Unreadable(f"its shape is {source.shape}, not (height, width) or (height, width, 1 to 4 channels)")
    if source.dtype.kind != "f" and not (source.dtype.kind == "u" and source.itemsize <= 2):
        raise Unreadable(f"its type is {source.dtype}; give uint8, uint16, or floats in which 1 is white")
    check_size(*source.shape[:2])
    return source


def pixels_and_alpha(samples: Array, premultiplied: bool = False) -> tuple[Array, Array | None]:
    """Masked, non-finite and no-data pixels become transparent. `samples` is never written to, but may be shared."""
    hidden = np.asarray(getattr(samples, "mask", False))
    with np.errstate(over="ignore"):
        samples = np.atleast_3d(np.asarray(samples, np.float32 if samples.dtype.kind == "f" else samples.dtype.type))
    if samples.dtype.kind == "f" and not -FILL < samples.min() <= samples.max() < FILL:
        size = np.abs(samples)
        hidden = ~(size < NO_DATA) | (size == FILL) | np.atleast_3d(hidden)
    alpha = None
    if np.any(hidden):
        hidden = np.asarray(np.atleast_3d(hidden).any(axis=2))
        samples = np.where(hidden[..., None], samples.dtype.type(0), samples)
        alpha = np.where(hidden, np.uint8(0), np.uint8(255))
    if samples.shape[2] in (2, 4):
        samples, cover = samples[..., :-1], samples[..., -1]
        alpha = as_bytes(cover)
        if premultiplied and alpha.min() < 255:
            samples = _unpremultiplied(samples, cover)
    if alpha is not None and not alpha.any():
        raise Unreadable("every pixel is transparent or not a number")
    # Compiled loops take writable arrays alone, though none writes to a frame.
    return np.require(samples, requirements=["C", "A", "W"]), None if alpha is None or alpha.min() == 255 else alpha


def narrowed(pixels: Array) -> Array:
    """8-bit codes that were saved in 16 bits, as 8 bits again: their rounding error is still that of 8."""
    if pixels.dtype != np.uint16 or (pixels[:: len(pixels) // 16 + 1] % WIDENING).any():
        return pixels
    halves = pixels.view(np.uint8)
    return halves[..., ::2].copy() if np.array_equal(halves[..., ::2], halves[..., 1::2]) else pixels


def widened(samples: Array, bits: int) -> Array:
    """Codes of 9 to 16 bits as 16-bit codes, white at the top."""
    return samples << (16 - bits) | samples >> (2 * bits - 16) if 8 < bits < 16 else samples


def top_code(samples: Array) -> float:
    return 1.0 if samples.dtype.kind == "f" else float(np.iinfo(samples.dtype).max)


def as_bytes(samples: Array) -> Array:
    if samples.dtype == np.uint8:
        return np.ascontiguousarray(samples)
    scaled = cv2.convertScaleAbs(np.maximum(samples, 0).reshape(len(samples), -1), alpha=255 / top_code(samples))
    return scaled.reshape(samples.shape)


def quantised(codes: Array, like: Array) -> Array:
    """Codes from 0 to 1 in the sample type of `like`."""
    if like.dtype.kind != "f":
        codes = np.rint(np.clip(codes, 0, 1) * top_code(like))
    return codes.astype(like.dtype)


def _unpremultiplied(colour: Array, cover: Array) -> Array:
    divisor = np.where(cover > 0, cover, top_code(cover)).astype(np.float32)
    return quantised(colour / divisor[..., None], colour)

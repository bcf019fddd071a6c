"""Change a picture's codes, where a frame's one curve and one set of primaries could not describe them."""

import cv2
import numpy as np

from ...colour import Array, Primaries
from ...scene import STRIP_ROWS
from .icc import to_srgb
from .profiles import CODES, Profile, conversion, linear, srgb_curve
from .samples import as_bytes, quantised, top_code

ROOT_STEPS = 1 << 17  # of the table from the square root of light to codes; finer than 16 bits


def described(pixels: Array, profile: Profile) -> tuple[Array, Profile]:
    """Pixels, and a profile of primaries and one curve that is true of them. Floats with a curve become linear."""
    if profile.table is not None:
        converted = to_srgb(as_bytes(pixels), "RGB" if pixels.shape[2] == 3 else "L", profile.table)
        return np.atleast_3d(converted), Profile(profile.primaries, profile.curve)
    if pixels.dtype.kind == "f" and profile.curve is not None:
        if not np.allclose(profile.curve, CODES, atol=1e-4):
            pixels = _recoded(pixels, profile, linear(profile.primaries))
        return pixels, linear(profile.primaries)
    if profile.channel_curves is not None:
        plain = Profile(profile.primaries, profile.curve)
        return _recoded(pixels, profile, plain), plain
    return pixels, profile


def in_primaries(pixels: Array, profile: Profile, primaries: Primaries) -> Array:
    """The same colours in other primaries, under the same curve."""
    if profile.primaries == primaries or pixels.shape[2] == 1:
        return pixels
    assumed = CODES if pixels.dtype.kind == "f" else srgb_curve()
    curve = assumed if profile.curve is None else profile.curve
    return _recoded(pixels, Profile(profile.primaries, curve), Profile(primaries, curve))


def light_of(pixels: Array, curve: Array) -> Array:
    """Float codes may lie outside 0..1, where the curve goes on straight."""
    if pixels.dtype.kind != "f":
        return np.asarray(light_of(np.linspace(0, 1, int(top_code(pixels)) + 1), curve)[pixels])
    beyond = np.minimum(pixels, 0) * (curve[1] - curve[0]) + np.maximum(pixels - 1, 0) * (curve[-1] - curve[-2])
    return np.asarray(np.interp(pixels, CODES, curve) + beyond * (len(curve) - 1), np.float32)


def _recoded(pixels: Array, source: Profile, target: Profile) -> Array:
    assert source.curve is not None and target.curve is not None
    channels = pixels.shape[2]
    curves = [source.curve] * 3 if source.channel_curves is None else source.channel_curves
    matrix = conversion(source.primaries, target.primaries) if channels == 3 else np.eye(1)
    codes = quantised(np.interp(np.linspace(0, 1, ROOT_STEPS + 1) ** 2, target.curve, CODES), pixels)
    result = np.empty_like(pixels)
    for row in range(0, len(pixels), STRIP_ROWS):
        strip = pixels[row : row + STRIP_ROWS]
        light = np.dstack([light_of(strip[..., channel], curves[channel]) for channel in range(channels)])
        recoded = np.atleast_3d(cv2.transform(light, matrix))
        if pixels.dtype.kind != "f":
            recoded[strip == top_code(pixels)] = 1  # a clipped channel is only a lower bound, and must look clipped
            recoded = codes[np.rint(np.sqrt(np.clip(recoded, 0, 1)) * ROOT_STEPS).astype(np.int32)]
        result[row : row + STRIP_ROWS] = recoded
    return result

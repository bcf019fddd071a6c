"""ICC profiles (ICC.1:2022). A matrix profile only describes the pixels; the rest need them converted."""

import io
import struct
from functools import lru_cache

import numpy as np
from PIL import Image

from ...colour import SRGB, Array
from .profiles import CODES, UNDECLARED, Profile, from_cicp, from_colourants, srgb_curve

SAME_CURVE = 3e-4  # in light; a table of the sRGB curve is closer to it than this
PARAMETER_COUNTS = (1, 3, 4, 5, 7)


def embedded(icc: bytes | None, otherwise: Profile) -> Profile:
    """What an embedded profile says; `otherwise` where there is none, or a damaged one."""
    profile = _parsed(icc) if icc else UNDECLARED
    return otherwise if profile is UNDECLARED else profile


def to_srgb(samples: Array, mode: str, icc: bytes | None) -> Array:
    """8-bit sRGB from 8-bit samples in Pillow's `mode`. CMYK without a profile is taken as ideal inks."""
    from PIL import ImageCms

    image = Image.frombytes(mode, samples.shape[1::-1], samples.tobytes())
    if icc is None or icc[16:20].strip() != {"L": b"GRAY"}.get(mode, mode.encode()):
        return np.array(image if mode == "L" else image.convert("RGB"))
    source, target = ImageCms.ImageCmsProfile(io.BytesIO(icc)), ImageCms.createProfile("sRGB")
    intent, flags = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.BLACKPOINTCOMPENSATION
    return np.array(ImageCms.profileToProfile(image, source, target, intent, "RGB", flags=flags))


@lru_cache(32)
def _parsed(icc: bytes) -> Profile:
    try:
        with np.errstate(all="ignore"):
            return _from_tags(icc, _tags(icc))
    except (struct.error, ValueError, IndexError, KeyError, ZeroDivisionError):
        return UNDECLARED


def _tags(icc: bytes) -> dict[bytes, bytes]:
    (count,) = struct.unpack_from(">I", icc, 128)
    entries = struct.iter_unpack(">4sII", icc[132 : 132 + 12 * min(count, 256)])
    return {name: icc[start : start + length] for name, start, length in entries}


def _from_tags(icc: bytes, tags: dict[bytes, bytes]) -> Profile:
    if b"cicp" in tags and (profile := from_cicp(*tags[b"cicp"][8:10])).curve is not None:
        return profile
    if b"kTRC" in tags:
        return Profile(SRGB, _curve(tags[b"kTRC"]))
    if b"rXYZ" not in tags:
        return Profile(SRGB, srgb_curve(), table=icc) if b"A2B0" in tags else UNDECLARED
    primaries = from_colourants(np.column_stack([_fixed(tags[name], 8, 3) for name in (b"rXYZ", b"gXYZ", b"bXYZ")]))
    curves = np.array([_curve(tags[name]) for name in (b"rTRC", b"gTRC", b"bTRC")])
    return Profile(primaries, curves[1], curves if np.ptp(curves, axis=0).max() > SAME_CURVE else None)


def _fixed(tag: bytes, start: int, count: int) -> Array:
    return np.asarray(np.frombuffer(tag, ">i4", count, start) / 65536)


def _curve(tag: bytes) -> Array:
    light = _parametric(tag) if tag[:4] == b"para" else _tabulated(tag)
    if not (np.isfinite(light).all() and light[-1] > light[0]):
        raise ValueError("the curve does not rise")
    if np.abs(light - srgb_curve()).max() < SAME_CURVE:
        return srgb_curve()
    return np.asarray(np.maximum.accumulate(np.clip(light, 0, 1)), np.float32)


def _tabulated(tag: bytes) -> Array:
    (count,) = struct.unpack_from(">I", tag, 8)
    table = np.frombuffer(tag, ">u2", count, 12)
    if count < 2:
        return np.asarray(CODES ** (table[0] / 256 if count else 1))
    return np.asarray(np.interp(CODES, np.linspace(0, 1, count), table / 65535))


def _parametric(tag: bytes) -> Array:
    """(a x + b)^g + e from d up, and c x + f below; types 0 to 3 are special cases."""
    kind = tag[9]
    given = _fixed(tag, 12, PARAMETER_COUNTS[kind])
    g, a, b, c, d, e, f = np.append(given, (1, 1, 0, 0, 0, 0, 0)[len(given) :])
    if kind in (1, 2):
        c, d, e, f = 0, -b / a, c, c
    return np.asarray(np.where(d <= CODES, np.maximum(a * CODES + b, 0) ** g + e, c * CODES + f))

"""EXIF as `Tags`. A tag that is absent, zero or damaged never stops a photo from being read."""

import math
import re
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from PIL.ExifTags import IFD, Base
from PIL.Image import Exif

from ...colour import ADOBE_RGB, SRGB
from ...frame import Tags
from .profiles import ADOBE_GAMMA, UNDECLARED, Profile, power_curve, srgb_curve

EXIF_PREFIX = b"Exif\0\0"
DESCRIPTIVE = (Base.ImageDescription, Base.Make, Base.Model, Base.Orientation, Base.Software, Base.DateTime,
               Base.Artist, Base.Copyright)  # fmt: skip
# TIFF/EP keeps these beside the pixels, and not in the EXIF directory.
OF_THE_SHOT = (Base.ExposureTime, Base.FNumber, Base.ISOSpeedRatings, Base.DateTimeOriginal, Base.FocalLength)
LARGEST_SHORT = 65535  # in the ISO tag, "this or more"; in the colour space tag, "not sRGB"
DATE = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)")


class Described(NamedTuple):
    tags: Tags
    software: str
    profile: Profile  # by the colour space tag; an embedded profile takes precedence


def describe(block: bytes | None) -> Described:
    """Read an EXIF block, with or without its prefix."""
    if not block:
        return Described(Tags(), "", UNDECLARED)
    block = EXIF_PREFIX + block.removeprefix(EXIF_PREFIX)
    exif = Exif()
    with suppress(Exception):
        exif.load(block)
    return describe_parsed(exif, block)


def describe_parsed(exif: Exif, block: bytes) -> Described:
    values = picked(exif, DESCRIPTIVE + OF_THE_SHOT) | directory(exif, IFD.Exif)
    iso = positive(values.get(Base.ISOSpeedRatings))
    if iso in (None, LARGEST_SHORT):
        iso = positive(values.get(Base.RecommendedExposureIndex)) or positive(values.get(Base.ISOSpeed)) or iso
    orientation = int(positive(values.get(Base.Orientation)) or 1)
    tags = Tags(
        seconds=positive(values.get(Base.ExposureTime)) or _apex_seconds(values),
        aperture=positive(values.get(Base.FNumber)),
        iso=iso,
        focal_length=positive(values.get(Base.FocalLengthIn35mmFilm)) or positive(values.get(Base.FocalLength)),
        taken=_moment(values),
        camera=_camera(text(values.get(Base.Make)), text(values.get(Base.Model))),
        lens=text(values.get(Base.LensModel)) or None,
        orientation=orientation if 1 <= orientation <= 8 else 1,
        exif=block,
    )
    return Described(tags, text(values.get(Base.Software)), _colour_space(exif, values.get(Base.ColorSpace)))


def portable(main: dict[int, Any], shot: dict[int, Any], location: dict[int, Any]) -> bytes:
    """An EXIF block of directories that lay in a TIFF or raw file, less what points into that file."""
    shot = {tag: main[tag] for tag in OF_THE_SHOT if tag in main} | shot
    shot = {tag: value for tag, value in shot.items() if tag not in (Base.MakerNote, IFD.Interop)}
    main = {tag: main[tag] for tag in DESCRIPTIVE if tag in main}
    return _serialised(main, shot, location) or _serialised(_writable(main), _writable(shot), {})


def portable_from(exif: Exif) -> bytes:
    return portable(picked(exif, DESCRIPTIVE + OF_THE_SHOT), directory(exif, IFD.Exif), directory(exif, IFD.GPSInfo))


def picked(exif: Exif, tags: tuple[int, ...]) -> dict[int, Any]:
    return {tag: exif[tag] for tag in tags if tag in exif}


def directory(exif: Exif, name: IFD) -> dict[int, Any]:
    try:
        return exif.get_ifd(name) or {}
    except Exception:  # Pillow raises many kinds on a damaged directory
        return {}


def positive(value: Any) -> float | None:
    number = _number(value)
    return number if 0 < number < math.inf else None


def text(value: Any) -> str:
    value = value.decode("latin-1") if isinstance(value, bytes) else value
    return value.split("\0")[0].strip() if isinstance(value, str) else ""


def _serialised(main: dict[int, Any], shot: dict[int, Any], location: dict[int, Any]) -> bytes:
    """Empty when there are no tags, or when a malformed value keeps Pillow from writing them."""
    exif = Exif()
    inner = {name: _as_stored(values) for name, values in ((IFD.Exif, shot), (IFD.GPSInfo, location)) if values}
    exif.update(_as_stored(main) | inner)
    with suppress(Exception):
        return exif.tobytes() if exif else b""
    return b""


def _as_stored(values: dict[int, Any]) -> dict[int, Any]:
    """Pillow reads text as Latin-1 but writes it as ASCII, which would turn © into ?. Bytes it leaves alone."""
    return {
        tag: value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value
        for tag, value in values.items()
    }


def _writable(values: dict[int, Any]) -> dict[int, Any]:
    return {tag: value for tag, value in values.items() if _serialised({tag: value}, {}, {})}


def _number(value: Any) -> float:
    try:
        return float(value[0] if isinstance(value, tuple) else value)
    except (TypeError, ValueError, IndexError, ZeroDivisionError):
        return math.nan


def _apex_seconds(values: dict[int, Any]) -> float | None:
    """Writers that know no time store 0 here too, so 0 is not taken for one second."""
    stops = _number(values.get(Base.ShutterSpeedValue))
    return 2.0**-stops if 0 < abs(stops) < 24 else None


def _moment(values: dict[int, Any]) -> datetime | None:
    for date, fraction in ((Base.DateTimeOriginal, Base.SubsecTimeOriginal), (Base.DateTime, Base.SubsecTime)):
        digits = re.sub(r"[^0-9]", "", text(values.get(fraction)))
        if found := DATE.match(text(values.get(date))):
            year, month, day, hour, minute, second = map(int, found.groups())
            with suppress(ValueError):
                return datetime(year, month, day, hour, minute, second, int(digits[:6].ljust(6, "0")))
    return None


def _camera(make: str, model: str) -> str | None:
    """Some models repeat the maker's name ("NIKON CORPORATION", "NIKON D750"), and some do not."""
    repeated = model.casefold().startswith(make.casefold().partition(" ")[0])
    return (model if repeated else f"{make} {model}").strip() or None


def _colour_space(exif: Exif, space: Any) -> Profile:
    """Cameras mark Adobe RGB as "not sRGB" with the interoperability index R03, or with the unofficial value 2."""
    if space == 1:
        return Profile(SRGB, srgb_curve())
    if space == 2 or (space == LARGEST_SHORT and text(directory(exif, IFD.Interop).get(1)) == "R03"):
        return Profile(ADOBE_RGB, power_curve(ADOBE_GAMMA))
    return UNDECLARED

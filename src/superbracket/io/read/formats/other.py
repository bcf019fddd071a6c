"""What OpenImageIO reads for us: EXR and Radiance HDR, and also BMP, GIF, JPEG XL, JPEG 2000 and the PNM family."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import IFDRational

from ....colour import SRGB
from ..header import Header, Picture, Unreadable, utf8_name
from ..icc import embedded
from ..profiles import UNDECLARED, Profile, from_chromaticities, from_cicp, linear
from ..tags import describe, portable, positive, text

HDR_HEADER_BYTES = 1 << 16
MAIN_ATTRIBUTES = {
    Base.Make: ("Make", "cameraMake"),
    Base.Model: ("Model", "cameraModel"),
    Base.Orientation: ("Orientation",),
    Base.Artist: ("Artist",),
    Base.Copyright: ("Copyright",),
}
SHOT_ATTRIBUTES = {
    Base.ExposureTime: ("ExposureTime",),
    Base.FNumber: ("FNumber",),
    Base.ISOSpeedRatings: ("Exif:PhotographicSensitivity", "Exif:ISOSpeedRatings", "isoSpeed"),
    Base.FocalLength: ("Exif:FocalLength", "nominalFocalLength"),
    Base.FocalLengthIn35mmFilm: ("Exif:FocalLengthIn35mmFilm",),
    Base.DateTimeOriginal: ("Exif:DateTimeOriginal", "DateTime"),
    Base.LensModel: ("Exif:LensModel", "lensModel"),
}
WHOLE_NUMBERS = (Base.Orientation, Base.ISOSpeedRatings, Base.FocalLengthIn35mmFilm)


def header(path: Path) -> Header:
    with _opened(path) as file:
        spec, kind = file.spec(), file.format_name()
        if kind == "gif" and file.seek_subimage(1, 0):
            raise Unreadable("it is an animation; save each picture as a file of its own")
    if spec.deep:
        raise Unreadable("it holds deep pixels; flatten it first")
    channels = _channels(list(spec.channelnames))
    floating = spec.format.basetype in (oiio.HALF, oiio.FLOAT, oiio.DOUBLE) or spec.format.size() > 2
    sample_type = np.dtype(np.float32 if floating else f"u{spec.format.size()}")
    lines = _hdr_lines(path) if kind == "hdr" else {}

    def decode() -> Picture:
        first, last = min(channels), max(channels)
        with _opened(path) as file:
            samples = file.read_image(0, 0, first, last + 1, "float" if floating else sample_type.name)
            if samples is None:
                raise ValueError(file.geterror())
        in_order = channels == list(range(first, last + 1))
        return Picture(samples if in_order else samples[..., np.subtract(channels, first)], None, kind == "openexr")

    return Header(
        path,
        (spec.height, spec.width),
        describe(portable(_values(spec, MAIN_ATTRIBUTES), _values(spec, SHOT_ATTRIBUTES), {})).tags,
        lines.get("SOFTWARE") or text(spec.getattribute("Software")),
        decode,
        profile=_profile(spec, lines, is_radiance=kind in ("openexr", "hdr")),
        channels=3 if len(channels) >= 3 else 1,
        sample_bytes=sample_type.itemsize,
    )


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageInput.open(utf8_name(path), config)
    if file is None:
        raise ValueError(oiio.geterror())
    try:
        yield file
    finally:
        file.geterror()  # one that is never fetched is printed
        file.close()


def _channels(names: list[str]) -> list[int]:
    """Colour or grey, then alpha. An EXR may hold further layers, or only named ones."""
    for layer in dict.fromkeys(["", *(name[: name.rfind(".") + 1] for name in names)]):
        for wanted in ("RGBA", "RGB", "YA", "Y"):
            if all(layer + letter in names for letter in wanted):
                return [names.index(layer + letter) for letter in wanted]
    if len(names) > 4:
        raise Unreadable("none of its channels are named R, G and B, or Y")
    return list(range(len(names)))


def _hdr_lines(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        start = file.read(HDR_HEADER_BYTES).partition(b"\n\n")[0].decode("latin-1")
    return {name: value.strip() for name, value in re.findall(r"^(\w+)=(.*)", start, re.M)}


def _profile(spec: Any, lines: dict[str, str], is_radiance: bool) -> Profile:
    if is_radiance:
        xy = spec.getattribute("chromaticities") or re.findall(r"-?\d*\.?\d+", lines.get("PRIMARIES", ""))
        return linear(from_chromaticities([float(value) for value in xy]) if len(xy) == 8 else SRGB)
    icc, cicp = spec.getattribute("ICCProfile"), spec.getattribute("CICP")
    return embedded(None if icc is None else bytes(icc), from_cicp(*cicp[:2]) if cicp else UNDECLARED)


def _values(spec: Any, attributes: dict[Base, tuple[str, ...]]) -> dict[int, Any]:
    values: dict[int, Any] = {}
    for tag, names in attributes.items():
        value = next(filter(None, map(spec.getattribute, names)), None)
        if isinstance(value, str):
            values[tag] = value.encode(errors="surrogateescape").decode("latin-1")  # as Pillow would read its bytes
        elif number := positive(value):
            values[tag] = round(number) if tag in WHOLE_NUMBERS else IFDRational(float(f"{number:.6g}"))
    return values

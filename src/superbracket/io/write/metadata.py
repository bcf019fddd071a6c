"""Which of the reference's tags a result keeps.

Only listed tags are copied. So maker notes, thumbnails, crops, focus points and whatever else would be stale, or
private in ways that cannot be foreseen, stay behind.
"""

import struct
from contextlib import suppress
from typing import Any

from PIL.ExifTags import GPS, IFD, Base
from PIL.Image import Exif

from ...colour import SRGB, Primaries
from ...frame import Tags
from ...options import OutputOptions
from ...version import SOFTWARE
from ..read.tags import directory as nested
from .directory import (
    ASCII,
    BYTE,
    DIRECTORY,
    LONG,
    RATIONAL,
    SHORT,
    SIGNED_RATIONAL,
    UNDEFINED,
    Directory,
    packed_value,
    tiff_block,
)

MAX_VALUE_BYTES = 1000  # so that all kept tags together fit in a JPEG segment
UNCALIBRATED = 0xFFFF  # the colour space is in the profile
DOTS_PER_INCH = 300

Listed = dict[int, tuple[int, ...]]  # the tags of each type

# fmt: off
MAIN: Listed = {ASCII: (Base.Make, Base.Model, Base.DateTime, Base.Artist, Base.Copyright)}
SHOT: Listed = {
    ASCII: (Base.DateTimeOriginal, Base.DateTimeDigitized, Base.SubsecTimeOriginal, Base.OffsetTime,
            Base.OffsetTimeOriginal, Base.OffsetTimeDigitized, Base.LensMake, Base.LensModel),
    SHORT: (Base.ISOSpeedRatings, Base.SensitivityType, Base.ExposureProgram, Base.MeteringMode, Base.Flash,
            Base.FocalLengthIn35mmFilm),
    LONG: (Base.RecommendedExposureIndex,),
    RATIONAL: (Base.ExposureTime, Base.FNumber, Base.FocalLength, Base.LensSpecification),
    SIGNED_RATIONAL: (Base.ExposureBiasValue,),
}
SERIAL_NUMBERS: Listed = {ASCII: (Base.BodySerialNumber, Base.LensSerialNumber)}
LOCATION: Listed = {
    ASCII: (GPS.GPSLatitudeRef, GPS.GPSLongitudeRef, GPS.GPSImgDirectionRef, GPS.GPSMapDatum, GPS.GPSDateStamp),
    BYTE: (GPS.GPSAltitudeRef,),
    RATIONAL: (GPS.GPSLatitude, GPS.GPSLongitude, GPS.GPSAltitude, GPS.GPSTimeStamp, GPS.GPSImgDirection,
               GPS.GPSHPositioningError),
}
# fmt: on
RESOLUTION: Directory = {
    Base.XResolution: (RATIONAL, DOTS_PER_INCH),
    Base.YResolution: (RATIONAL, DOTS_PER_INCH),
    Base.ResolutionUnit: (SHORT, 2),
}


def kept_tags(tags: Tags, primaries: Primaries, options: OutputOptions) -> Directory:
    """The main directory, with those of the shot and the location nested in it."""
    kept: Directory = {Base.Software: (ASCII, SOFTWARE.encode())}
    if options.strip_metadata:
        return kept
    exif, main = Exif(), {}
    with suppress(Exception):  # Pillow raises many kinds on a damaged directory
        exif.load(tags.exif)
        main = dict(exif)
    kept |= _copied(main, MAIN) | {Base.Orientation: (SHORT, 1)}
    source = main | nested(exif, IFD.Exif)
    shot = _copied(source, SHOT) | (_copied(source, SERIAL_NUMBERS) if options.keep_location else {})
    if shot:
        kept = with_shot(kept, shot, primaries)
    if options.keep_location and (location := _copied(nested(exif, IFD.GPSInfo), LOCATION)):
        kept[IFD.GPSInfo] = DIRECTORY, location | {GPS.GPSVersionID: (BYTE, (2, 3, 0, 0))}
    return kept


def exif_block(kept: Directory, size: tuple[int, int], primaries: Primaries) -> bytes:
    """EXIF for a JPEG, PNG or AVIF: the kept tags, and those that the standard demands with them."""
    if list(kept) == [Base.Software]:
        return tiff_block(kept)
    picture: Directory = {
        Base.ComponentsConfiguration: (UNDEFINED, bytes([1, 2, 3, 0])),
        Base.ExifImageHeight: (LONG, size[0]),
        Base.ExifImageWidth: (LONG, size[1]),
    }
    return tiff_block(with_shot(kept, picture, primaries) | RESOLUTION | {Base.YCbCrPositioning: (SHORT, 1)})


def with_shot(kept: Directory, shot: Directory, primaries: Primaries) -> Directory:
    """`kept` with more tags in the shot's directory, and with those that such a directory must have."""
    required: Directory = {
        Base.ExifVersion: (UNDEFINED, b"0232"),
        Base.FlashPixVersion: (UNDEFINED, b"0100"),
        Base.ColorSpace: (SHORT, 1 if primaries == SRGB else UNCALIBRATED),
    }
    return kept | {IFD.Exif: (DIRECTORY, within(kept, IFD.Exif) | shot | required)}


def within(kept: Directory, name: IFD) -> Directory:
    return dict(kept[name][1]) if name in kept else {}


def plain_values(kept: Directory) -> dict[int, Any]:
    """The main and the shot's values together, for formats that have no EXIF."""
    return {tag: value for tag, (_, value) in (kept | within(kept, IFD.Exif)).items()}


def _copied(source: dict[int, Any], listed: Listed) -> Directory:
    copied: Directory = {}
    for kind, tags in listed.items():
        for tag in filter(source.__contains__, tags):
            # A value of the wrong type, or 0/0 for "unknown", is left out.
            with suppress(TypeError, ValueError, ArithmeticError, struct.error):
                value = _stored_text(source[tag]) if kind == ASCII else source[tag]
                if value != b"" and len(packed_value(kind, value)[1]) <= MAX_VALUE_BYTES:
                    copied[tag] = kind, value
    return copied


def _stored_text(value: Any) -> bytes:
    """Pillow reads text as Latin-1, so encoding it gives back the file's bytes, which are often UTF-8."""
    stored = value.encode("latin-1") if isinstance(value, str) else b"" + value
    return bytes(stored.split(b"\0")[0].strip()[: MAX_VALUE_BYTES - 1])

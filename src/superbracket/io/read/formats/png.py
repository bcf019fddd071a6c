"""PNG. The chunks are walked here, because tags may follow the pixels and Pillow would decode those to reach them."""

import io
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import imagecodecs

from ..header import TRUNCATED, Header, Picture, Unreadable, check_holds
from ..icc import embedded
from ..profiles import Profile, from_chromaticities, from_cicp, power_curve, srgb_curve
from ..tags import describe, text

MOST_INFLATION = 1032  # deflate's greatest ratio
LARGEST_CHUNK = 1 << 24  # bytes of a profile or a text, inflated
SAMPLES_PER_PIXEL = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
TEXTS = (b"tEXt", b"zTXt", b"iTXt")
WANTED = (b"IHDR", b"eXIf", b"iCCP", b"cICP", b"sRGB", b"gAMA", b"cHRM", *TEXTS)
SRGB_GAMMA = 0.45455  # what writers put in gAMA when they mean sRGB


def header(path: Path) -> Header:
    chunks, pixel_bytes = _chunks(path)
    width, height, bits, colour_type = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    check_holds(height, width, 8 * MOST_INFLATION * pixel_bytes / (SAMPLES_PER_PIXEL[colour_type] * bits))
    tags, software, profile = describe(chunks.get(b"eXIf") or _exif_in_text(chunks))
    return Header(
        path,
        (height, width),
        tags,
        text(chunks.get(b"Software")) or software,
        lambda: Picture(imagecodecs.png_decode(path.read_bytes())),
        profile=_profile(chunks, profile),
        channels=1 if colour_type in (0, 4) else 3,
        sample_bytes=2 if bits == 16 else 1,
    )


def _chunks(path: Path) -> tuple[dict[bytes, bytes], int]:
    """Chunks by type and texts by keyword, and the compressed size of the pixels."""
    chunks: dict[bytes, bytes] = {}
    pixel_bytes = 0
    with path.open("rb") as file:
        file.seek(8)
        while len(start := file.read(8)) == 8:
            length, kind = struct.unpack(">I4s", start)
            if kind == b"IEND":
                return chunks, pixel_bytes
            if not kind.isalpha():
                raise ValueError("a chunk is broken")
            if kind in WANTED and length <= LARGEST_CHUNK:
                with suppress(zlib.error, IndexError):
                    chunks.setdefault(*_unpacked(kind, file.read(length)))
                length = 0
            pixel_bytes += length if kind == b"IDAT" else 0
            file.seek(length + 4, io.SEEK_CUR)
    raise Unreadable(TRUNCATED)


def _unpacked(kind: bytes, body: bytes) -> tuple[bytes, bytes]:
    if kind not in (*TEXTS, b"iCCP"):
        return kind, body
    keyword, _, body = body.partition(b"\0")
    if kind == b"iTXt":
        compressed, body = bool(body[0]), body[2:].split(b"\0", 2)[2]
    else:
        compressed, body = kind != b"tEXt", body[kind != b"tEXt" :]
    if kind in TEXTS and keyword not in (b"Software", b"Raw profile type exif", b"Raw profile type APP1"):
        return b"", b""
    body = zlib.decompressobj().decompress(body, LARGEST_CHUNK) if compressed else body
    return kind if kind == b"iCCP" else keyword, body


def _exif_in_text(chunks: dict[bytes, bytes]) -> bytes | None:
    """ImageMagick, GIMP and darktable write a name, a length and then hexadecimal."""
    lines = (chunks.get(b"Raw profile type exif") or chunks.get(b"Raw profile type APP1", b"")).split()
    with suppress(ValueError):
        return bytes.fromhex(b"".join(lines[2:]).decode())
    return None


def _profile(chunks: dict[bytes, bytes], by_exif: Profile) -> Profile:
    """In the order of precedence that the format sets."""
    if len(cicp := chunks.get(b"cICP", b"")) == 4 and (profile := from_cicp(*cicp[:2])).curve is not None:
        return profile
    primaries, curve = by_exif.primaries, by_exif.curve
    if len(chunks.get(b"cHRM", b"")) == 32:
        xy = [value / 1e5 for value in struct.unpack(">8I", chunks[b"cHRM"])]
        primaries = from_chromaticities(xy[2:] + xy[:2])
    if 0.1 <= (gamma := int.from_bytes(chunks.get(b"gAMA", b"")[:4]) / 1e5) <= 10:
        curve = srgb_curve() if abs(gamma - SRGB_GAMMA) < 1e-3 else power_curve(1 / gamma)
    profile = Profile(curve=srgb_curve()) if b"sRGB" in chunks else Profile(primaries, curve)
    return embedded(chunks.get(b"iCCP"), profile)

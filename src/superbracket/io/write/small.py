"""Small pictures that go into a page, not a file: thumbnails, crops and tiles."""

from ...colour import SRGB, Array, Primaries
from .jpeg import START, encode_band, profile_segment


def encode_jpeg(codes: Array, primaries: Primaries = SRGB, quality: int = 90) -> bytes:
    """(h, w, 3) uint8 as a JPEG with colour at full resolution, no tags, and a profile unless it is sRGB."""
    jpeg = encode_band(codes, quality)
    return jpeg if primaries == SRGB else START + profile_segment(primaries) + jpeg.removeprefix(START)

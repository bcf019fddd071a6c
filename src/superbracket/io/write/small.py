"""Small pictures that go into a page, not a file: thumbnails, crops and tiles."""

from io import BytesIO

from ...colour import SRGB, Array, Primaries


def encode_jpeg(codes: Array, primaries: Primaries = SRGB, quality: int = 90) -> bytes:
    """(h, w, 3) uint8 as a JPEG with colour at full resolution, and no tags."""
    from PIL import Image

    file = BytesIO()
    Image.fromarray(codes).save(file, "JPEG", quality=quality, subsampling="4:4:4")
    return file.getvalue()

"""HEIC, through the extra `heic`. libheif applies the container's rotation; the EXIF flag only repeats it."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from ..header import TRUNCATED, Header, Picture, Unreadable
from ..icc import embedded
from ..orientation import turned_pair
from ..profiles import from_cicp
from ..samples import widened
from ..tags import describe

CHROMA_STEPS = {420: (2, 2), 422: (1, 2)}
BOX = struct.Struct(">I4sQ")  # the size, the kind, and the size again if the first is 1


def header(path: Path) -> Header:
    _check_length(path)
    image = _opened(path)
    info, (width, height) = image.info, image.size
    tags, software, profile = describe(info.get("exif"))
    if nclx := info.get("nclx_profile"):
        declared = from_cicp(nclx["color_primaries"], nclx["transfer_characteristics"])
        profile = profile if declared.curve is None else declared

    def decode() -> Picture:
        image = _opened(path)
        samples = widened(np.asarray(image), info["bit_depth"])
        return Picture(samples, premultiplied=image.premultiplied_alpha, upright=True)

    return Header(
        path,
        turned_pair((height, width), tags.orientation),
        tags,
        software,
        decode,
        profile=embedded(info.get("icc_profile"), profile),
        channels=3 if image.mode.startswith("RGB") else 1,
        sample_bytes=1 if info["bit_depth"] == 8 else 2,
        chroma_step=CHROMA_STEPS.get(info.get("chroma"), (1, 1)),
        lossy=True,
    )


def _check_length(path: Path) -> None:
    """Phones store a photo as tiles, and libheif leaves those past the file's end blank without a word."""
    start, length = 0, path.stat().st_size
    with path.open("rb") as file:
        while file.seek(start) < length:
            size, kind, long_size = BOX.unpack(file.read(BOX.size).ljust(BOX.size, b"\0"))
            size = long_size if size == 1 else size
            if size < 8:  # the last box may run to the end, and some makers append data of their own
                return
            start += size
            if kind == b"mdat" and start > length:
                raise Unreadable(TRUNCATED)


def _opened(path: Path) -> Any:
    try:
        import pillow_heif
    except ImportError:
        raise Unreadable('HEIC needs an extra: run pip install ".[heic]" in the source folder') from None
    return pillow_heif.open_heif(path, convert_hdr_to_8bit=False, hdr_to_16bit=False)

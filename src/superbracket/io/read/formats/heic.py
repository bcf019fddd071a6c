"""HEIC, through the extra `heic`. libheif applies the container's rotation; the EXIF flag only repeats it."""

from pathlib import Path
from typing import Any

import numpy as np

from ..header import Header, Picture, Unreadable
from ..icc import embedded
from ..orientation import turned_pair
from ..profiles import from_cicp
from ..samples import widened
from ..tags import describe
from .whole import check_boxes

CHROMA_STEPS = {420: (2, 2), 422: (1, 2)}


def header(path: Path) -> Header:
    with path.open("rb") as file:
        check_boxes(file)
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


def _opened(path: Path) -> Any:
    try:
        import pillow_heif
    except ImportError:
        raise Unreadable('HEIC needs an extra: run pip install ".[heic]" in the source folder') from None
    return pillow_heif.open_heif(path, convert_hdr_to_8bit=False, hdr_to_16bit=False)

"""WebP."""

import struct
from pathlib import Path

import imagecodecs
from PIL.WebPImagePlugin import WebPImageFile

from ..header import Header, Picture, Unreadable
from ..icc import embedded
from ..tags import describe
from .whole import check_end


def header(path: Path) -> Header:
    with path.open("rb") as file:
        chunks: list[bytes] = []
        end = 8 + int.from_bytes(file.read(12)[4:8], "little")
        check_end(file, end)
        file.seek(12)
        while file.tell() + 8 <= end and len(chunks) < 16:
            kind, length = struct.unpack("<4sI", file.read(8))
            chunks.append(kind)
            file.seek(length + length % 2, 1)
        if b"ANIM" in chunks:
            raise Unreadable("it is an animation; save each picture as a file of its own")
        file.seek(0)
        image = WebPImageFile(file)
    tags, software, profile = describe(image.info.get("exif"))
    lossy = b"VP8L" not in chunks
    return Header(
        path,
        (image.height, image.width),
        tags,
        software,
        lambda: Picture(imagecodecs.webp_decode(path.read_bytes())),
        profile=embedded(image.info.get("icc_profile"), profile),
        chroma_step=(2, 2) if lossy else (1, 1),
        lossy=lossy,
    )

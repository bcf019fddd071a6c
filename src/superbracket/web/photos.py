"""A photo that was dropped on the page."""

import re
import secrets
import threading
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..io.read import Header, read_preview
from ..io.write.small import encode_jpeg
from .disk import discard, new_folder
from .pyramid import Pyramid

THUMBNAIL_SIDE = 320  # pixels
SMALLEST_DECODED = 2  # halvings; less would save no time
NAME_BYTES = 200  # file systems allow 255


def new_id() -> str:
    """Random, so that a tab left over from an earlier server never names something in this one."""
    return secrets.token_hex(6)


def file_name(name: str) -> str:
    """What is left of a name without all that could lead out of a folder, or that some file system refuses."""
    plain = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", name)
    return plain.encode(errors="replace")[-NAME_BYTES:].decode(errors="ignore") or "_"


@dataclass(eq=False)
class Photo:
    name: str  # as the user knows it
    path: Path  # of our copy
    header: Header
    id: str = field(default_factory=new_id)
    rough_exposure: float | None = None  # against the middle of its set, as grouping saw it
    _pyramids: dict[int, Pyramid] = field(default_factory=dict)  # by the level that each starts at
    _decoding: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def thumbnail(self) -> bytes:
        return encode_jpeg(read_preview(self.path, THUMBNAIL_SIDE), quality=80)

    def tile(self, level: int, column: int, row: int) -> bytes:
        """The photo is decoded no larger than the level needs: the whole view takes a sixteenth of its pixels."""
        first = min(level, SMALLEST_DECODED)
        with self._decoding:
            if first not in self._pyramids:
                height, width = (-(-side // 2**first) for side in self.header.size)
                preview = read_preview(self.path, max(height, width))  # a raw one can be smaller
                codes = cv2.resize(preview, (width, height), interpolation=cv2.INTER_CUBIC)
                with new_folder(self.path.parent) as folder:
                    self._pyramids[first] = Pyramid(folder, [codes], (height, width), np.uint8)
        return encode_jpeg(self._pyramids[first].tile(level - first, column, row)[0])

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        for pyramid in list(self._pyramids.values()):
            discard(pyramid.folder)

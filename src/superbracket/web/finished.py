"""A result that waits on disk to be looked at and downloaded."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..io.write.small import encode_jpeg
from ..options import OutputOptions
from ..report import SUFFIXES as REPORT_SUFFIXES
from ..report import write_report
from ..result import Result
from ..scene import Strip
from ..tiles import Progress
from ..tone import plan_toning
from .photos import new_id
from .pyramid import Pyramid

KEPT_TONINGS = 8


class Format(NamedTuple):
    label: str
    suffix: str
    options: dict[str, Any] = {}


FORMATS = {
    "jpg": Format("JPEG photo", ".jpg"),
    "ultra-hdr": Format("JPEG photo for HDR screens", ".jpg", {"gain_map": True}),
    "avif": Format("AVIF photo", ".avif"),
    "png": Format("PNG photo", ".png"),
    "tif": Format("16-bit TIFF photo", ".tif"),
    "dng": Format("DNG for a raw editor", ".dng"),
    "exr": Format("EXR radiance", ".exr"),
    "hdr": Format("HDR radiance", ".hdr"),
    "linear-tif": Format("Float TIFF radiance", ".tif", {"linear": True}),
    "html": Format("Report as a page", ".html"),
    "json": Format("Report as JSON", ".json"),
}


class Finished:
    def __init__(self, result: Result, folder: Path) -> None:
        """Solve the result's pixels into an empty folder."""
        scene = result.scene
        self.id, self.folder, self.report = new_id(), folder, result.report
        self.pyramid = Pyramid(
            folder, (strip.light for strip in scene.strips()), (scene.height, scene.width), np.float32
        )
        self.scene = scene.held(Strip(0, self.pyramid.stored[0]))
        self._toning = lru_cache(KEPT_TONINGS)(partial(plan_toning, self.scene))
        self._planning = threading.Lock()

    def tile(self, level: int, column: int, row: int, options: OutputOptions) -> bytes:
        with self._planning:  # the tiles of a new look are all asked for at once
            toning = self._toning(options.look, options.ev)
        return encode_jpeg(toning.photo(*self.pyramid.tile(level, column, row)), self.scene.primaries)

    def save(self, path: Path, options: OutputOptions, progress: Progress) -> None:
        def strips() -> Iterator[Strip]:
            for strip in self.scene.strips():
                progress("writing", strip.top / self.scene.height)
                yield strip

        result = Result(replace(self.scene, strips=strips), self.report)
        if path.suffix in REPORT_SUFFIXES:
            write_report(result, path)
        else:
            result.save(path, options=options)

"""What a card holds: one `Shot` for each press of the shutter, known by its header alone."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ..colour import Array
from ..errors import SuperbracketError
from ..frame import Tags
from ..io.read import read_header, read_preview
from ..io.read.folders import TWIN_SUFFIX
from ..io.read.suffixes import PHOTO_SUFFIXES
from . import likeness
from .records import STATE_FOLDER, has_record

TWIN_SECONDS = 2.0  # by which the clocks in a raw file and its JPEG may differ


class Unreadable(SuperbracketError):
    """A shot whose header was fine, but whose pixels are not."""

    def __init__(self, shot: "Shot", cause: Exception) -> None:
        super().__init__(str(cause))
        self.shot = shot


@dataclass(eq=False)
class Shot:
    path: Path
    tags: Tags
    size: tuple[int, int]
    is_raw: bool
    raw_twin: Path | None = None

    @cached_property
    def glance(self) -> Array:
        return likeness.glance(self.preview(likeness.SIDE))

    def forget(self) -> None:
        """Drop the glance, so that memory does not grow with the card."""
        vars(self).pop("glance", None)

    def preview(self, side: int) -> Array:
        try:
            return read_preview(self.path, side)
        except SuperbracketError as error:
            raise Unreadable(self, error) from error


def stops(shots: list[Shot]) -> list[float]:
    """Each shot's exposure: by the tags if all have them, and else by the pixels."""
    tagged = [math.log2(exposure) for shot in shots if (exposure := shot.tags.exposure)]
    return tagged if len(tagged) == len(shots) else [likeness.brightness(shot.glance) for shot in shots]


def natural(path: Path) -> list[str | int]:
    """A sorting key that puts 9 before 10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", str(path).lower()))]


def walk(folder: Path, results: Path, problems: list[str]) -> Iterator[Path]:
    """The photos in a folder and below it, without hidden files and the results of any batch."""
    results = results.resolve()
    for root, folders, names in os.walk(folder, onerror=lambda e: problems.append(f"{e.filename}: {e.strerror}")):
        here, holds_results = Path(root), STATE_FOLDER in folders
        folders[:] = [name for name in folders if name[0] not in ".@" and (here / name).resolve() != results]
        for path in (here / name for name in names if name[0] != "."):
            if path.suffix.lower() in PHOTO_SUFFIXES and not (holds_results and has_record(path)):
                yield path


def read_shots(paths: list[Path], problems: list[str], advance: Callable[[float], None]) -> list[Shot]:
    """The shots in order of name. Our own results are no shots, and a raw file and its JPEG are one."""
    by_stem: dict[tuple[Path, str], list[Shot]] = defaultdict(list)
    for done, path in enumerate(paths):
        advance(done / len(paths))
        try:
            header = read_header(path)
        except SuperbracketError as error:
            problems.append(str(error))
            continue
        if not header.ours:
            shot = Shot(path, replace(header.tags, exif=b""), header.size, header.raw)
            by_stem[path.parent, TWIN_SUFFIX.sub("", path.stem.lower())].append(shot)
    shots = [shot for namesakes in by_stem.values() for shot in without_twins(namesakes)]
    return sorted(shots, key=lambda shot: natural(shot.path))


def without_twins(namesakes: list[Shot]) -> list[Shot]:
    kept: list[Shot] = []
    for shot in sorted(namesakes, key=lambda shot: (shot.is_raw, shot.path)):
        twin = next((other for other in kept if are_twins(other, shot)), None)
        if twin is None:
            kept.append(shot)
        elif shot.is_raw:
            twin.raw_twin = shot.path
    return kept


def are_twins(one: Shot, other: Shot) -> bool:
    if one.tags.taken and other.tags.taken:
        return abs((one.tags.taken - other.tags.taken).total_seconds()) <= TWIN_SECONDS
    return one.is_raw != other.is_raw

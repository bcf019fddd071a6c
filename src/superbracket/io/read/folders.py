"""Which files of a folder are photos."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...errors import SuperbracketError
from ...frame import Source
from .files import blaming, format_of, read_header
from .header import Unreadable
from .suffixes import PHOTO_SUFFIXES, RAW_SUFFIXES

TWIN_SUFFIX = re.compile(r"\.raw-\d\d.*")  # phones name twins X.RAW-01.COVER.jpg and X.RAW-02.ORIGINAL.dng


def find_photos(sources: Source | Iterable[Source]) -> list[Source]:
    """The sources in their order, with each folder replaced by its photos. Named files are never passed over."""
    photos: list[Source] = []
    for source in listed(sources):
        if isinstance(source, str | os.PathLike):
            path = Path(source)
            with blaming(path):
                photos += _photos_in(path) if path.is_dir() else [path]
        else:
            photos.append(source)
    return photos


def listed(sources: Source | Iterable[Source]) -> list[Source]:
    """One source stands for a list of one, and a stack of pictures for a list of them."""
    one_picture = isinstance(sources, np.ndarray) and (sources.ndim < 3 or sources.ndim == 3 and sources.shape[2] <= 4)
    if one_picture or isinstance(sources, str | os.PathLike) or not isinstance(sources, Iterable):
        return [sources]  # type: ignore[list-item]
    return list(sources)


def _photos_in(folder: Path) -> list[Path]:
    candidates = sorted(filter(_is_named_as_photo, folder.iterdir()), key=_natural_order)
    # Our own DNG may be named after a JPEG that it was made from, so it is nobody's twin.
    raws = {path for path in candidates if path.suffix.lower() in RAW_SUFFIXES and not read_header(path).ours}
    shots = {_shot(path) for path in raws}
    photos = [path for path in candidates if path in raws or (_shot(path) not in shots and not read_header(path).ours)]
    if not photos:
        but = ", only superbracket's own results; name them to use them" if candidates else ""
        raise SuperbracketError(f"There are no photos in {folder}{but}")
    return photos


def _is_named_as_photo(path: Path) -> bool:
    """By the suffix, so that a damaged photo is noticed, and a video's thumbnail or a backup is left alone."""
    if path.name.startswith(".") or path.is_dir():
        return False
    if path.suffix:
        return path.suffix.lower() in PHOTO_SUFFIXES
    with suppress(OSError, Unreadable):
        return format_of(path) is not None
    return False


def _shot(path: Path) -> str:
    return TWIN_SUFFIX.sub("", path.stem.casefold())


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name

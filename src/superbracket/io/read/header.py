"""What a format's reader finds out before, and by, decoding a file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...colour import Array
from ...frame import Sensor, Tags
from ...version import NAME
from .profiles import UNDECLARED, Profile

TRUNCATED = "the file is truncated"


class Unreadable(Exception):
    """Why a file cannot be used. `files.blaming` adds its name."""


@dataclass(frozen=True, eq=False)
class Picture:
    """Pixels the way up that the file stores them: grey or RGB, then perhaps alpha."""

    samples: Array
    sensor: Sensor | None = None
    premultiplied: bool = False
    upright: bool = False  # the codec has already turned them


@dataclass(frozen=True, eq=False)
class Header:
    """What is known of a photo without decoding it."""

    path: Path
    stored_size: tuple[int, int]  # height and width before the orientation is applied
    tags: Tags
    software: str
    decode: Callable[[], Picture] = field(repr=False)
    thumbnail: Callable[[int], Picture | None] | None = field(default=None, repr=False)  # at least this long, quickly
    profile: Profile = UNDECLARED
    raw: bool = False
    array: bool = False  # the caller gave pixels, and `path` is only their name
    channels: int = 3  # of the frame, without alpha
    sample_bytes: int = 1
    chroma_step: tuple[int, int] = (1, 1)  # as stored
    lossy: bool = False
    quantisation: float | None = None
    gain: float = 1.0  # by which a DNG asks to be brightened

    @property
    def size(self) -> tuple[int, int]:
        """Upright height and width."""
        height, width = self.stored_size
        return (width, height) if self.tags.orientation > 4 else (height, width)

    @property
    def ours(self) -> bool:
        """Whether superbracket wrote the file."""
        return self.software.startswith(NAME)

    @property
    def frame_bytes(self) -> int:
        return self.stored_size[0] * self.stored_size[1] * self.channels * self.sample_bytes


def check_holds(height: int, width: int, most_pixels: float) -> None:
    """Refuse a size that the file's bytes could not encode, before memory is set aside for it."""
    if height * width > most_pixels:
        raise Unreadable(f"it claims {width} × {height} pixels, more than the file holds")


def utf8_name(path: Path) -> str:
    """For libraries that take nothing else."""
    try:
        return str(path).encode().decode()
    except UnicodeError:
        raise Unreadable("its path is not valid UTF-8; rename it") from None

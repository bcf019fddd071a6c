"""What every format's writer is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from typing import BinaryIO, Generic, TypeVar

from ...colour import Array
from ...options import OutputOptions
from ...scene import Scene, Strip
from ...tiles import in_background
from ...tone import Toning
from .directory import Directory
from .metadata import exif_block, kept_tags

BAND_ROWS = 64  # whole blocks of every format: eight JPEG restart intervals, four EXR chunks

Encoded = TypeVar("Encoded")


@dataclass(eq=False)
class Job:
    scene: Scene
    options: OutputOptions
    plan_toning: Callable[[], Toning]
    notes: list[str] = field(default_factory=list)

    @property
    def size(self) -> tuple[int, int]:
        return self.scene.height, self.scene.width

    @cached_property
    def tags(self) -> Directory:
        return kept_tags(self.scene.tags, self.scene.primaries, self.options)

    @property
    def exif(self) -> bytes:
        return exif_block(self.tags, self.size, self.scene.primaries)

    @cached_property
    def toning(self) -> Future[Toning]:
        """Planned only if a format asks, while the first strips are solved."""
        return in_background(self.plan_toning)


class Sink(ABC, Generic[Encoded]):
    """Writes one file from bands of `BAND_ROWS` rows."""

    def __init__(self, file: BinaryIO, job: Job) -> None:
        self.file, self.job = file, job

    @abstractmethod
    def encode(self, band: Strip) -> Encoded:
        """The costly part. It runs on any thread, in any order."""

    @abstractmethod
    def write(self, encoded: Encoded) -> None:
        """Take the encoded bands from top to bottom."""

    @abstractmethod
    def finish(self) -> None:
        """Complete the file."""

    def close(self) -> None:
        """Let go of the file, complete or not."""
        self.file.close()


class PhotoSink(Sink[Encoded]):
    """A sink for a format that holds a toned picture."""

    def __init__(self, file: BinaryIO, job: Job) -> None:
        super().__init__(file, job)
        self.toning = job.toning

    def photo(self, band: Strip, bits: int = 8) -> Array:
        return self.toning.result().photo(band.light, (band.top, 0), self.job.size, bits=bits)

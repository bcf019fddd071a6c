"""Decode photos in the background, while a new process is still importing what will merge them."""

from collections.abc import Callable, Iterable
from concurrent.futures import wait

from ...frame import Frame, Source
from ...tiles import in_background
from .folders import find_photos
from .frames import read_frames

POLL_SECONDS = 0.05  # between reports of progress


class ReadAhead(list[Source]):
    """A list of photos whose reading has begun. What goes wrong is raised by `frames`."""

    def __init__(self, photos: Iterable[Source], memory: int | None) -> None:
        super().__init__(photos)
        self._shares = [0.0]
        self._reading = in_background(
            lambda: read_frames(find_photos(self), memory=memory, advance=self._shares.append)
        )

    def frames(self, advance: Callable[[float], None]) -> list[Frame]:
        while wait([self._reading], POLL_SECONDS).not_done:
            advance(self._shares[-1])
        return self._reading.result()

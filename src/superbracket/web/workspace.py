"""All that the page knows. It lives here and not in the browser, so a reload loses nothing."""

import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from statistics import median_high
from typing import Self

from ..batch import find_sets
from ..errors import SuperbracketError
from ..io.read import read_header
from .disk import discard
from .photos import Photo, file_name
from .sets import LOOSE, PageSet, Settings

MAX_PHOTOS = 20_000  # several full cards


class Workspace:
    """Keeps copies of photos, and results, in an empty folder that it removes at the end."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.photos: dict[str, Photo] = {}
        self.sets: dict[str, PageSet] = {}
        self.arrived: list[Photo] = []  # and not yet grouped
        self.merging, self.exporting = ThreadPoolExecutor(1), ThreadPoolExecutor(1)  # each job uses every core
        self._folders: dict[str, Path] = {}
        self._numbers = count()  # sets are listed in the order of their folders
        self._grouping = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for page_set in list(self.sets.values()):
            page_set.cancel()
        for queue in (self.merging, self.exporting):
            queue.shutdown(wait=False)
        discard(self.root)

    def place_for(self, name: str, folder: str) -> Path:
        """A new, empty file. `folder` is only a label: photos with the same one lie together, as grouping needs."""
        if len(self.photos) >= MAX_PHOTOS:
            raise SuperbracketError(f"The page holds at most {MAX_PHOTOS:,} photos. For more, use superbracket batch")
        if folder not in self._folders or (self._folders[folder] / file_name(name)).exists():
            self._folders[folder] = self.root / str(next(self._numbers))
            self._folders[folder].mkdir()
        path = self._folders[folder] / file_name(name)
        path.touch(exist_ok=False)
        return path

    def admit(self, name: str, path: Path) -> None:
        header = read_header(path)
        if header.ours:
            raise SuperbracketError(f"{name} is a result of superbracket, so it is not used as a frame")
        photo = Photo(name, path, header)
        self.photos[photo.id] = photo
        self.arrived.append(photo)

    def group(self) -> list[str]:
        """Sort the photos that have arrived into sets. Returns a sentence for each that could not be read."""
        with self._grouping:
            by_path = {photo.path: photo for photo in list(self.arrived)}
            try:
                survey = find_sets(by_path)
            finally:  # photos that make grouping fail must not spoil the next drop too
                del self.arrived[: len(by_path)]
                self._folders = {}
            for found in survey.sets:
                for path, stops in zip(found.paths, found.stops, strict=True):
                    by_path[path].rough_exposure = 2 ** (stops - median_high(found.stops))
                settings = Settings(command="correct" if found.kind == "pair" else "merge")
                self._add(PageSet([by_path.pop(path) for path in found.paths], found.kind, settings))
            if survey.singles:
                self._add_loose([by_path.pop(path) for path in survey.singles], used=not survey.sets)
            for twin_or_unreadable in by_path.values():
                self._forget(twin_or_unreadable)
            return survey.problems

    def _add(self, page_set: PageSet) -> PageSet:
        self.sets[page_set.id] = page_set
        return page_set

    def _add_loose(self, photos: list[Photo], *, used: bool) -> None:
        """Photos that were dropped on their own are meant to be used, and the odd ones on a card are not."""
        untouched = [other for other in list(self.sets.values()) if other.kind == LOOSE and other.job is None]
        loose = untouched[0] if untouched else self._add(PageSet([], LOOSE, Settings()))
        loose.photos = loose.photos + photos
        if not used:
            loose.change({"left_out": loose.settings.left_out + [photo.id for photo in photos]})

    def join(self, page_set: PageSet) -> None:
        """Move a set's photos to the set before it."""
        order = list(self.sets.values())
        if page_set is order[0]:
            raise SuperbracketError("There is no set above this one")
        earlier = order[order.index(page_set) - 1]
        earlier.check_idle()
        earlier.photos, page_set.photos = earlier.photos + page_set.photos, []
        earlier.change({"left_out": earlier.settings.left_out + page_set.settings.left_out})
        self.remove(page_set)

    def remove(self, page_set: PageSet) -> None:
        del self.sets[page_set.id]
        page_set.discard_result()
        for photo in page_set.photos:
            self._forget(photo)

    def _forget(self, photo: Photo) -> None:
        del self.photos[photo.id]
        photo.discard()

    def in_users_words(self, message: str) -> str:
        """The user knows files by their names, and nothing of where their copies lie."""
        return re.sub(re.escape(f"{self.root}{os.sep}") + r"\w+[/\\]", "", message)

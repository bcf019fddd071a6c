"""A set of photos on the page: what the user chose for it, and what came of it."""

from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ..correcting import correct
from ..errors import OptionError, SuperbracketError
from ..merging import merge
from ..options import Look, MergeOptions, OutputOptions, check_choices
from ..result import Result
from ..tiles import Progress
from .disk import discard, new_folder
from .finished import FORMATS, Finished
from .jobs import Job
from .photos import Photo, file_name, new_id

LOOSE = "loose"  # the kind of a set that holds the photos which belong to no other


@dataclass(frozen=True)
class Settings:
    """The page's controls, under their names there. Photos are named by their ids."""

    command: Literal["merge", "correct"] = "merge"
    scale: Literal[1, 2, 3, 4] = MergeOptions.scale
    keep_highlights: Literal[False, True] = False
    thorough: Literal[False, True] = False
    reference: str | None = None
    left_out: list[str] = field(default_factory=list)
    look: Look | None = None
    ev: float = 0.0
    format: str = "jpg"

    def __post_init__(self) -> None:
        check_choices(self)
        if self.format not in FORMATS:
            raise OptionError(f"format must be one of {', '.join(FORMATS)}")
        self.output_options()

    def output_options(self) -> OutputOptions:
        return OutputOptions(look=self.look, ev=self.ev, **FORMATS[self.format].options)


@dataclass(frozen=True)
class Recipe:
    """All that decides a result's pixels."""

    command: str
    photos: list[Photo]
    options: dict[str, Any]

    def follow(self, progress: Progress) -> Result:
        paths = [photo.path for photo in self.photos]
        if self.command == "merge":
            return merge(paths, progress=progress, stream=True, **self.options)
        return correct(*paths, progress=progress, stream=True, **self.options)


@dataclass(eq=False)
class PageSet:
    photos: list[Photo]
    kind: str
    settings: Settings
    id: str = field(default_factory=new_id)
    job: Job | None = None  # the latest
    finished: tuple[Recipe, Finished] | None = None
    download: Path | None = None

    @property
    def is_busy(self) -> bool:
        return self.job is not None and self.job.is_active

    def change(self, changes: dict[str, Any]) -> None:
        settings = replace(self.settings, **changes)
        left_out = [photo.id for photo in self.photos if photo.id in settings.left_out]
        usable = [photo.id for photo in self.photos if photo.id not in left_out]
        reference = settings.reference if settings.reference in usable else None
        self.settings = replace(settings, left_out=left_out, reference=reference)

    def recipe(self) -> Recipe:
        chosen = self.settings
        photos = [photo for photo in self.photos if photo.id not in chosen.left_out]
        if chosen.command == "correct":
            return Recipe("correct", photos, {"keep_highlights": chosen.keep_highlights, "thorough": chosen.thorough})
        reference = next((photo.path for photo in photos if photo.id == chosen.reference), None)
        return Recipe("merge", photos, {"scale": chosen.scale, "reference": reference})

    def run(self, queue: Executor, root: Path) -> None:
        """Merge or correct. An earlier result stays until the new one is whole."""
        self.check_idle()
        recipe = self.recipe()
        if not recipe.photos:
            raise SuperbracketError("Every frame is left out. Tick the ones to use")

        def work(progress: Progress) -> None:
            with new_folder(root) as folder:
                finished = Finished(recipe.follow(progress), folder)
                progress("finishing", 1)
            earlier, self.finished, self.download = self.finished, (recipe, finished), None
            if earlier is not None:
                discard(earlier[1].folder)

        self.job = Job(work, queue)

    def export(self, queue: Executor) -> None:
        """Write the result in the chosen format and look, as `download`."""
        self.check_idle()
        if self.finished is None:
            raise SuperbracketError("This set has no result yet")
        (recipe, finished), settings = self.finished, self.settings
        ending = {"merge": "merged", "correct": "corrected"}[recipe.command] + FORMATS[settings.format].suffix
        path = finished.folder / file_name(f"{recipe.photos[0].path.stem}-{ending}")
        if self.download is not None:
            self.download.unlink(missing_ok=True)
        self.download = None

        def work(progress: Progress) -> None:
            finished.save(path, settings.output_options(), progress)
            self.download = path

        self.job = Job(work, queue)

    def check_idle(self) -> None:
        if self.is_busy:
            raise SuperbracketError("This set is being worked on. Wait for it, or cancel")

    def cancel(self) -> None:
        if self.job is not None:
            self.job.cancel()

    def discard_result(self) -> None:
        self.cancel()
        if self.finished is not None:
            discard(self.finished[1].folder)

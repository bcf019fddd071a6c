"""From photos to the sets among them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import SuperbracketError
from ..tiles import Progress, Stages, threaded
from . import grouping, patterns
from .grouping import Run
from .shots import Shot, Unreadable, natural, read_shots, stops, walk

Kind = Literal["bracket", "burst", "pair"]
BLUR_SIDE = 1024  # pixels; a shake that spoils a photo still shows at this size


@dataclass(frozen=True)
class PhotoSet:
    """Photos that make one result. A pair is for `correct`, and the others are for `merge`."""

    paths: tuple[Path, ...]  # in shooting order; the raw files if every shot has one
    kind: Kind
    stops: tuple[float, ...]  # each exposure against the darkest; rough where tags are missing
    pixels: int  # of one frame

    @property
    def summary(self) -> str:
        """Such as "bracket of 5 over 8.0 stops"."""
        count = len(self.paths)
        if self.kind == "pair":
            return "dark and blurred pair" if count == 2 else f"{count - 1} dark shots and a blurred one"
        return f"burst of {count}" if self.kind == "burst" else f"bracket of {count} over {max(self.stops):.1f} stops"


@dataclass(frozen=True)
class Survey:
    sets: list[PhotoSet]
    singles: list[Path]  # shots that belong to no set
    problems: list[str]  # a sentence for each file that could not be read


def find_sets(
    paths: Iterable[str | os.PathLike[str]], *, group_size: int | None = None, progress: Progress | None = None
) -> Survey:
    """Group photo files. Photos in different folders stay apart, and `group_size` cuts by count alone."""
    stages, problems = Stages(progress), list[str]()
    with stages.stage("reading tags", 0, 0.3) as advance:
        shots = read_shots([Path(path) for path in paths], problems, advance)
    streams = grouping.streams(shots)
    runs = streams if group_size else [session for stream in streams for session in grouping.sessions(stream)]
    sets: list[PhotoSet] = []
    singles: list[Path] = []
    with stages.stage("grouping", 0.3, 1) as advance:
        for done, part in enumerate(threaded(lambda run: survey_run(run, group_size), runs), 1):
            sets += part.sets
            singles += part.singles
            problems += part.problems
            advance(done / len(runs))
    return Survey(sorted(sets, key=lambda found: natural(found.paths[0])), sorted(singles, key=natural), problems)


def survey_folder(
    folder: Path, results: Path, *, group_size: int | None = None, progress: Progress | None = None
) -> Survey:
    """Group the photos in a folder and its subfolders, leaving out the folder of `results`."""
    if not folder.is_dir():
        raise SuperbracketError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}")
    problems: list[str] = []
    paths = list(walk(folder, results, problems))
    if not paths and not problems:
        raise SuperbracketError(f"{folder} holds no photos")
    survey = find_sets(paths, group_size=group_size, progress=progress)
    survey.problems.extend(problems)
    return survey


def survey_run(shots: Run, group_size: int | None) -> Survey:
    problems: list[str] = []
    try:
        while True:
            try:
                runs = counted(shots, group_size) if group_size else grouping.sets_in(shots)
                sets, taken = [described(run) for run in runs], {shot for run in runs for shot in run}
                return Survey(sets, [shot.path for shot in shots if shot not in taken], problems)
            except Unreadable as error:
                problems.append(str(error))
                shots = [shot for shot in shots if shot is not error.shot]
    finally:
        for shot in shots:
            shot.forget()


def counted(shots: Run, size: int) -> list[Run]:
    return [shots[start : start + size] for start in range(0, len(shots) - size + 1, size)]


def described(run: Run) -> PhotoSet:
    levels = stops(run)
    raws = [shot.raw_twin for shot in run if shot.raw_twin]
    paths = raws if len(raws) == len(run) else [shot.path for shot in run]
    height, width = run[0].size
    return PhotoSet(tuple(paths), kind_of(run, levels), tuple(x - min(levels) for x in levels), height * width)


def kind_of(run: Run, levels: list[float]) -> Kind:
    if patterns.span(levels) < patterns.BRACKET_SPAN:
        return "burst"
    *darks, bright = sorted(range(len(run)), key=levels.__getitem__)
    if patterns.span([levels[dark] for dark in darks]) > patterns.SAME:
        return "bracket"
    return "pair" if is_blurred(run[bright], run[darks[0]]) else "bracket"


def is_blurred(bright: Shot, dark: Shot) -> bool:
    from ..pair import is_blurred_pair

    return is_blurred_pair(dark.preview(BLUR_SIDE), bright.preview(BLUR_SIDE))

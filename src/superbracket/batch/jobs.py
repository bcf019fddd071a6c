"""One set's work, as a thread here or a worker elsewhere does it."""

import gc
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from ..correcting import correct
from ..io.read.preview import shrunk
from ..merging import merge
from ..options import CorrectOptions, MergeOptions, OutputOptions
from ..report.markup import data_address
from ..result import Result
from ..scene import Scene
from ..tiles import Progress
from ..tone import Toning, plan_toning
from .records import Record, digest_of, stamp_of
from .sets import PhotoSet

THUMBNAIL_SIDE = 480  # pixels


class State(StrEnum):
    MADE = "made"
    FINISHED = "already finished"
    KEPT = "kept"
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    photos: PhotoSet
    path: Path
    state: State
    notes: list[str] = field(default_factory=list)  # what the merge said, or why the set was kept or failed


@dataclass(frozen=True)
class Job:
    """All that a worker needs. Its paths are absolute, and it writes `draft` alone, so it can safely run twice."""

    photos: PhotoSet
    draft: Path
    recipe: str
    merging: MergeOptions
    output: OutputOptions
    toning: Toning | None = None


def estimate(job: Job, progress: Progress | None) -> Result:
    """The set's result, with its pixels yet to be solved."""
    paths = job.photos.paths
    if job.photos.kind == "pair":
        return correct(*paths, options=CorrectOptions(memory=job.merging.memory), progress=progress, stream=True)
    return merge(paths, job.merging, progress=progress, stream=True)


def make(job: Job, progress: Progress | None) -> Record:
    gc.collect()  # frames that the last set left in reference cycles
    result = estimate(job, progress)
    result.save(job.draft, options=replace(job.output, overwrite=True), toning=job.toning)
    picture = thumbnail(result.scene, job)
    return Record(job.recipe, digest_of(job.draft), stamp_of(job.draft), result.report.notes, picture)


def thumbnail(scene: Scene, job: Job) -> str:
    toning = job.toning.moved_to(scene) if job.toning else plan_toning(scene, job.output.look, job.output.ev)
    return data_address(toning.photo(shrunk(scene.overview, THUMBNAIL_SIDE)), scene.primaries, quality=75)

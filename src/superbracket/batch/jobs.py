"""One set's work, as a thread here or a worker elsewhere does it."""

import gc
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from ..colour import Array, decode_srgb
from ..correcting import correct
from ..io.read.preview import shrunk
from ..merging import merge
from ..options import CorrectOptions, MergeOptions, OutputOptions
from ..report.markup import data_address
from ..result import Result
from ..scene import Scene, Strip
from ..tiles import Progress
from ..tone import Toning, plan_toning
from .records import Record, digest_of, stamp_of
from .sets import PhotoSet

THUMBNAIL_SIDE = 480  # pixels
MIDTONES = np.arange(64, 192)  # codes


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
    correcting: CorrectOptions
    output: OutputOptions
    toning: Toning | None = None


def estimate(job: Job, progress: Progress | None) -> Result:
    """The set's result, with its pixels yet to be solved."""
    paths = job.photos.paths
    if job.photos.kind == "pair":
        return correct(*paths, options=job.correcting, progress=progress, stream=True)
    return merge(paths, job.merging, progress=progress, stream=True)


def unit(result: Result) -> float:
    """How much the result overstates the light, against what its reference's tags and codes imply for any set.

    Radiance is 1 where the reference saturates, but a fitted response is least sure up there: two fits of one camera
    can differ by a quarter. The midtones are sure. Tags are nominal, so their error is averaged over the frames.
    """
    report, reference = result.report, result.scene.tags.exposure
    errors = [
        f.tags.exposure / f.exposure / reference for f in report.frames if f.tags.exposure and f.exposure and reference
    ]
    stops = float(np.log2(errors).mean()) if errors else 0.0
    if report.response_source == "fitted" and report.response is not None:
        stops += float(np.log2(report.response[MIDTONES] / decode_srgb(MIDTONES / 255)[:, None]).mean())
    return float(2**stops)


def make(job: Job, progress: Progress | None) -> Record:
    gc.collect()  # frames that earlier sets left in reference cycles
    result = estimate(job, progress)
    scene, notes, samples = result.scene, result.report.notes, list[Array]()
    if job.toning:
        job = replace(job, toning=replace(job.toning, scale=job.toning.scale / unit(result)))
    if job.toning and not scene.tags.exposure:
        notes.append("These photos have no exposure tags, so their brightness may not match the other sets'.")
    result.scene = replace(scene, strips=lambda: sampled(scene, samples))
    result.save(job.draft, options=replace(job.output, overwrite=True), toning=job.toning)
    return Record(job.recipe, digest_of(job.draft), stamp_of(job.draft), notes, thumbnail(scene, samples, job))


def sampled(scene: Scene, samples: list[Array]) -> Iterator[Strip]:
    """Pass the strips on to the writer, and keep enough of their pixels for a thumbnail."""
    step = max(1, max(scene.height, scene.width) // (2 * THUMBNAIL_SIDE))
    for strip in scene.strips():
        samples.append(strip.light[-strip.top % step :: step, ::step].copy())
        yield strip


def thumbnail(scene: Scene, samples: list[Array], job: Job) -> str:
    toning = job.toning.moved_to(scene) if job.toning else plan_toning(scene, job.output.look, job.output.ev)
    return data_address(shrunk(toning.photo(np.vstack(samples)), THUMBNAIL_SIDE), scene.primaries, quality=75)

"""A batch from start to end: decide what each set needs, have it made, and put it in place."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil

from ..errors import OptionError, SuperbracketError, explain
from ..io.write import check_target, written_by_us
from ..options import BatchOptions, CorrectOptions, MergeOptions, OutputOptions
from ..tiles import Progress, Stages
from ..version import SOFTWARE
from . import records, same_look, sheet
from .jobs import Job, Outcome, State, make
from .records import STATE_FOLDER, Record
from .sets import PhotoSet, Survey
from .workers import Workers, cluster_workers, local_workers

LOOK_SHARE = 0.1  # of the progress, for planning one look


def run(
    survey: Survey,
    folder: Path,
    results: Path,
    options: BatchOptions | None = None,
    merging: MergeOptions | None = None,
    output: OutputOptions | None = None,
    *,
    progress: Progress | None = None,
    announce: Callable[[Outcome], None] = lambda outcome: None,
) -> list[Outcome]:
    """Finish the sets that `survey_folder` found in `folder`, and write a contact sheet. A bad set stops no other."""
    options, merging, output = options or BatchOptions(), merging or MergeOptions(), output or OutputOptions()
    if options.same_look and (options.format in ("exr", "hdr", "dng") or output.linear):
        merging, options = replace(merging, absolute=True), replace(options, same_look=False)
    paths = result_paths(survey.sets, folder, results, options.format)
    used = [*survey.singles, *(path for found in survey.sets for path in found.paths), *merging.dark, *merging.flat]
    check_clashes(paths, used, folder, results)

    outcomes: dict[Path, Outcome] = {}

    def settle(outcome: Outcome) -> None:
        outcomes[outcome.path] = outcome
        announce(outcome)

    with drafts_folder(results) as drafts:
        check_target(results / sheet.NAME, overwrite=output.overwrite)
        jobs = plan_jobs(survey.sets, drafts, options, merging, output)
        due = []
        for photos, job, path in zip(survey.sets, jobs, paths, strict=True):
            if verdict := reason_to_leave(path, job):
                settle(Outcome(photos, path, *verdict))
            else:
                due.append((photos, job, path))
        samples = same_look.sample(jobs) if options.same_look else []
        with closing(made([job for _, job, _ in due], samples, options.scheduler, Stages(progress))) as finished:
            for place, future in finished:
                photos, job, path = due[place]
                settle(Outcome(photos, path, *put_in_place(future, job, path)))
    ordered = [outcomes[path] for path in paths]
    sheet.write_sheet(results, ordered, survey)
    return ordered


def result_paths(sets: list[PhotoSet], folder: Path, results: Path, suffix: str) -> list[Path]:
    """Each set's first frame, in its subfolder. Of a.jpg and a.png, the second keeps its suffix in the name."""
    paths: dict[str, Path] = {}
    for found in sets:
        first = results / found.paths[0].relative_to(folder)
        path = first.with_suffix(f".{suffix}")
        while str(path).casefold() in paths:
            path = path.with_stem(f"{path.stem}-{first.suffix[1:]}")
        paths[str(path).casefold()] = path
    return list(paths.values())


def check_clashes(paths: list[Path], used: list[Path], folder: Path, results: Path) -> None:
    """Whatever the walk came upon is an input, even a raw file's unused JPEG twin."""
    inputs, walked = {path.resolve() for path in used}, folder.resolve()
    is_skipped = walked in results.resolve().parents
    for path in filter(Path.exists, paths):
        was_walked = not is_skipped and walked in path.resolve().parents
        if path.resolve() in inputs or (was_walked and not records.has_record(path) and not written_by_us(path)):
            raise SuperbracketError(f"Cannot write {path}: it is also an input. Choose another folder for the results")


@contextmanager
def drafts_folder(results: Path) -> Iterator[Path]:
    """Where results grow, out of sight. Those of a batch that was killed are cleared away."""
    state = results.resolve() / STATE_FOLDER
    for old in state.glob("drafts-*-*"):
        if not psutil.pid_exists(int(old.name.split("-")[1])):
            shutil.rmtree(old, ignore_errors=True)
    drafts = state / f"drafts-{os.getpid()}-{secrets.token_hex(4)}"
    try:
        drafts.mkdir(parents=True)
    except OSError as error:
        raise SuperbracketError(f"Cannot write in {results}: {error.strerror}") from error
    try:
        yield drafts
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def plan_jobs(
    sets: list[PhotoSet], drafts: Path, options: BatchOptions, merging: MergeOptions, output: OutputOptions
) -> list[Job]:
    if merging.reference is not None:
        raise OptionError("a batch chooses each set's reference itself")
    response = Path(merging.response).resolve() if merging.response and Path(merging.response).is_file() else None
    dark, flat = (tuple(path.resolve() for path in paths) for paths in (merging.dark, merging.flat))
    merging = replace(merging, response=response or merging.response, dark=dark, flat=flat)

    shared = [*dark, *flat, *([response] if response else [])]
    if options.same_look:
        shared += [path for found in same_look.sample(sets) for path in found.paths]
    settings = SOFTWARE, replace(merging, memory=None), replace(output, overwrite=False), stamps(shared)

    def recipe(found: PhotoSet) -> str:
        treatment = "thorough pair" if found.kind == "pair" and options.thorough else found.kind
        return hashlib.sha256(ascii((settings, treatment, stamps(list(found.paths)))).encode()).hexdigest()

    return [
        Job(
            replace(found, paths=tuple(path.absolute() for path in found.paths)),
            drafts / f"{place}.{options.format}",
            recipe(found),
            merging,
            CorrectOptions(thorough=options.thorough, memory=merging.memory),
            output,
        )
        for place, found in enumerate(sets)
    ]


def stamps(paths: list[Path]) -> list[tuple[str, str | None]]:
    """By name alone, because a card is not always mounted in the same place."""
    return [(path.name, records.stamp_of(path) if path.exists() else None) for path in paths]


def reason_to_leave(path: Path, job: Job) -> tuple[State, list[str]] | None:
    """None if the result is to be made."""
    if not path.exists():
        return None
    if not path.is_file():
        return State.FAILED, [f"Cannot write {path}: it is not a file"]
    known, stamp = records.read_records(path), records.stamp_of(path)
    if any((record.recipe, record.stamp) == (job.recipe, stamp) for record in known):
        return State.FINISHED, []
    if record := records.untouched(path):
        return (State.FINISHED, []) if record.recipe == job.recipe else None
    if job.output.overwrite:
        return None
    if known:
        return State.KEPT, ["It was edited since it was made. Delete it, or add --overwrite, to have it made again."]
    if written_by_us(path):
        return State.KEPT, ["No batch has a record of it, so it may have been edited. Add --overwrite to replace it."]
    return State.FAILED, [f"Cannot write {path}: it exists, and superbracket did not write it. Add --overwrite"]


def made(
    jobs: list[Job], samples: list[Job], scheduler: str | None, stages: Stages
) -> Generator[tuple[int, Future[Record]], None, None]:
    if not jobs:
        return
    memory = jobs[0].merging.memory
    with cluster_workers(scheduler, memory) if scheduler else local_workers([*jobs, *samples], memory) as workers:
        if samples:
            with stages.stage("choosing one look", 0, LOOK_SHARE) as advance:
                jobs = with_one_look(jobs, samples, workers, advance)
        with stages.stage("merging", LOOK_SHARE if samples else 0, 1) as advance:
            yield from workers.each(make, jobs, advance)


def with_one_look(jobs: list[Job], samples: list[Job], workers: Workers, advance: Callable[[float], None]) -> list[Job]:
    futures = [future for _, future in sorted(workers.each(same_look.outline, samples, advance))]
    scenes = [future.result() for future in futures if not future.exception()] or [futures[0].result()]
    toning = same_look.shared_toning(scenes, jobs[0].output)
    return [replace(job, toning=toning) for job in jobs]


def put_in_place(future: Future[Record], job: Job, path: Path) -> tuple[State, list[str]]:
    try:
        record = future.result()
        if verdict := reason_to_leave(path, job):  # edited while the batch ran
            return verdict
        records.publish(job.draft, path, record, records.untouched(path) if path.exists() else None)
    except Exception as error:
        return State.FAILED, [explain(error).replace(str(job.draft), str(path))]
    return State.MADE, record.notes

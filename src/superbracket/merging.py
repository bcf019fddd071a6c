"""One image with more resolution and more range, from a bracket."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .describing import describe, keep_crop
from .errors import OptionError, SuperbracketError
from .estimate.camera import Estimate, estimate
from .estimate.defects import without_stuck_pixels
from .estimate.levels import is_measurement
from .estimate.preview import estimating_bytes
from .findings import Report
from .frame import Frame, Source
from .io.read import ReadAhead, find_photos, read_frames, reoriented
from .io.read.folders import listed
from .io.read.frames import HELD_SHARE
from .io.write import Outputs, check_outputs, listed_outputs
from .measure.aligned import aligned_paths, save_aligned
from .measure.luminance import white_luminance
from .measure.preparing import check_settings, prepared
from .measure.uncertainty import DRAWS, Solve, uncertain_strips
from .model.blur import lens_within
from .model.shot import Model
from .options import MergeOptions, OutputOptions
from .result import Result
from .scene import Scene, Strip
from .solve.strips import least_memory, solve_strips
from .tiles import Progress, Stages, memory_budget


def merge(
    photos: Source | Iterable[Source],
    options: MergeOptions | None = None,
    *,
    progress: Progress | None = None,
    stream: bool = False,
    outputs: Outputs = (),
    output_options: OutputOptions | None = None,
    **changes: Any,
) -> Result:
    """Merge photos of one scene: paths, folders or arrays. `changes` are fields of `MergeOptions`.

    The result holds its pixels, unless they `stream`: they are then solved as `save` writes them. `outputs` are
    checked before the work starts, and written that way.
    """
    if isinstance(options, str | os.PathLike | np.ndarray):
        raise OptionError("merge takes its photos as one list, as in merge([first, second])")
    stages, outputs = Stages(progress), listed_outputs(outputs)
    sources, options, inputs = settle(photos, replace(options or MergeOptions(), **changes))
    check_outputs(outputs, inputs=inputs, options=output_options)
    with stages.stage("reading", 0, 0.1) as advance:
        if isinstance(photos, ReadAhead):
            frames = photos.frames(advance)
        else:
            frames = read_frames(sources, memory=options.memory, advance=advance)
    height, width = frames[options.reference if isinstance(options.reference, int) else 0].size
    check_outputs(outputs, inputs=inputs, options=output_options, size=(height * options.scale, width * options.scale))
    if options.save_aligned:
        check_outputs([*outputs, *aligned_paths(options.save_aligned, frames)], inputs=inputs, options=output_options)
    result = Result(*merge_frames(frames, options, stages), inputs, progress)
    if outputs:
        result.save(*outputs, options=output_options)
    return result if stream or outputs else result.solved()


def merge_frames(frames: Sequence[Frame], options: MergeOptions, stages: Stages) -> tuple[Scene, Report]:
    """The same below the file layer. `options.reference`, if set, is a position among the frames."""
    memory = _solving_memory(frames, options)
    found, notes = estimate_frames(frames, options, stages)
    report = describe(frames, found, options, stages)
    report.notes += notes
    if options.save_aligned:
        with stages.stage("saving the aligned frames", 0.33, 0.35) as advance:
            save_aligned(found, aligned_paths(options.save_aligned, frames), advance)
    white = white_luminance(found, options, report.notes) if options.absolute else 1.0
    model = replace(found.model, white=white, strength=found.model.strength * options.smoothing)
    first, solve = model.shots[0], _solver(found, model, options, memory)

    def strips() -> Iterator[Strip]:
        with stages.stage("solving", 0.35, 1) as advance:
            for strip in uncertain_strips(solve, model, advance) if options.uncertainty else solve(0, advance):
                keep_crop(report, strip)
                yield strip

    height, width = (side * options.scale for side in model.size)
    overview = found.agreement.overview @ model.development.T
    curve = (
        None
        if first.frame.sensor or first.table.shape[1] == 1
        else first.table[:, :: max(1, first.table.shape[1] // 255)].T
    )
    grey = first.frame.grey
    scene = Scene(height, width, strips, overview, first.frame.primaries, first.frame.tags, curve, white, grey=grey)
    return replace(scene, absolute=options.absolute, uncertain=options.uncertainty), report


def settle(photos: Source | Iterable[Source], options: MergeOptions) -> tuple[list[Source], MergeOptions, list[Path]]:
    """The photos one by one; the options, checked against them; and all the files that are inputs."""
    photos = listed(photos)
    settings = check_settings(photos, options)
    sources = find_photos(photos)
    options = replace(options, reference=_position(options.reference, sources), memory=memory_budget(options.memory))
    return sources, options, [Path(source) for source in sources if isinstance(source, str | os.PathLike)] + settings


def estimate_frames(frames: Sequence[Frame], options: MergeOptions, stages: Stages) -> tuple[Estimate, list[str]]:
    """The model of the frames, and notes on what the user gave."""
    notes: list[str] = []
    frames, noise = prepared(frames, options, notes)
    reference = options.reference if isinstance(options.reference, int) else None
    return estimate(without_stuck_pixels(frames), reference, reoriented, options, stages, noise), notes


def _solving_memory(frames: Sequence[Frame], options: MergeOptions) -> int:
    """Bytes of the budget for each solve. A budget that cannot be kept is refused here, before the work."""
    budget, solves = memory_budget(options.memory), 1 + DRAWS * options.uncertainty
    pixels, (peak, kept) = sum(frame.pixels.nbytes for frame in frames), estimating_bytes(frames)
    least = least_memory(max(frame.size[1] for frame in frames), len(frames), options.scale, options.fast)
    working = max(peak, kept + solves * least)
    if (needed := working + min(pixels, working * HELD_SHARE / (1 - HELD_SHARE))) > budget:
        raise SuperbracketError(
            f"This merge needs {math.ceil(needed / 2**20)} MB of memory, and may use {budget // 2**20} MB; "
            "raise the memory budget, or choose a smaller scale or fewer photos"
        )
    return (budget - min(pixels, int(HELD_SHARE * budget)) - kept) // solves


def _solver(found: Estimate, model: Model, options: MergeOptions, memory: int) -> Solve:
    if options.method != "default":
        from .gunturk.methods import Method

        return Method(found, model, options).strips
    if is_measurement(model.shots[0].frame, options):
        # Without a solve, weights that vary across a star would lose some of its light.
        model = replace(model, photometric=True, softness=0.0 if options.fast else model.softness)
    if options.blur is not None:
        model = replace(model, lens=lens_within(options.blur, options.scale))
    # One finished photo at its own size has nothing to gain from a solve.
    fast = options.fast or (len(model.shots) == options.scale == 1 and not model.shots[0].frame.mosaic)
    return lambda draw, advance: solve_strips(
        replace(model, draw=draw), options.scale, fast=fast, memory=memory, advance=advance
    )


def _position(reference: Path | str | int | None, sources: Sequence[Source]) -> int | None:
    """Where the reference is among the photos. In a folder, its bare name will do."""
    if reference is None:
        return None
    if isinstance(reference, int | np.integer):
        if not 0 <= reference < len(sources):
            raise OptionError(f"reference must lie between 0 and {len(sources) - 1}")
        return int(reference)
    paths = {n: Path(source) for n, source in enumerate(sources) if isinstance(source, str | os.PathLike)}
    same = [n for n, path in paths.items() if path.resolve() == Path(reference).resolve()]
    named = [n for n, path in paths.items() if path.name == str(reference)]
    if same or len(named) == 1:
        return (same or named)[0]
    raise SuperbracketError(f"The reference, {reference}, is not one of the photos")

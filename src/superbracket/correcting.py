"""One good photo from a dark, sharp shot and a bright, blurred one."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .colour import Array
from .errors import SuperbracketError
from .findings import LEFT_OUT, Report
from .frame import Frame, Source
from .io.read import find_photos, read_frames
from .io.write import Outputs, check_outputs, listed_outputs
from .options import CorrectOptions, MergeOptions, OutputOptions
from .pair.describe import add_crop, frame_reports
from .pair.methods import by_fusion, by_mapping
from .pair.restore import in_strips
from .pair.roles import aligned, dark_and_bright
from .pair.shot import recoded, shot_from
from .result import Result
from .scene import Scene, Strip
from .tiles import Box, Progress, Stages, memory_budget, threaded

# A merge ahead of a correction should neither sharpen nor denoise: its prior only keeps the noise about white.
SMOOTHING, RAW_SMOOTHING, NO_BLUR = 0.2, 0.05, 0.01


def correct(
    *photos: Source,
    options: CorrectOptions | None = None,
    progress: Progress | None = None,
    stream: bool = False,
    outputs: Outputs = (),
    output_options: OutputOptions | None = None,
    **changes: Any,
) -> Result:
    """Correct one or more dark shots by a bright one: paths, folders or arrays, in any order.

    The result has the view and size of the first dark shot. `changes` are fields of `CorrectOptions`, and `stream`
    and `outputs` are as in `merge`.
    """
    options, stages = replace(options or CorrectOptions(), **changes), Stages(progress)
    outputs = listed_outputs(outputs)
    sources = [source for photo in photos for source in find_photos(photo)]
    inputs = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    if len(sources) < 2:
        given = f"only {inputs[0]} was" if inputs else f"{len(sources)} was"
        raise SuperbracketError(f"correct needs two photos, a dark, sharp one and a bright, blurred one; {given} given")
    check_outputs(outputs, inputs=inputs, options=output_options)
    with stages.stage("reading", 0, 0.1) as advance:
        frames = read_frames(sources, memory=options.memory, advance=advance)
    darks, brightest = dark_and_bright(frames)
    check_outputs(outputs, inputs=inputs, options=output_options, size=darks[0].size)
    result = Result(*correct_frames(frames, brightest, options, stages), inputs, progress)
    if outputs:
        result.save(*outputs, options=output_options)
    return result if stream or outputs else result.solved()


def correct_frames(
    frames: Sequence[Frame], brightest: Frame, options: CorrectOptions, stages: Stages
) -> tuple[Scene, Report]:
    """The same below the file layer. All of the `frames` but the `brightest` are dark shots."""
    darks = [frame for frame in frames if frame is not brightest]
    memory, (first, merged) = memory_budget(options.memory), developed(darks, options, stages, 0.1)
    report = Report("correct", options.method, reference=first.name, notes=merged.notes, seconds=stages.seconds)
    last = developed([brightest], options, stages, 0.15)[0]
    if brightest.sensor:
        np.minimum(last.pixels, 1, out=last.pixels)  # white balance lifts red and blue above where green clips
    with stages.stage("aligning", 0.2, 0.25):
        dark, bright = threaded(shot_from, (first, last))
        bright, homography = aligned(dark, bright)
    method = by_mapping if options.method == "paper" else by_fusion
    found = method(dark, bright, homography, replace(options, memory=memory), stages, report)

    def limited(light: Array) -> Array:
        light *= np.float32(bright.white / found.curve[-1])
        return np.asarray(np.clip(light, 0, None if options.keep_highlights else bright.white, out=light))

    def paint(box: Box) -> Array:
        return limited(found.paint(box))

    def strips() -> Iterator[Strip]:
        with stages.stage("solving", 0.65, 1) as advance:
            for top, rows in in_strips(paint, dark.size(), memory):
                yield Strip(top, rows)
                advance((top + len(rows)) / dark.size()[0])

    report.frames = frame_reports(frames, merged.frames, brightest, (dark, bright), homography, found.bright_share)
    add_crop(report, dark, paint)
    curve = None if bright.linear else np.tile(found.curve[:, None] / found.curve[-1], 3)
    look = ("reinhard" if options.method == "paper" else "natural") if options.keep_highlights else "reference"
    overview, grey = limited(found.overview), first.pixels.shape[2] == 1
    scene = Scene(*dark.size(), strips, overview, last.primaries, first.tags, curve, grey=grey)
    return replace(scene, look=look, exposed=True), report


def developed(frames: Sequence[Frame], options: CorrectOptions, stages: Stages, start: float) -> tuple[Frame, Report]:
    """One frame in the first one's view. Raw frames, and several, become linear light by way of a merge."""
    first = frames[0]
    if len(frames) == 1 and first.sensor is None:
        return first, Report("merge")
    from .merging import merge_frames  # most pairs do without, and it takes a moment to load

    with stages.stage("developing", start, start + 0.05) as advance:
        smoothing = RAW_SMOOTHING if first.sensor else SMOOTHING
        settings = MergeOptions(scale=1, reference=0, memory=options.memory, smoothing=smoothing, blur=NO_BLUR)
        scene, report = merge_frames(frames, settings, Stages(lambda _, share: advance(share)))
        light = scene.gathered().light
    report.notes = [note for note in report.notes if note.startswith(LEFT_OUT)]
    frame = Frame(first.name, light[..., :1].copy() if scene.grey else light, first.tags, first.path, scene.primaries)
    return frame if first.sensor or scene.curve is None else recoded(frame, scene.curve, first), report

"""One good photo from a dark, sharp shot and a bright, blurred one."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from .colour import Array
from .errors import SuperbracketError
from .findings import FrameReport, Report
from .frame import Frame, Source
from .io.read import find_photos, read_frames
from .io.write import check_outputs
from .options import CorrectOptions, MergeOptions, OutputOptions
from .pair.fit import fit_pair
from .pair.mapping import fit_mapping
from .pair.restore import in_strips, restorer
from .pair.roles import aligned, brightness, dark_and_bright
from .pair.shot import Shot, shot_from
from .pair.tones import look_up
from .result import Result
from .scene import OVERVIEW_SIDE, Scene, Strip
from .tiles import Box, Progress, Stages, threaded


def correct(
    *photos: Source,
    options: CorrectOptions | None = None,
    progress: Progress | None = None,
    stream: bool = False,
    outputs: Sequence[str | os.PathLike[str]] = (),
    output_options: OutputOptions | None = None,
    **changes: Any,
) -> Result:
    options, stages = replace(options or CorrectOptions(), **changes), Stages(progress)
    sources = [source for photo in photos for source in find_photos(photo)]
    if len(sources) < 2:
        raise SuperbracketError("correct needs two photos, a dark, sharp one and a bright, blurred one")
    inputs = [source for source in sources if isinstance(source, os.PathLike)]
    check_outputs(outputs, inputs=inputs, options=output_options)
    with stages.stage("reading", 0, 0.1) as advance:
        frames = read_frames(sources, memory=options.memory, advance=advance)
    scene, report = correct_frames(frames, options, stages)
    result = Result(scene, report, inputs, progress)
    if not stream and not outputs:
        result.solved()
    if outputs:
        result.save(*outputs, options=output_options)
    return result


def developed(frames, options):
    if len(frames) == 1 and frames[0].sensor is None:
        return frames[0]
    from .merging import merge_frames

    scene, _ = merge_frames(frames, MergeOptions(scale=1, memory=options.memory), Stages())
    return Frame(frames[0].name, scene.gathered().light, scene.tags, primaries=scene.primaries)


def correct_frames(frames, options, stages):
    darks, bright_frame = dark_and_bright(frames)
    with stages.stage("aligning", 0.1, 0.2):
        dark, bright = threaded(lambda group: shot_from(developed(group, options)), (darks, [bright_frame]))
        bright, homography = aligned(dark, bright)
    small = dark.level_within(OVERVIEW_SIDE)
    with stages.stage("estimating", 0.2, 0.6):
        if options.method == "paper":
            mapping = fit_mapping(
                dark.whole(small), *bright.seen_from(homography, Box(0, 0, *dark.size(small)), small), options
            )
            curve, overview = bright.curve, look_up(mapping(dark.whole(small)), bright.curve)
            light = lambda box: look_up(mapping(dark.window(box, 0)), curve)
        else:
            model = fit_pair(dark, bright, homography)
            curve, overview = model.tones.bright, look_up(dark.whole(small), model.tones.dark)
            light = restorer(model, dark, bright)
    ceiling = np.inf if options.keep_highlights else curve[-1]

    def strips():
        with stages.stage("solving", 0.6, 1) as advance:
            for top, rows in in_strips(lambda box: np.clip(light(box), 0, ceiling), dark.size(), 480):
                yield Strip(top, rows)
                advance((top + len(rows)) / dark.size()[0])

    look = "reference" if not options.keep_highlights else "reinhard" if options.method == "paper" else "natural"
    scene = Scene(
        *dark.size(),
        strips,
        np.clip(overview, 0, ceiling),
        bright.frame.primaries,
        dark.frame.tags,
        None if bright.linear else np.tile(curve[:, None], 3),
        look=look,
    )
    report = Report("correct", options.method, reference=dark.frame.name, seconds=stages.seconds)
    return scene, report

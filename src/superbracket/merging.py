"""One image with more resolution and more range, from a bracket."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .describing import describe, keep_crop
from .errors import OptionError, SuperbracketError
from .estimate.camera import estimate
from .estimate.defects import without_stuck_pixels
from .findings import Report
from .frame import Frame, Source
from .io.read import find_photos, read_frames, reoriented
from .io.write import check_outputs
from .options import MergeOptions, OutputOptions
from .result import Result
from .scene import Scene, Strip
from .solve.strips import solve_strips
from .tiles import Progress, Stages, memory_budget


def merge(
    photos: Source | Iterable[Source],
    options: MergeOptions | None = None,
    *,
    progress: Progress | None = None,
    stream: bool = False,
    outputs: Sequence[str | os.PathLike[str]] = (),
    output_options: OutputOptions | None = None,
    **changes: Any,
) -> Result:
    """Merge photos of one scene: paths, folders or arrays. `changes` are fields of `MergeOptions`.

    The result holds its pixels, unless they `stream`: they are then solved as `save` writes them. `outputs` are
    checked before the work starts, and written that way.
    """
    options, stages = replace(options or MergeOptions(), **changes), Stages(progress)
    sources = find_photos(photos)
    options = replace(options, reference=_position(options.reference, sources), memory=memory_budget(options.memory))
    inputs = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    check_outputs(outputs, inputs=inputs, options=output_options)
    with stages.stage("reading", 0, 0.1) as advance:
        frames = read_frames(sources, memory=options.memory, advance=advance)
    height, width = frames[options.reference if isinstance(options.reference, int) else 0].size
    check_outputs(outputs, inputs=inputs, options=output_options, size=(height * options.scale, width * options.scale))
    result = Result(*merge_frames(frames, options, stages), inputs, progress)
    if outputs:
        result.save(*outputs, options=output_options)
    return result if stream or outputs else result.solved()


def merge_frames(frames: Sequence[Frame], options: MergeOptions, stages: Stages) -> tuple[Scene, Report]:
    """The same below the file layer. `options.reference`, if set, is a position among the frames."""
    reference = options.reference if isinstance(options.reference, int) else None
    found = estimate(without_stuck_pixels(frames), reference, reoriented, options, stages)
    model, report = found.model, describe(frames, found, options, stages)
    first = model.shots[0]
    # One finished photo at its own size has nothing to gain from a solve.
    fast = options.fast or (len(model.shots) == options.scale == 1 and not first.frame.mosaic)
    memory = memory_budget(options.memory) * 2 // 5  # the frames may take the rest

    def strips() -> Iterator[Strip]:
        with stages.stage("solving", 0.35, 1) as advance:
            for strip in solve_strips(model, options.scale, fast=fast, memory=memory, advance=advance):
                keep_crop(report, strip)
                yield strip

    height, width = (side * options.scale for side in model.size)
    overview = found.agreement.overview @ model.development.T
    curve = (
        None
        if first.frame.sensor or first.table.shape[1] == 1
        else first.table[:, :: max(1, first.table.shape[1] // 255)].T
    )
    grey = first.frame.pixels.shape[2] == 1 and not first.frame.mosaic
    return Scene(height, width, strips, overview, first.frame.primaries, first.frame.tags, curve, grey=grey), report


def _position(reference: Path | str | int | None, sources: Sequence[Source]) -> int | None:
    """Where the reference is among the photos. In a folder, its bare name will do."""
    if reference is None:
        return None
    if isinstance(reference, int):
        if not 0 <= reference < len(sources):
            raise OptionError(f"reference must lie between 0 and {len(sources) - 1}")
        return reference
    paths = {n: Path(source) for n, source in enumerate(sources) if isinstance(source, str | os.PathLike)}
    same = [n for n, path in paths.items() if path.resolve() == Path(reference).resolve()]
    named = [n for n, path in paths.items() if path.name == str(reference)]
    if same or len(named) == 1:
        return (same or named)[0]
    raise SuperbracketError(f"The reference, {reference}, is not one of the photos")

"""Tone a radiance file again."""

import os
from pathlib import Path

from .findings import Report
from .io.exr_toning import with_stored_toning
from .io.read import read_scene
from .io.write import Outputs, check_outputs, listed_outputs
from .options import OutputOptions
from .result import Result
from .tiles import Progress


def render(
    radiance: str | os.PathLike[str],
    *,
    progress: Progress | None = None,
    outputs: Outputs = (),
    output_options: OutputOptions | None = None,
) -> Result:
    """Open an EXR, HDR or float TIFF as a result, to tone it with `photo` or `save`.

    `outputs` are checked before the file is read, and saved before this returns.
    """
    path, outputs = Path(radiance), listed_outputs(outputs)
    check_outputs(outputs, inputs=[path], options=output_options)
    result = Result(with_stored_toning(read_scene(path), path), Report("render", reference=path.name), [path], progress)
    if outputs:
        result.save(*outputs, options=output_options)
    return result

"""Which suffix is which format, and the one pass over a scene that writes them all."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ...colour import Array
from ...errors import SuperbracketError
from ...options import OutputOptions
from ...scene import Scene, Strip
from ...tiles import cores, threaded
from ...tone import Toning
from .avif import AvifSink
from .dng import DngSink
from .exr import ExrSink
from .hdr import HdrSink
from .jpeg import JpegSink
from .png import PngSink
from .sink import BAND_ROWS, Job, Sink
from .targets import PathLike, atomic, blamed_on, check_target
from .tiff import FloatTiffSink, TiffSink
from .ultra_hdr import UltraHdrSink

UNLIMITED = 2**31 - 1


class Format(NamedTuple):
    name: str
    sink: Callable[[BinaryIO, Job], Sink[Any]]
    max_side: int = UNLIMITED
    max_pixels: int = UNLIMITED**2


JPEG = Format("JPEG", lambda file, job: (UltraHdrSink if job.options.gain_map else JpegSink)(file, job), 65_500)
TIFF = Format("TIFF", lambda file, job: (FloatTiffSink if job.options.linear else TiffSink)(file, job))
FORMATS = {
    ".jpg": JPEG,
    ".jpeg": JPEG,
    ".png": Format("PNG", PngSink),
    ".avif": Format("AVIF", AvifSink, 32_768, 16_384**2),  # what libavif, and so browsers, will decode
    ".tif": TIFF,
    ".tiff": TIFF,
    ".exr": Format("EXR", ExrSink),
    ".hdr": Format("HDR", HdrSink),
    ".dng": Format("DNG", DngSink, 64_000, 420 * 10**6),  # LibRaw's side; 4 GB at under 10 bytes a pixel
}
SUFFIXES = tuple(FORMATS)

Outputs = PathLike | Iterable[PathLike]


def listed_outputs(outputs: Outputs) -> list[PathLike]:
    return [outputs] if isinstance(outputs, str | os.PathLike) else list(outputs)


def check_outputs(
    paths: Iterable[PathLike],
    *,
    inputs: Iterable[PathLike] = (),
    options: OutputOptions | None = None,
    size: tuple[int, int] | None = None,
) -> None:
    """Raise every refusal that can come before the work. `size` is the result's height and width, once known."""
    inputs, seen = list(inputs), set()
    for path in map(Path, paths):
        if (kind := FORMATS.get(path.suffix.lower())) is None:
            raise SuperbracketError(f"Cannot write {path}: its suffix must be one of {', '.join(SUFFIXES)}")
        check_target(path, inputs=inputs, overwrite=options is not None and options.overwrite)
        if (real := os.path.realpath(path)) in seen:
            raise SuperbracketError(f"Cannot write {path}: it is named twice")
        seen.add(real)
        if size is not None:
            _check_size(path, kind, *size)


def _check_size(path: Path, kind: Format, height: int, width: int) -> None:
    if max(height, width) > kind.max_side:
        limit = f"{kind.max_side:,} pixels a side"
    elif height * width > kind.max_pixels:
        limit = f"{kind.max_pixels // 10**6} MP"
    else:
        return
    raise SuperbracketError(
        f"Cannot write {path}: the result is {width:,} × {height:,} pixels, and {kind.name} holds at most {limit}. "
        "Choose a smaller --scale, or .tif or .exr"
    )


def write_scene(scene: Scene, paths: Sequence[Path], options: OutputOptions, plan: Callable[[], Toning]) -> list[str]:
    """Write checked paths, and return notes for the user. No file is replaced until all are complete."""
    job = Job(scene, options, plan)
    kinds = {FORMATS[path.suffix.lower()] for path in paths}
    for asked, flag, kind in ((options.gain_map, "--gain-map", JPEG), (options.linear, "--linear", TIFF)):
        if asked and kind not in kinds:
            job.notes.append(f"{flag} changes only {kind.name} files, and none was written.")
    if scene.uncertain and FORMATS[".exr"] not in kinds:
        job.notes.append("Only EXR files hold the uncertainty, and none was written.")
    sinks: dict[Path, Sink[Any]] = {}

    def encode(pieces: list[Strip]) -> list[Any]:
        band = _joined(pieces)
        return [sink.encode(band) for sink in sinks.values()]

    with ExitStack() as stack:
        for path in paths:
            file = stack.enter_context(stack.enter_context(atomic(path)).open("xb"))
            sinks[path] = FORMATS[path.suffix.lower()].sink(file, job)
            stack.callback(_abandon, sinks[path])
        for encoded in threaded(encode, _bands(scene.strips()), ahead=cores() + 1):
            for (path, sink), band in zip(sinks.items(), encoded, strict=True):
                with blamed_on(path):
                    sink.write(band)
        for path, sink in sinks.items():
            with blamed_on(path):
                sink.finish()
                sink.close()
    return job.notes


def _abandon(sink: Sink[Any]) -> None:
    """On a full disk, closing fails too, and would hide the error that names the right file."""
    with suppress(OSError):
        sink.close()


def _bands(strips: Iterable[Strip]) -> Iterator[list[Strip]]:
    """Cut strips of any height into bands. Each is a list of views, so that the copying falls to the workers."""
    pieces: list[Strip] = []
    for strip in strips:
        start = 0
        while start < len(strip.light):
            rows = slice(start, start + BAND_ROWS - (strip.top + start) % BAND_ROWS)
            variance, clipped = (None if layer is None else layer[rows] for layer in (strip.variance, strip.clipped))
            pieces.append(Strip(strip.top + start, strip.light[rows], variance, clipped))
            start += len(pieces[-1].light)
            if (strip.top + start) % BAND_ROWS == 0:
                yield pieces
                pieces = []
    if pieces:
        yield pieces


def _joined(pieces: list[Strip]) -> Strip:
    def layer(name: str) -> Any:
        parts: list[Array] = [getattr(piece, name) for piece in pieces]
        return parts[0] if len(parts) == 1 or parts[0] is None else np.concatenate(parts)

    return Strip(pieces[0].top, layer("light"), layer("variance"), layer("clipped"))

"""A set of photos as frames of one kind: every header first, then the pixels in parallel."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...colour import SRGB, Primaries
from ...errors import SuperbracketError
from ...frame import MAX_FRAMES, Frame, Source, Tags
from ...tiles import cores, memory_budget, threaded
from .clipping import with_true_white
from .files import blaming, read_header
from .folders import listed
from .header import Header, Picture
from .orientation import turned_frame, turned_pair
from .profiles import gamut_area
from .recolour import described, in_primaries
from .samples import checked_array, narrowed, pixels_and_alpha
from .spill import held_within

HELD_SHARE = 0.6  # of the memory budget; the rest is for decoding now and for solving later
DECODING_COPIES = 3  # a frame as stored, upright, and the codec's own buffers


@dataclass(frozen=True)
class Form:
    """What all frames of a set have in common."""

    primaries: Primaries
    channels: int


def read_frames(
    sources: Source | Iterable[Source], *, memory: int | None = None, advance: Callable[[float], None] | None = None
) -> list[Frame]:
    """Decode files and arrays, in their order. `advance` is told the finished share."""
    sources = listed(sources)
    if not 1 <= len(sources) <= MAX_FRAMES:
        raise SuperbracketError(f"{len(sources)} photos were given; give between 1 and {MAX_FRAMES}")
    headers = [_header(source, number) for number, source in enumerate(sources, 1)]
    form, budget = _common_form(headers), memory_budget(memory)
    room = int((1 - HELD_SHARE) * budget) // (DECODING_COPIES * max(header.frame_bytes for header in headers))
    threads = max(1, min(cores(), room))

    def decoded() -> Iterable[Frame]:
        frames = threaded(lambda header: _in_form(header, form), headers, threads=threads, ahead=threads)
        for done, (frame, name) in enumerate(zip(frames, _distinct_names(headers), strict=True), 1):
            yield replace(frame, name=name)
            if advance is not None:
                advance(done / len(headers))

    frames = held_within(decoded(), int(HELD_SHARE * budget))
    if headers[0].raw:
        _check_sensors(frames)
        return with_true_white(frames)
    return frames


def frame_of(header: Header, picture: Picture, primaries: Primaries | None = None) -> Frame:
    """The upright frame, in the file's own primaries unless others are given."""
    pixels, alpha = pixels_and_alpha(picture.samples, picture.premultiplied)
    pixels, profile = described(pixels if header.raw or header.array else narrowed(pixels), header.profile)
    primaries, orientation = primaries or profile.primaries, header.tags.orientation
    frame = Frame(
        name=header.path.name,
        pixels=in_primaries(pixels, profile, primaries),
        tags=header.tags,
        path=None if header.array else header.path,
        primaries=primaries,
        curve=profile.curve,
        alpha=alpha,
        sensor=picture.sensor,
        chroma_step=turned_pair(header.chroma_step, orientation if picture.upright else 1),
        lossy=header.lossy,
        quantisation=header.quantisation,
    )
    return turned_frame(frame, 1 if picture.upright else orientation)


def _header(source: Source, number: int) -> Header:
    if isinstance(source, str | os.PathLike):
        return read_header(source)
    name = f"array {number}"
    with blaming(name):
        array = checked_array(source)
    channels = 3 if array.ndim == 3 and array.shape[2] >= 3 else 1
    size, sample_bytes = (array.shape[0], array.shape[1]), min(array.itemsize, 4)
    return Header(
        Path(name), size, Tags(), "", lambda: Picture(array), array=True, channels=channels, sample_bytes=sample_bytes
    )


def _distinct_names(headers: Sequence[Header]) -> list[str]:
    """Notes and reports know a frame by its name, so one that repeats gets its position: "a (2).jpg"."""
    names, taken = [], {header.path.name for header in headers}
    repeats = Counter(header.path.name for header in headers)
    for number, header in enumerate(headers, 1):
        path = header.path
        while repeats[header.path.name] > 1 and path.name in taken:
            path = path.with_stem(f"{path.stem} ({number})")
        names.append(path.name)
        taken.add(path.name)
    return names


def _common_form(headers: Sequence[Header]) -> Form:
    """Colour if any frame has it, in the primaries that most files declare (the widest, of equally many)."""
    raws, developed = ([header for header in headers if header.raw == raw] for raw in (True, False))
    if raws and developed:
        raise SuperbracketError(
            f"{raws[0].path} is raw and {developed[0].path} is not; give only raw files, or only developed ones"
        )
    votes = Counter(header.profile.primaries for header in headers if header.channels == 3)
    primaries = max(votes, key=lambda option: (votes[option], gamut_area(option)), default=SRGB)
    return Form(primaries, max(header.channels for header in headers))


def _check_sensors(frames: Sequence[Frame]) -> None:
    by_kind = {frame.pixels.shape[2] == 1 and not frame.mosaic: frame for frame in frames}
    if len(by_kind) > 1:
        raise SuperbracketError(f"{by_kind[True].path} is from a monochrome sensor and {by_kind[False].path} is not")


def _in_form(header: Header, form: Form) -> Frame:
    with blaming(header.path):
        frame = frame_of(header, header.decode(), form.primaries)
        if not header.raw and frame.pixels.shape[2] < form.channels:
            return replace(frame, pixels=np.repeat(frame.pixels, 3, axis=2))
        return frame

"""The registered frames, each in the reference's view, for other programs to stack or fuse."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..colour import Array
from ..estimate.camera import Estimate
from ..estimate.levels import declared_curve, is_linear, table_for
from ..frame import Frame
from ..io.write import write_tiff16
from ..io.write.targets import blamed_on
from ..model.shot import Model, Shot
from ..solve.block import Block
from ..solve.develop import ABSENT, FULLNESS
from ..tiles import Box, plan, threaded
from ..tone.curves import standard_codes

SIDE = 384  # pixels warped at once
LIFT = 1e-3  # ε for interpolating √(light + ε)


def aligned_paths(folder: Path, frames: Sequence[Frame]) -> list[Path]:
    """NAME-aligned.tif for each frame, numbered too if names repeat. The folder is made if need be."""
    with blamed_on(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
    stems = [Path(frame.name).stem for frame in frames]
    if max(Counter(stem.casefold() for stem in stems).values()) > 1:
        stems = [f"{number:03}-{stem}" for number, stem in enumerate(stems, 1)]
    return [Path(folder) / f"{stem}-aligned.tif" for stem in stems]


def save_aligned(found: Estimate, paths: Sequence[Path], advance: Callable[[float], None]) -> None:
    """`paths` are in the order of the photos as given."""
    for done, (number, shot) in enumerate(zip(found.order, found.model.shots, strict=True), 1):
        frame, linear = shot.frame, is_linear(shot.frame)
        pixels = _warped(shot, found.model, linear)
        write_tiff16(paths[number], pixels, primaries=frame.primaries, linear=linear, tags=frame.tags)
        advance(done / len(found.order))


def _warped(shot: Shot, model: Model, linear: bool) -> Array:
    """At the frame's own exposure and in its own tones, as 16-bit codes. It is black where it did not see the view."""
    frame, sensor = shot.frame, shot.frame.sensor
    table = table_for(frame, declared_curve(frame), shot.clip)
    plain = Shot(
        frame, table, shot.clip, motion=shot.motion, gain=shot.gain if sensor and sensor.shading is not None else None
    )
    alone = replace(model, shots=(plain,), highlights=None, floor=LIFT)
    channels = 1 if frame.grey else 3
    matrix = np.asarray(np.eye(3) if sensor is None else sensor.matrix / sensor.matrix[1].sum(), np.float32)[:channels]
    out = np.zeros((*model.size, channels), np.uint16)

    def warp(box: Box) -> None:
        block = Block(alone, box.height, box.width)
        block.gather(box)
        seen = block.picture(block.seen)[:, :, : box.width]
        light = np.moveaxis(seen[:3] ** 2 - np.float32(LIFT), 0, -1) @ matrix.T
        codes = np.clip(light, 0, 1) if linear else standard_codes(light, frame.primaries)
        out[box.slices] = np.rint(65535 * codes) * (seen[FULLNESS, ..., None] < ABSENT - 1)

    for _ in threaded(warp, plan(*model.size, SIDE)):
        pass
    return out

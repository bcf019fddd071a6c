"""The whole model of a bracket, from the photos alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..colour import Array
from ..frame import Frame
from ..model.lattice import Lattice, grid
from ..model.shot import Model, Shot
from ..options import MergeOptions
from ..tiles import Stages, threaded
from .agreement import Agreement, agree
from .alignment import align, measure_fringes
from .levels import clip_levels, declared_curve, table_for
from .noise import Noise, measure_noise
from .preview import Preview, binning_factor, preview
from .response import corrected, fit_radiometry
from .selection import Selection, Turn, select

TOLERANCES = {"off": math.inf, "auto": 1.0, "strong": 0.3}
COMPARED_PIXELS = 50_000  # of each preview, in the comparagrams


@dataclass(frozen=True, eq=False)
class Estimate:
    model: Model
    order: list[int]  # each shot's position among the photos as given
    left_out: dict[int, str]
    previews: list[Preview]  # of all the photos, under their files' own curves
    agreement: Agreement
    noise: Noise
    response_source: str
    anchored: bool  # False if response and exposures are known only up to a common power


def estimate(
    frames: Sequence[Frame], reference: int | None, turn: Turn, options: MergeOptions, stages: Stages
) -> Estimate:
    with stages.stage("matching", 0.1, 0.15):
        shots = [
            Shot(f, table_for(f, declared_curve(f), clip), clip)
            for f, clip in zip(frames, clip_levels(frames), strict=True)
        ]
        factor = binning_factor(frames)
        originals = list(threaded(lambda shot: preview(shot, factor), shots))
        chosen = select(shots, originals, reference, turn, moving=options.align)
    with stages.stage("calibrating", 0.15, 0.18):
        order, shots, previews, source, anchored = _calibrated(chosen, options)
    with stages.stage("aligning", 0.18, 0.27) as advance:
        if options.align and len(shots) > 1:
            shots = align(shots, previews, advance)
    with stages.stage("comparing", 0.27, 0.33):
        fringes = measure_fringes(shots[0], previews[0]) if shots[0].frame.mosaic else (0.0, 0.0, 0.0)
        shots = [replace(shot, gain=_shading(shot, previews[0])) for shot in shots]
        model, noise = measure_noise(Model(tuple(shots), tolerance=TOLERANCES[options.deghost], fringes=fringes))
        agreement = agree(model, previews, curves=not _is_linear(shots[0].frame), gains=options.exposures is None)
    return Estimate(agreement.model, order, chosen.left_out, originals, agreement, noise, source, anchored)


def _is_linear(frame: Frame) -> bool:
    return frame.sensor is not None or frame.pixels.dtype.kind == "f"


def _calibrated(chosen: Selection, options: MergeOptions) -> tuple[list[int], list[Shot], list[Preview], str, bool]:
    """The shots and previews under the fitted response and exposures, outwards from the reference."""
    numbers, first = list(chosen.shots), chosen.shots[chosen.reference].frame
    size = chosen.previews[chosen.reference].fullness.shape
    step = max(1, round((size[0] * size[1] / COMPARED_PIXELS) ** 0.5))
    views = list(threaded(lambda n: chosen.previews[n].seen_through(chosen.shots[n].motion, size, step), numbers))
    times = [options.exposures[n] if options.exposures else chosen.shots[n].frame.tags.exposure for n in numbers]
    found = fit_radiometry(views, times, curved=not _is_linear(first), binding=options.exposures is not None)
    exposures = dict(zip(numbers, found.exposures / found.exposures[numbers.index(chosen.reference)], strict=True))
    order = sorted(numbers, key=lambda n: (n != chosen.reference, abs(math.log(exposures[n]))))
    shots = [
        replace(chosen.shots[n], table=corrected(chosen.shots[n].table, found.curve), exposure=float(exposures[n]))
        for n in order
    ]
    previews = list(
        threaded(lambda n: replace(chosen.previews[n], light=corrected(chosen.previews[n].light, found.curve)), order)
    )
    source = "raw" if first.sensor else "fitted" if found.fitted else "assumed" if first.curve is None else "profile"
    return order, shots, previews, source, found.anchored


def _shading(shot: Shot, reference: Preview) -> Lattice | None:
    """The gains that a raw file asks for, at the pixels of the reference's preview."""
    if shot.frame.sensor is None or (gains := shot.frame.sensor.shading) is None:
        return None
    seen = shot.motion.locate(grid(*reference.fullness.shape, (reference.factor - 1) / 2, reference.factor))
    nodes: Array = seen * (np.subtract(gains.shape[1::-1], 1) / np.subtract(shot.frame.size[::-1], 1))
    return Lattice.binned(Lattice.binned(gains, 1).at(nodes), reference.factor)

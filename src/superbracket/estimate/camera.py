"""The whole model of a bracket, from the photos alone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..colour import Array
from ..frame import Frame
from ..model.lattice import Lattice, grid
from ..model.shot import Model, Shot
from ..options import MergeOptions
from ..tiles import Stages, threaded
from . import features, joint, mutual
from .agreement import Agreement, agree
from .alignment import align, measure_fringes
from .levels import clip_levels, declared_curve, is_linear, is_measurement, table_for
from .links import Matcher
from .noise import Noise, measure_noise
from .preview import Preview, binning_factor, common_white, preview
from .response import corrected, fit_radiometry
from .selection import Selection, Turn, select
from .tuning import tune, untuned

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
    frames: Sequence[Frame],
    reference: int | None,
    turn: Turn,
    options: MergeOptions,
    stages: Stages,
    known: Noise | None = None,
) -> Estimate:
    """`known` is the noise of a calibrated camera."""
    with stages.stage("matching", 0.1, 0.15):
        shots = [
            Shot(f, table_for(f, declared_curve(f), clip), clip)
            for f, clip in zip(frames, clip_levels(frames), strict=True)
        ]
        originals = _previews(shots)
        chosen = select(shots, originals, reference, turn, _matcher(options))
        if (
            binning_factor([shot.frame for shot in chosen.shots.values()]) < originals[0].factor
        ):  # a larger frame that is left out must not coarsen the rest
            finer = dict(zip(chosen.shots, _previews(list(chosen.shots.values())), strict=True))
            chosen, originals = replace(chosen, previews=finer), [finer.get(n, old) for n, old in enumerate(originals)]
        for small in originals:
            small.forget()
    with stages.stage("calibrating", 0.15, 0.18):
        order, shots, previews, source, anchored = _calibrated(chosen, options)
    with stages.stage("aligning", 0.18, 0.27) as advance:
        if options.align and len(shots) > 1:
            shots = _aligned(shots, previews, options, advance)
            if options.method == "default" and is_linear(shots[0].frame):
                # The corners' rough motion is too coarse for the exposures of stars and other small, sharp things.
                moved = {n: replace(chosen.shots[n], motion=shot.motion) for n, shot in zip(order, shots, strict=True)}
                order, shots, previews, source, anchored = _calibrated(replace(chosen, shots=moved), options)
    with stages.stage("comparing", 0.27, 0.33):
        fringes = measure_fringes(shots[0], previews[0]) if shots[0].frame.mosaic else (0.0, 0.0, 0.0)
        shots = [replace(shot, gain=_shading(shot, previews[0])) for shot in shots]
        ours = options.method == "default"  # the paper knows one response, and no ghosts
        model = Model(tuple(shots), tolerance=TOLERANCES[options.deghost if ours else "off"], fringes=fringes)
        model, noise = measure_noise(model, known, previews[0].white)
        curves = not _is_settled(shots[0].frame, previews[0], options)
        # Highlights that no frame measured are a guess, which has no place in a measurement.
        fill = ours and not options.uncertainty and not is_measurement(shots[0].frame, options)
        agreement = agree(model, previews, curves=curves, gains=ours and options.exposures is None, fill=fill)
    with stages.stage("tuning", 0.33, 0.35):
        model = untuned(agreement.model) if options.fast else agreement.model
        if ours and not options.fast:
            model = tune(agreement.model, agreement.overview, previews[0].factor, options.scale)
    return Estimate(model, order, chosen.left_out, originals, agreement, noise, source, anchored)


def _previews(shots: Sequence[Shot]) -> list[Preview]:
    factor = binning_factor([shot.frame for shot in shots])
    previews = list(threaded(lambda shot: preview(shot, factor), shots))
    if all(is_linear(shot.frame) for shot in shots) and (white := common_white(previews)) < 1:
        return [replace(small, white=white) for small in previews]
    return previews


def _is_settled(frame: Frame, small: Preview, options: MergeOptions) -> bool:
    """Whether the response needs no fitting. Dim, linear frames show too little of it."""
    is_light = frame.sensor is not None or frame.pixels.dtype.kind == "f" or small.white < 1
    return options.response is not None or is_light


def _matcher(options: MergeOptions) -> Matcher | None:
    return (features.match if options.registration == "features" else mutual.match) if options.align else None


def _aligned(
    shots: list[Shot], previews: list[Preview], options: MergeOptions, advance: Callable[[float], None]
) -> list[Shot]:
    if options.registration == "mutual-information":
        return joint.align_jointly(shots, previews, mutual.mutual_information, joint.HOMOGRAPHY, advance)
    if options.method != "default":
        free = joint.WITH_EXPOSURE if options.exposures is None else joint.HOMOGRAPHY
        return joint.align_jointly(shots, previews, joint.squared_error, free, advance)
    return align(shots, previews, advance)


def _calibrated(chosen: Selection, options: MergeOptions) -> tuple[list[int], list[Shot], list[Preview], str, bool]:
    """The shots and previews under the fitted response and exposures, outwards from the reference."""
    numbers, first = list(chosen.shots), chosen.shots[chosen.reference].frame
    size = chosen.previews[chosen.reference].fullness.shape
    step = max(1, round((size[0] * size[1] / COMPARED_PIXELS) ** 0.5))
    views = list(threaded(lambda n: chosen.previews[n].seen_through(chosen.shots[n].motion, size, step), numbers))
    views = [view.pooled() for view in views] if is_linear(first) else views
    times = [options.exposures[n] if options.exposures else chosen.shots[n].frame.tags.exposure for n in numbers]
    curved = not _is_settled(first, views[0], options)
    found = fit_radiometry(views, times, curved=curved, binding=bool(options.exposures))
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
    return order, shots, previews, source if options.response is None else "given", found.anchored


def _shading(shot: Shot, reference: Preview) -> Lattice | None:
    """The gains that a raw file asks for, at the pixels of the reference's preview."""
    if shot.frame.sensor is None or (gains := shot.frame.sensor.shading) is None:
        return None
    seen = shot.motion.locate(
        grid(len(reference.fullness), reference.fullness.shape[1], (reference.factor - 1) / 2, reference.factor)
    )
    nodes: Array = seen * (np.subtract(gains.shape[1::-1], 1) / np.subtract(shot.frame.size[::-1], 1))
    return Lattice.binned(Lattice.binned(gains, 1).at(nodes), reference.factor)

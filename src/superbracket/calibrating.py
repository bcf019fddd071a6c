"""A camera's response and noise, from a bracket."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .colour import decode_srgb
from .errors import SuperbracketError
from .estimate.camera import Estimate
from .estimate.levels import is_linear
from .estimate.noise import Noise
from .estimate.response import DISTINCT
from .findings import left_out_note
from .frame import Source
from .gunturk.weights import RANGE, total_variance
from .io.read import read_frames
from .io.write import atomic, chart, check_target
from .measure.response_file import Response
from .merging import estimate_frames, settle
from .options import MergeOptions
from .tiles import Progress, Stages

FINE_CODES = 4096  # at which the response of 16-bit photos is stored
RARE = 1e-3  # the share of the pixels that must reach a code for the curve to count as measured there
TRUSTED = (20, 235)  # codes


@dataclass(frozen=True, eq=False)
class Calibration:
    response: Response
    notes: list[str]  # sentences that the user must see
    inputs: list[Path]  # files that are never replaced
    top_code: float  # of the photos, to which the rounding noise refers

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the JSON file that `merge` takes as its `response`."""
        check_target(path, inputs=self.inputs, overwrite=overwrite)
        with atomic(path) as temporary:
            temporary.write_text(self.response.as_json(), "utf-8")

    def plot(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Draw the response and the variance of eq. 4 (the paper's figure 2), as PNG or SVG."""
        if Path(path).suffix.lower() not in chart.SUFFIXES:
            raise SuperbracketError(f"Cannot write {path}: its suffix must be {' or '.join(chart.SUFFIXES)}")
        check_target(path, inputs=self.inputs, overwrite=overwrite)
        codes, noise, paper = np.linspace(0, 1, RANGE + 1), self.response.noise, MergeOptions()
        light = np.interp(codes, np.linspace(0, 1, len(self.response.light)), self.response.light)
        slope = np.gradient(light, codes)
        variances = {"eq. 4, as published": total_variance(slope, paper.sensor_variance, paper.rounding_variance)}
        if noise:
            sensor, rounding = noise.read + noise.shot * light, noise.rounding / self.top_code**2
            variances["measured, with shot noise"] = RANGE**2 * total_variance(slope, sensor, rounding)
        charts = [
            chart.Chart("Light g(z), from 0 to 1", {"measured": light, "sRGB": decode_srgb(codes)}),
            chart.Chart("Variance of g(z), with g from 0 to 255", variances, logarithmic=True),
        ]
        chart.write_charts(Path(path), charts)


def calibrate(
    photos: Source | Iterable[Source],
    options: MergeOptions | None = None,
    *,
    progress: Progress | None = None,
    **changes: Any,
) -> Calibration:
    """Measure a camera on photos of one still scene at several exposures. `changes` are fields of `MergeOptions`."""
    told = progress and (lambda stage, share: progress(stage, min(3 * share, 1)))  # a merge's first third
    stages = Stages(told)
    sources, options, inputs = settle(photos, replace(options or MergeOptions(), **changes))
    with stages.stage("reading", 0, 0.1) as advance:
        frames = read_frames(sources, memory=options.memory, advance=advance)
    found, notes = estimate_frames(frames, options, stages)
    shots, first = found.model.shots, found.model.shots[0]
    if np.ptp(np.log([shot.exposure for shot in shots])) < DISTINCT:
        raise SuperbracketError(
            "The photos have one exposure level, which cannot calibrate a response. Shoot a bracket: one scene at "
            "five or more shutter speeds, a stop or two apart"
        )
    notes += [left_out_note(frames[number].name, reason) for number, reason in found.left_out.items()]
    if first.frame.sensor or first.frame.pixels.dtype.kind == "f":
        light = np.linspace(0, 1, RANGE + 1)
    elif found.response_source == "fitted":
        light = first.table[1, np.linspace(0, first.frame.top_code, min(first.table.shape[1], FINE_CODES)).astype(int)]
        notes += [] if is_linear(first.frame) else _gaps(found)
    else:
        raise SuperbracketError(
            "The photos share too few tones to calibrate a response. Shoot a scene with light and shade, at "
            "exposures a stop or two apart"
        )
    if not found.anchored:
        notes.append("With no usable exposure times, the response is known only up to a power. Give --exposures.")
    tags = first.frame.tags
    response = Response(light / light[-1], _noise(found), tags.iso, tags.camera, found.anchored)
    return Calibration(response, notes, inputs, first.frame.top_code)


def _noise(found: Estimate) -> Noise:
    """Under a straight response, read noise and rounding look alike. It is then all called read noise."""
    first, noise = found.model.shots[0], found.noise
    if not is_linear(first.frame) or first.table.shape[1] == 1:
        return noise
    step = float(first.table[1, 1] - first.table[1, 0])
    return replace(noise, read=noise.read + noise.rounding * step**2, rounding=0.0)


def _gaps(found: Estimate) -> list[str]:
    """A note if the photos reach only part of the curve."""
    codes = np.concatenate([shot.frame.pixels[::7, ::7].ravel() / shot.clip for shot in found.model.shots])
    low, high = RANGE * np.quantile(codes, (RARE, 1 - RARE))
    if low <= TRUSTED[0] and high >= TRUSTED[1]:
        return []
    return [f"The photos span only codes {low:.0f} to {high:.0f} of 255. Past those the response is a guess."]

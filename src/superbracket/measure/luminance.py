"""Radiance in cd/m², by the exposure tags and the light meter's equation N² / t = L S / K (ISO 2720)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import SuperbracketError
from ..estimate.camera import Estimate
from ..estimate.levels import is_linear
from ..estimate.response import TAG_SLACK
from ..frame import Frame, Tags
from ..model.shot import LUMA, Shot
from ..options import MergeOptions

METER_CONSTANT = 12.5  # K, in cd s / m²
MID_GREY = 0.18  # of a linear range: where a camera puts the luminance that it metered for
MID_CODE = 118 / 255  # and the same as a finished photo's code


def check_tags(frames: Sequence[Frame], options: MergeOptions) -> None:
    if not options.exposures and not any(frame.tags.seconds for frame in frames):
        raise SuperbracketError(
            f"--absolute needs exposure times, and {frames[0].name} and the rest have none. Give --exposures"
        )


def white_luminance(found: Estimate, options: MergeOptions, notes: list[str]) -> float:
    """The cd/m² of a radiance of 1. Every frame has a say, which evens out tags that round 1/128 s to 1/125."""
    tags: list[Tags] = [shot.frame.tags for shot in found.model.shots]
    if options.exposures:
        tags = [replace(each, seconds=options.exposures[n]) for each, n in zip(tags, found.order, strict=True)]
    unit = float(found.model.development[1].sum())
    logs = np.log(
        [
            METER_CONSTANT / (100 * each.exposure) / (_mid_grey(shot) / shot.exposure * unit)
            for shot, each in zip(found.model.shots, tags, strict=True)
            if each.exposure
        ]
    )
    if not logs.size:
        raise SuperbracketError("--absolute needs exposure times, and the photos that have them were left out")
    if not all(each.iso and each.aperture for each in tags):
        notes.append(
            "The photos lack an ISO or f-number, so ISO 100 and f/1 stand in. The radiance is then not in true cd/m², "
            "but compares with that of brackets shot at the same settings."
        )
    middle = np.quantile(logs, 0.5, method="nearest")
    return float(np.exp(logs[np.abs(logs - middle) < TAG_SLACK].mean()))


def _mid_grey(shot: Shot) -> float:
    """The shot's own light at the metered level. The clip level plays no part: not every bracket shows it."""
    frame, sensor = shot.frame, shot.frame.sensor
    gains = shot.table / (1 if sensor is None else sensor.balance[:, None])
    if frame.pixels.dtype.kind == "f":
        return MID_GREY * float(np.dot(LUMA, gains[:, 0]))
    if sensor:
        code = sensor.black + MID_GREY * (2 ** np.ceil(np.log2(sensor.white)) - sensor.black)
    else:
        code = frame.top_code * (MID_GREY if is_linear(frame) else MID_CODE)
    return float(np.dot(LUMA, gains[:, round(min(code, shot.clip))]) * max(code / shot.clip, 1))

"""The two ways from an aligned pair to light: ours, and the paper's."""

from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..findings import Report
from ..options import CorrectOptions
from ..scene import OVERVIEW_SIDE
from ..tiles import Box, Stages, memory_budget
from .describe import add_fit
from .fit import fit_pair
from .mapping import fit_mapping
from .restore import Painter, restorer
from .shot import Shot
from .tones import look_up, table


class Correction(NamedTuple):
    paint: Painter  # of light
    overview: Array  # the same for the whole view, roughly
    curve: Array  # the light of the bright shot's codes
    bright_share: float  # of the weight in the result's pixels


def by_fusion(
    dark: Shot, bright: Shot, homography: Array, options: CorrectOptions, stages: Stages, report: Report
) -> Correction:
    with stages.stage("estimating", 0.25, 0.45) as advance:
        pair = fit_pair(dark, bright, homography, advance, thorough=options.thorough)
        add_fit(report, pair)
    with stages.stage("fusing", 0.45, 0.65) as advance:
        paint = restorer(pair, memory_budget(options.memory), advance)
    small = dark.whole(dark.level_within(OVERVIEW_SIDE // 2))
    size = small.shape[0], small.shape[1]
    return Correction(paint, pair.tones.light(small, Box(0, 0, *size), size), pair.tones.bright[0], pair.bright_share)


def by_mapping(
    dark: Shot, bright: Shot, homography: Array, options: CorrectOptions, stages: Stages, report: Report
) -> Correction:
    with stages.stage("estimating", 0.25, 0.65):
        level = dark.level_within(OVERVIEW_SIDE)
        small, (seen, covered) = dark.whole(level), bright.seen_from(homography, Box(0, 0, *dark.size(level)), level)
        peak = dark.levels[0].max() / np.iinfo(dark.levels[0].dtype).max
        mapping, curve = fit_mapping(small, seen, covered | ~covered.any(), options, peak), table(bright.curve)
    overview = look_up(mapping(small), curve)
    return Correction(lambda box: look_up(mapping(dark.window(box, 0)), curve), overview, bright.curve, 0.0)

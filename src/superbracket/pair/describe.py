"""What a correction found out, as a report."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..colour import Array, encode_srgb
from ..findings import FrameReport, Report
from ..frame import Frame
from ..tiles import Box
from .compare import Pair
from .restore import Painter
from .shot import CODES, Shot
from .tones import look_up, table

CROP = 224  # pixels a side, for the comparison at 100%
POOR = 0.4  # of the picture; the user is told if the shots agree in less


def frame_reports(
    frames: Sequence[Frame],
    merged: Sequence[FrameReport],
    bright_frame: Frame,
    shots: tuple[Shot, Shot],
    homography: Array,
    share: float,
) -> list[FrameReport]:
    """One entry for each frame. `merged` are those of the dark ones, if they went through a merge.

    `share` is the bright shot's part of the weight. Its exposure is by the files' own curves, so rough unless linear.
    """
    dark, bright = shots
    centre = np.array([[dark.size()[::-1]]], float) / 2
    x, y = (cv2.perspectiveTransform(centre, homography) - centre).ravel()
    low, high = (max(np.interp(np.median(shot.glance()), CODES, shot.curve), 1e-5) * shot.white for shot in shots)
    exposure, shift = float(high / low), (float(x), float(y))
    darks = iter(merged or [FrameReport(dark.frame.name, dark.frame.tags, shown(dark, dark.glance()), 1, (0, 0), 1)])
    own = FrameReport(bright_frame.name, bright_frame.tags, shown(bright, bright.glance()), exposure, shift, share)
    entries = [own if frame is bright_frame else next(darks) for frame in frames]
    return [entry if entry is own else replace(entry, share=entry.share * (1 - share)) for entry in entries]


def shown(shot: Shot, codes: Array) -> Array:
    codes = encode_srgb(look_up(codes, table(shot.curve * shot.white))) if shot.linear else codes
    return np.asarray(np.rint(255 * codes), np.uint8)


def add_crop(report: Report, dark: Shot, paint: Painter) -> None:
    """The most detailed part, as the dark shot has it and as the result does."""
    zoom, (height, width) = 2 ** (len(dark.levels) - 1), (min(CROP, side) for side in dark.size())
    detail = np.abs(cv2.Laplacian(np.sqrt(dark.whole(-1)[..., 1]), -1))
    x, y = cv2.minMaxLoc(cv2.blur(detail, (CROP // zoom + 1,) * 2, borderType=cv2.BORDER_CONSTANT))[3]
    corner = np.clip((zoom * y - height // 2, zoom * x - width // 2), 0, np.subtract(dark.size(), (height, width)))
    box = Box(int(corner[0]), int(corner[1]), height, width)
    report.before, report.before_corner, report.after = shown(dark, dark.window(box, 0)), box[:2], paint(box)


def add_fit(report: Report, pair: Pair) -> None:
    report.figures |= {"shake_pixels": pair.shake.length * 2**pair.level, "agreement": pair.agreement}
    if pair.agreement < POOR:
        report.notes.append(
            f"{pair.bright.frame.name} matches {pair.dark.frame.name} in only {pair.agreement:.0%} of the picture. "
            "Elsewhere it gave its tones alone, and the result is noisier."
        )

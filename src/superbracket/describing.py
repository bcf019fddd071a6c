"""What a merge found out, as a report."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from .colour import Array, encode_srgb
from .estimate.agreement import variance_at
from .estimate.camera import Estimate
from .estimate.preview import Preview
from .findings import FrameReport, Report, left_out_note
from .frame import Frame
from .model.shot import LUMA, Model, Shot
from .options import MergeOptions
from .scene import Strip
from .solve.solver import Solver
from .tiles import Box, Stages, threaded

THUMBNAIL = 240  # pixels, at most
CROP = (256, 384)  # of the reference, for the comparison at 100%
SPREAD = 0.12  # pixels of sub-pixel spread that shots from a tripod stay under


def describe(frames: Sequence[Frame], found: Estimate, options: MergeOptions, stages: Stages) -> Report:
    model, first = found.model, found.model.shots[0]
    report = Report("merge", options.method, options.scale, first.frame.name, seconds=stages.seconds)
    centre = np.array([[model.size[::-1]]], float) / 2
    thumbnails = threaded(lambda n: _thumbnail(found.previews[n], frames[n]), range(len(frames)))
    for number, (frame, thumbnail) in enumerate(zip(frames, thumbnails, strict=True)):
        entry = FrameReport(frame.name, frame.tags, thumbnail, left_out=found.left_out.get(number))
        if entry.left_out:
            report.notes.append(left_out_note(frame.name, entry.left_out))
        else:
            shot = model.shots[found.order.index(number)]
            x, y = (shot.motion.locate(centre) - centre).ravel()
            entry = replace(entry, exposure=shot.exposure, shift=(float(x), float(y)), share=shot.share)
        report.frames.append(entry)

    report.response, report.response_source = _response(first), found.response_source
    report.ghosts, report.figures = found.agreement.ghosts, _figures(found)
    report.notes += _caveats(found, options)
    box = _detailed_box(found.previews[found.order[0]], model.size)
    report.before, report.before_corner = _before(model, box), (box.top, box.left)
    report.after = np.zeros((box.height * options.scale, box.width * options.scale, 3), np.float32)
    return report


def keep_crop(report: Report, strip: Strip) -> None:
    """Copy the strip's part of the report's crop."""
    if report.after is not None:
        top, left = (report.scale * side for side in report.before_corner)
        first, last = max(top, strip.top), min(top + len(report.after), strip.top + len(strip.light))
        if first < last:
            columns = slice(left, left + report.after.shape[1])
            report.after[first - top : last - top] = strip.light[first - strip.top : last - strip.top, columns]


def _caveats(found: Estimate, options: MergeOptions) -> list[str]:
    first, notes = found.model.shots[0], []
    if found.response_source == "assumed":
        curve = "linear" if np.allclose(_response(first)[128], 128 / 255 * _response(first)[-1], rtol=0.05) else "sRGB"
        notes.append(
            f"Assumed that the photos are {curve}: they have no colour profile, and their exposures tell nothing."
        )
    if not found.anchored:
        notes.append(
            "With no usable exposure times, the radiance is known only up to a power. Give --exposures to fix it."
        )
    if options.scale > 1 and len(found.model.shots) > 1 and found.model.spread < SPREAD:
        cause = "did not move against each other" if options.align else "are not aligned"
        advice = "shoot hand-held, or nudge the tripod between frames" if options.align else "leave out --no-align"
        notes.append(f"The frames {cause}, so {options.scale}× adds little. For more, {advice}.")
    return notes


def _figures(found: Estimate) -> dict[str, float]:
    model, first = found.model, found.model.shots[0]
    level = np.maximum(found.agreement.overview[::4, ::4] @ np.array(LUMA, np.float32), 0)
    gain = (variance_at(first, level) / found.agreement.variance[::4, ::4])[level < 0.9]
    depth = sum(shot.exposure**2 / shot.variance[0] for shot in model.shots) * first.variance[0]
    # Each frame that counts adds one sample a pixel, if it fell between the others; the lens limits what they resolve.
    counted = np.exp(-sum(shot.share * np.log(shot.share + 1e-9) for shot in model.shots))
    sampled = np.sqrt(1 + (counted - 1) * min(model.spread / 0.25, 1) ** 2)
    return {
        "range_gained_stops": float(np.log2(np.sqrt(depth) / model.shortest)),
        "noise_gained_stops": float(max(np.log2(np.median(gain)) / 2, 0)) if gain.size else 0.0,
        "supported_scale": float(np.clip(min(sampled, 1 / np.hypot(model.lens, 12**-0.5)), 1, 4)),
        "blur_pixels": model.lens,
    }


def _response(shot: Shot) -> Array:
    if shot.frame.sensor or shot.table.shape[1] == 1:
        return np.tile(np.linspace(0, 1, 256)[:, None], 3)
    return np.asarray(shot.table[:, np.linspace(0, shot.clip, 256).round().astype(int)].T)


def _displayed(light: Array) -> Array:
    return np.asarray(np.rint(255 * encode_srgb(light)), np.uint8)


def _thumbnail(preview: Preview, frame: Frame) -> Array:
    shrink = min(THUMBNAIL / max(preview.fullness.shape), 1)
    size = [max(round(side * shrink), 1) for side in preview.fullness.shape[::-1]]
    small = cv2.resize(preview.light, size, interpolation=cv2.INTER_AREA)
    return _displayed(
        cv2.transform(small, frame.sensor.matrix / frame.sensor.matrix[1].sum()) if frame.sensor else small
    )


def _detailed_box(preview: Preview, size: tuple[int, int]) -> Box:
    height, width = min(CROP[0], size[0]), min(CROP[1], size[1])
    window = (max(width // preview.factor, 1), max(height // preview.factor, 1))
    detail = cv2.blur(np.abs(cv2.Laplacian(preview.tone, -1)), window, borderType=cv2.BORDER_CONSTANT)
    x, y = np.multiply(cv2.minMaxLoc(detail)[3], preview.factor)
    return Box(
        int(np.clip(y - height // 2, 0, size[0] - height)),
        int(np.clip(x - width // 2, 0, size[1] - width)),
        height,
        width,
    )


def _before(model: Model, box: Box) -> Array:
    frame = model.shots[0].frame
    if frame.pixels.dtype == np.uint8:
        return np.array(np.broadcast_to(frame.pixels[box.slices], (box.height, box.width, 3)))
    alone = replace(model, shots=(replace(model.shots[0], trust=None),), highlights=None)
    return _displayed(Solver(alone, 1, (box.height, box.width), fast=True).solved(box))

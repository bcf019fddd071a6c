"""The report as plain values: the JSON format of docs/report.md. Tags are picked one by one, so no location gets in."""

import math
from typing import Any

import numpy as np

from ..findings import FrameReport
from ..result import Result
from ..version import SOFTWARE

VERSION = 1


def describe(result: Result) -> dict[str, Any]:
    report, curve = result.report, None
    if report.response is not None:
        curve = [[number(light) for light in colours] for colours in report.response]
    return {
        "software": SOFTWARE,
        "format": "report",
        "version": VERSION,
        "command": report.command,
        "method": report.method,
        "scale": report.scale,
        "width": result.scene.width,
        "height": result.scene.height,
        "reference": report.reference,
        "notes": list(report.notes),
        "figures": {name: number(value) for name, value in report.figures.items()},
        "ghost_share": None if report.ghosts is None else number(np.mean(report.ghosts)),
        "seconds": {stage: number(seconds) for stage, seconds in report.seconds.items()},
        "frames": [describe_frame(frame) for frame in report.frames],
        "response": {"source": report.response_source or None, "light": curve},
    }


def describe_frame(frame: FrameReport) -> dict[str, Any]:
    tags = frame.tags
    return {
        "name": frame.name,
        "exposure": number(frame.exposure),
        "shift": None if frame.shift is None else [number(pixels) for pixels in frame.shift],
        "share": number(frame.share),
        "left_out": frame.left_out,
        "tags": {
            "seconds": number(tags.seconds),
            "aperture": number(tags.aperture),
            "iso": number(tags.iso),
            "camera": tags.camera,
            "lens": tags.lens,
        },
    }


def number(value: Any) -> float | None:
    """Six digits, as a Python float. JSON has no way to write infinity or NaN."""
    return float(f"{value:.6g}") if value is not None and math.isfinite(value) else None

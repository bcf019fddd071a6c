"""The report as one HTML page, with its pictures and its style inside."""

from typing import Any

import cv2
import numpy as np

from ..colour import Array
from ..result import Result
from ..tone import Toning, plan_toning
from .markup import data_address, templates
from .record import describe
from .wording import word_figures, word_settings, word_stops

PLOT = {"width": 300, "height": 200, "stops": 12}  # the response's box in SVG units, and its span of light
CROP_QUALITY = 97  # the crop is there to be judged pixel by pixel
GHOST_COLOUR = (255, 45, 149)


def render_page(result: Result) -> str:
    report, scene = result.report, result.scene
    toning = plan_toning(scene)
    frames = [
        {
            **vars(frame),
            "thumbnail": data_address(frame.thumbnail),
            "is_reference": frame.name == report.reference,
            "settings": word_settings(frame.tags),
            "stops": word_stops(frame.exposure),
        }
        for frame in report.frames
    ]
    used = sum(frame.left_out is None for frame in report.frames)
    summary = [
        f"{used} of {len(frames)} frames" if frames else None,
        f"{scene.width:,} × {scene.height:,} pixels at {report.scale}×",
        f"{report.method} method",
        scene.tags.camera,
        scene.tags.lens,
    ]
    page = templates().get_template("report.html")
    return page.render(
        record=describe(result),
        summary=filter(None, summary),
        figures=word_figures(report.figures),
        frames=frames,
        crop=compared_crop(result, toning),
        plot=PLOT,
        curves=None if report.response is None else [curve_points(light) for light in report.response.T],
        ghosts=None if report.ghosts is None else marked(toning.photo(scene.overview), report.ghosts),
    )


def compared_crop(result: Result, toning: Toning) -> dict[str, Any] | None:
    report, scene = result.report, result.scene
    if report.before is None or report.after is None:
        return None
    top, left = (report.scale * start for start in report.before_corner)
    after = toning.photo(report.after, (top, left), (scene.height, scene.width))
    height, width = after.shape[:2]
    before = cv2.resize(report.before, (width, height), interpolation=cv2.INTER_CUBIC)
    return {
        "before": data_address(before, scene.primaries, CROP_QUALITY),
        "after": data_address(after, scene.primaries, CROP_QUALITY),
        "width": width,
        "height": height,
    }


def curve_points(light: Array) -> str:
    """Codes against stops, as an SVG polyline."""
    shown = light >= 2.0 ** -PLOT["stops"]
    across = PLOT["width"] * (1 + np.log2(light[shown]) / PLOT["stops"])
    down = PLOT["height"] * np.linspace(1, 0, len(light))[shown]
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))


def marked(photo: Array, ghosts: Array) -> str:
    """The photo in grey, tinted where weight was dropped."""
    share = np.clip(cv2.resize(ghosts, photo.shape[1::-1]), 0, 1)[..., None]
    grey = photo.mean(axis=2, keepdims=True)
    return data_address((grey + 0.85 * share * (GHOST_COLOUR - grey)).astype(np.uint8))

"""Line charts side by side, as SVG or PNG."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from ...colour import Array
from ...version import SOFTWARE
from .targets import atomic

SUFFIXES = (".png", ".svg")
WIDTH, HEIGHT = 480, 400  # of a chart, in pixels
LEFT, RIGHT, TOP, BOTTOM = 64, 16, 44, 52
TEXT_SIZE = 14
INK, GRID, COLOURS = "#222222", "#dddddd", ("#0072b2", "#d55e00", "#009e73")
FINER = 3  # a PNG is drawn this many times too large, since Pillow's lines have hard edges


@dataclass(frozen=True, eq=False)
class Chart:
    """Positive curves over 8-bit codes. Text is ASCII, which is all that Pillow's own font has."""

    title: str
    curves: dict[str, Array]
    logarithmic: bool = False


class Line(NamedTuple):
    points: Array  # (n, xy)
    colour: str
    width: int = 1


class Text(NamedTuple):
    x: float
    y: float
    words: str
    anchor: str = "middle"
    colour: str = INK


def write_charts(path: Path, charts: Sequence[Chart]) -> None:
    """To a path that `check_target` has passed."""
    marks = [mark for place, chart in enumerate(charts) for mark in _marks(chart, place * WIDTH + LEFT)]
    with atomic(path) as temporary:
        (_write_svg if path.suffix.lower() == ".svg" else _write_png)(temporary, marks, WIDTH * len(charts))


def _marks(chart: Chart, left: int) -> Iterator[Line | Text]:
    right, bottom = left + WIDTH - LEFT - RIGHT, HEIGHT - BOTTOM
    curves = np.array(list(chart.curves.values()))
    if chart.logarithmic:
        curves = np.log10(np.maximum(curves, 1e-6 * curves.max()))
        ticks = np.arange(np.floor(curves.min()), np.floor(curves.max()) + 2)
    else:
        ticks = np.linspace(0, curves.max(), 5)
    for tick, y in zip(ticks, np.linspace(bottom, TOP, len(ticks)), strict=True):
        yield Line(np.array([[left, y], [right, y]]), GRID)
        yield Text(left - 8, y + 5, f"{10**tick if chart.logarithmic else tick:.4g}", "end")
    for code in (0, 64, 128, 192, 255):
        x = left + (right - left) * code / 255
        yield Line(np.array([[x, TOP], [x, bottom]]), GRID)
        yield Text(x, bottom + 20, str(code))
    yield Text((left + right) / 2, bottom + 40, "code z")
    yield Text(left, TOP - 16, chart.title, "start")
    for place, (name, curve) in enumerate(zip(chart.curves, curves, strict=True)):
        ys = np.interp(curve, ticks[[0, -1]], (bottom, TOP))
        yield Line(np.column_stack([np.linspace(left, right, len(curve)), ys]), COLOURS[place], 2)
        yield Text(left + 10, TOP + 20 * (place + 1), name, "start", COLOURS[place])


def _write_svg(path: Path, marks: Sequence[Line | Text], width: int) -> None:
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {HEIGHT}" font-family="sans-serif" '
        f'font-size="{TEXT_SIZE}">',
        f'<metadata><meta name="generator" content="{SOFTWARE}"/></metadata>',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for mark in marks:
        if isinstance(mark, Line):
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in mark.points)
            parts.append(
                f'<polyline points="{points}" fill="none" stroke="{mark.colour}" stroke-width="{mark.width}"/>'
            )
        else:
            place = f'x="{mark.x:.1f}" y="{mark.y:.1f}" text-anchor="{mark.anchor}"'
            parts.append(f'<text {place} fill="{mark.colour}">{escape(mark.words)}</text>')
    path.write_text("\n".join([*parts, "</svg>\n"]), "utf-8")


def _write_png(path: Path, marks: Sequence[Line | Text], width: int) -> None:
    picture = Image.new("RGB", (width * FINER, HEIGHT * FINER), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(TEXT_SIZE * FINER)
    for mark in marks:
        if isinstance(mark, Line):
            pen.line((mark.points * FINER).ravel().tolist(), mark.colour, mark.width * FINER, "curve")
        else:
            anchor = {"start": "ls", "middle": "ms", "end": "rs"}[mark.anchor]
            pen.text((mark.x * FINER, mark.y * FINER), mark.words, mark.colour, font, anchor)
    tags = PngImagePlugin.PngInfo()
    tags.add_text("Software", SOFTWARE)
    picture.reduce(FINER).save(path, "PNG", pnginfo=tags)

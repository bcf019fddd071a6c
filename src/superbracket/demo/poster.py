"""Pictures of the drawn scene side by side, each above the same details."""

from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from ..colour import Array
from .canvas import STAGE_HEIGHT, STAGE_WIDTH

WIDTH, MARGIN, GAP, HEADING, FOOT = 1760, 24, 8, 64, 46  # pixels
GROUND, TEXT, FAINT, ACCENT = "#131314", "#ededee", "#a0a0a6", "#f7b955"

Detail = tuple[int, int, int]
"""A square on the scene's stage: x, y and side."""
SUN, STAR, PRINT, BOOKS = (668, 300, 240), (1218, 118, 120), (1180, 324, 196), (140, 388, 190)


class Column(NamedTuple):
    title: str  # in ASCII, which is all that the built-in font has
    decibels: float
    codes: Array
    is_ours: bool = False


def draw_poster(columns: list[Column], details: list[Detail], footnote: str) -> Image.Image:
    width = (WIDTH - MARGIN) // len(columns) - MARGIN
    height, side = width * STAGE_HEIGHT // STAGE_WIDTH, (width + GAP) // len(details) - GAP
    poster = Image.new("RGB", (WIDTH, HEADING + height + GAP + side + FOOT), GROUND)
    pen, large, small = ImageDraw.Draw(poster), ImageFont.load_default(28), ImageFont.load_default(17)
    for place, column in enumerate(columns):
        left, picture = MARGIN + place * (width + MARGIN), Image.fromarray(column.codes)
        pen.text((left, HEADING - 16), column.title, TEXT, large, "ls")
        pen.text(
            (left + width, HEADING - 16), f"{column.decibels:.1f} dB", ACCENT if column.is_ours else FAINT, large, "rs"
        )
        poster.paste(picture.resize((width, height), Image.Resampling.LANCZOS), (left, HEADING))
        for index, (x, y, span) in enumerate(details):
            zoom = picture.width / STAGE_WIDTH
            box = (x * zoom, y * zoom, (x + span) * zoom, (y + span) * zoom)
            detail = picture.resize((side, side), Image.Resampling.LANCZOS, box)
            poster.paste(detail, (left + index * (width - side) // (len(details) - 1), HEADING + height + GAP))
    pen.text((MARGIN, poster.height - FOOT // 2), footnote, FAINT, small, "lm")
    return poster

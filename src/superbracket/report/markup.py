"""What every self-contained page needs: templates that escape their values, the theme, and pictures as text."""

from base64 import b64encode
from pathlib import Path

import jinja2

from ..colour import SRGB, Array, Primaries
from ..io.write.small import encode_jpeg

TEMPLATES = Path(__file__).with_name("templates")


def templates(*folders: Path) -> jinja2.Environment:
    """Templates from these folders and ours. Each can `{% include "theme.css" %}`."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def data_address(codes: Array, primaries: Primaries = SRGB, quality: int = 85) -> str:
    """An 8-bit picture as the `src` of an image."""
    return "data:image/jpeg;base64," + b64encode(encode_jpeg(codes, primaries, quality)).decode()

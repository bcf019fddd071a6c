"""Photos in: find them, check their headers, and decode them into upright frames."""

from .ahead import ReadAhead
from .files import read_header
from .folders import find_photos
from .frames import read_frames
from .header import Header
from .orientation import reoriented
from .preview import read_preview
from .radiance import read_scene

__all__ = [
    "Header",
    "ReadAhead",
    "find_photos",
    "read_frames",
    "read_header",
    "read_preview",
    "read_scene",
    "reoriented",
]

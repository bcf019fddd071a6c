"""Files out: what may be written where, and each format's encoder."""

from .ours import written_by_us
from .outputs import SUFFIXES, Outputs, check_outputs, listed_outputs, write_scene
from .targets import atomic, check_target
from .tiff import write_tiff16

__all__ = [
    "SUFFIXES",
    "Outputs",
    "atomic",
    "check_outputs",
    "check_target",
    "listed_outputs",
    "write_scene",
    "write_tiff16",
    "written_by_us",
]

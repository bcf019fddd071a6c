"""Files out: what may be written where, and each format's encoder."""

from .ours import written_by_us
from .outputs import SUFFIXES, check_outputs, write_scene
from .targets import atomic, check_target
from .tiff import write_tiff16

__all__ = ["SUFFIXES", "atomic", "check_outputs", "check_target", "write_scene", "write_tiff16", "written_by_us"]

"""Files out: what may be written where, and each format's encoder."""

from .outputs import SUFFIXES, check_outputs, write_scene
from .ours import written_by_us
from .targets import atomic, check_target


__all__ = ["SUFFIXES", "atomic", "check_outputs", "check_target", "write_scene", "written_by_us"]

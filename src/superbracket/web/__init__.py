"""The page: superbracket by drag and drop, served to this computer alone."""

from .server import serve

__all__ = ["serve"]

"""The version, and how files name the program that wrote them."""

__version__ = "0.1.0"

NAME = "superbracket"
SOFTWARE = f"{NAME} {__version__}"

"""Numbers, times, sizes and paths, as people type them."""

import math
import os
import re
from argparse import ArgumentTypeError
from collections.abc import Sequence
from pathlib import Path

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
SECOND = ("", "s", "sec", "secs", "second", "seconds", "th", '"', "″", "”", "''")
UNITS = dict.fromkeys(SECOND, 1.0) | {"min": 60.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6}
TIME = re.compile(rf"({NUMBER})(?:/({NUMBER}))?({'|'.join(UNITS)})")
SIZE = re.compile(r"(\d+\.?\d*|\.\d+) ?([mgt])(?:i?b)?")
DECIMAL_COMMA = re.compile(r"(^|[\s,;])0,\d|\d,0\d|;.*,|,.*;|\d,\d[^\s,]*,?\s+\.?\d")


def exposures(text: str) -> tuple[float, ...]:
    """Seconds, from a list such as `1/250, 0.004, 4ms, 2"`."""
    plain = text.casefold().strip(" ,;[]()")
    if DECIMAL_COMMA.search(plain):
        raise ArgumentTypeError(f"in {text!r} a comma could be a decimal sign. Write times as in 0.5,1/2,2s")
    plain = re.sub(r"\s*([/,;])\s*", r"\1", plain)
    plain = re.sub(r"\s+(?=[^\d.\s])", "", plain)  # a unit belongs to the number before it
    plain = re.sub(r'(\d)["″”](\d+)', r"\1.\2", plain)  # Canon shows 0.5 s as 0"5
    return tuple(seconds(word) for word in re.split(r"[,;]|\s+", plain))


def seconds(word: str) -> float:
    match = TIME.fullmatch(word)
    if not match or not float(match[1]) or not float(match[2] or 1):
        raise ArgumentTypeError(f"{word!r} is not an exposure time such as 1/250, 0.004, 4ms or 2s")
    return float(match[1]) / float(match[2] or 1) * UNITS[match[3]]


def rejoined(words: Sequence[str]) -> list[str]:
    """The shell cuts `--exposures 1/250, 1/60` at the space, so that 1/60 would be taken for a photo.

    And in `--ev -1/3`, argparse would take the fraction for a flag.
    """
    joined: list[str] = []
    for word in words:
        is_listing = joined[-2:-1] == ["--exposures"] or (joined and joined[-1].startswith("--exposures="))
        is_time = all(TIME.fullmatch(part) or part in UNITS for part in re.split(r"[,;\])]", word.casefold()))
        if is_listing and is_time and not os.path.lexists(word):
            joined[-1] += f" {word}"
        elif joined[-1:] == ["--ev"] and word.startswith("-"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def number(text: str) -> float:
    """A decimal or a fraction, such as a third of a stop."""
    above, _, below = text.replace("−", "-").partition("/")
    try:
        value = float(above) / float(below or 1)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not math.isfinite(value):
        raise ArgumentTypeError(f"{text!r} is not a number such as 0.5 or 1/3")
    return value


def size(text: str) -> int:
    """Bytes, from a size such as 4G or 500 MB."""
    match = SIZE.fullmatch(text.strip().lower())
    if not match:
        raise ArgumentTypeError(f"{text!r} is not a size such as 4G or 500M")
    return int(float(match[1]) * (1 << 10 * (2 + "mgt".index(match[2]))))


def port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def suffix(text: str) -> str:
    name = text.lower().removeprefix(".")
    return {"jpeg": "jpg", "tiff": "tif"}.get(name, name)


def path(text: str) -> Path:
    """An empty word, as from an unset variable, would otherwise mean the current folder."""
    if not text:
        raise ArgumentTypeError("the path is empty")
    return Path(text).expanduser() if text.startswith("~/") else Path(text)  # shells leave --output=~/a.jpg alone

"""Exposure times and sizes, as people type them."""

import re
from argparse import ArgumentTypeError

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
UNITS = {"": 1.0, "s": 1.0, "sec": 1.0, '"': 1.0, "″": 1.0, "”": 1.0, "''": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6}
TIME = re.compile(rf"({NUMBER})(?:/({NUMBER}))?({'|'.join(UNITS)})")
SIZE = re.compile(rf"({NUMBER}) ?([mgt])(?:i?b)?")


def exposures(text: str) -> tuple[float, ...]:
    """Seconds, from a list such as `1/250, 0.004, 4ms, 2"`."""
    plain = text.casefold().strip(" ,;[]()")
    plain = re.sub(r"\s*([/,;])\s*", r"\1", plain)
    plain = re.sub(r"\s+(?=[^\d.\s])", "", plain)  # a unit belongs to the number before it
    plain = re.sub(r'(\d)["″”](\d+)', r"\1.\2", plain)  # Canon shows 0.5 s as 0"5
    if re.search(r"(^|[\s,;])0,\d|\d,0\d", plain) or (";" in plain and "," in plain):
        raise ArgumentTypeError(f"in {text!r} a comma could be a decimal sign; write 0.5 or 1/2, with commas between")
    return tuple(seconds(word) for word in re.split(r"[,;]|\s+", plain))


def seconds(word: str) -> float:
    match = TIME.fullmatch(word)
    if not match or not float(match[1]) or not float(match[2] or 1):
        raise ArgumentTypeError(f"{word!r} is not an exposure time such as 1/250, 0.004, 4ms or 2s")
    return float(match[1]) / float(match[2] or 1) * UNITS[match[3]]


def size(text: str) -> int:
    """Bytes, from a size such as 4G or 500 MB."""
    match = SIZE.fullmatch(text.strip().lower())
    if not match:
        raise ArgumentTypeError(f"{text!r} is not a size such as 4G or 500M")
    return int(float(match[1]) * (1 << 10 * (2 + "mgt".index(match[2]))))

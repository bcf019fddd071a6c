"""TIFF's tag directories, which EXIF, DNG and JPEG's multi-picture index are made of too. Always little-endian.

Pillow and tifffile each write only some of these, and neither after pixels that are already on disk.
"""

import struct
from fractions import Fraction
from typing import Any, BinaryIO

ASCII, BYTE, SHORT, LONG, RATIONAL, UNDEFINED, SIGNED_RATIONAL, LONG8 = 2, 1, 3, 4, 5, 7, 10, 16
DIRECTORY = 0  # not TIFF's: a nested directory, which is stored as its offset
LETTERS = {BYTE: "B", SHORT: "H", LONG: "I", RATIONAL: "I", SIGNED_RATIONAL: "i", LONG8: "Q"}
HEADER_BYTES = 16  # room for either kind of header
LARGEST_TERM = 2**31 - 1

Directory = dict[int, tuple[int, Any]]
"""Each tag's type and value: bytes, a number, a sequence of numbers, or a directory."""


def finish_tiff(file: BinaryIO, first: Directory, *, big: bool = False) -> None:
    """Append the directories to a file that begins with room for its header, and fill that in."""
    offset = _write(file, first, big)
    file.seek(0)
    file.write(b"II+\0" + struct.pack("<HHQ", 8, 0, offset) if big else b"II*\0" + struct.pack("<I", offset))


def tiff_block(first: Directory) -> bytes:
    """Directories without pixels, the first straight after the header, where EXIF readers expect it."""
    return b"II*\0" + struct.pack("<I", 8) + _packed(first, 8, big=False)


def _write(file: BinaryIO, directory: Directory, big: bool) -> int:
    file.write(bytes(file.tell() % 2))
    offset = file.tell()
    file.write(_packed(directory, offset, big))
    return offset


def _packed(directory: Directory, offset: int, big: bool) -> bytes:
    """The entries, and after them the values that are too long for an entry, for the place `offset` in a file."""
    count_letter, letter, room, pointer = ("Q", "Q", 8, LONG8) if big else ("H", "I", 4, LONG)
    entries, values = struct.pack(f"<{count_letter}", len(directory)), b""
    values_start = offset + len(entries) + len(directory) * (4 + 2 * room) + room
    for tag, (kind, value) in sorted(directory.items()):
        if kind == DIRECTORY:
            place = values_start + len(values)
            values += _packed(value, place, big)
            kind, value = pointer, place
        count, data = packed_value(kind, value)
        if len(data) > room:
            place = values_start + len(values)
            values += data + bytes(len(data) % 2)
            data = struct.pack(f"<{letter}", place)
        entries += struct.pack(f"<HH{letter}", tag, kind, count) + data.ljust(room, b"\0")
    return entries + bytes(room) + values


def packed_value(kind: int, value: Any) -> tuple[int, bytes]:
    """A value's count and bytes. It raises if the value does not fit the type."""
    if kind in (ASCII, UNDEFINED):
        data = value + b"\0" * (kind == ASCII)
        return len(data), data
    numbers = terms = list(value) if isinstance(value, tuple | list | bytes) else [value]
    if kind in (RATIONAL, SIGNED_RATIONAL):
        fractions = [Fraction(float(n)).limit_denominator(LARGEST_TERM // (int(abs(n)) + 1)) for n in numbers]
        terms = [term for fraction in fractions for term in fraction.as_integer_ratio()]
    return len(numbers), struct.pack(f"<{len(terms)}{LETTERS[kind]}", *terms)

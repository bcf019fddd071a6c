"""ICC matrix profiles (ICC.1:2022), made from a scene's primaries."""

import struct
from functools import lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from ...colour import Primaries
from ...tone.curves import GAMMAS
from ..read.profiles import adaptation, xyz

D50 = np.array([0.9642, 1.0, 0.8249])  # as the standard rounds it
SRGB_PARAMETERS = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
HEADER_BYTES = 128


@lru_cache(16)
def icc_profile(primaries: Primaries, *, linear: bool = False) -> bytes:
    """The profile of linear light, or else of the codes that toning gives."""
    gamma = 1.0 if linear else GAMMAS.get(primaries.name)
    curve = _tag(b"para", bytes(4) + _fixed(gamma) if gamma else b"\0\3\0\0" + _fixed(SRGB_PARAMETERS))
    to_d50 = adaptation(xyz(primaries.white), D50)
    red, green, blue = (to_d50 @ primaries.to_xyz).T
    tags = {
        b"desc": _text(f"Linear {primaries.name}" if linear else primaries.name),
        b"cprt": _text("No copyright"),
        b"chad": _tag(b"sf32", _fixed(to_d50)),
        **{
            name: _tag(b"XYZ ", _fixed(colour))
            for name, colour in ((b"wtpt", D50), (b"rXYZ", red), (b"gXYZ", green), (b"bXYZ", blue))
        },
        **dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve),
    }
    bodies = [tag + bytes(-len(tag) % 4) for tag in tags.values()]
    *starts, length = accumulate(map(len, bodies), initial=HEADER_BYTES + 4 + 12 * len(tags))
    table = (struct.pack(">4sII", name, start, len(tags[name])) for name, start in zip(tags, starts, strict=True))
    header = struct.pack(">I4x4s12s6H4s28x", length, b"\4\x30", b"mntrRGB XYZ ", 2026, 1, 1, 0, 0, 0, b"acsp")
    return b"".join([(header + _fixed(D50)).ljust(HEADER_BYTES, b"\0"), struct.pack(">I", len(tags)), *table, *bodies])


def _tag(kind: bytes, body: bytes) -> bytes:
    return kind + bytes(4) + body


def _fixed(numbers: ArrayLike) -> bytes:
    return np.asarray(np.round(np.ravel(numbers) * 65536), ">i4").tobytes()


def _text(text: str) -> bytes:
    encoded = text.encode("utf-16-be")
    return _tag(b"mluc", struct.pack(">II4sII", 1, 12, b"enUS", len(encoded), 28) + encoded)

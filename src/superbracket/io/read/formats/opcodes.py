"""The DNG opcodes that bear on how much light a count stands for. Those that move pixels are left out."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from ....colour import Array

MAP_POLYNOMIAL, GAIN_MAP = 8, 9
AREA = struct.Struct(">8I")  # top, left, bottom, right, first plane, planes, row pitch, column pitch
GRID = struct.Struct(">2I4dI")  # points down and across, their spacing, their origin, planes
SHADING_POINTS = 97  # a side; phones' maps have 13 to 49, so these follow every bend


class Opcode(NamedTuple):
    kind: int
    parameters: bytes


def parsed(block: bytes) -> Iterator[Opcode]:
    at = 4
    while at + 16 <= len(block):
        kind, _, _, length = struct.unpack_from(">4I", block, at)
        yield Opcode(kind, block[at + 16 : at + 16 + length])
        at += 16 + length


def polynomials(opcodes: Sequence[Opcode], planes: int) -> list[Polynomial]:
    """One curve for each plane, or none at all."""
    curves: dict[int, Polynomial] = {}
    for kind, parameters in opcodes:
        if kind == MAP_POLYNOMIAL:
            first, count = AREA.unpack_from(parameters)[4:6]
            curve = Polynomial(np.frombuffer(parameters, ">f8", offset=AREA.size + 4))
            curves |= dict.fromkeys(range(first, min(first + count, planes)), curve)
    return [curves.get(plane, Polynomial([0, 1])) for plane in range(planes)] if curves else []


def shading(opcodes: Sequence[Opcode], pattern: Array | None, planes: int) -> Array | None:
    """All gain maps as one (h, w, 3) map, from corner to corner. A mosaic's greens share the mean of theirs."""
    maps = [parameters for kind, parameters in opcodes if kind == GAIN_MAP]
    if not maps:
        return None
    channels = np.arange(3).reshape(1, 1, 3) if pattern is None else pattern[..., None]
    gains = np.ones((*channels.shape, SHADING_POINTS, SHADING_POINTS))  # for each site of the pattern
    rows, columns, _ = np.indices(channels.shape)
    for parameters in maps:
        top, left, _, _, first, count, row_pitch, column_pitch = AREA.unpack_from(parameters)
        covered = ((rows - top) % row_pitch == 0) & ((columns - left) % column_pitch == 0)
        layers = _resampled(parameters)
        # On a mosaic there is one plane; once it is demosaiced, planes are channels.
        by_channel = planes == 3 or first + count > 1
        plane = channels.astype(int) - first if by_channel else np.zeros(channels.shape, int)
        covered &= (plane >= 0) & (plane < count)
        gains[covered] *= layers[np.minimum(plane[covered], len(layers) - 1)]
    result = np.dstack([gains[channels == channel].mean(axis=0) for channel in range(3)]).astype(np.float32)
    return result if np.isfinite(result).all() and result.min() > 0 else None


def _resampled(parameters: bytes) -> Array:
    """(planes, points, points), evenly from edge to edge. Outside its grid a map keeps its outermost gains."""
    rows, columns, *spacing, origin_down, origin_across, planes = GRID.unpack_from(parameters, AREA.size)
    gains = np.frombuffer(parameters, ">f4", rows * columns * planes, AREA.size + GRID.size).reshape(rows, columns, -1)
    down, across = (
        _interpolation(origin + step * np.arange(points))
        for origin, step, points in zip((origin_down, origin_across), spacing, (rows, columns), strict=True)
    )
    return np.asarray(down @ np.moveaxis(gains, 2, 0) @ across.T)


def _interpolation(positions: Array) -> Array:
    wanted = np.linspace(0, 1, SHADING_POINTS)
    return np.column_stack([np.interp(wanted, positions, unit) for unit in np.eye(len(positions))])

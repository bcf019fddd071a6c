"""Kernels that read a lattice within a box of the reference's view."""

import math
from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..compiled import brief, inline, kernel
from ..lanes import LANES, load, ramp, store, unit
from ..model.lattice import Lattice
from ..tiles import Box

FAR = 1e9  # pixels, past any displacement; kernels take no infinities


class Nodes(NamedTuple):
    """A `Lattice`, in the form that kernels take."""

    values: Array
    origin: float
    spacing: float


def nodes_of(lattice: Lattice | None) -> Nodes:
    """None gives nodes with no planes."""
    if lattice is None:
        return Nodes(np.empty((0, 1, 1), np.float32), 0.0, 1.0)
    return Nodes(lattice.values, float(lattice.origin), float(lattice.spacing))


@inline
def node_at(pixel: int, lattice: Nodes, axis: int) -> float:
    return float(min(max((pixel - lattice.origin) / lattice.spacing, 0.0), lattice.values.shape[axis] - 1))


@kernel
def spread(lattice: Nodes, box: Box, margin: int, rows: Array, out: Array) -> None:
    """A lattice's values at every pixel of a box. `rows` is scratch: two, each a vector wider than the box."""
    (nodes, origin, spacing), (top, left, height, width) = lattice, box
    first, last = int(node_at(left, lattice, 2)), int(node_at(left + width - 1, lattice, 2))
    for plane in range(len(nodes)):
        held = -1
        for y in range(height):
            v = node_at(top + y, lattice, 1)
            if int(v) != held:
                held = int(v)
                for j in range(first, last + 1):  # each run of pixels overwrites what the one before spilt
                    start, after = origin + j * spacing - left, min(j + 1, nodes.shape[2] - 1)
                    stop = width if j == last else math.ceil(start + spacing)
                    for x in range(0 if j == first else math.ceil(start), stop, LANES):
                        share = unit((ramp() + (x - start)) * (1 / spacing))
                        for row in range(2):
                            i = min(held + row, nodes.shape[1] - 1)
                            here = nodes[plane, i, j]
                            store(rows, row, x, here + share * (nodes[plane, i, after] - here))
            for x in range(0, width, LANES):
                upper = load(rows, 0, x)
                store(out, plane, margin + y * width + x, upper + (v - held) * (load(rows, 1, x) - upper))


@brief
def bounds(lattice: Nodes, box: Box) -> tuple[float, ...]:
    """On a displacement within a box: the least x and y, and the greatest."""
    nodes, (top, left, height, width) = lattice.values, box
    low_x, low_y, high_x, high_y = FAR, FAR, -FAR, -FAR
    for i in range(int(node_at(top, lattice, 1)), math.ceil(node_at(top + height - 1, lattice, 1)) + 1):
        for j in range(int(node_at(left, lattice, 2)), math.ceil(node_at(left + width - 1, lattice, 2)) + 1):
            x, y = nodes[0, i, j], nodes[1, i, j]
            low_x, low_y, high_x, high_y = min(low_x, x), min(low_y, y), max(high_x, x), max(high_y, y)
    return low_x, low_y, high_x, high_y

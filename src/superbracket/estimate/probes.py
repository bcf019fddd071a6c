"""Small squares all over the view, in which every frame is read at full size."""

from dataclasses import replace

import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..model.lattice import grid
from ..model.shot import LUMA, Model
from ..solve.block import Block
from ..solve.develop import FULLNESS
from ..tiles import Box, threaded

CELL = 8  # pixels a side over which a variance is measured
PROBE, PROBES = 48, 40  # pixels a side, and how many of them
PROBES_AT_ONCE = 10  # for each thread; more threads would only queue for the interpreter
LIFT = 0.05  # an ε that no noise reaches; less in dim frames, whose noise float32 would round away beside it


def probes(size: tuple[int, int], side: int, count: int) -> list[Box]:
    """About `count` squares, spread evenly over a view."""
    spacing = max(side, (size[0] * size[1] / count) ** 0.5, max(size) / count)
    rows, columns = (max(int(length / spacing), 1) for length in size)
    centres = grid(rows, columns, 0.5, 1).reshape(-1, 2) * (size[1] / columns, size[0] / rows)
    return [Box(int(y - side / 2), int(x - side / 2), side, side) for x, y in centres]


def read_cells(model: Model, white: float) -> Array:
    """(shots, cells, CELL, CELL) of luma light in the reference's units; NaN where a frame is clipped or absent."""
    signed = model.shots[0].frame.sensor or model.shots[0].frame.pixels.dtype.kind == "f"  # noise goes below black
    lifted = replace(model, floor=(LIFT / model.shortest if signed else 1e-4) * white**0.5)
    boxes = probes(model.size, PROBE, PROBES)

    def read(first: int) -> Array:
        block, some = Block(lifted, PROBE, PROBE), boxes[first : first + PROBES_AT_ONCE]
        light = np.full((len(model.shots), len(some), PROBE, PROBE), np.nan, np.float32)
        for n, box in enumerate(some):
            for index in block.add_shots(box):
                light_of(block.seen, block.margin, float(lifted.floor), light[index, n].reshape(-1))
        return (
            light.reshape(len(light), -1, CELL, PROBE // CELL, CELL).swapaxes(2, 3).reshape(len(light), -1, CELL, CELL)
        )

    return np.concatenate(list(threaded(read, range(0, len(boxes), PROBES_AT_ONCE))), axis=1)


@kernel
def light_of(seen: Array, margin: int, lift: float, light: Array) -> None:
    """Fill in the luma of a block's frame, where that is not clipped."""
    for i in range(margin, margin + len(light)):
        if seen[FULLNESS, i] < 0.95:
            red, green, blue = np.float64(seen[0, i]), np.float64(seen[1, i]), np.float64(seen[2, i])
            light[i - margin] = LUMA[0] * red * red + LUMA[1] * green * green + LUMA[2] * blue * blue - lift

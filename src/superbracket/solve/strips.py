"""The whole result, solved on every core and handed over strip by strip."""

from collections.abc import Callable, Iterator

import numpy as np

from ..model.shot import Model
from ..scene import Strip
from ..tiles import Box, cores, per_thread, threaded
from .solver import HALO, NARROW_HALO, RIM, TILE, Solver, halo_for, inside_of

BLOCKS = ((2, 4), (1, 4), (1, 2), (1, 1))  # in tiles, from the size that wastes least on halos to the leanest
BLOCK_BYTES = 16 << 20  # past this, a block's samples fall out of the cache


def solve_strips(
    model: Model, scale: int, *, fast: bool, memory: int, advance: Callable[[float], None]
) -> Iterator[Strip]:
    height, width = model.size
    size, threads = _plan(model, scale, fast, memory)
    solver = per_thread(lambda: Solver(model, scale, size, fast=fast))

    def jobs() -> Iterator[tuple[Box, Strip]]:
        for top in range(0, height, size[0]):
            rows = min(size[0], height - top)
            strip = Strip(top * scale, np.empty((rows * scale, width * scale, 3), np.float32))
            yield from ((Box(top, left, rows, min(size[1], width - left)), strip) for left in range(0, width, size[1]))

    def work(job: tuple[Box, Strip]) -> tuple[Box, Strip]:
        solver().solve(job[0], job[1].light, (0, job[0].left))
        return job

    for box, strip in threaded(work, jobs(), threads=threads, ahead=2 * threads + width // size[1]):
        advance((box.top * width + box.height * (box.left + box.width)) / (height * width))
        if box.left + box.width == width:
            yield strip


def least_memory(width: int, frames: int, scale: int, fast: bool) -> int:
    """Bytes for one thread on the leanest blocks, whatever the frames' kind."""
    return sum(_bytes(inside_of(NARROW_HALO), width, 3 * (frames + 1), scale, fast))


def _bytes(size: tuple[int, int], width: int, layers: int, scale: int, fast: bool) -> tuple[int, int, int]:
    """For each thread's block, for the rest that it holds, and for the strips on their way."""
    block = 4 * (32 + (0 if fast else 4 * layers)) * (size[0] + 2 * (HALO + RIM)) * (size[1] + 2 * (HALO + RIM))
    rest = 4 * 51 * TILE[0] * TILE[1] * max(scale, 2) ** 2 + 2 * 12 * size[0] * size[1] * scale**2
    return block, rest, 4 * 12 * size[0] * width * scale**2


def _plan(model: Model, scale: int, fast: bool, memory: int) -> tuple[tuple[int, int], int]:
    """The largest blocks, and then the most threads, that the memory allows."""
    layers = (len(model.shots) + 1) * (1 if model.luma_only else 3)
    rows, columns = inside_of(halo_for(model, fast))
    for down, across in BLOCKS:
        size = down * rows, across * columns
        block, rest, strips = _bytes(size, model.size[1], layers, scale, fast)
        threads = min((memory - strips) // (block + rest), cores())
        if threads == cores() and block <= BLOCK_BYTES:
            break
    return size, max(threads, 1)

"""A picture on disk at every halving of its size, so that many large results can wait at once and any tile is quick."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import DTypeLike

from ..colour import Array
from .disk import check_room

TILE_SIDE = 512  # pixels; the page's SIDE
CACHED = 64 << 20  # bytes; finding fresh memory to cache a larger level costs more than writing it


class Pyramid:
    """Only even levels are stored: an odd level's tile is quickly made, and level 1 is a quarter of the picture."""

    def __init__(self, folder: Path, strips: Iterable[Array], size: tuple[int, int], dtype: DTypeLike) -> None:
        """Store a picture of this height and width, given as strips of whole RGB rows, in an empty folder."""
        self.folder, self.sizes = folder, [size]
        while max(self.sizes[-1]) > TILE_SIDE:
            height, width = self.sizes[-1]
            self.sizes.append((-(-height // 2), -(-width // 2)))
        shapes = {folder / str(index): (*even, 3) for index, even in enumerate(self.sizes[::2])}
        check_room(folder, int(sum(map(np.prod, shapes.values()))) * np.dtype(dtype).itemsize)
        for path in shapes:
            strips = halved(halved(written(strips, path, dtype)))
        deque(strips, maxlen=0)  # pulls each strip through every level while it is still in the cache
        self.stored = [np.asarray(np.memmap(path, dtype, "r+", shape=shape)) for path, shape in shapes.items()]

    def tile(self, level: int, column: int, row: int) -> tuple[Array, tuple[int, int], tuple[int, int]]:
        """A tile's pixels, its top and left, and its level's height and width. IndexError if there is none."""
        size, side = self.sizes[level], TILE_SIDE << level % 2
        pixels = self.stored[level // 2][row * side : (row + 1) * side, column * side : (column + 1) * side]
        if not pixels.size:
            raise IndexError(row, column)
        return half(pixels) if level % 2 else pixels, (row * TILE_SIDE, column * TILE_SIDE), size


def written(strips: Iterable[Array], path: Path, dtype: DTypeLike) -> Iterator[Array]:
    # Written as a file and mapped afterwards: through a map, a full disk would kill the process.
    with path.open("xb") as file:
        for strip in strips:
            file.write(np.ascontiguousarray(strip, dtype).data)
            yield strip
            if file.tell() > CACHED and hasattr(os, "posix_fadvise"):
                # Starts the writing out without waiting for it, and frees the memory of what is written.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def halved(strips: Iterable[Array]) -> Iterator[Array]:
    odd_row: Array = np.empty(0)
    for strip in strips:
        rows = np.concatenate([odd_row, strip]) if len(odd_row) else strip
        paired, odd_row = np.split(rows, [len(rows) // 2 * 2])
        if len(paired):
            yield half(paired)
    if len(odd_row):
        yield half(odd_row)


def half(pixels: Array) -> Array:
    """Means of 2 × 2 pixels. A last odd row or column counts twice."""
    if any(odd := [side % 2 for side in pixels.shape[:2]]):
        pixels = cv2.copyMakeBorder(pixels, 0, odd[0], 0, odd[1], cv2.BORDER_REPLICATE)
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

"""A picture on disk at every halving of its size, so that many large results can wait at once and any tile is quick."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import DTypeLike

from ..colour import Array
from .disk import check_room

TILE_SIDE = 512  # pixels; the page's SIDE
CHUNK_ROWS = 64  # even, and few enough to stay in the cache


class Pyramid:
    def __init__(self, folder: Path, strips: Iterable[Array], size: tuple[int, int], dtype: DTypeLike) -> None:
        """Store a picture of this height and width, given as strips of whole RGB rows, in an empty folder."""
        height, width = size
        check_room(folder, height * width * 4 * np.dtype(dtype).itemsize)  # three channels, and a third more levels
        self.levels = [stored(folder / "0", strips, width, dtype)]
        while max((level := self.levels[-1]).shape[:2]) > TILE_SIDE:
            self.levels.append(stored(folder / str(len(self.levels)), halved(level), -(-level.shape[1] // 2), dtype))

    def tile(self, level: int, column: int, row: int) -> tuple[Array, tuple[int, int], tuple[int, int]]:
        """A tile's pixels, its top and left, and its level's height and width. IndexError if there is none."""
        picture, top, left = self.levels[level], row * TILE_SIDE, column * TILE_SIDE
        pixels = picture[top : top + TILE_SIDE, left : left + TILE_SIDE]
        if not pixels.size:
            raise IndexError(row, column)
        return pixels, (top, left), (picture.shape[0], picture.shape[1])


def stored(path: Path, strips: Iterable[Array], width: int, dtype: DTypeLike) -> Array:
    # Written as a file and mapped afterwards: through a map, a full disk would kill the process.
    with path.open("xb") as file:
        for strip in strips:
            file.write(np.ascontiguousarray(strip, dtype).data)
    return np.asarray(np.memmap(path, dtype, "r+")).reshape(-1, width, 3)


def halved(picture: Array) -> Iterator[Array]:
    for top in range(0, len(picture), CHUNK_ROWS):
        rows = picture[top : top + CHUNK_ROWS]
        even = cv2.copyMakeBorder(rows, 0, len(rows) % 2, 0, rows.shape[1] % 2, cv2.BORDER_REPLICATE)
        yield cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

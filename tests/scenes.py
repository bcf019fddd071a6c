"""Small radiance maps, as scenes and results."""

import cv2
import numpy as np

from superbracket.findings import Report
from superbracket.result import Result
from superbracket.scene import OVERVIEW_SIDE, Scene, Strip


def scene_of(light, *, rows=50, variance=None, clipped=None, **fields):
    """Strips of 50 rows, which no format's blocks divide."""
    light = np.ascontiguousarray(light, np.float32)
    height, width, _ = light.shape
    shrink = min(1, OVERVIEW_SIDE / max(height, width))
    size = max(1, round(width * shrink)), max(1, round(height * shrink))

    def strips():
        for top in range(0, height, rows):
            yield Strip(top, *(None if a is None else a[top : top + rows] for a in (light, variance, clipped)))

    overview = cv2.resize(light, size, interpolation=cv2.INTER_AREA)
    return Scene(height, width, strips, overview, uncertain=variance is not None, **fields)


def result_of(light, inputs=(), **fields):
    return Result(scene_of(light, **fields), Report("merge"), inputs)


def room(height=151, width=203):
    """A coloured, textured wall with a dark corner, and a window that is 6 stops brighter."""
    y, x = np.meshgrid((np.arange(height) + 0.5) / height, (np.arange(width) + 0.5) / width, indexing="ij")
    texture = 1 + 0.25 * np.sin(60 * x) * np.sin(45 * y)
    wall = 0.1 * np.exp2(-5 * np.clip(0.4 - x, 0, 1) / 0.4)
    level = np.where((abs(x - 0.7) < 0.15) & (abs(y - 0.4) < 0.2), 6.4, wall) * texture
    return (level[..., None] * np.stack([1 + 0.3 * y, 1 + 0 * y, 1.2 - 0.5 * y], axis=2)).astype(np.float32)


WINDOW = np.s_[40:80, 120:165]  # inside `room()`'s
WALL = np.s_[105:145, 100:190]
CORNER = np.s_[20:130, 10:30]

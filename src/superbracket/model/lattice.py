"""Smooth quantities, held at every few pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array


@dataclass(frozen=True, eq=False)
class Lattice:
    """Node (i, j) lies at pixel origin + spacing × (i, j). Between nodes it is bilinear, and past them constant."""

    values: Array  # (planes, rows, columns) float32
    origin: float
    spacing: float

    @classmethod
    def binned(cls, values: Array, factor: float) -> "Lattice":
        """From a picture (rows, columns, planes) whose pixels each cover `factor` a side."""
        return cls(np.ascontiguousarray(np.moveaxis(values, -1, 0), np.float32), (factor - 1) / 2, float(factor))

    def at(self, points: Array) -> Array:
        """The values (rows, columns, planes) at points (rows, columns, xy)."""
        nodes = ((points - self.origin) / self.spacing).astype(np.float32)
        flat = nodes.reshape(len(nodes), -1, 2)
        found = [cv2.remap(plane, flat, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for plane in self.values]
        return np.stack(found, axis=-1).reshape(*points.shape[:-1], -1)


def grid(rows: int, columns: int, origin: float, spacing: float) -> Array:
    """The points (rows, columns, xy) of a lattice."""
    points = np.empty((rows, columns, 2), np.float32)
    points[..., 0] = origin + spacing * np.arange(columns)
    points[..., 1] = origin + spacing * np.arange(rows)[:, None]
    return points

"""Where a frame saw each point of the reference's view."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from ..colour import Array
from .lattice import Lattice, grid

SPACING = 16  # pixels; a homography is bilinear to a thousandth of a pixel over this


@dataclass(frozen=True, eq=False)
class Motion:
    """A homography from the reference's pixels to the frame's, plus a smooth drift for what it cannot express."""

    homography: Array = field(default_factory=lambda: np.eye(3))
    drift: Lattice | None = None

    def locate(self, points: Array) -> Array:
        """The frame's xy of the reference's points (rows, columns, xy)."""
        seen = cv2.perspectiveTransform(points, self.homography)
        return np.asarray(seen if self.drift is None else seen + self.drift.at(points))

    def displacement(self, size: tuple[int, int]) -> Lattice:
        """Frame minus reference xy, over a view of `size` and a little beyond."""
        points = grid(size[0] // SPACING + 4, size[1] // SPACING + 4, -SPACING, SPACING).astype(np.float64)
        moved = np.moveaxis(self.locate(points) - points, -1, 0)
        return Lattice(np.ascontiguousarray(moved, np.float32), float(-SPACING), float(SPACING))

    def jacobian(self, x: float, y: float) -> Array:
        """The homography's 2×2 derivative at a point of the reference."""
        seen = self.homography @ (x, y, 1)
        return np.asarray((self.homography[:2, :2] - np.outer(seen[:2] / seen[2], self.homography[2, :2])) / seen[2])


def binning(factor: float) -> Array:
    """The homography from a picture binned by `factor` to the whole one."""
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])

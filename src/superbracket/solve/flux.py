"""Give each neighbourhood of a solved tile the light that the frames measured there.

An edge prior shaves faint stars, and a fit to √light leaves bright ones a few percent too much. No eye sees that,
but photometry does. The frames' mean has neither fault, so the two are compared a few pixels at a time.
"""

import cv2
import numpy as np

from ..colour import Array
from .tile import Tile

SIGMA = 2.0  # pixels of the reference. Wider would move light from star to sky; narrower would bring noise back
WINDOW = (9, 9)  # within a tile's halo


def restore_flux(tile: Tile, light: Array, mean: Array, lens: float) -> None:
    """Scale `light`, the tile's three fine planes of q + ε, to `mean` (3, height, width) of √(q + ε)."""
    size = tile.height * tile.width
    phases = light[:, tile.start : tile.length - tile.start].reshape(3, tile.grid**2, -1)[..., :size]
    for fine, measured in zip(phases, mean, strict=True):
        solved = cv2.GaussianBlur(fine.mean(axis=0).reshape(measured.shape), WINDOW, np.hypot(SIGMA, lens))
        fine *= (cv2.GaussianBlur(measured**2, WINDOW, SIGMA) / solved).ravel()

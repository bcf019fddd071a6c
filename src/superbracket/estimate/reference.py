"""The frame whose view, and whose moment, the result shows."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..colour import Array
from ..model.motion import binning
from ..model.shot import Shot
from ..tiles import threaded
from .patches import crops
from .preview import UNCLIPPED, Preview

WELL_EXPOSED = 0.5  # of the best frame's share of well-exposed pixels
SHAKEN = 0.8  # of the best frame's sharpness
NOISY = 0.02  # the light under which a darker frame's noise would pass for sharpness
CORNERS, CROP = 60, 40


def choose_reference(shots: Sequence[Shot], previews: Sequence[Preview], homographies: Sequence[Array]) -> int:
    """The sharpest of the well-exposed frames. Among those about as sharp, the exposure counts too."""
    exposed = np.array([preview.well_exposed + 1e-3 * float(preview.tone.std()) for preview in previews])
    best = int(exposed.argmax())
    rivals = [n for n, share in enumerate(exposed) if share >= WELL_EXPOSED * exposed[best]]
    spacing = max(previews[best].tone.shape) / 30
    corners = cv2.goodFeaturesToTrack(previews[best].tone, CORNERS, 0.01, spacing, blockSize=5)
    if len(rivals) == 1 or corners is None:
        return best
    from_best = np.linalg.inv(homographies[best]) @ binning(previews[best].factor)
    points = {n: cv2.perspectiveTransform(corners, homographies[n] @ from_best) for n in rivals}
    scores, levels = np.stack(list(threaded(lambda n: _sharpness(shots[n], points[n]), rivals)), axis=1)
    scores[levels < np.minimum(NOISY * previews[best].white, levels[rivals.index(best)] / 2)] = np.nan
    against = scores / scores[rivals.index(best)]
    sharpness = np.array([np.median(row[row > 0]) if (row > 0).sum() >= 5 else 1.0 for row in against])
    sharpness /= sharpness.max()
    return rivals[np.argmax(exposed[rivals] * sharpness * (sharpness >= SHAKEN))]


def _sharpness(shot: Shot, points: Array) -> Array:
    """Fine over coarse gradient energy around each point, in the direction that has least; and the light there.

    The first is NaN where the frame clips.
    """
    luma, fullness, _ = crops(shot, points.reshape(-1, 2), CROP, 1)
    energies = []
    for sigma in (1.0, 3.0):
        smooth = cv2.GaussianBlur(luma, (0, 0), sigma).reshape(CROP, -1, CROP).swapaxes(0, 1)
        down, across = (rise[:, 8:-8, 8:-8] for rise in np.gradient(smooth, axis=(1, 2)))
        rises = np.array([down, across, (down + across) / 2**0.5, (down - across) / 2**0.5])
        energies.append(np.mean(rises**2, axis=(2, 3)) + 1e-30)
    clipped = (fullness.reshape(CROP, -1, CROP) > UNCLIPPED).mean(axis=(0, 2)) > 0.02
    level = luma.reshape(CROP, -1, CROP).mean(axis=(0, 2))
    return np.array([np.where(clipped, np.nan, (energies[0] / energies[1]).min(axis=0)), level])

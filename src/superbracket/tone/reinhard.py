"""The global photographic operator of Reinhard, Stark, Shirley & Ferwerda (2002)."""

import numpy as np

from ..scene import Scene
from .curves import KNOTS
from .pixels import Grade

KEY = 0.18  # a
SPACING = 1 / 16  # stops; fine enough for interpolation to follow the curve
BLACK = 1e-6  # δ, as a share of the mean luminance


def reinhard_grade(scene: Scene, ev: float) -> tuple[Grade, float]:
    """L_d = L (1 + L / L_white²) / (1 + L), where L is luminance scaled so that its log-average is the key.

    These are the paper's equations 1, 2 and 4. L_white is the brightest L, and colours keep their ratios.
    """
    weights = scene.primaries.luminance
    luminance = np.maximum(scene.overview @ weights, 0).astype(np.float64) / scene.white
    average = np.exp(np.log(luminance + BLACK * (luminance.mean() or 1)).mean())
    gain = KEY * 2**ev / average
    white = max(KEY * luminance.max() / average, 1)  # under 1, it would stretch a dull scene
    scaled = np.exp2(np.arange(-16, np.log2(white) + 4, SPACING))
    grade = Grade(
        grid=np.tile(gain * (1 + scaled / white**2) / (1 + scaled), (2, 2, 1)).astype(np.float32),
        darkest=float(np.log2(scaled[0] / gain)),
        spacing=SPACING,
        weights=np.append(weights, np.float32(0)),
        luminance=weights,
        saturation=1.0,
        hue_kept=0.0,
        bleach=np.zeros(len(KNOTS), np.float32),
        curve=np.minimum(KNOTS, 1).astype(np.float32),
    )
    return grade, float(gain)

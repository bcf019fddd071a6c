"""The looks, and how each is planned from a scene's overview."""

import numpy as np

from ..colour import encode_srgb
from ..scene import Scene
from .curves import KNOTS
from .toning import Grade, Toning


def plan_toning(scene: Scene, look: str | None = None, ev: float = 0.0, *, shared: bool = False) -> Toning:
    """Plan a look, by default the scene's own, `ev` stops brighter.

    A `shared` toning treats every place alike, so it can serve other scenes: see `Toning.moved_to`.
    """
    look = look or scene.look
    black, codes = np.zeros(3, np.float32), np.tile(encode_srgb(KNOTS).astype(np.float32), (3, 1))
    grade = None
    if look == "reference":
        if scene.curve is not None:
            black = scene.curve[0].astype(np.float32)
            steps = np.linspace(0, 1, len(scene.curve))
            codes = np.array([np.interp(KNOTS, light - light[0], steps) for light in scene.curve.T], np.float32)
    else:
        luminance = np.maximum(scene.overview @ scene.primaries.luminance / scene.white, 1e-6)
        levels = 0.18 / np.exp(np.log(luminance).mean()) * 2.0 ** np.arange(-24, 24, 0.125)
        gains = np.tile(levels[192] / (1 + levels), (2, 2, 1)).astype(np.float32)
        grade = Grade(gains, -24, 0.125, scene.primaries.luminance, 1.0, np.minimum(KNOTS, 1).astype(np.float32))
    return Toning(2.0**ev / scene.white, grade, black, codes, 1.0, scene.white, scene.tags.exposure)

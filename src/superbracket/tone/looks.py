"""Plan a look from a scene's overview."""

import numpy as np

from ..scene import Scene
from .curves import KNOTS, standard_codes
from .natural import STYLES, natural_grade
from .reinhard import reinhard_grade
from .toning import Toning


def plan_toning(scene: Scene, look: str | None = None, ev: float = 0.0, *, shared: bool = False) -> Toning:
    """Plan a look, by default the scene's own, `ev` stops brighter.

    A `shared` toning treats every place alike, so it can serve other scenes: see `Toning.moved_to`.
    """
    look, units = look or scene.look, (scene.white, scene.tags.exposure)
    black, codes = np.zeros(3, np.float32), np.array([standard_codes(KNOTS, scene.primaries)] * 3, np.float32)
    if look == "reference":
        if scene.curve is not None:
            black, steps = scene.curve[0].astype(np.float32), np.linspace(0, 1, len(scene.curve))
            codes = np.array([np.interp(KNOTS, light - light[0], steps) for light in scene.curve.T], np.float32)
        return Toning(2.0**ev / scene.white, None, black, codes, 1.0, *units)
    if look == "reinhard":
        grade, midtone_gain = reinhard_grade(scene, ev)
    else:
        grade, midtone_gain = natural_grade(scene, STYLES[look], ev, shared=shared)
    return Toning(1 / scene.white, grade, black, codes, midtone_gain, *units)

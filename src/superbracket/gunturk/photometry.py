"""The linear photometric model of Capel & Zisserman: each frame is the scene under one gain and one offset."""

from dataclasses import replace

import numpy as np

from ..colour import Array
from ..estimate.agreement import variance_at
from ..estimate.camera import Estimate
from ..estimate.preview import preview
from ..model.shot import LUMA, Model, Shot
from ..tiles import threaded

WELL_EXPOSED = 0.9  # the fullness up to which pixels are fitted; the paper's fit would take in clipped ones too
TOLERANCE = 0.05  # the relative error at which a pixel counts half
FEWEST_PIXELS = 50


def with_gains_and_offsets(found: Estimate, model: Model, *, binding: bool) -> tuple[Model, list[float]]:
    """The model with each gain as an exposure, and each offset in the reference's units. The reference is 1 and 0."""
    scene, factor = found.agreement.overview @ np.array(LUMA, np.float32), found.previews[found.order[0]].factor

    def fit(shot: Shot) -> Array:
        view = preview(shot, factor).seen_through(shot.motion, scene.shape)
        light = view.luma / shot.exposure * (1 if shot.gain is None else shot.gain.values[1])
        usable = view.fullness < WELL_EXPOSED
        return _line(scene[usable], light[usable], variance_at(shot, np.abs(scene[usable])) / factor**2)

    gains, offsets = np.array(list(threaded(fit, model.shots))).T
    gains = np.ones_like(gains) if binding else gains / gains[0]
    shots = (replace(shot, exposure=float(shot.exposure * gain)) for shot, gain in zip(model.shots, gains, strict=True))
    return replace(model, shots=tuple(shots)), list(offsets / gains - offsets[0])


def _line(x: Array, y: Array, variance: Array) -> Array:
    """Gain and offset by robust least squares; 1 and 0 where the pixels cannot tell."""
    line = np.array([1.0, 0.0])
    variance = variance + (TOLERANCE * x) ** 2
    if len(x) < FEWEST_PIXELS or x.std() < TOLERANCE * abs(x.mean()) + 1e-9:
        return line
    for _ in range(3):
        line = np.polyfit(x, y, 1, w=1 / np.sqrt(variance + (y - np.polyval(line, x)) ** 2))
    return line if 0.5 < line[0] < 2 else np.array([1.0, 0.0])

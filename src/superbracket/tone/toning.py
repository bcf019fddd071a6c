"""A finished plan for toning, which applies to any window of the picture at any scale."""

from dataclasses import dataclass, replace

import numpy as np

from ..colour import Array
from ..lanes import planes
from ..scene import Scene
from .pixels import COLUMN, Grade, tone_rows

NOTHING = np.empty(0, np.float32)
NO_GRADE = Grade(NOTHING.reshape(0, 0, 0), 0.0, 1.0, NOTHING, NOTHING, 1.0, 0.0, NOTHING, NOTHING)


@dataclass(frozen=True, eq=False)
class Toning:
    """How a scene becomes a photo. Make one with `plan_toning`."""

    scale: float  # applied to the light before all else
    grade: Grade | None  # None leaves the light as it is
    black: Array  # (3,) float32, the light of code 0
    codes: Array  # (3, knots) tables from light above black to codes in 0..1
    midtone_gain: float  # about what the grade does to the scaled light of midtones
    white: float  # of the scene that this was planned for
    exposure: float | None  # likewise

    def photo(
        self, light: Array, corner: tuple[int, int] = (0, 0), size: tuple[int, int] | None = None, *, bits: int = 8
    ) -> Array:
        """Tone (h, w, 3) light into uint8 codes, or uint16 for more than 8 `bits`.

        `light` is the window at `corner` (top, left) of the whole view, when that is drawn at `size` (height, width).
        By default it is the whole view. This releases the GIL, and a pixel's code does not depend on the window.
        """
        height, width, _ = light.shape
        rows, columns = map(_places, corner, (height, width), size or (height, width))
        photo = np.empty(light.shape, np.uint8 if bits == 8 else np.uint16)
        grade, row = self.grade or NO_GRADE, planes(COLUMN + 1, width)
        row[COLUMN, :width] = columns
        scratch = row, np.empty(grade.grid[:1].size, np.float32)
        flat, codes = np.require(light, np.float32, ["C", "W"]), photo.reshape(height, 3 * width)
        encoding = self.black, self.codes, 2.0**bits - 1
        tone_rows(flat.reshape(codes.shape), rows, float(self.scale), grade, *encoding, scratch, codes)
        return photo

    def moved_to(self, scene: Scene) -> "Toning":
        """The same toning for another scene, so that equal light in the world gets equal codes.

        Scenes are compared by their exposure tags. If either has none, their references count as equally exposed.
        """
        exposure = scene.tags.exposure
        ratio = self.exposure / exposure if self.exposure and exposure else 1.0
        scale = self.scale * ratio * self.white / scene.white
        return replace(self, scale=scale, white=scene.white, exposure=exposure)


def _places(first: int, count: int, pixels: int) -> Array:
    """Pixel centres as shares of the picture's side, short of the last node."""
    return np.asarray(np.clip((np.arange(first, first + count) + 0.5) / pixels, 0, 0.99999), np.float32)

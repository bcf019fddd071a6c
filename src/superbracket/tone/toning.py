"""A finished plan for toning, which applies to any window of the picture at any scale."""

from dataclasses import dataclass, replace

import numpy as np

from ..colour import Array
from ..scene import Scene
from .pixels import encode, look_up_gains, show

CACHED_PIXELS = 1 << 15  # toned at a time, so that the steps in between stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Gains:
    """Factors on the light, by place and brightness: a bilateral grid (Chen, Paris & Durand 2007)."""

    grid: Array  # (rows, columns, levels) float32; the corner nodes lie on the picture's corners
    darkest: float  # log2 of the first level's brightness
    spacing: float  # stops between levels
    weights: Array  # (4,) float32, of red, green, blue and their greatest in brightness


@dataclass(frozen=True, eq=False)
class Grade:
    """What turns a scene's light into a screen's. Its curves are tables over `curves.KNOTS`."""

    gains: Gains
    luminance: Array  # (3,) float32 weights
    saturation: float
    hue_kept: float  # 0 takes each channel through the curve by itself; 1 keeps the hue of the light
    bleach: Array  # from lifted light to how far its colour has gone to white
    curve: Array  # from lifted light to the screen's, 0..1

    def applied(self, light: Array, rows: Array, columns: Array) -> Array:
        """(h, w * 3) light, whose pixels lie at these shares of the picture's height and width."""
        plan = self.gains
        gains, shown = np.empty((len(rows), len(columns)), np.float32), np.empty_like(light)
        rows, columns = rows * (plan.grid.shape[0] - 1), columns * (plan.grid.shape[1] - 1)
        look_up_gains(light, rows, columns, plan.grid, plan.weights, plan.darkest, plan.spacing, gains)
        colour = self.luminance, self.saturation, self.hue_kept, self.bleach
        show(light.ravel(), gains.ravel(), *colour, self.curve, shown.ravel())
        return shown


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
        step = CACHED_PIXELS // max(width, 1) + 1
        for top in range(0, height, step):
            part = slice(top, top + step)
            scaled = np.multiply(light[part], self.scale, dtype=np.float32, order="C").reshape(len(rows[part]), -1)
            shown = scaled if self.grade is None else self.grade.applied(scaled, rows[part], columns)
            codes = np.empty(photo[part].shape, np.uint16)
            encode(shown.ravel(), self.black, self.codes, 2.0**bits - 1, codes.ravel())
            photo[part] = codes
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

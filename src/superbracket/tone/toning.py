"""A finished plan for toning, which applies to any window of the picture at any scale."""

from dataclasses import dataclass, replace

import numpy as np

from ..colour import Array
from ..scene import Scene
from .pixels import encode, grade


@dataclass(frozen=True, eq=False)
class Grade:
    """What turns the scene's light into a screen's."""

    gains: Array  # (rows, columns, levels) float32 factors by place and brightness; corner nodes lie on the corners
    darkest: float  # log2 of the luminance at the first level
    spacing: float  # stops between levels
    luminance: Array  # (3,) float32 weights
    saturation: float
    curve: Array  # a table from lifted light to the screen's, 0..1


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
        light = np.require(light, np.float32, ["C", "W"])
        height, width = size or light.shape[:2]
        codes = np.empty(light.shape, np.uint16)
        scale, top_code = np.float32(self.scale), np.float32(2**bits - 1)
        if (plan := self.grade) is None:
            encode(light, scale, self.black, self.codes, top_code, codes)
        else:
            rows = _nodes(corner[0], light.shape[0], height, plan.gains.shape[0])
            columns = _nodes(corner[1], light.shape[1], width, plan.gains.shape[1])
            settings = np.array([scale, plan.darkest, plan.spacing, plan.saturation], np.float32)
            shown = np.empty((1, *light.shape[1:]), np.float32)  # a row at a time stays in the cache
            grade(
                light,
                rows,
                columns,
                plan.gains,
                plan.luminance,
                settings,
                plan.curve,
                shown,
                self.black,
                self.codes,
                top_code,
                codes,
            )
        return codes.astype(np.uint8) if bits == 8 else codes

    def moved_to(self, scene: Scene) -> "Toning":
        """The same toning for another scene, so that equal light in the world gets equal codes.

        Scenes are compared by their exposure tags. If either has none, their references count as equally exposed.
        """
        exposure = scene.tags.exposure
        ratio = self.exposure / exposure if self.exposure and exposure else 1.0
        scale = self.scale * ratio * self.white / scene.white
        return replace(self, scale=scale, white=scene.white, exposure=exposure)


def _nodes(first: int, count: int, pixels: int, nodes: int) -> Array:
    """Where pixel centres lie among evenly spaced nodes."""
    places = (np.arange(first, first + count) + 0.5) / pixels * (nodes - 1)
    return np.asarray(np.clip(places, 0, nodes - 1.001), np.float32)

"""An estimate of the light in a scene, handed from the solvers to the writers strip by strip."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .colour import SRGB, Array, Primaries
from .frame import Tags

OVERVIEW_SIDE = 1024  # pixels; enough for a tone map's coarse levels
STRIP_ROWS = 128


@dataclass(frozen=True, eq=False)
class Strip:
    """Whole rows of a scene. Consumers do not write to them."""

    top: int
    light: Array  # C-contiguous (rows, width, 3) float32; grey has three equal channels
    variance: Array | None = None  # like `light`
    clipped: Array | None = None  # (rows, width) bool: clipped in every frame, so `light` is a lower bound


@dataclass(frozen=True, eq=False)
class Scene:
    """Linear radiance, in which `white` just saturates the reference frame."""

    height: int
    width: int
    strips: Callable[[], Iterator[Strip]]  # from top to bottom; each call may solve afresh
    overview: Array  # (h, w, 3) float32, the whole view with at most OVERVIEW_SIDE pixels a side, whatever the scale
    primaries: Primaries = SRGB
    tags: Tags = Tags()  # the reference frame's
    curve: Array | None = None  # the reference's toning: light / white at evenly spaced codes, (n, 3); None is sRGB
    white: float = 1.0  # other than 1 when the light is in cd/m²
    absolute: bool = False  # the light is in cd/m², and needs 32-bit floats
    grey: bool = False
    uncertain: bool = False  # strips carry `variance` and `clipped`
    look: str = "natural"  # how a photo is toned unless the user says otherwise
    exposed: bool = False  # the reference is as bright as it was meant to be, so metering does not lift it

    def gathered(self) -> Strip:
        """All rows at once."""
        shape = (self.height, self.width, 3)
        light = np.empty(shape, np.float32)
        variance = np.empty(shape, np.float32) if self.uncertain else None
        clipped = np.empty(shape[:2], bool) if self.uncertain else None
        for strip in self.strips():
            for whole, part in ((light, strip.light), (variance, strip.variance), (clipped, strip.clipped)):
                if whole is not None:
                    whole[strip.top : strip.top + len(strip.light)] = part
        return Strip(0, light, variance, clipped)

    def held(self, whole: Strip) -> "Scene":
        """The same scene, served from rows that are already solved."""
        return replace(self, strips=lambda: slices(whole))


def slices(whole: Strip) -> Iterator[Strip]:
    for top in range(0, len(whole.light), STRIP_ROWS):
        rows = slice(top, top + STRIP_ROWS)
        variance, clipped = (None if layer is None else layer[rows] for layer in (whole.variance, whole.clipped))
        yield Strip(top, whole.light[rows], variance, clipped)

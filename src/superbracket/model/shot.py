"""All that is known about how the frames were formed: z = f(t H q + v) + w (Gunturk & Gevrekci, eq. 2)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..colour import Array
from ..frame import Frame
from .lattice import Lattice, grid
from .motion import Motion

LUMA = (0.299, 0.587, 0.114)  # JPEG's: the one mix of the channels that its subsampled colour leaves exact
SAME_EXPOSURE = 1.2  # a ratio within which frames count as equally exposed


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame, and how it saw the reference's view. Its own light is 1 where it saturates."""

    frame: Frame
    table: Array  # g: (3, codes) float32, its own light at each code; (3, 1) gains for float pixels
    clip: float  # the code at which it saturates
    exposure: float = 1.0  # t, relative to the reference
    motion: Motion = Motion()
    variance: tuple[float, ...] = (1e-7, 1e-4, 0, 0)  # of the luma of its own light y: the terms in 1, y, y² and y⁴
    scatter: tuple[float, ...] = (1e-7, 1e-4, 0, 0)  # the same on even ground, where compression adds less
    share: float = 1.0  # of the result's weight
    softness: float = 0.0  # the share of the squared gradient that it gets wrong, as by shake
    gain: Lattice | None = None  # three planes that multiply its light: shading, and what a phone did locally
    trust: Lattice | None = None  # 0 where it shows something other than the reference


@dataclass(frozen=True, eq=False)
class Model:
    shots: tuple[Shot, ...]  # the reference first, then outwards in exposure
    floor: float = 1e-3  # ε: light is solved for as log(q + ε), so it is about the noise in the darkest parts
    lens: float = 0.3  # the lens blur's σ in pixels
    aliasing: float = 0.1  # the share of the squared gradient by which aligned frames differ anyway
    softness: float = 0.0  # and the share that no solve explains: misalignment, and what cameras do to edges
    tolerance: float = 1.0  # scales the disagreement at which a frame is dropped; infinite keeps ghosts
    strength: float = 1.0  # of the prior
    steps: int = 12  # of the solver at scale 2
    agreeing: bool = True  # whether frames agree on edges well enough for their aliasing to be undone
    highlights: Lattice | None = None  # the light of blown areas nearby, for those that no shorter exposure saw
    fringes: tuple[float, float, float] = (0, 0, 0)  # each colour plane's magnification, less 1
    photometric: bool = False  # every few pixels keep the light that was measured there, whatever the prior thinks
    white: float = 1.0  # what the result calls a light of 1: its luminance in cd/m², if that is asked for
    draw: int = 0  # other than 0, this draw of the frames' noise is added to them, to see what it does

    @property
    def size(self) -> tuple[int, int]:
        return self.shots[0].frame.size

    @cached_property
    def shortest(self) -> float:
        return min(shot.exposure for shot in self.shots)

    @cached_property
    def phases(self) -> Array:
        """(shots, points) of how far each shot's samples lie from the reference's, in pixels, across the view."""
        points = grid(5, 5, 0.1, 0.2).astype(float) * self.size[::-1]
        moved = np.array([(shot.motion.locate(points) - points).ravel() for shot in self.shots])
        return np.asarray(np.rint(moved) - moved)

    @cached_property
    def spread(self) -> float:
        """How far the other shots' samples lie from the reference's, in pixels RMS. Evenly spread ones give 0.29."""
        return float(np.sqrt(np.mean(self.phases[1:] ** 2))) if len(self.shots) > 1 else 0.0

    def sampling_variance(self, scale: int) -> float:
        """The blur of bilinear sampling on the grid of `scale`, in fine pixels², where the samples really fall."""
        fraction = (scale * self.phases + (scale - 1) / 2) % 1
        shares = [shot.share + 1e-9 for shot in self.shots]
        return float(np.average(np.mean(fraction * (1 - fraction), axis=1), weights=shares))

    @cached_property
    def development(self) -> Array:
        """The matrix from the light that is solved for to the result's. Float pixels keep their own units."""
        first = self.shots[0]
        if first.frame.sensor:
            return np.array(first.frame.sensor.matrix * self.white, np.float32)
        return np.eye(3, dtype=np.float32) * np.float32(self.white * (first.clip if first.table.shape[1] == 1 else 1))

    @cached_property
    def displacements(self) -> list[Lattice]:
        return [shot.motion.displacement(self.size) for shot in self.shots]

    @cached_property
    def chroma_step(self) -> tuple[int, int]:
        """Rows and columns that share a colour sample, in the frames that have fewest."""
        rows, columns = np.max([shot.frame.chroma_step for shot in self.shots], axis=0)
        return int(rows), int(columns)

    @cached_property
    def luma_only(self) -> bool:
        """Whether only luma carries detail at the scale of a pixel."""
        return self.chroma_step != (1, 1) or self.shots[0].frame.grey

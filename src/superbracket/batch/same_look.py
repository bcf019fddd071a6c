"""One toning for all sets, planned on a few of them together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from ..options import OutputOptions
from ..scene import Scene, Strip
from ..tiles import Progress
from ..tone import Toning, plan_toning
from .jobs import Job, estimate, unit

Item = TypeVar("Item")

SAMPLES = 4  # sets; enough to see both a panorama's lamps and its shadows
SIDE = 256  # pixels that each contributes


def sample(items: Sequence[Item]) -> list[Item]:
    count = min(SAMPLES, len(items))
    return [items[(2 * n + 1) * len(items) // (2 * count)] for n in range(count)]


def no_strips() -> Iterator[Strip]:
    return iter(())


def outline(job: Job, progress: Progress | None) -> Scene:
    """A set's scene with only a small overview, light enough to send between machines."""
    result = estimate(job, progress)
    overview = cv2.resize(result.scene.overview, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / unit(result)
    return replace(result.scene, strips=no_strips, overview=overview)


def shared_toning(scenes: list[Scene], output: OutputOptions) -> Toning:
    """Plan the look on the scenes side by side, in the first one's units."""
    first = scenes[0]
    toning = plan_toning(first, "reference", shared=True)
    overviews = [scene.overview * np.float32(toning.moved_to(scene).scale / toning.scale) for scene in scenes]
    together = replace(first, overview=np.hstack(overviews))
    return plan_toning(together, output.look or "natural", output.ev, shared=True)

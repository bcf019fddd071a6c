"""What `merge`, `correct` and `render` return."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .colour import Array
from .findings import Report
from .io.write import check_outputs, write_scene
from .options import Look, OutputOptions
from .scene import Scene, Strip
from .tiles import Progress, threaded
from .tone import Toning, plan_toning


class Result:
    """The estimated light of a scene, and what was found out on the way.

    The pixels may be yet to be solved. `save` and `photo` then solve them strip by strip and keep none, each time
    they are called. `solved`, `radiance`, `variance` and `clipped` solve them once and keep them.
    """

    def __init__(
        self, scene: Scene, report: Report, inputs: Iterable[Path] = (), progress: Progress | None = None
    ) -> None:
        self.scene = scene
        self.report = report
        self.inputs = tuple(inputs)  # files that `save` never replaces
        self.progress = progress
        self._whole: Strip | None = None

    def __repr__(self) -> str:
        return f"<Result of {self.report.command}, {self.scene.width} × {self.scene.height}>"

    @property
    def radiance(self) -> Array:
        """Linear light, (height, width, 3) float32. 1.0 just saturates the reference frame, unless it is in cd/m²."""
        return self._pixels().light

    @property
    def variance(self) -> Array | None:
        """The variance of `radiance`. None unless the merge was asked for `uncertainty`."""
        return self._pixels().variance

    @property
    def clipped(self) -> Array | None:
        """(height, width) bool: where every frame clips, so that `radiance` is a lower bound. None like `variance`."""
        return self._pixels().clipped

    def solved(self) -> "Result":
        """Solve the pixels now and keep them. Returns this result."""
        self._pixels()
        return self

    def photo(self, look: Look | None = None, ev: float = 0.0) -> Array:
        """The finished photo, (height, width, 3) uint8 in the scene's primaries."""
        options = OutputOptions(look=look, ev=ev)
        toning, size = plan_toning(self.scene, options.look, options.ev), (self.scene.height, self.scene.width)
        photo = np.empty((*size, 3), np.uint8)

        def tone(strip: Strip) -> None:
            photo[strip.top : strip.top + len(strip.light)] = toning.photo(strip.light, (strip.top, 0), size)

        for _ in threaded(tone, self.scene.strips()):
            pass
        return photo

    def save(
        self,
        *paths: str | os.PathLike[str],
        options: OutputOptions | None = None,
        toning: Toning | None = None,
        **changes: Any,
    ) -> None:
        """Write files, in the formats that their suffixes name, in one pass over the pixels.

        `changes` are fields of `OutputOptions`. A `toning` from `tone.plan_toning(other_scene, shared=True)` takes
        the place of `look` and `ev`, so that this photo matches the other scene's.
        """
        chosen = replace(options or OutputOptions(), **changes)
        scene = self.scene if self._whole is None else replace(self.scene, strips=self._reported_strips)
        check_outputs(paths, inputs=self.inputs, options=chosen, size=(scene.height, scene.width))

        def plan() -> Toning:
            return plan_toning(scene, chosen.look, chosen.ev) if toning is None else toning.moved_to(scene)

        notes = write_scene(scene, [Path(path) for path in paths], chosen, plan)
        self.report.notes.extend(note for note in notes if note not in self.report.notes)

    def _pixels(self) -> Strip:
        if self._whole is None:
            self._whole = self.scene.gathered()
            self.scene = self.scene.held(self._whole)
        return self._whole

    def _reported_strips(self) -> Iterator[Strip]:
        """Held strips tell no one of their progress, which would leave no way to cancel."""
        for strip in self.scene.strips():
            yield strip
            if self.progress is not None:
                self.progress("writing", (strip.top + len(strip.light)) / self.scene.height)

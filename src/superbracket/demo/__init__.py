"""A drawn scene, a simulated camera, and the demonstration that uses both."""

from pathlib import Path

from ..tiles import Progress


def run(folder: Path, progress: Progress | None = None) -> list[str]:
    """Merge a simulated bracket and correct a simulated pair, into `folder`. Returns lines to show the user."""
    from .showing import demonstrate  # the scene and the camera can be used without loading the pipelines

    return demonstrate(Path(folder), progress)

"""The workspace as the JSON from which the page draws itself."""

from typing import Any, get_args

from ..findings import FrameReport
from ..io.read.suffixes import PHOTO_SUFFIXES
from ..options import Look
from ..report.wording import word_figures, word_settings, word_stops
from .finished import FORMATS
from .photos import Photo
from .sets import PageSet
from .workspace import Workspace


def describe(workspace: Workspace) -> dict[str, Any]:
    return {
        "sets": [describe_set(workspace, page_set) for page_set in list(workspace.sets.values())],
        "ungrouped": len(workspace.arrived),
        "looks": get_args(Look),
        "formats": [{"id": key, "label": kind.label} for key, kind in FORMATS.items()],
        "suffixes": sorted(PHOTO_SUFFIXES),
    }


def describe_set(workspace: Workspace, page_set: PageSet) -> dict[str, Any]:
    job, is_busy = page_set.job, page_set.is_busy  # read first: once a job is over, all that it made is there
    result, found = None, {}
    if page_set.finished is not None:
        recipe, finished = page_set.finished
        report, scene = finished.report, finished.scene
        found = dict(zip(recipe.photos, report.frames, strict=True))
        result = {
            "id": finished.id,
            "width": scene.width,
            "height": scene.height,
            "look": scene.look,
            "reference": next(photo.id for photo, frame in found.items() if frame.name == report.reference),
            "outdated": recipe != page_set.recipe(),
            "figures": word_figures(report.figures),
            "notes": [workspace.in_users_words(note) for note in report.notes],
        }
    return {
        "id": page_set.id,
        "kind": page_set.kind,
        "settings": vars(page_set.settings),
        "photos": [describe_photo(photo, found.get(photo)) for photo in page_set.photos],
        "job": {"stage": job.stage, "share": float(job.share)} if job and is_busy else None,
        "error": workspace.in_users_words(job.error) if job and job.error else None,
        "result": result,
        "download": page_set.download is not None,
    }


def describe_photo(photo: Photo, found: FrameReport | None) -> dict[str, Any]:
    height, width = photo.header.size
    guess = f"about {word_stops(photo.rough_exposure)}" if photo.rough_exposure and not found else "No exposure tags"
    return {
        "id": photo.id,
        "name": photo.name,
        "width": width,
        "height": height,
        "settings": word_settings(photo.header.tags) or guess,
        "stops": word_stops(found.exposure) if found else "",
        "rejected": found.left_out if found else None,
    }

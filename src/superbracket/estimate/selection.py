"""Which frames take part, which is the reference, and roughly where each lies."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..errors import SuperbracketError
from ..frame import Frame
from ..model.motion import Motion
from ..model.shot import Shot
from ..tiles import threaded
from .links import Matcher, Place, link
from .preview import Preview, preview
from .reference import choose_reference

BLACK = 0.04  # the tone that a frame's brightest part must reach to add anything to brighter frames
BLANK = 0.85  # darkest over brightest tone: no exposure of a scene with contrast is so even, unless it clips

Turn = Callable[[Frame, int], Frame]  # the frame as if its orientation flag had another value


@dataclass(frozen=True, eq=False)
class Selection:
    """Keys are positions among the photos as given."""

    shots: dict[int, Shot]
    previews: dict[int, Preview]
    reference: int
    left_out: dict[int, str]  # why


def select(
    shots: Sequence[Shot], previews: Sequence[Preview], reference: int | None, turn: Turn, matcher: Matcher | None
) -> Selection:
    left_out = _useless(shots, previews, reference)
    kept = {n: shot for n, shot in enumerate(shots) if n not in left_out}
    if not kept:
        raise SuperbracketError(f"Every photo is black or white, so there is nothing to merge: {_names(shots)}")
    small = {n: previews[n] for n in kept}
    places, group = _placed(small, reference, matcher)

    # A camera that points straight up flips its orientation flag at random, while the pixels stay as they are.
    flag = next(shot.frame.tags.orientation for n, shot in kept.items() if places[n].group == group)
    if flipped := [n for n, shot in kept.items() if places[n].group != group and shot.frame.tags.orientation != flag]:
        for n in flipped:
            kept[n] = replace(kept[n], frame=turn(kept[n].frame, flag))
            small[n] = replace(preview(kept[n], small[n].factor), white=small[n].white)
        places, group = _placed(small, reference, matcher)

    members = [n for n in kept if places[n].group == group]
    if len(members) == 1 < len(kept):
        if reference is not None and len({place.group for place in places.values()}) < len(kept):
            raise SuperbracketError(f"The reference, {shots[reference].frame.name}, shows another scene than the rest")
        names = _names(list(kept.values()))
        raise SuperbracketError(f"Every photo shows a different scene, so there is nothing to merge: {names}")
    left_out |= {n: "it shows another scene, or too little of this one" for n in kept if n not in members}
    if reference is None:
        homographies = [places[n].homography for n in members]
        reference = members[choose_reference([kept[n] for n in members], [small[n] for n in members], homographies)]
    back = np.linalg.inv(places[reference].homography)
    motions = {n: Motion() if n == reference else Motion(places[n].homography @ back) for n in members}
    return Selection({n: replace(kept[n], motion=motions[n]) for n in members}, small, reference, left_out)


def _names(shots: Sequence[Shot]) -> str:
    return ", ".join(shot.frame.name for shot in shots[:4]) + ", ..." * (len(shots) > 4)


def _placed(
    previews: dict[int, Preview], reference: int | None, matcher: Matcher | None
) -> tuple[dict[int, Place], int]:
    """Each frame's place, and the group to merge: the reference's, or else the largest."""
    places = dict(zip(previews, link(list(previews.values()), matcher), strict=True))
    largest = Counter(place.group for place in places.values()).most_common(1)[0][0]
    return places, largest if reference is None else places[reference].group


def _extremes(small: Preview) -> tuple[float, float, float, float]:
    """The brightest tone, the same without specks such as cosmic rays, the darkest, and the sum of the light."""
    small = small if small.white == 1 else replace(small, white=1.0)
    smooth, speckless = cv2.blur(small.tone, (3, 3)), cv2.medianBlur(small.tone, 3)
    peak = max(smooth.max(), small.tone.max() / 2)  # one noisy pixel is no picture, but one bright lamp is
    return float(peak), float(speckless.max()), float(smooth.min()), float(small.luma.sum(dtype=np.float64))


def _useless(shots: Sequence[Shot], previews: Sequence[Preview], reference: int | None) -> dict[int, str]:
    """Blank frames, and copies, which would count twice."""
    peaks, broad_peaks, lowest, totals = zip(*threaded(_extremes, previews), strict=True)
    contrasty = any(peak > 2 * low + 0.1 for peak, low in zip(broad_peaks, lowest, strict=True))
    reasons: dict[int, str] = {}
    seen: dict[float, list[int]] = {}
    for n in sorted(range(len(shots)), key=lambda n: n != reference):
        twins = seen.setdefault(totals[n], [])
        twin = next((m for m in twins if np.array_equal(shots[m].frame.pixels, shots[n].frame.pixels)), None)
        if twin is not None:
            reasons[n] = f"it is a copy of {shots[twin].frame.name}"
        elif n != reference and peaks[n] < min(BLACK, max(broad_peaks) / 8):
            reasons[n] = "it is black"
        elif n != reference and lowest[n] > 0.98 > min(lowest):
            reasons[n] = "it is white"
        elif n != reference and lowest[n] > BLANK * peaks[n] and peaks[n] < 0.9 and contrasty:
            reasons[n] = "it is blank"
        twins.append(n)
    return reasons

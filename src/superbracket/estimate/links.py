"""Which frames show the same scene, and roughly how they lie to each other.

Frames far apart in exposure share few pixels, so each is linked to its neighbours in brightness.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array
from ..tiles import threaded
from . import mutual
from .features import magnified, match
from .preview import Preview

SURE_INLIERS = 25  # corners that agree only in pictures of one scene
ALIKE = 0.4  # the correlation of mid-sized detail above which two pictures show one scene
ALIKE_IF_SLID = 0.7  # the best of all shifts finds some likeness in any two pictures
FEATURELESS = 0.003  # of the tonal range: mid-sized detail that is only noise and banding
OVERLAP = 0.3  # of the larger picture: less matches something by chance
COMPARED_SIDE = 180  # pixels
TRIES = 4  # other frames that a frame is tried against before it is left out

Matcher = Callable[[Array, Array], tuple[Array, int] | None]  # as `features.match`; with none, frames do not move


@dataclass(frozen=True, eq=False)
class Place:
    group: int
    homography: Array  # from the pixels of the group's first frame to this one's


def by_brightness(previews: Sequence[Preview]) -> list[int]:
    return sorted(range(len(previews)), key=lambda index: float(previews[index].tone.mean()))


def link(previews: Sequence[Preview], matcher: Matcher | None = match) -> list[Place]:
    """Each frame's group of frames that show one scene, and its place in it."""
    places = [Place(index, np.eye(3)) for index in range(len(previews))]
    order = by_brightness(previews)
    for gap in range(1, TRIES + 1):
        pairs = [(a, b) for a, b in zip(order, order[gap:], strict=False) if places[a].group != places[b].group]
        found = threaded(lambda pair: relate(previews[pair[0]], previews[pair[1]], matcher), pairs)
        for (a, b), homography in zip(pairs, found, strict=True):
            if homography is None and gap == 1 and matcher is match:
                homography = rescue(previews[a], previews[b])
            here, there = places[a], places[b]
            if homography is not None and here.group != there.group:
                onward = np.linalg.inv(there.homography) @ homography @ here.homography
                places = [Place(here.group, p.homography @ onward) if p.group == there.group else p for p in places]
    return places


def relate(a: Preview, b: Preview, matcher: Matcher | None = match) -> Array | None:
    """The homography from frame a's pixels to b's, or None if they show different things."""
    first, second = toned_alike(a.tone, b.tone)
    unmoved = likeness(first, second, np.eye(3))
    found = matcher(first, second) if matcher else None
    if found is None and matcher and unmoved < ALIKE:
        slid = _slide(first, second)
        found = (slid, 0) if likeness(first, second, slid) > ALIKE_IF_SLID else None
    if found is not None:
        moved = likeness(first, second, found[0])
        # A repeating pattern also matches itself one period on, so a shift has to explain more than none does.
        if (moved > ALIKE or found[1] >= SURE_INLIERS) and moved > unmoved + 0.01 * (unmoved > ALIKE):
            return magnified(found[0], a.factor)
    even = np.allclose(first.shape, second.shape, rtol=0.1) and _featureless(first) and _featureless(second)
    return np.eye(3) if unmoved > ALIKE or even else None


def rescue(a: Preview, b: Preview) -> Array | None:
    """Mutual information takes longer, but finds soft, dark and much-rolled frames, whose corners do not match."""
    first, second = toned_alike(a.tone, b.tone)
    found, _ = mutual.match(first, second)
    is_alike = likeness(first, second, found) > ALIKE_IF_SLID
    return magnified(found, a.factor) if is_alike else None


def toned_alike(a: Array, b: Array) -> tuple[Array, Array]:
    """Both pictures with one histogram, so that neither shows what the other has lost in black or white."""
    ranks = np.linspace(0, 1, 129)
    codes = [cv2.convertScaleAbs(tone, alpha=255) for tone in (a, b)]
    counts = [np.cumsum(cv2.calcHist([code], [0], None, [256], [0, 256])) / code.size for code in codes]
    levels = [np.searchsorted(count, np.clip(ranks, 1e-4, 1 - 1e-4)) for count in counts]
    steps = np.sqrt(np.gradient(levels[0]) * np.gradient(levels[1]))[1:]
    common = np.concatenate([[0], np.cumsum(steps)]) / 255
    tables = [np.interp(count - np.diff(count, prepend=0) / 2, ranks, common).astype(np.float32) for count in counts]
    return cv2.LUT(codes[0], tables[0]), cv2.LUT(codes[1], tables[1])


def likeness(a: Array, b: Array, homography: Array) -> float:
    """The correlation of mid-sized detail where the pictures overlap."""
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, a.shape[::-1]
    seen = cv2.warpPerspective(b, homography, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    inside = _shrunk(cv2.warpPerspective(np.ones_like(b), homography, size, flags=flags)) > 0.99
    if inside.mean() * a.size < OVERLAP * max(a.size, b.size):
        return 0.0
    first, second = (_detail(_shrunk(picture))[inside] for picture in (a, seen))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12))


def _featureless(picture: Array) -> bool:
    """Whether noise, which is strongest at the finest scale, explains the mid-sized detail."""
    small = _shrunk(picture)
    return bool(_detail(small).var() < FEATURELESS**2 + 0.5 * np.var(small - cv2.GaussianBlur(small, (0, 0), 1)))


def _slide(a: Array, b: Array) -> Array:
    """The shift by phase correlation, for pictures with too few corners."""
    rows, columns = min(len(a), len(b)), min(a.shape[1], b.shape[1])
    first, second = (_detail(picture[:rows, :columns]) for picture in (a, b))
    (x, y), _ = cv2.phaseCorrelate(first, second)
    return np.nan_to_num([[1, 0, x], [0, 1, y], [0, 0, 1]])


def _shrunk(picture: Array) -> Array:
    while max(picture.shape) > COMPARED_SIDE:
        picture = cv2.pyrDown(picture)
    return picture


def _detail(picture: Array) -> Array:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), 1) - cv2.GaussianBlur(picture, (0, 0), 4))

"""Which of the photos is the bright one, and whether they make a pair at all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..colour import Array
from ..errors import SuperbracketError
from ..frame import Frame
from .align import CERTAIN, RELATED, Match, match_views, zooming
from .shot import CLIPPED, CODES, GLANCE, Shot, claimed_curve, shot_from

SAME_STOPS = 0.35  # shots that differ less are equally bright
SAMPLES = 200  # along a side, for judging brightness


def brightness(frame: Frame) -> float:
    """The exposure in stops, from the mean of a power of the light, which neither lamps nor shadows decide."""
    step = max(max(frame.size) // SAMPLES // 6 * 6 + 1, 1)  # a step that meets every site of a mosaic
    black, white = (frame.sensor.black, frame.sensor.white) if frame.sensor else (0, frame.top_code)
    codes, curve = (frame.pixels[::step, ::step].astype(np.float32) - black) / (white - black), claimed_curve(frame)
    light = np.interp(codes, CODES, curve) * np.maximum(codes, 1)
    return float(2 * np.log2(np.sqrt(np.maximum(light, 0)).mean() + 1e-6))


def dark_and_bright(frames: Sequence[Frame]) -> tuple[list[Frame], Frame]:
    """The dark shots in the order given, and the brightest."""
    stops = {frame: brightness(frame) for frame in frames}
    *_, second, bright = sorted(frames, key=stops.__getitem__)
    if stops[bright] - stops[second] < SAME_STOPS:
        raise SuperbracketError(
            f"{second.name} and {bright.name} are equally bright, and correct needs dark shots and one bright one; "
            "use merge for shots of the same brightness"
        )
    return [frame for frame in frames if frame is not bright], bright


def aligned(dark: Shot, bright: Shot) -> tuple[Shot, Array]:
    """The bright shot, turned if its orientation flag was off, and the homography from the dark one to it."""
    one, other = dark.glance(), bright.glance()
    for shot, blank in ((dark, one.max() < np.interp(0, dark.curve, CODES) + 0.002), (bright, other.min() > CLIPPED)):
        if blank:
            raise SuperbracketError(f"{shot.frame.name} is blank; correct needs a dark and a bright shot of one scene")
    # The flag flips when the camera aims up or down. Turns that keep the shape come first.
    crossed = (one.shape[0] - one.shape[1]) * (other.shape[0] - other.shape[1]) < 0
    quarters, match = 0, Match(np.eye(3), -1)
    for turn in (1, 3, 0) if crossed else (0, 2, 1, 3)[: 4 if one.shape[0] == one.shape[1] else 2]:
        tried = match_views(one, np.ascontiguousarray(np.rot90(other, turn)))
        if not tried.likeness <= match.likeness:
            quarters, match = turn, tried
        if not match.likeness < CERTAIN:
            break
    if match.likeness < RELATED:
        raise SuperbracketError(
            f"{dark.frame.name} and {bright.frame.name} do not show the same view; "
            "correct needs a dark and a bright shot of one scene"
        )
    up, down = 2 ** bright.level_within(GLANCE), 0.5 ** dark.level_within(GLANCE)
    return turned(bright, quarters), zooming(up) @ match.homography @ zooming(down)


def turned(shot: Shot, quarters: int) -> Shot:
    if not quarters:
        return shot
    alpha = None if shot.frame.alpha is None else np.rot90(shot.frame.alpha, quarters).copy()
    return shot_from(replace(shot.frame, pixels=np.rot90(shot.frame.pixels, quarters).copy(), alpha=alpha))

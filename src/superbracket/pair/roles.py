"""Which of the photos is the bright one, and whether they make a pair at all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..colour import Array
from ..errors import SuperbracketError
from ..frame import Frame
from .align import RELATED, match_views, zooming
from .recognise import SAME_STOPS
from .shot import CODES, Shot, claimed_curve, shot_from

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
    for quarters in (0, 1, 3, 2):
        shot = turned(bright, quarters)
        match = match_views(dark.whole(-1), shot.whole(-1))
        if not match.likeness < RELATED:
            up, down = 2 ** (len(shot.levels) - 1), 0.5 ** (len(dark.levels) - 1)
            return shot, zooming(up) @ match.homography @ zooming(down)
    raise SuperbracketError(
        f"{dark.frame.name} and {bright.frame.name} do not show the same view; "
        "correct needs a dark and a bright shot of one scene"
    )


def turned(shot: Shot, quarters: int) -> Shot:
    if not quarters:
        return shot
    frame = shot.frame
    pixels, alpha = (
        None if plane is None else np.rot90(plane, quarters).copy() for plane in (frame.pixels, frame.alpha)
    )
    return shot_from(replace(frame, pixels=pixels, alpha=alpha))

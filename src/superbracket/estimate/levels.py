"""What a frame's codes mean before any fitting: its file's own curve, and where it saturates."""

from collections.abc import Sequence

import numpy as np

from ..colour import Array, decode_srgb
from ..frame import Frame
from ..options import MergeOptions

PLATEAU = 1e-4  # the share of samples at the very top value that shows saturation, not a chance maximum
LOWEST_WHITE = 230  # of 8-bit codes; video's white is 235
FAINT = 0.01  # float frames that all stay under this are in units of their own, in which 1 is no white
SURVEY = 60_000  # pixels looked at in a frame


def is_linear_kind(frame: Frame) -> bool:
    """Float and 16-bit grey data come from instruments and renderers, which store light itself."""
    return frame.pixels.dtype.kind == "f" or (frame.pixels.dtype == np.uint16 and frame.pixels.shape[2] == 1)


def is_straight(curve: Array) -> bool:
    return bool(np.abs(curve.T - np.linspace(0, 1, len(curve))).max() < 2e-3)


def is_linear(frame: Frame) -> bool:
    """Whether the frame's codes are light, by all that is declared of it."""
    return frame.sensor is not None or frame.pixels.dtype.kind == "f" or is_straight(declared_curve(frame))


def is_measurement(frame: Frame, options: MergeOptions) -> bool:
    """Whether true light matters more than a clean look: for an instrument's data, or data set up as such."""
    calibrated = bool(options.dark or options.flat) or options.smoothing == 0
    return is_linear(frame) and frame.chroma_step == (1, 1) and (calibrated or not frame.mosaic)


def declared_curve(frame: Frame) -> Array:
    """Light at evenly spaced codes, by the file's profile or else by its kind."""
    if frame.curve is not None:
        return frame.curve
    return np.array([0.0, 1.0]) if is_linear_kind(frame) else decode_srgb(np.linspace(0, 1, 4081))


def table_for(frame: Frame, curve: Array, clip: float) -> Array:
    """The frame's own light at each code, for a `curve` (n,) or (n, 3). See `Shot.table`."""
    if sensor := frame.sensor:
        codes = np.ones(1) if frame.pixels.dtype.kind == "f" else np.arange(frame.top_code + 1) - sensor.black
        return np.asarray(codes / (sensor.white - sensor.black) * sensor.balance[:, None], np.float32)
    if frame.pixels.dtype.kind == "f":
        return np.full((3, 1), 1 / clip, np.float32)
    codes, knots = np.linspace(0, 1, int(frame.top_code) + 1), np.linspace(0, 1, len(curve))
    columns = np.broadcast_to(curve.reshape(len(curve), -1), (len(curve), 3)).T
    table = np.array([np.interp(codes, knots, column) for column in columns])
    return np.asarray(table / table[:, int(clip)].max(), np.float32)


def clip_levels(frames: Sequence[Frame]) -> list[float]:
    """The code at which each frame saturates. Twelve bits in a 16-bit file do so far below the top code."""
    found: dict[np.dtype[np.generic], float] = {}
    for kind in {frame.pixels.dtype for frame in frames if frame.sensor is None}:
        alike = [frame for frame in frames if frame.pixels.dtype == kind]
        found[kind] = _shoulder_clip(alike) if kind == np.uint8 else _common_clip(alike)
    return [frame.sensor.white if frame.sensor else found[frame.pixels.dtype] for frame in frames]


def _survey(frame: Frame) -> Array:
    step = max(1, round((frame.size[0] * frame.size[1] / SURVEY) ** 0.5))
    return frame.pixels[::step, ::step]


def _shoulder_clip(frames: Sequence[Frame]) -> float:
    """Some cameras and editors put white a few codes under 255. Only ringing then lies above it."""
    counts = np.array(
        [np.bincount(_survey(frame)[..., frame.pixels.shape[2] // 2].ravel(), None, 256) for frame in frames]
    )
    means, pooled = counts @ np.arange(256) / counts.sum(axis=1), counts.sum(axis=0)
    peak = LOWEST_WHITE + int(pooled[LOWEST_WHITE:].argmax())
    stands_out = pooled[peak] > 4 * pooled[peak - 10 : peak - 5].max() and pooled[peak] > 0.002 * pooled.sum()
    is_top = pooled[peak + 3 :].sum() < 0.1 * pooled[peak - 1 : peak + 3].sum()
    return float(peak) if stands_out and is_top and means.max() > 1.1 * means.min() else 255.0


def _common_clip(frames: Sequence[Frame]) -> float:
    top, whole = max(float(frame.pixels.max()) for frame in frames), frames[0].top_code
    for frame in frames:
        survey = _survey(frame)
        at_top = np.count_nonzero(survey == top)
        if top > 0 and max(4, PLATEAU * survey.size) <= at_top and (survey < 0.9 * top).any() and len(frames) > 1:
            return top
    faint = frames[0].pixels.dtype.kind == "f" and 0 < top < FAINT
    return 2 * top if top > whole or faint else whole

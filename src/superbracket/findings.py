"""What a merge or a correction found out: the data behind messages and reports."""

from dataclasses import dataclass, field

from .colour import Array
from .frame import Tags

LEFT_OUT = "Left out "  # how a note on an unused frame begins


def left_out_note(name: str, reason: str) -> str:
    return f"{LEFT_OUT}{name}: {reason}."


@dataclass(frozen=True, eq=False)
class FrameReport:
    name: str
    tags: Tags
    thumbnail: Array  # (h, w, 3) uint8
    exposure: float | None = None  # relative to the reference, from the pixels
    shift: tuple[float, float] | None = None  # x and y of the picture's centre against the reference, in pixels
    share: float = 0.0  # of the result's weight, 0..1
    left_out: str | None = None  # why


@dataclass(eq=False)
class Report:
    command: str  # "merge", "correct" or "render"
    method: str = "default"
    scale: int = 1
    reference: str = ""
    frames: list[FrameReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences that the user must see: assumptions, frames left out
    response: Array | None = None  # (256, 3) light at evenly spaced codes
    response_source: str = ""  # "given", "fitted", "profile", "raw" or "assumed"
    figures: dict[str, float] = field(default_factory=dict)  # such as range_gained_stops, noise_gained_stops
    ghosts: Array | None = None  # small (h, w) float32, the share of weight that was dropped as motion
    before: Array | None = None  # (h, w, 3) uint8, a detailed crop of the reference at its own size
    before_corner: tuple[int, int] = (0, 0)  # that crop's top and left, in the reference's pixels
    after: Array | None = None  # the same crop of the result, as linear light
    seconds: dict[str, float] = field(default_factory=dict)  # by stage

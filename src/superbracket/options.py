"""Settings, shared by the library, the command and the page. Importing this loads nothing heavy."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from .errors import OptionError

Look = Literal["natural", "flat", "vivid", "reference", "reinhard"]


@dataclass(frozen=True, kw_only=True)
class MergeOptions:
    """How frames are merged."""

    scale: Literal[1, 2, 3, 4] = 2
    """The result's size, in multiples of the reference frame's."""
    reference: Path | str | int | None = None
    """The photo whose view the result shows. By default, the sharpest of the well-exposed ones."""
    fast: bool = False
    """Align and weigh as usual, but do not iterate."""
    method: Literal["default", "paper", "lpm", "mlpm"] = "default"
    """Ours, Gunturk & Gevrekci's, or one of their two baselines."""
    align: bool = True
    """Turn this off for a tripod or a microscope."""
    registration: Literal["features", "mutual-information"] = "features"
    """How frames are aligned."""
    deghost: Literal["off", "auto", "strong"] = "auto"
    """How readily a frame that disagrees with the reference is dropped there."""
    exposures: tuple[float, ...] | None = None
    """Exposure times in the order of the photos. They are binding."""
    response: Path | str | None = None
    """A file from calibrate, or linear, or srgb."""
    dark: tuple[Path, ...] = ()
    """Dark frames to subtract from linear photos."""
    flat: tuple[Path, ...] = ()
    """Flat frames to divide linear photos by."""
    smoothing: float = 1.0
    """The edge prior's strength against the estimated one. 0 gives a linear estimate."""
    absolute: bool = False
    """Scale the radiance to estimated cd/m², by the exposure tags."""
    uncertainty: bool = False
    """Also work out the variance, and which pixels clip in every frame."""
    save_aligned: Path | None = None
    """Also write the registered frames into this folder, as 16-bit TIFF."""
    memory: int | None = None
    """The memory budget in bytes. By default, half of what is free."""
    blur: float | None = None
    """The Gaussian blur's σ in result pixels. Estimated by default; the paper's methods take half the scale."""
    blur_size: int | None = None
    """The paper's methods: the blur's width in result pixels. 5 at scale 2, 9 at scale 3."""
    sensor_variance: float = 1.0
    """The paper's methods: σv², with light running from 0 to 255."""
    rounding_variance: float = 0.1
    """The paper's method: σw², in codes²."""
    prior_variance: float = 10.0
    """The paper's methods: Λ, with light running from 0 to 255."""
    start: Literal["mean", "reference"] = "mean"
    """The paper's methods: what is interpolated bilinearly for the first estimate."""
    iterations: int = 12
    """The paper's methods: steps of steepest descent."""
    step: float | None = None
    """The paper's methods: a fixed step α in place of the Hessian one."""

    def __post_init__(self) -> None:
        check_choices(self)
        check_positive(self, "memory", "blur", "blur_size", "sensor_variance", "prior_variance", "step")
        check_positive(self, "smoothing", "rounding_variance", "iterations", or_zero=True)
        if self.exposures is not None and not all(0 < time < math.inf for time in self.exposures):
            raise OptionError("exposures must be positive")
        if (self.blur or 0) > 2 * self.scale:
            raise OptionError(f"blur must be at most {2 * self.scale} at scale {self.scale}")
        if self.blur_size is not None and self.blur_size not in range(1, 12 * self.scale + 2, 2):
            raise OptionError(f"blur-size must be odd, and at most {12 * self.scale + 1} at scale {self.scale}")
        if self.iterations > 1000:
            raise OptionError("iterations must be at most 1000")
        if self.smoothing != 1 and self.method != "default":
            raise OptionError(f"smoothing does not go with the method {self.method}, whose prior has prior-variance")
        if self.fast and self.method != "default":
            raise OptionError(f"fast does not go with the method {self.method}")
        check_paper_only(self, "blur_size", "sensor_variance", "rounding_variance", "prior_variance")
        check_paper_only(self, "start", "iterations", "step")


@dataclass(frozen=True, kw_only=True)
class CorrectOptions:
    """How a dark and a bright shot become one."""

    method: Literal["default", "paper"] = "default"
    """Ours, or Jia et al.'s colour mapping alone."""
    keep_highlights: bool = False
    """Keep the windows and lamps that the bright shot blew out."""
    thorough: bool = False
    """Take five to ten times as long for less noise and more texture. Photos of up to 2 MP always get this."""
    memory: int | None = None
    """The memory budget in bytes. By default, half of what is free."""
    seeds: int = 30
    """The paper's method: M, how many of the largest even regions give a pair of matching colours."""
    seed_reach: float = 0.02
    """The paper's method: β, the share of a channel's range over which the largest region's seed is trusted."""
    colour_sigma: float = 0.01
    """The paper's method: σ_I, how far the mapping may lie from the histograms and seeds, in lαβ units."""
    bend_sigma: float = 1e-8
    """The paper's method: σ_f, the mapping's usual second difference over its 65,536 bins. Less is smoother."""

    def __post_init__(self) -> None:
        check_choices(self)
        check_positive(self, "memory", "seed_reach", "colour_sigma", "bend_sigma")
        check_positive(self, "seeds", or_zero=True)
        check_paper_only(self, "seeds", "seed_reach", "colour_sigma", "bend_sigma")
        if self.thorough and self.method != "default":
            raise OptionError(f"thorough does not go with the method {self.method}, which does not denoise")


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """How a result is toned and written."""

    look: Look | None = None
    """How a photo is toned. By default natural, but a corrected pair is toned as its bright shot."""
    ev: float = 0.0
    """Stops by which to brighten a photo."""
    gain_map: bool = False
    """Write JPEG as Ultra HDR, which glows on HDR screens."""
    linear: bool = False
    """Write TIFF as float radiance, not as a photo."""
    keep_location: bool = False
    """Also copy the location and serial numbers."""
    strip_metadata: bool = False
    """Write no tags but the colour profile and the software's name."""
    overwrite: bool = False
    """Replace a file that superbracket did not write. An input is never replaced."""

    def __post_init__(self) -> None:
        if self.look is not None and self.look not in get_args(Look):
            raise OptionError(f"look must be one of {', '.join(get_args(Look))}, not {self.look!r}")
        if not abs(self.ev) <= 20:
            raise OptionError("ev must lie between -20 and 20")
        if self.keep_location and self.strip_metadata:
            raise OptionError("keep-location does not go with strip-metadata")


@dataclass(frozen=True, kw_only=True)
class BatchOptions:
    """How a folder of photos is worked through."""

    format: Literal["jpg", "png", "avif", "tif", "exr", "hdr", "dng"] = "jpg"
    """The results' suffix."""
    group_size: int | None = None
    """Take every N photos as one set, whatever they show."""
    same_look: bool = False
    """Tone all sets alike, for a panorama or a time-lapse."""
    thorough: bool = False
    """Take five to ten times as long over each pair, for less noise and more texture."""
    scheduler: str | None = None
    """Send the sets to the workers of this Dask scheduler."""

    def __post_init__(self) -> None:
        check_choices(self)
        check_positive(self, "group_size")


@dataclass(frozen=True, kw_only=True)
class CaptureOptions:
    """Which shutter speeds a tethered camera shoots."""

    stops: float | None = None
    """How much shorter the pair's dark shot is. By default it lasts 1 / focal length."""
    frames: int = 5
    """How many frames the bracket has."""
    step: float = 2.0
    """Stops between the bracket's frames."""

    def __post_init__(self) -> None:
        check_positive(self, "stops", "step")
        if not 2 <= self.frames <= 100:
            raise OptionError("frames must lie between 2 and 100")
        if max(self.step, self.stops or 0) > 10:
            raise OptionError("a step must be at most 10 stops")


def check_choices(options: Any) -> None:
    for option in fields(options):
        value, choices = getattr(options, option.name), get_args(option.type)
        if get_origin(option.type) is Literal:
            if value not in choices:
                raise OptionError(f"{option.name} must be one of {', '.join(map(str, choices))}, not {value!r}")
            object.__setattr__(options, option.name, choices[choices.index(value)])  # a scale of 2.0 becomes 2


def check_paper_only(options: MergeOptions | CorrectOptions, *names: str) -> None:
    """The default method would ignore these settings."""
    for name in names:
        if options.method == "default" and getattr(options, name) != getattr(type(options), name):
            raise OptionError(f"{name.replace('_', '-')} does not go with the default method; choose the method paper")


def check_positive(options: Any, *names: str, or_zero: bool = False) -> None:
    for name in names:
        value = getattr(options, name)
        if value is not None and not (0 < value < math.inf or (or_zero and value == 0)):
            raise OptionError(f"{name.replace('_', '-')} must be {'zero or more' if or_zero else 'positive'}")

"""A camera's response and noise, as `calibrate` stores them and `--response` reads them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..colour import Array, decode_srgb
from ..errors import SuperbracketError
from ..estimate.levels import is_straight
from ..estimate.noise import Noise
from ..frame import Frame
from ..version import SOFTWARE

FORMAT, VERSION = "superbracket response", 1
MOST_BYTES = 1 << 22  # a response of 65,536 codes takes half of this


@dataclass(frozen=True, eq=False)
class Response:
    light: Array  # at evenly spaced codes, rising from 0 to 1
    noise: Noise | None = None
    iso: float | None = None  # at which the noise was measured
    camera: str | None = None
    anchored: bool = True  # False if it is known only up to a power

    def as_json(self) -> str:
        stored = {
            "format": FORMAT,
            "version": VERSION,
            "software": SOFTWARE,
            "camera": self.camera,
            "anchored": self.anchored,
            "iso": self.iso,
            "noise": self.noise and {name: _rounded(value) for name, value in asdict(self.noise).items()},
            "light": [_rounded(value) for value in self.light],
        }
        return json.dumps(stored, indent=1) + "\n"

    def noise_of(self, frame: Frame) -> Noise | None:
        """At the frame's ISO."""
        gain = frame.tags.iso / self.iso if frame.tags.iso and self.iso else 1.0
        return self.noise and replace(self.noise, read=self.noise.read * gain**2, shot=self.noise.shot * gain)


NAMED = {"linear": Response(np.array([0.0, 1.0])), "srgb": Response(decode_srgb(np.linspace(0, 1, 4081)))}


def _rounded(value: float) -> float:
    return float(f"{value:.7g}")


def read_response(name: Path | str) -> Response:
    """From a file, or by one of the `NAMED` words."""
    if str(name).lower() in NAMED:
        return NAMED[str(name).lower()]
    try:
        with Path(name).open("rb") as file:
            return _understood(json.loads(file.read(MOST_BYTES)))
    except OSError as error:
        reason = f"{error.strerror}. Give a file from calibrate, or linear, or srgb"
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        reason = f"it is damaged, or not JSON ({error})"
    except KeyError as error:
        reason = f"it is damaged: {error} is missing"
    except (TypeError, ValueError, OverflowError) as error:
        reason = f"it is damaged: {error}"
    except SuperbracketError as error:
        reason = str(error)
    raise SuperbracketError(f"Cannot read the response {name}: {reason}")


def _understood(stored: Any) -> Response:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise SuperbracketError("it is not a file from superbracket calibrate")
    if _numbers(stored["version"], "version", 0) > VERSION:
        raise SuperbracketError(
            f"it has version {stored['version']}, from a newer superbracket. This one reads version {VERSION}"
        )
    light = _numbers(stored["light"], "light", 1)
    if len(light) < 2 or np.diff(light).min() < 0 or light[len(light) // 2] == 0:
        raise ValueError("its light must rise from one code to the next")
    noise, iso, camera = stored.get("noise"), stored.get("iso"), stored.get("camera")
    if noise is not None:
        noise = Noise(*_numbers([noise[name] for name in ("read", "shot", "rounding")], "noise", 1))
    iso = None if iso is None else float(_numbers(iso, "iso", 0))
    return Response(light / light[-1], noise, iso, camera and str(camera), stored.get("anchored") is not False)


def _numbers(value: Any, name: str, dimensions: int) -> Array:
    numbers = np.array(value)
    if numbers.dtype.kind not in "if" or numbers.ndim != dimensions or not np.all((numbers >= 0) & (numbers < 1e30)):
        raise ValueError(f"its {name} must be {'numbers' if dimensions else 'a number'}, and not negative")
    return numbers.astype(np.float64)


def under_response(frames: Sequence[Frame], response: Response, notes: list[str]) -> list[Frame]:
    """The frames, with the response in place of their files' own curves."""
    cameras = {frame.tags.camera for frame in frames} - {None, response.camera}
    if response.camera and cameras:
        notes.append(f"The response was measured on a {response.camera}, and the photos are from a {cameras.pop()}.")
    if not response.anchored:
        notes.append("The response was measured without exposure times, so the radiance is known only up to a power.")
    if is_straight(response.light):
        return [frame if frame.sensor else replace(frame, curve=response.light) for frame in frames]
    return [replace(frame, pixels=_codes(frame), curve=response.light) for frame in frames]


def _codes(frame: Frame) -> Array:
    """A curve is applied by looking it up, so floats become whole codes."""
    if frame.sensor:
        raise SuperbracketError(f"{frame.name} is raw, and so linear, but the response is curved. Leave --response out")
    if frame.pixels.dtype.kind != "f":
        return frame.pixels
    if frame.pixels.max() > 1.001:
        raise SuperbracketError(f"{frame.name} has values above 1, where the response ends")
    return np.asarray(np.rint(np.clip(frame.pixels, 0, 1) * 65535), np.uint16)

"""Shoot a pair or a bracket with a tethered camera, through libgphoto2 (Jia et al. 2004, section 2).

Only the shutter speed is changed, and it is put back. Nothing is deleted from the card.
"""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

from .errors import SuperbracketError
from .io.read import read_header
from .io.write import atomic, check_target
from .options import CaptureOptions

LEAST_STOPS = 1.0  # between a pair's shots; closer ones have nothing to give each other
USUAL_STOPS = 3.0  # when the focal length does not decide
LONGEST_SECONDS = 1000  # some cameras list their bulb mode as a huge time
EVENT_MILLISECONDS = 20  # to wait for the second file of a raw + JPEG shot
MANUAL = "Set the camera to M, and its shutter to the metered speed"


@dataclass
class Shoot:
    photos: list[Path] = field(default_factory=list)  # one for each shot; a second file of a shot lies beside it
    seconds: list[float] = field(default_factory=list)  # the speeds that the camera confirmed
    notes: list[str] = field(default_factory=list)


def shoot_pair(folder: Path, options: CaptureOptions | None = None) -> Shoot:
    """One shot at the camera's present speed, and at once another that is short enough to be sharp."""
    options = options or CaptureOptions()
    with tethered(folder) as camera:
        if not any(seconds <= camera.metered / 2**LEAST_STOPS for seconds in camera.speeds):
            raise SuperbracketError("The camera has no faster speed for the dark shot. Stop down, and meter again")
        camera.expose(camera.metered)
        wanted = camera.metered / 2**options.stops if options.stops else safe_seconds(camera)
        camera.expose(nearest(wanted, [seconds for seconds in camera.speeds if seconds < camera.metered]))
    return camera.shoot


def shoot_bracket(folder: Path, options: CaptureOptions | None = None) -> Shoot:
    """Even steps around the camera's present speed, from dark to bright."""
    options = options or CaptureOptions()
    with tethered(folder) as camera:
        stops = [options.step * (frame - options.frames // 2) for frame in range(options.frames)]
        speeds = sorted({nearest(camera.metered * 2**stop, list(camera.speeds)) for stop in stops})
        if len(speeds) < options.frames:
            camera.shoot.notes.append(f"The camera's speeds allow only {len(speeds)} of the {options.frames} frames.")
        for seconds in speeds:
            camera.expose(seconds)
    return camera.shoot


def safe_seconds(camera: "Camera") -> float:
    """1 / focal length, the rule of thumb for a sharp hand-held shot."""
    focal_length = camera.focal_length()
    if focal_length and 1 / focal_length <= camera.metered / 2**LEAST_STOPS:
        return 1 / focal_length
    reason = "The metered speed is safe already" if focal_length else "The camera gives no focal length"
    camera.shoot.notes.append(f"{reason}, so the dark shot is about {USUAL_STOPS:g} stops shorter.")
    return float(camera.metered / 2**USUAL_STOPS)


def nearest(wanted: float, speeds: list[float]) -> float:
    return min(speeds, key=lambda seconds: abs(math.log(seconds / wanted)))


def seconds_of(label: str) -> float | None:
    """A speed as cameras list it: 1/250, 0.0100s, 25/10 or 2. None for bulb and auto."""
    try:
        seconds = float(Fraction(label.removesuffix("s")))
    except (ValueError, ZeroDivisionError):
        return None
    return seconds if 0 < seconds < LONGEST_SECONDS else None


def unused(path: Path) -> Path:
    """The path, or its name with a number. Cameras repeat their names."""
    numbered = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(candidate for candidate in numbered if not os.path.lexists(candidate))


@contextmanager
def tethered(folder: Path) -> Iterator["Camera"]:
    """However the block ends, the shutter is put back and what was shot is downloaded."""
    try:
        import gphoto2
    except ImportError:
        raise SuperbracketError('capture needs libgphoto2: in the source folder, run pip install ".[tether]"') from None
    device = gphoto2.Camera()
    try:
        device.init()
        camera = Camera(gphoto2, device, folder)
        folder.mkdir(parents=True, exist_ok=True)
        check_target(unused(folder / "capture"))
        try:
            yield camera
        finally:
            try:
                camera.set_speed(camera.metered)
            finally:
                camera.download()
    except gphoto2.GPhoto2Error as error:
        remedies = {
            gphoto2.GP_ERROR_MODEL_NOT_FOUND: "No camera was found. Connect it by USB, and switch it on in PTP mode",
            gphoto2.GP_ERROR_IO_USB_CLAIM: "Another program holds the camera. Close it, or eject the camera's drive",
        }
        raise SuperbracketError(remedies.get(error.code, f"The camera failed: {error.string}")) from error
    finally:
        with suppress(gphoto2.GPhoto2Error):
            device.exit()


class Camera:
    """A connected camera. Shots wait on it until `download`, so that they follow each other closely."""

    def __init__(self, gphoto2: Any, device: Any, folder: Path) -> None:
        self.gphoto2, self.device, self.folder = gphoto2, device, folder
        self.shoot = Shoot()
        self.waiting: list[list[Any]] = []  # each shot's files
        # Nikon's first list is rounded to a ten-thousandth of a second; its second is exact.
        self.shutter = self.setting("shutterspeed2") or self.setting("shutterspeed")
        if self.shutter is None:
            raise SuperbracketError("This camera's shutter speed cannot be set over USB. Bracket by hand, and merge")
        metered = seconds_of(self.shutter.get_value())
        if metered is None or self.shutter.get_readonly():
            raise SuperbracketError(MANUAL)
        self.metered = metered
        labels = [*self.shutter.get_choices(), self.shutter.get_value()]
        self.speeds = {seconds: label for label in labels if (seconds := seconds_of(label))}

    def setting(self, name: str) -> Any:
        try:
            return self.device.get_single_config(name)
        except self.gphoto2.GPhoto2Error:
            return None

    def set_speed(self, seconds: float) -> None:
        self.shutter.set_value(self.speeds[seconds])
        self.device.set_single_config(self.shutter.get_name(), self.shutter)

    def expose(self, seconds: float) -> None:
        self.set_speed(seconds)
        if seconds_of(self.device.get_single_config(self.shutter.get_name()).get_value()) != seconds:
            raise SuperbracketError(f"The camera ignored the speed {self.speeds[seconds]}. {MANUAL}")
        self.waiting.append([self.device.capture(self.gphoto2.GP_CAPTURE_IMAGE)])
        self.shoot.seconds.append(seconds)
        while (event := self.device.wait_for_event(EVENT_MILLISECONDS))[0] != self.gphoto2.GP_EVENT_TIMEOUT:
            if event[0] == self.gphoto2.GP_EVENT_FILE_ADDED:
                self.waiting[-1].append(event[1])

    def focal_length(self) -> float | None:
        """In mm. Few cameras tell, but all write it into their photos."""
        if (setting := self.setting("focallength")) is not None:
            with suppress(ValueError):
                return float(str(setting.get_value()).removesuffix("mm"))
        self.download()
        return read_header(self.shoot.photos[-1]).tags.focal_length

    def download(self) -> None:
        while self.waiting:
            paths = [self.fetch(file) for file in self.waiting.pop(0)]
            self.shoot.photos.append(paths[0])

    def fetch(self, file: Any) -> Path:
        path = unused(self.folder / Path(file.name).name)
        contents = self.device.file_get(file.folder, file.name, self.gphoto2.GP_FILE_TYPE_NORMAL)
        with atomic(path) as temporary:
            temporary.write_bytes(contents.get_data_and_size())
        return path

"""A simulated hand-held camera, whose motion, optics, noise and response are known.

It shares nothing with the solver's model: it warps a much finer picture with Lanczos' kernel and averages
that over square pixels. Lengths are in sensor pixels, and light is in units of the saturation level.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from ..colour import Array, encode_srgb

MODEL = "Simulated camera"
METERED_SECONDS = 1 / 60
FINENESS = 4  # scene samples along a pixel's side


@dataclass(frozen=True)
class Camera:
    lens_sigma: float = 0.3  # of the Gaussian lens blur
    full_well: float = 6000.0  # electrons at saturation
    read_noise: float = 4.0  # electrons
    shake: float = 3.0  # spread of the frames' shifts
    roll: float = 0.25  # spread of the frames' rotations, in degrees
    contrast: float = 0.4  # strength of the S-shaped picture style; 0 is plain sRGB

    def respond(self, light: Array) -> Array:
        """The codes, in 0..1, that the camera stores for this light."""
        code = encode_srgb(light)
        return np.asarray(code + self.contrast * (np.sin(0.5 * np.pi * code**0.85) ** 2 - code))

    def light_at(self, codes: Array) -> Array:
        """The inverse of `respond`."""
        light = np.linspace(0, 1, 4096) ** 2
        return np.asarray(np.interp(codes, self.respond(light), light), np.float32)


HAND_HELD = Camera()
TRIPOD = Camera(shake=0, roll=0)


@dataclass(frozen=True, eq=False)
class Shot:
    pixels: Array  # (height, width, 3) uint8
    exposure: float  # light on the sensor over light in the scene
    homography: Array  # (3, 3) from this shot's pixel (x, y, 1) to the reference's

    @property
    def seconds(self) -> float:
        return METERED_SECONDS * self.exposure

    def save(self, path: Path, *, tagged: bool = True) -> Path:
        """Write the file as a camera would: by its suffix a PNG, a TIFF or a JPEG of quality 95."""
        exif = Image.Exif()
        if tagged:
            time = Fraction(self.seconds).limit_denominator(100_000)
            exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Simulated", MODEL
            exif[ExifTags.IFD.Exif] = {
                ExifTags.Base.ExposureTime: IFDRational(time.numerator, time.denominator),
                ExifTags.Base.FNumber: IFDRational(8, 1),
                ExifTags.Base.ISOSpeedRatings: 100,
            }
        is_jpeg = path.suffix.lower() in (".jpg", ".jpeg")
        settings = {"quality": 95, "subsampling": "4:2:2"} if is_jpeg else {"compress_level": 1}
        Image.fromarray(self.pixels).save(path, None, exif=exif.tobytes(), **settings)
        return path


@dataclass(frozen=True, eq=False)
class Shoot:
    """Shots of one scene. The reference looks straight at it."""

    shots: list[Shot]
    reference: int
    scene: Array
    camera: Camera

    def truth(self, scale: int = 1) -> Array:
        """The scene's own light through a perfect lens, at `scale` times the shots' size."""
        height, width = self.shots[0].pixels.shape[:2]
        return cv2.resize(self.scene, (width * scale, height * scale), interpolation=cv2.INTER_AREA)

    def save(self, folder: Path, suffix: str = ".jpg", *, tagged: bool = True) -> list[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        paths = self.paths(folder, suffix)
        return [shot.save(path, tagged=tagged) for shot, path in zip(self.shots, paths, strict=True)]

    def paths(self, folder: Path, suffix: str = ".jpg") -> list[Path]:
        return [folder / f"shot-{number:02}{suffix}" for number in range(1, len(self.shots) + 1)]


def shoot_bracket(
    scene: Array,
    stops: Sequence[float] = (-4, -2, 0, 2, 4),
    *,
    camera: Camera = HAND_HELD,
    fineness: int = FINENESS,
    seed: int = 0,
) -> Shoot:
    """One shot for each of `stops`, `fineness` times smaller than the scene.

    The reference is the first shot nearest to 0 stops. At 0 stops, a light of 1 just saturates.
    """
    rng = np.random.default_rng(seed)
    scene = whole_pixels(scene, fineness)
    reference = int(np.argmin(np.abs(stops)))
    shots = []
    for index, stop in enumerate(stops):
        pose = np.eye(3) if index == reference else draw_pose(rng, camera, scene, fineness)
        light = gather(view(scene, pose, fineness), camera, fineness)
        shots.append(Shot(expose(rng, camera, light * 2.0**stop), 2.0**stop, pose))
    return Shoot(shots, reference, scene, camera)


def shoot_pair(
    scene: Array,
    stops: float = 4,
    *,
    smear: float = 12.0,
    camera: Camera = HAND_HELD,
    fineness: int = FINENESS,
    seed: int = 0,
) -> Shoot:
    """A sharp shot that is `stops` too dark, then a bright one during which the hand wanders over `smear` pixels.

    The dark shot is the reference, and a light of 1 just saturates the bright one.
    """
    rng = np.random.default_rng(seed)
    scene = whole_pixels(scene, fineness)
    dark = gather(scene, camera, fineness) * 2.0**-stops
    pose = draw_pose(rng, camera, scene, fineness)
    shaken = cv2.filter2D(view(scene, pose, fineness), -1, draw_tremor(rng, smear * fineness))
    shots = [
        Shot(expose(rng, camera, dark), 2.0**-stops, np.eye(3)),
        Shot(expose(rng, camera, gather(shaken, camera, fineness)), 1.0, pose),
    ]
    return Shoot(shots, 0, scene, camera)


def whole_pixels(scene: Array, fineness: int) -> Array:
    return scene[: scene.shape[0] // fineness * fineness, : scene.shape[1] // fineness * fineness]


def draw_pose(rng: np.random.Generator, camera: Camera, scene: Array, fineness: int) -> Array:
    """A small random turn of the camera: shift, roll, a little zoom, and the keystone that comes with a shift."""
    height, width = scene.shape[0] // fineness, scene.shape[1] // fineness
    angle, zoom = np.radians(rng.normal(0, camera.roll)), 1 + rng.normal(0, camera.roll * 2e-3)
    shift = rng.normal(0, camera.shake, 2)
    keystone = shift / max(height, width) ** 2 * (camera.roll > 0)
    cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
    turn = np.array([[cos, -sin, shift[0]], [sin, cos, shift[1]], [*keystone, 1]])
    centre = np.array([[1, 0, (width - 1) / 2], [0, 1, (height - 1) / 2], [0, 0, 1]])
    return np.asarray(centre @ turn @ np.linalg.inv(centre))


def draw_tremor(rng: np.random.Generator, extent: float) -> Array:
    """The share of the exposure that a wandering hand spends at each offset, centred on its mean."""
    velocity = rng.normal(0, 8, 2) + np.cumsum(rng.normal(0, 1, (2000, 2)), axis=0) * 0.4
    path = np.cumsum(velocity, axis=0)
    path = (path - path.mean(axis=0)) * extent / np.ptp(path, axis=0).max()
    reach = int(np.abs(path).max()) + 1
    edges = np.arange(-reach - 0.5, reach + 1)
    return np.asarray(np.histogram2d(path[:, 0], path[:, 1], (edges, edges))[0] / len(path), np.float32)


def view(scene: Array, pose: Array, fineness: int) -> Array:
    """The scene from a pose, still on its fine grid."""
    middle = (fineness - 1) / 2
    to_fine = np.array([[fineness, 0, middle], [0, fineness, middle], [0, 0, 1]])
    # Interpolating the square root keeps the ringing around lamps from going negative.
    root = cv2.warpPerspective(
        np.sqrt(scene),
        to_fine @ pose @ np.linalg.inv(to_fine),
        (scene.shape[1], scene.shape[0]),
        flags=cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT,
    )
    return np.asarray(np.maximum(root, 0) ** 2)


def gather(fine: Array, camera: Camera, fineness: int) -> Array:
    """Lens blur, then square pixels."""
    if camera.lens_sigma > 0:
        fine = cv2.GaussianBlur(fine, (0, 0), camera.lens_sigma * fineness)
    return cv2.resize(fine, (fine.shape[1] // fineness, fine.shape[0] // fineness), interpolation=cv2.INTER_AREA)


def expose(rng: np.random.Generator, camera: Camera, light: Array) -> Array:
    """Shot noise, read noise, the response, and rounding to 8 bits."""
    electrons = rng.poisson(np.clip(light, 0, 2) * camera.full_well) + rng.normal(0, camera.read_noise, light.shape)
    return np.asarray(np.round(255 * camera.respond((electrons / camera.full_well).astype(np.float32))), np.uint8)

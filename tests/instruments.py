"""A linear monochrome camera, as on a microscope or a telescope, and things to point it at."""

import cv2
import numpy as np

from superbracket.demo.camera import Camera, gather, view

FINENESS = 4
WELL, READ = 20_000, 3.0  # electrons
SIZE = (96, 160)
PATCHES = 2.0 ** -np.arange(15)  # 14 stops


def wedge():
    """Grey patches of 32 × 32 pixels."""
    return np.kron(PATCHES.reshape(3, 5), np.ones((32 * FINENESS,) * 2)).astype(np.float32)


def patch_means(radiance):
    scale = len(radiance) // SIZE[0]
    return (
        radiance[..., 1]
        .reshape(3, 32 * scale, 5, 32 * scale)[:, 8 * scale : -8 * scale, :, 8 * scale : -8 * scale]
        .mean(axis=(1, 3))
        .ravel()
    )


PLACES = np.mgrid[18:80:30, 18:145:31].reshape(2, -1).T + np.random.default_rng(0).integers(-5, 6, (15, 2))
STARS = [(y, x, 20 * 2.0 ** -(n * 0.7)) for n, (y, x) in enumerate(PLACES)]
SKY = 2e-3


def star_field(sigma=0.9):
    """Stars from 20 times the saturation level, in all, down to a fiftieth of it."""
    sky = np.zeros(np.multiply(SIZE, FINENESS), np.float32)
    for n, (y, x, light) in enumerate(STARS):
        sky[y * FINENESS + n % 4, x * FINENESS + n % 3] = light * FINENESS**2
    return cv2.GaussianBlur(sky, (0, 0), sigma * FINENESS) + np.float32(SKY)


def star_lights(radiance):
    """Aperture photometry: each star's light above the sky around it."""
    scale = len(radiance) // SIZE[0]
    distance = np.hypot(*np.mgrid[-12 * scale : 12 * scale, -12 * scale : 12 * scale]) / scale
    boxes = [radiance[(y - 12) * scale : (y + 12) * scale, (x - 12) * scale : (x + 12) * scale, 1] for y, x, _ in STARS]
    return np.array([(box[distance < 6] - box[distance > 7].mean()).sum() / scale**2 for box in boxes])


def seen(scene, count, shake=1.5):
    """The light on the sensor in each of `count` frames. The first looks straight at the scene."""
    shifts = np.random.default_rng(1).normal(0, shake, (count, 2)) * (np.arange(count) > 0)[:, None]
    poses = [np.array([[1, 0, x], [0, 1, y], [0, 0, 1]]) for x, y in shifts]
    return [gather(view(scene, pose, FINENESS), Camera(), FINENESS) for pose in poses]


def read_out(rng, light, bias=0.0):
    """Floats that clip at 1, with noise below zero kept."""
    return np.minimum(
        (rng.poisson(np.minimum(light, 3) * WELL) + rng.normal(0, READ, light.shape)) / WELL + bias, 1
    ).astype(np.float32)


def stack(scene, stops, *, seed=0, shake=1.5, bias=0.0):
    rng = np.random.default_rng(seed)
    return [
        read_out(rng, light * 2.0**stop, bias)
        for light, stop in zip(seen(scene, len(stops), shake), stops, strict=True)
    ]


def sixteen_bits(frames):
    return [np.rint(np.maximum(frame, 0) * 65535).astype(np.uint16) for frame in frames]

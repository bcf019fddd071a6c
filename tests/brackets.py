"""Small brackets with a known truth, and how far a merge lies from it."""

from functools import cache

import cv2
import numpy as np

from superbracket.colour import decode_srgb, encode_srgb
from superbracket.demo.camera import Camera, expose, gather, view
from superbracket.demo.scene import draw_scene

FINE = 4
SIZE = (128, 192)
PLAIN = Camera(contrast=0)
SHIFTS = ((0, 0), (1.5, -2.3), (-2.25, 1.5), (0.6, 2.75), (-1.4, -0.55), (2.8, 0.3), (-0.7, 1.1), (1.2, -1.8))


@cache
def room(size=SIZE, fine=FINE):
    """Its window is several stops past 1."""
    return draw_scene(size[0] * fine, size[1] * fine)


@cache
def pebbles(size=SIZE, fine=FINE, seed=0):
    """Coloured discs of all sizes on top of each other, between 0.02 and 0.6."""
    rng = np.random.default_rng(seed)
    light = np.full((size[0] * fine, size[1] * fine, 3), 0.2, np.float32)
    for radius in np.sort(np.minimum(1.5 / rng.random(size[0] * size[1] // 20) ** 0.6, 25))[::-1]:
        colour = 0.03 * 16 ** rng.random() * rng.uniform(0.75, 1.25, 3)
        cv2.circle(light, rng.integers(light.shape[1::-1]).tolist(), int(radius * fine), colour.tolist(), -1)
    return light


def pose(x=0.0, y=0.0, roll=0.0, size=SIZE):
    """From a frame's pixels to the reference's."""
    turn = cv2.getRotationMatrix2D(((size[1] - 1) / 2, (size[0] - 1) / 2), roll, 1)
    return np.vstack([turn + [[0, 0, x], [0, 0, y]], (0, 0, 1)])


def seen(scene, shift=(0, 0), roll=0.0, fine=FINE):
    """The light on the sensor's pixels."""
    size = len(scene) // fine, scene.shape[1] // fine
    return gather(view(scene, pose(*shift, roll, size), fine) if roll or any(shift) else scene, PLAIN, fine)


def photos(lights, stops, camera=PLAIN, seed=0):
    rng = np.random.default_rng(seed)
    return [expose(rng, camera, light * 2.0**stop) for light, stop in zip(lights, stops, strict=True)]


def bracket(scenes, stops=(0, -2, 2), shifts=SHIFTS, camera=PLAIN):
    """8-bit frames of a scene, or of a list with one for each. The first looks straight at it."""
    scenes = scenes if isinstance(scenes, list) else [scenes] * len(stops)
    return photos([seen(scene, shift) for scene, shift in zip(scenes, shifts, strict=False)], stops, camera)


def shrunk(scene, scale=1, fine=FINE):
    size = scene.shape[1] // fine * scale, len(scene) // fine * scale
    return cv2.resize(scene, size, interpolation=cv2.INTER_AREA)


def enlarged(frame, scale):
    """What one 8-bit frame gives."""
    return decode_srgb(cv2.resize(frame / np.float32(255), None, None, scale, scale, cv2.INTER_CUBIC).clip(0, 1))


def error(light, truth, part=np.s_[:]):
    """RMS, in 8-bit codes as the reference would show it."""
    return float(np.sqrt(np.mean((255 * (encode_srgb(light[part]) - encode_srgb(truth[part]))) ** 2)))


def disc(x, y, radius, scale=1, size=SIZE):
    """A mask, placed in the frames' pixels."""
    down, across = (np.mgrid[: size[0] * scale, : size[1] * scale] + 0.5) / scale
    return np.hypot(across - x, down - y) < radius


def painted(scene, mask, light):
    return np.where(mask[..., None], np.float32(light), scene)


def left_out(result):
    return {frame.name: frame.left_out for frame in result.report.frames if frame.left_out}


def exposures(result):
    return [frame.exposure for frame in result.report.frames]

"""Small simulated pairs whose right answer is known."""

from functools import cache

import cv2
import numpy as np

from superbracket.colour import decode_srgb
from superbracket.demo.camera import Camera, expose, view
from superbracket.demo.scene import draw_scene
from superbracket.frame import Frame
from superbracket.pair.shot import shot_from
from superbracket.solve.denoise import denoise

NOISY = Camera(full_well=2500)
SIZE = (240, 360)


@cache
def room(size=SIZE, seed=0):
    """Linear light, metered for the room, so that the window clips."""
    return 3 * cv2.resize(draw_scene(2 * size[0], 2 * size[1], seed), size[::-1], interpolation=cv2.INTER_AREA)


def shaken(light, smear=10.0, roll=0.0, offset=(3.3, -2.6)):
    """The mean of views along an arc `smear` pixels wide, during which the camera also rolls by so many degrees."""
    height, width = light.shape[:2]
    views = []
    for t in np.linspace(-0.5, 0.5, 17):
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), roll * t, 1)
        turn[:, 2] += np.add(offset, (smear * t, 2 * smear * t * t))
        views.append(view(light, np.vstack([turn, [0, 0, 1]]), 1))
    return np.mean(views, axis=0)


def shoot(light, blurred=None, stops=4, camera=NOISY, seed=0):
    """The dark and the bright shot, as 8-bit arrays."""
    rng = np.random.default_rng(seed)
    return expose(rng, camera, light / 2**stops), expose(rng, camera, shaken(light) if blurred is None else blurred)


def psnr(photo, light, where=np.s_[6:-6, 6:-6], camera=NOISY):
    """Against the bright shot as a tripod would give it, without noise."""
    return -10 * np.log10(np.mean((photo / 255 - camera.respond(light))[where] ** 2))


def lifted(dark, stops=4, camera=NOISY):
    """The dark shot under the true tone curve."""
    return 255 * camera.respond(camera.light_at(dark / 255) * 2**stops)


def denoised_alone(dark, stops=4):
    shot = shot_from(Frame("dark", dark))
    return lifted(255 * denoise(shot.whole(0), shot.grains[:3]), stops)


def as_light(shot):
    return decode_srgb(shot / 255).astype(np.float32)

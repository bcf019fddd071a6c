"""Small tagged photos, laid out as on a camera's card."""

from datetime import datetime, timedelta
from functools import cache

import cv2
import numpy as np
from PIL import Image

NOON = datetime(2020, 5, 1, 12)
BRACKET = (1 / 400, 1 / 100, 1 / 25)


@cache
def scenery(seed, height=120, width=160):
    """Blobs of several sizes, whose light spans about six stops around 1."""
    rng = np.random.default_rng(seed)
    stops = np.zeros((height, width), np.float32)
    for blur in (1, 2.5, 8):
        noise = cv2.GaussianBlur(rng.normal(size=stops.shape).astype(np.float32), (0, 0), blur)
        stops += 0.6 * np.tanh(2 * noise / noise.std())
    return 2 ** stops[..., None] * np.float32([1.1, 1, 0.8])


class Card:
    """Shoots numbered files into a folder, and keeps a clock."""

    def __init__(self, folder, *, camera="Test 1", tagged=True, whole_seconds=False, stamps_end=False):
        self.folder, self.camera, self.tagged = folder, camera, tagged
        self.whole_seconds, self.stamps_end = whole_seconds, stamps_end
        self.clock, self.count = NOON, 0
        folder.mkdir(parents=True, exist_ok=True)

    def wait(self, seconds):
        self.clock += timedelta(seconds=seconds)

    def shoot(self, scene, times=BRACKET, *, gap=0.3, after=30, metered=None, shake=0):
        """Photos of a scene (a seed, or its light). `metered` is the time that gives middle grey."""
        light = scenery(scene) if isinstance(scene, int) else scene
        metered = metered or np.exp(np.mean(np.log(times)))
        paths = []
        for place, seconds in enumerate(times):
            seen = cv2.blur(light, (shake, shake)) if shake and seconds == max(times) else light
            paths.append(self.expose(0.18 * seconds / metered * seen, seconds))
            self.wait(seconds + (gap if place < len(times) - 1 else after))
        return paths

    def expose(self, light, seconds):
        self.count += 1
        noise = np.random.default_rng(self.count).normal(0, 0.7, light.shape)
        codes = np.clip(255 * np.minimum(light, 1) ** (1 / 2.2) + noise, 0, 255).round().astype(np.uint8)
        exif, stamp = Image.Exif(), self.clock + timedelta(seconds=seconds * self.stamps_end)
        if self.tagged:
            exif[0x0110] = self.camera
            tags = exif.get_ifd(0x8769)
            tags.update({0x829A: seconds, 0x829D: 8.0, 0x8827: 100, 0x9003: f"{stamp:%Y:%m:%d %H:%M:%S}"})
            if not self.whole_seconds:
                tags[0x9291] = f"{stamp:%f}"
        path = self.folder / f"IMG_{self.count}.jpg"
        Image.fromarray(codes).save(path, exif=exif, quality=95, subsampling=0)
        return path

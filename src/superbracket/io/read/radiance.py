"""A stored radiance map as a scene, to be toned or converted."""

import os
from dataclasses import replace

import numpy as np

from ...scene import OVERVIEW_SIDE, Scene, Strip, slices
from .files import blaming, read_header
from .frames import frame_of
from .header import Unreadable
from .preview import shrunk


def read_scene(path: str | os.PathLike[str]) -> Scene:
    """An EXR, HDR, float TIFF or float linear DNG. Pixels that are not finite are black."""
    header = read_header(path)
    with blaming(header.path):
        if header.sample_bytes < 4:
            raise Unreadable("it is a photo and not radiance; give an EXR, HDR or float TIFF, as merge writes them")
        frame = frame_of(header, header.decode())
        light, sensor = frame.pixels, frame.sensor
        if light.dtype.kind != "f" or (sensor is not None and sensor.pattern is not None):
            raise Unreadable("it holds a sensor's counts and not radiance; merge it first")
        grey = light.shape[2] == 1
        light = np.repeat(light, 3, axis=2) if grey else light
        if sensor is not None:
            to_light = sensor.matrix * sensor.balance * header.gain / (sensor.white - sensor.black)
            light = (light - np.float32(sensor.black)) @ to_light.T.astype(np.float32)
        whole = Strip(0, light)
        tags = replace(frame.tags, orientation=1)
        overview = shrunk(light, OVERVIEW_SIDE)
        return Scene(*frame.size, lambda: slices(whole), overview, frame.primaries, tags, grey=grey)

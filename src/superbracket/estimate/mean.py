"""The running mean of the previews, which each next frame is compared with."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array
from ..model.shot import LUMA

TONE_ERROR = 0.03  # log ratio between a frame and the mean, where nothing moves
SQUARE = np.ones((3, 3), np.uint8)


@dataclass(eq=False)
class Mean:
    light: Array
    weight: Array  # inverse variance
    bound: Array  # the same had nothing clipped: how surely the light is no less
    cover: Array  # 4 for each unclipped frame that saw the pixel


def luma_of(light: Array) -> Array:
    return np.asarray(cv2.transform(light, np.array([LUMA])))

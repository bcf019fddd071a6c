"""One shot of the pair, as codes from 0 to 1 that any window can be cut from at any power-of-two size."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array, decode_srgb
from ..frame import Frame
from ..solve.denoise import halved
from ..tiles import Box
from .align import zooming

CODES = np.linspace(0, 1, 1021)  # at which curves are tabulated; every 8-bit code is among them
TOP = 65535
TOE = 0.004  # of white; linear light is coded by the root of itself plus this, which keeps noise below black
SMALLEST = 256  # pixels on the long side of the last level, at most
BAND = 256  # rows converted at a time


@dataclass(frozen=True, eq=False)
class Shot:
    """Noise is about even along the codes, as it is in a gamma-coded file."""

    frame: Frame
    levels: list[Array]  # (h, w, 3) uint8 or uint16, each half the size of the last
    curve: Array  # light at CODES, by the file's own account
    linear: bool  # the curve is known, and not only claimed

    def size(self, level: int = 0) -> tuple[int, int]:
        return self.levels[level].shape[0], self.levels[level].shape[1]

    def level_within(self, side: int) -> int:
        """The first level whose long side is at most this."""
        return next((n for n, level in enumerate(self.levels) if max(level.shape) <= side), len(self.levels) - 1)

    def whole(self, level: int) -> Array:
        return as_codes(self.levels[level])

    def window(self, box: Box, level: int) -> Array:
        return as_codes(mirrored(self.levels[level], box))

    def seen_from(self, homography: Array, box: Box, level: int) -> tuple[Array, Array]:
        """A window of another view, and where this shot covers it. `homography` leads from that view, at full size."""
        # Interpolating linearly at twice the size blurs little, and is several times faster than Lanczos' kernel.
        source, fineness = (level - 1, 2) if level else (0, 1)
        corner = np.array([[1, 0, box.left], [0, 1, box.top], [0, 0, 1]])
        to_source = zooming(2**-source, 2**-source) @ homography @ zooming(2**level, 2**level) @ corner
        flags = (cv2.INTER_LINEAR if level else cv2.INTER_LANCZOS4) | cv2.WARP_INVERSE_MAP
        pose, size = to_source @ zooming(1 / fineness, 1 / fineness), (box.width * fineness, box.height * fineness)
        codes = as_codes(cv2.warpPerspective(self.levels[source], pose, size, None, flags, cv2.BORDER_REPLICATE))
        alpha = self.frame.alpha
        if alpha is None:
            height, width = self.size(source)
            outline = np.array([[[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]]], float)
            corners = cv2.perspectiveTransform(
                outline + [[-0.3, -0.3], [0.3, -0.3], [0.3, 0.3], [-0.3, 0.3]], np.linalg.inv(to_source)
            )
            covered = cv2.fillConvexPoly(np.zeros(box[2:], np.uint8), np.rint(corners[0]).astype(np.int32), (255,))
        else:
            to_alpha = zooming(2**source, 2**source) @ to_source
            covered = cv2.warpPerspective(alpha, to_alpha, (box.width, box.height), None, cv2.WARP_INVERSE_MAP)
        return halved(codes) if level else codes, covered == 255


def as_codes(pixels: Array) -> Array:
    return np.multiply(pixels, np.float32(1 / np.iinfo(pixels.dtype).max), dtype=np.float32)


def mirrored(picture: Array, box: Box) -> Array:
    """A window that may reach past the picture's edges."""
    top, left = max(box.top, 0), max(box.left, 0)
    inside = picture[top : box.top + box.height, left : box.left + box.width]
    above, before = top - box.top, left - box.left
    below, after = box.height - above - inside.shape[0], box.width - before - inside.shape[1]
    return cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REFLECT)


def claimed_curve(frame: Frame) -> Array:
    """Light at CODES. Without a profile, raw, float and 16-bit grey data are linear and the rest is sRGB."""
    if frame.curve is not None:
        return np.asarray(np.interp(CODES, np.linspace(0, 1, len(frame.curve)), frame.curve))
    deep_grey = frame.pixels.shape[2] == 1 and frame.pixels.dtype == np.uint16
    return CODES if frame.sensor or frame.pixels.dtype.kind == "f" or deep_grey else decode_srgb(CODES)


def shot_from(frame: Frame) -> Shot:
    """A frame that is not raw, as a shot."""
    pixels, grey, curve = frame.pixels, frame.pixels.shape[2] == 1, claimed_curve(frame)
    linear = bool(np.abs(curve - CODES).max() < 0.01)
    if linear:
        pixels, curve = rooted(pixels, frame.top_code)
    elif pixels.dtype.kind == "f":
        pixels = np.rint(np.clip(pixels, 0, 1) * TOP).astype(np.uint16)
    levels = [np.repeat(pixels, 3, axis=2) if grey else pixels]
    while max(levels[-1].shape) > SMALLEST:
        last, gain = levels[-1], np.uint16(TOP // np.iinfo(levels[-1].dtype).max)
        levels.append(np.concatenate([halved(last[top : top + BAND] * gain) for top in range(0, len(last), BAND)]))
    return Shot(frame, levels, curve, linear)


def rooted(light: Array, top_code: float) -> tuple[Array, Array]:
    """Linear pixels as 16-bit codes, and the curve that leads back."""
    white = max(top_code, float(light.max()))
    low, high = np.sqrt(TOE / 4), np.sqrt(1 + TOE)
    codes = np.empty(light.shape, np.uint16)
    for top in range(0, len(light), BAND):
        root = np.sqrt(np.maximum(light[top : top + BAND] / np.float32(white) + TOE, TOE / 4))
        codes[top : top + BAND] = np.rint((root - low) * (TOP / (high - low)))
    return codes, ((low + CODES * (high - low)) ** 2 - TOE) * white / top_code

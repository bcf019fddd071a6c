"""Convolution with one kernel: tap by tap, since a hand's path touches few pixels, or on OpenCV's packed spectra."""

from functools import cached_property

import cv2
import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..lanes import LANES, load, splat, store

FAINT = 0.004  # of the largest tap; smaller ones are the ringing of shifts by part of a pixel
MOST_TAPS = 120  # beyond which spectra are faster
FEW = 16  # taps that stand for all
RUN = 4 * LANES  # values whose sums are kept in registers together


class Blur:
    """Blurs float32 RGB pictures of one size. What leaves one edge comes in at the opposite one."""

    def __init__(self, kernel: Array, size: tuple[int, ...]) -> None:
        self.kernel, self.size = kernel * (np.abs(kernel) >= FAINT * kernel.max()), size
        self.kernel /= self.kernel.sum()
        self.steps, self.taps = np.argwhere(self.kernel) - len(kernel) // 2, self.kernel[self.kernel != 0]

    @cached_property
    def spectrum(self) -> Array:
        return transformed(self.kernel, self.size)

    def __call__(self, picture: Array, *, transposed: bool = False) -> Array:
        if len(self.taps) > MOST_TAPS:
            return filtered(picture, self.spectrum, conjugate=transposed)
        return shifted_sum(picture, self.steps if transposed else -self.steps, self.taps)

    def path(self, count: int) -> Array:
        """(count, 2) steps down and across, each of which stands for an equal share of the exposure."""
        elapsed = np.cumsum(np.maximum(self.taps, 0))
        return np.asarray(self.steps[np.searchsorted(elapsed, (np.arange(count) + 0.5) / count * elapsed[-1])])

    def roughly(self, picture: Array) -> Array:
        return shifted_sum(picture, -self.path(FEW), np.full(FEW, 1 / FEW, np.float32))


def shifted_sum(picture: Array, steps: Array, taps: Array) -> Array:
    """Σ tap × picture[y + down, x + across], with the rows joined into a ring."""
    offsets, flat = steps @ (3 * picture.shape[1], 3), picture.ravel()
    reach = int(np.abs(offsets).max()) + RUN
    ring, out = np.concatenate([flat[-reach:], flat, flat[:reach]]), np.empty((1, flat.size + RUN), np.float32)
    add_taps(ring[None], offsets + reach, taps, out)
    return out[0, : flat.size].reshape(picture.shape)


@kernel
def add_taps(line: Array, offsets: Array, taps: Array, out: Array) -> None:
    for start in range(0, out.shape[1] - RUN, RUN):
        a = b = c = d = splat(0)
        for n in range(len(taps)):
            at, tap = start + offsets[n], taps[n]
            a, b = a + tap * load(line, 0, at), b + tap * load(line, 0, at + LANES)
            c, d = c + tap * load(line, 0, at + 2 * LANES), d + tap * load(line, 0, at + 3 * LANES)
        for n, total in enumerate((a, b, c, d)):
            store(out, 0, start + n * LANES, total)


def transformed(kernel: Array, size: tuple[int, ...]) -> Array:
    wrapped, offsets = np.zeros(size[:2], np.float32), np.arange(len(kernel)) - len(kernel) // 2
    wrapped[offsets[:, None], offsets] = kernel
    return cv2.dft(wrapped)


def filtered(picture: Array, spectrum: Array, *, conjugate: bool = False) -> Array:
    planes = cv2.split(picture)
    return cv2.merge([spatial(cv2.mulSpectrums(cv2.dft(plane), spectrum, 0, conjB=conjugate)) for plane in planes])


def spatial(spectrum: Array) -> Array:
    return cv2.idft(spectrum, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)

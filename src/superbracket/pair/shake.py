"""The bright shot's blur, as the share of its exposure that the camera spent in each pose.

A pose is a shift and a roll about the picture's centre, so the blur varies across the picture as a hand makes it vary.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import Array
from ..tiles import Box

ROLLS = 5
ROLL_SHARE = 1 / 12  # of the radius: the least step between rolls

Place = tuple[float, float]  # y and x from the picture's centre, in half diagonals


def place_of(box: Box, size: tuple[int, int]) -> Place:
    half = np.hypot(*size) / 2
    return (box.top + (box.height - size[0]) / 2) / half, (box.left + (box.width - size[1]) / 2) / half


@dataclass(frozen=True, eq=False)
class Shake:
    """Lengths are in pixels."""

    shares: Array  # (ROLLS, 2 radius + 1, 2 radius + 1) float32, not negative and 1 in all
    roll_step: float  # between neighbouring rolls, at the picture's corners

    @property
    def radius(self) -> int:
        return int(self.shares.shape[1] // 2)

    @property
    def margin(self) -> int:
        """The radius of `kernels`."""
        return self.radius + int(np.ceil(ROLLS // 2 * self.roll_step))

    @property
    def reach(self) -> int:
        """The radius that holds nearly all of the exposure."""
        away = np.abs(np.arange(-self.radius, self.radius + 1))
        within = np.cumsum(np.bincount(np.maximum.outer(away, away).ravel(), self.shares.sum(axis=0).ravel()))
        return int(np.searchsorted(within, 0.97))

    @property
    def length(self) -> float:
        """Of the straight, even smear that spreads as far."""
        places = np.indices(self.shares.shape[1:]).reshape(2, -1)
        covariance = np.cov(places, aweights=self.shares.sum(axis=0).ravel(), bias=True)
        return float(np.sqrt(12 * max(np.linalg.eigvalsh(covariance)[-1], 0)))

    @property
    def cramped(self) -> bool:
        """Whether the camera seems to have gone further than these poses reach."""
        return self.reach >= self.radius - 1 or bool(self.shares[[0, -1]].sum() > 0.55)

    def turns(self, places: Sequence[Place], side: int, rolls: Array) -> Array:
        """(places, rolls, side, side // 2 + 1): what so many steps of roll do to a spectrum at each place."""
        y, x = np.transpose(places)[..., None, None] * (-2j * np.pi * self.roll_step * rolls[:, None])
        down, across = np.exp(x * np.fft.fftfreq(side)), np.exp(-y * np.fft.rfftfreq(side))
        return np.asarray(down.astype(np.complex64)[..., None] * across.astype(np.complex64)[..., None, :])

    def kernels(self, places: Sequence[Place]) -> Array:
        """(places, n, n) centred point spread functions."""
        side, more = 2 * self.margin + 1, self.margin - self.radius
        spectra = np.fft.rfft2(np.pad(self.shares, [(0, 0), (more, more), (more, more)]))
        turned = self.turns(places, side, np.arange(ROLLS) - ROLLS // 2) * spectra
        return np.fft.irfft2(turned.sum(axis=1), (side, side)).astype(np.float32)

    def zoomed(self, zoom: int, radius: int) -> "Shake":
        """The same shifts on a picture `zoom` times the size, within another radius."""
        move = np.column_stack([zoom * np.eye(2), np.full(2, radius - zoom * self.radius)])
        shares = np.zeros((ROLLS, 2 * radius + 1, 2 * radius + 1), np.float32)
        shares[ROLLS // 2] = cv2.warpAffine(self.shares.sum(axis=0), move, shares.shape[1:])
        rolled = self.roll_step * float(np.sqrt(self.shares.sum(axis=(1, 2)) @ (np.arange(ROLLS) - ROLLS // 2) ** 2))
        return Shake(shares / shares.sum(), max(ROLL_SHARE * radius, zoom * rolled / 1.8, 0.5))


STILL = Shake(np.eye(1, ROLLS, ROLLS // 2, np.float32).reshape(ROLLS, 1, 1), 0)

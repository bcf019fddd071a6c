"""The bright shot's blur, as the share of its exposure that the camera spent in each pose.

A pose is a shift and a roll about the picture's centre, so the blur varies across the picture as a hand makes it vary.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..colour import Array
from ..solve.grain import T

T.update(rolls=5, fista=60, rstep=1.0, sparse=0.03)

Place = tuple[float, float]  # y and x from the picture's centre, in half diagonals


@dataclass(frozen=True, eq=False)
class Shake:
    shares: Array  # (rolls, 2 r + 1, 2 r + 1), not negative and 1 in all
    roll_step: float  # pixels by which neighbouring rolls differ at the picture's corners

    @property
    def radius(self) -> int:
        return self.shares.shape[1] // 2

    @property
    def reach(self) -> int:
        """The radius, in pixels, that holds nearly all of the exposure."""
        away = np.abs(np.arange(-self.radius, self.radius + 1))
        within = np.cumsum(np.bincount(np.maximum.outer(away, away).ravel(), self.shares.sum(axis=0).ravel()))
        return int(np.searchsorted(within, 0.97))

    @property
    def spread(self) -> float:
        """The standard deviation of the shifts along their longest direction, in pixels."""
        places = np.indices(self.shares.shape[1:]).reshape(2, -1)
        covariance = np.cov(places, aweights=self.shares.sum(axis=0).ravel(), bias=True)
        return float(np.sqrt(np.linalg.eigvalsh(covariance)[-1]))

    def turns(self, places: Sequence[Place], side: int, rolls: Array) -> Array:
        """(places, rolls, side, side // 2 + 1): what each roll does to a spectrum at each place."""
        y, x = np.transpose(places)[..., None, None] * (-2j * np.pi * self.roll_step * rolls[:, None])
        down, across = np.exp(x * np.fft.fftfreq(side)), np.exp(-y * np.fft.rfftfreq(side))
        return np.asarray(down.astype(np.complex64)[..., None] * across.astype(np.complex64)[..., None, :])

    def kernels(self, places: Sequence[Place]) -> Array:
        """(places, n, n) point spread functions, centred, and wide enough for the rolls."""
        rolls = np.arange(len(self.shares)) - len(self.shares) // 2
        side = 2 * self.margin + 1
        padded = np.pad(self.shares, [(0, 0), *2 * [(self.margin - self.radius,) * 2]])
        spectra = (self.turns(places, side, rolls) * np.fft.rfft2(padded)).sum(axis=1)
        return np.fft.irfft2(spectra, (side, side)).astype(np.float32)

    @property
    def margin(self) -> int:
        """The radius of `kernels`."""
        return self.radius + int(np.ceil(len(self.shares) // 2 * self.roll_step))

    def resized(self, zoom: int, radius: int) -> "Shake":
        """The same shake on a picture `zoom` times the size, within another radius, with rolls to suit it."""
        move = np.array([[zoom, 0, radius - zoom * self.radius], [0, zoom, radius - zoom * self.radius]], float)
        shares = np.zeros((T["rolls"], 2 * radius + 1, 2 * radius + 1), np.float32)
        shares[len(shares) // 2] = cv2.warpAffine(self.shares.sum(axis=0), move, shares.shape[1:]) + 1e-12
        return Shake(shares / shares.sum(), T["rstep"] * max(radius / 12, 0.5))


STILL = Shake(np.ones((1, 1, 1), np.float32), 1.0)


def refitted(shake: Shake, places: Sequence[Place], curvatures: Array, slopes: Array) -> Shake:
    """The shake that minimises Σ ½ δᵀ A δ − cᵀ δ, where δ is the change that it makes to the kernel at each place.

    `curvatures` hold each A as an autocorrelation and `slopes` each c, as (places, n, n) with lag 0 at [0, 0].
    The solver is projected gradient descent with Nesterov's momentum.
    """
    count, width, side = len(shake.shares), shake.shares.shape[1], slopes.shape[1]
    power = np.maximum(np.fft.rfft2(curvatures).real, 0)
    apart = np.einsum("pyx,pryx->ryx", power, shake.turns(places, side, np.arange(count)))
    gap = np.subtract.outer(np.arange(count), np.arange(count))
    coupling = np.where((gap <= 0)[..., None, None], apart[np.abs(gap)], apart[np.abs(gap)].conj())
    turns = shake.turns(places, side, np.arange(count) - count // 2)
    pull = np.fft.irfft2(np.einsum("pyx,pryx->ryx", np.fft.rfft2(slopes), turns.conj()), (side, side))
    pull = np.roll(pull, (shake.radius, shake.radius), (1, 2))[:, :width, :width]
    step = 1 / (np.abs(coupling).sum(axis=1).max() + 1e-20)
    shares = ahead = shake.shares
    for n in range(T["fista"]):
        change = np.fft.rfft2(ahead - shake.shares, (side, side))
        gradient = np.fft.irfft2((coupling * change).sum(axis=1), (side, side))[:, :width, :width] - pull
        shares, last = np.maximum(ahead - step * gradient, 0).astype(np.float32), shares
        ahead = shares + np.float32(n / (n + 3)) * (shares - last)
    total = shares.sum(axis=0)
    near = cv2.blur(total, (3, 3))
    shares = shares * (near > T["sparse"] * near.max())
    if "log" in T:
        print("sum", total.sum(), shares.sum())
    return replace(shake, shares=shares / shares.sum()) if shares.sum() > 0 else shake


def onto_simplex(values: Array) -> Array:
    """The nearest values that are not negative and add up to 1."""
    falling = np.sort(values, axis=None)[::-1]
    cut = np.max((np.cumsum(falling) - 1) / np.arange(1, len(falling) + 1))
    return np.asarray(np.maximum(values - cut, 0), np.float32)


class Blur:
    """Circular convolution of square planes with one kernel, and its transpose, on OpenCV's packed spectra."""

    def __init__(self, kernel: Array, side: int) -> None:
        self.kernel, self.side = kernel, side
        self.spectrum = self.transformed(kernel)

    def transformed(self, kernel: Array) -> Array:
        padded = np.pad(kernel, (0, self.side - len(kernel)))
        return cv2.dft(np.roll(padded, -(len(kernel) // 2), (0, 1)))

    def __call__(self, plane: Array) -> Array:
        return filtered(plane, self.spectrum)

    def transposed(self, plane: Array) -> Array:
        return filtered(plane, self.spectrum, conjugate=True)


def filtered(plane: Array, spectrum: Array, *, conjugate: bool = False) -> Array:
    if plane.ndim == 3:
        return cv2.merge([filtered(channel, spectrum, conjugate=conjugate) for channel in cv2.split(plane)])
    return spatial(cv2.mulSpectrums(cv2.dft(plane), spectrum, 0, conjB=conjugate))


def spatial(spectrum: Array) -> Array:
    return cv2.idft(spectrum, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)

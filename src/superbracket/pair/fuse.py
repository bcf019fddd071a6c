"""The best linear estimate of the scene from both shots, and how much noise is left in it."""

import cv2
import numpy as np

from ..colour import Array
from ..solve.grain import BASIS, T
from .compare import GREY, Comparison
from .shake import filtered

T.update(cg=3)


def fused(view: Comparison, trusted: Array, steps: int, share: float = 1.0, residual=None) -> tuple[Array, Array]:
    """What to add to the dark shot's codes, and (n, n) how many times more precise the bright shot is.

    With V and B the variances of the dark and bright shots' light, K the blur and r the residual, the light changes
    by V Kᵀ (K V Kᵀ + B)⁻¹ r. The inverse is found by conjugate gradients, preconditioned by its value for even noise.
    """
    blur = view.blur
    precision = view.usable * (trusted[..., None] / view.bright_variance)
    strength = precision * view.blurred_variance * np.float32(share)
    residual = view.residual if residual is None else residual
    typical = float(np.clip(np.sqrt(strength[::4, ::4]).mean() ** 2, 1e-3, 1e4))
    power = cv2.mulSpectrums(blur.spectrum, blur.spectrum, 0, conjB=True)
    one = blur.transformed(np.ones((1, 1), np.float32))
    inverse = cv2.divSpectrums(one, power * typical + one, 0)
    # Scaled by the root of the precision, the system is (1 + S K V Kᵀ S) z = S r, which holds where S is 0 too.
    root, variance = np.sqrt(precision), view.variance * np.float32(share)
    middle = np.float32(T.get("mid", 1.0) * (blur.kernel**2).sum() ** T.get("mp", 0.5))
    even = np.sqrt((1 + typical * middle) / (1 + strength * middle)) * (precision > 0)
    left = root * residual
    change = np.zeros_like(left)
    direction, last = change, 1.0
    for _ in range(steps):
        guess = even * filtered(even * left, inverse)
        product = float(np.vdot(left, guess))
        if product <= 0:
            break
        direction, last = guess + np.float32(product / last) * direction, product
        push = variance * blur.transposed(root * direction)
        effect = direction + root * blur(push)
        length = np.float32(product / float(np.vdot(direction, effect)))
        change = change + length * push
        left = left - length * effect
    return change / view.slope, cv2.transform(np.sqrt(strength), GREY) ** 2


def passed_by(kernel: Array, strength: float, scale: int) -> Array:
    """(64,) the share of each block pattern's power that the blur passes, on a picture halved `scale` times.

    Patterns span many frequencies, so this is the mean that leaves the right noise at a typical `strength`.
    """
    side = 64 * 2**scale
    side = max(side, len(kernel))
    frequencies = np.fft.fftfreq(48)
    waves = np.exp(-2j * np.pi * np.outer(frequencies / 2**scale, np.arange(len(kernel))))
    left = 1 / (1 + strength * np.abs(waves @ kernel @ waves.T) ** 2)
    bands = np.abs(np.fft.fft(BASIS, 48)) ** 2 / 48
    return np.asarray((1 / (bands @ left @ bands.T).ravel() - 1) / strength, np.float32)

"""The best linear estimate of the scene from both shots, and how much noise is left in it."""

import cv2
import numpy as np

from ..colour import Array
from ..solve.grain import BASIS, Grain
from .blur import filtered, transformed
from .compare import Comparison

FREQUENCIES = 48  # along each axis, at which a kernel is sampled


def fused(view: Comparison, precision: Array, steps: int) -> Array:
    """What to add to the dark shot's light, given the precision of the bright shot's.

    With V and B the two shots' variances, K the blur and r the residual, that is V Kᵀ (K V Kᵀ + B)⁻¹ r. With
    S = B^-½ the inverse is S (1 + S K V Kᵀ S)⁻¹ S, which holds where the precision is 0 too. Conjugate gradients
    find it, preconditioned by its value for even noise.
    """
    blur, strength, root = view.blur, precision * view.blurred_variance, cv2.sqrt(precision)
    typical = float(np.clip(np.sqrt(strength[::4, ::4]).mean() ** 2, 1e-3, 1e4))
    one = transformed(np.ones((1, 1), np.float32), root.shape)
    inverse = cv2.divSpectrums(one, one + typical * cv2.mulSpectrums(blur.spectrum, blur.spectrum, 0, conjB=True), 0)
    passed = float(np.linalg.norm(blur.kernel)) / 2  # |K|² at the frequencies that matter most
    even = cv2.sqrt((1 + typical * passed) / (1 + strength * passed)) * view.usable
    left = root * view.residual
    change, direction, last = np.zeros_like(left), np.zeros_like(left), 1.0
    for _ in range(steps):
        guess = even * filtered(even * left, inverse)
        if (product := float(np.vdot(left, guess))) <= 1e-12:
            break
        direction, last = cv2.scaleAdd(direction, product / last, guess), product
        push = view.variance * blur(root * direction, transposed=True)
        effect = direction + root * blur(push)
        length = product / float(np.vdot(direction, effect))
        change, left = cv2.scaleAdd(push, length, change), cv2.scaleAdd(effect, -length, left)
    return change


def passed_by(kernel: Array, strength: float, scale: int) -> Array:
    """(64,) |K|² for each block pattern, on a picture that is halved `scale` times.

    Fusion divides the noise by 1 + strength |K|². A pattern spans many frequencies, so this is the mean that leaves
    it the right noise at a typical `strength`.
    """
    waves = np.exp(-2j * np.pi * np.outer(np.fft.fftfreq(FREQUENCIES) / 2**scale, np.arange(len(kernel))))
    left = 1 / (1 + strength * np.abs(waves @ kernel @ waves.T) ** 2)
    bands = np.abs(np.fft.fft(BASIS, FREQUENCIES)) ** 2 / FREQUENCIES
    return np.asarray((1 / (bands @ left @ bands.T).ravel() - 1) / strength, np.float32)


def after_fusion(grain: Grain, weight: Array) -> Grain:
    """Fusion takes the noise as white, so it brings some to patterns in which the dark shot had none.

    `weight` is the bright shot's in each pattern, against 1 for the dark shot.
    """
    mixed = (grain.by_pattern + weight * grain.by_pattern.mean(axis=1, keepdims=True)) / (1 + weight)
    return Grain(np.maximum(grain.by_pattern, mixed), grain.by_level)

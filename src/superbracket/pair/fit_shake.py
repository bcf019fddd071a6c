"""One step towards the motion and the shake that turn the dark shot's edges into the bright shot's."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..colour import Array
from ..tiles import threaded
from .align import zooming
from .blur import spatial
from .compare import GREY, Evidence, Pair
from .shake import ROLLS, Place, Shake, place_of

NOISE_LEFT = 0.1  # of the dark shot's variance, after denoising
EDGE_ERROR = 0.1  # of an edge's curvature counts as its error, so that the strongest edges do not decide alone
BAND = 0.9, 3.0  # pixels of Gaussian blur between which motion is measured: below noise, and above errors of tone
LONGEST_STEP = 3.0  # pixels at the picture's corners
STEPS, TIE, RELAXATION = 16, 4.0, 1.6  # of the splitting method; the tie is relative to the mean curvature
FAINT = 0.07  # of the largest share; less is noise
STRAY = 0.1  # of the heaviest connected part; a hand does not jump, so lighter islands are noise


def refitted_motion(pair: Pair, evidence: Sequence[Evidence]) -> Pair:
    """Refit the homography, and then the shake to what that leaves."""
    radius, half = pair.shake.radius, np.hypot(*pair.size) / 2
    terms = list(threaded(lambda one: Term(one, pair.size, radius), evidence))
    normal, right = np.sum([term.normal for term in terms], axis=0), np.sum([term.right for term in terms], axis=0)
    step = np.linalg.solve(normal + (1e-5 * np.trace(normal) + 1) * np.eye(8), right)
    step /= max(1, np.abs(step).max() / LONGEST_STEP)
    centred = np.array([[1, 0, (1 - pair.size[1]) / 2], [0, 1, (1 - pair.size[0]) / 2], [0, 0, half]]) / half
    centred = centred @ zooming(2**-pair.level)
    change = np.linalg.inv(centred) @ (np.eye(3) + np.append(step, 0).reshape(3, 3) / half) @ centred

    lags = min(2 * cv2.getOptimalDFTSize(2 * radius + pair.shake.margin // 4 + 2), len(evidence[0].trust))
    curvatures, slopes = np.swapaxes(list(threaded(lambda term: term.correlations(step, lags), terms)), 0, 1)
    shake = solve_shake(pair.shake, [place_of(one.core, pair.size) for one in evidence], curvatures, slopes)
    return replace(pair, homography=pair.homography @ change, shake=shake)


class Term:
    """One patch's part in the weighted squared error of the predicted grey light."""

    def __init__(self, evidence: Evidence, size: tuple[int, int], radius: int) -> None:
        view, self.radius = evidence.view, radius
        self.light, blurred = cv2.transform(view.light, GREY), cv2.transform(view.blurred, GREY)
        valid = evidence.inside & view.usable[..., 0] & view.usable[..., 1] & view.usable[..., 2]
        self.error = cv2.transform(view.bright_light, GREY) - blurred
        variance = cv2.transform(view.bright_variance + NOISE_LEFT * view.blurred_variance, GREY)
        # Weights that are even over the shake's reach leave the problem a convolution.
        variance = cv2.blur(variance + (EDGE_ERROR * cv2.Laplacian(self.light, -1)) ** 2, (2 * radius + 1,) * 2)
        self.weight = cv2.erode(valid * evidence.trust / np.maximum(variance, 1e-12), np.ones((3, 3), np.uint8))

        # Lucas and Kanade's equations for a homography, with the gradient taken midway between the two pictures.
        error = self.error * valid
        across, down = (cv2.Sobel(band(blurred + error / 2), -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0))
        offsets, half = np.arange(len(valid), dtype=np.float32) - evidence.margin + 0.5, float(np.hypot(*size)) / 2
        y, x = (
            (offsets[:, None] + evidence.core.top - size[0] / 2) / half,
            (offsets + evidence.core.left - size[1] / 2) / half,
        )
        inward = -(across * x + down * y)
        self.rows = np.reshape(
            [across * x, across * y, across, down * x, down * y, down, inward * x, inward * y], (8, -1)
        )
        weighted = self.rows * self.weight.ravel()
        self.normal, self.right = (weighted @ self.rows.T).astype(float), -weighted @ band(error).ravel()

    def correlations(self, step: Array, lags: int) -> Array:
        """Of the edges with themselves and with the error that is left after the motion's `step`, lag 0 first."""
        error = self.error + (step.astype(np.float32) @ self.rows).reshape(self.error.shape)
        root, fade = np.sqrt(self.weight), np.sqrt(np.abs(cv2.blur(self.weight, (self.radius | 1,) * 2)))
        spectra = np.zeros((2, *error.shape), np.float32)
        for axis in (0, 1):
            edges = cv2.dft(fade * (self.light - np.roll(self.light, 1, axis)))
            spectra[0] += cv2.mulSpectrums(edges, edges, 0, conjB=True)
            spectra[1] += cv2.mulSpectrums(cv2.dft(root * (error - np.roll(error, 1, axis))), edges, 0, conjB=True)
        near = np.r_[: lags // 2, -lags // 2 : 0]
        return np.array([spatial(spectrum)[near][:, near] for spectrum in spectra])


def band(plane: Array) -> Array:
    return cv2.GaussianBlur(plane, (5, 5), BAND[0]) - cv2.GaussianBlur(plane, (15, 15), BAND[1])


def solve_shake(shake: Shake, places: Sequence[Place], curvatures: Array, slopes: Array) -> Shake:
    """The shares, none negative, that minimise Σ ½ δᵀ A δ − cᵀ δ, where δ is their change to a place's kernel.

    Each A is an autocorrelation, so the alternating direction method solves for each frequency on its own.
    """
    width, side, rolls = shake.shares.shape[1], slopes.shape[1], np.arange(ROLLS)
    power = np.maximum(np.fft.rfft2(curvatures).real, 0)
    apart, gap = np.einsum("pyx,pryx->yxr", power, shake.turns(places, side, rolls)), rolls - rolls[:, None]
    tie = np.float32(TIE * apart[..., 0].real.mean() + 1e-20)
    coupling = np.where(gap >= 0, apart[..., np.abs(gap)], apart[..., np.abs(gap)].conj()) / tie
    inverse = np.linalg.inv(coupling + np.eye(ROLLS, dtype=np.float32)).transpose(2, 3, 0, 1).copy()
    turns = shake.turns(places, side, rolls - ROLLS // 2)
    pull = np.fft.irfft2(np.einsum("pyx,pryx->ryx", np.fft.rfft2(slopes), turns.conj()), (side, side)) / tie
    allowed = np.pad(np.ones((width, width), np.float32), (0, side - width))
    pull = np.roll(pull, (shake.radius, shake.radius), (1, 2)) * allowed
    shares = start = np.pad(shake.shares, [(0, 0), (0, side - width), (0, side - width)])
    debt = np.zeros_like(start)
    for _ in range(STEPS):
        change = np.fft.irfft2((inverse * np.fft.rfft2(pull + shares - debt - start)).sum(axis=1), (side, side))
        free = RELAXATION * (start + change) + (1 - RELAXATION) * shares + debt
        shares = np.maximum(free, 0) * allowed
        debt = free - shares
    shares = shares[:, :width, :width] * on_the_path(shares[:, :width, :width].sum(axis=0))
    return replace(shake, shares=shares / shares.sum()) if shares.sum() > 0 else shake


def on_the_path(shares: Array) -> Array:
    near = cv2.blur(shares, (3, 3))
    islands = cv2.connectedComponents((near > FAINT * near.max()).astype(np.uint8))[1]
    mass = np.bincount(islands.ravel(), shares.ravel())
    return np.asarray((islands > 0) & (mass[islands] > STRAY * mass[1:].max(initial=0)))

"""A frame's own curve and smooth gain. Phones tone each frame in their own way, so no one response fits all."""

from dataclasses import replace

import cv2
import numpy as np

from ..colour import Array
from ..model.lattice import Lattice
from ..model.shot import Shot
from .mean import SQUARE, TONE_ERROR, Mean, luma_of
from .ridge import ridge_sums

SPARSE = 3  # tones are fitted at every third pixel
LEVELS = 20  # of a frame's own curve
GAIN_SIGMAS = (0.12, 0.02)  # of the picture's long side
UNNOTICED = 0.01  # a log ratio that is not worth a correction


def match_tones(
    shot: Shot, light: Array, variance: Array, usable: Array, mean: Mean, factor: int, curves: bool
) -> Shot:
    """The shot under the curve and the smooth gain that match it to the mean. They are applied to `light` in place."""
    rows, columns = (side // SPARSE for side in usable.shape)
    if min(rows, columns) < 4:
        return shot
    whole = np.s_[: rows * SPARSE, : columns * SPARSE]
    sparse = np.s_[SPARSE // 2 : rows * SPARSE : SPARSE, SPARSE // 2 : columns * SPARSE : SPARSE]
    own, wanted = (
        cv2.resize(picture[whole], (columns, rows), interpolation=cv2.INTER_AREA) for picture in (light, mean.light)
    )
    known = cv2.erode(usable * (mean.cover > 1), SQUARE)[sparse]
    noise = variance[sparse] + 1 / (mean.weight[sparse] * factor + 1e-12)
    rough = cv2.morphologyEx(np.log(np.maximum(luma_of(wanted), 0) + np.sqrt(noise)), cv2.MORPH_GRADIENT, SQUARE)
    known, noise, rough = (cv2.merge([plane] * 3) for plane in (known, noise, rough))
    lift = np.sqrt(noise)
    level = np.maximum(wanted, 0) + lift
    ratio = np.log(level / (np.maximum(own, 0) + lift))
    weight = known * TONE_ERROR**2 / (TONE_ERROR**2 + noise / level**2 + (0.04 * rough) ** 2)

    tone = np.sqrt(np.clip((own + wanted) * (0.5 * shot.exposure), 0, 1))
    curve = np.array([_own_curve(tone[..., c], ratio[..., c], weight[..., c], curves) for c in range(3)], np.float32)
    if curve.any():
        gains = np.exp(curve)
        ratio -= _along(curve, own, shot.exposure)
        light *= _along(gains, light, shot.exposure)
        shot = replace(shot, table=np.ascontiguousarray(shot.table * _along(gains, shot.table.T, 1).T))
    smooth = _smooth_gain(ratio, weight)
    if smooth.any():
        gain = cv2.resize(np.exp(smooth), light.shape[1::-1])
        if shot.gain is None:
            shot = replace(shot, gain=Lattice.binned(np.exp(smooth), SPARSE * factor))
        else:
            shot = replace(shot, gain=replace(shot.gain, values=shot.gain.values * np.moveaxis(gain, -1, 0).copy()))
        light *= gain
    return shot


def _own_curve(tone: Array, ratio: Array, weight: Array, curved: bool) -> Array:
    """The log gain at each of 256 tones of √light; the same at all unless `curved`."""
    bins, ratio, weight = (tone * (LEVELS - 1) + 0.5).astype(np.uint8).ravel(), ratio.ravel()[None], weight.ravel()
    steps = np.diff(np.eye(LEVELS), axis=0)
    stiffness = (30 if curved else 1e9) * steps.T @ steps + 3 * np.eye(LEVELS) / LEVELS
    curve: Array = np.zeros(LEVELS)
    for spread in (0.3, 0.1, 0.05):
        support, pull = ridge_sums(bins, weight, ratio, curve, spread)
        curve = np.linalg.solve(np.diag(support) + stiffness, pull)
    if np.sqrt(support @ curve**2 / (support.sum() + 1e-9)) < UNNOTICED / 2:
        return np.zeros(256)
    return np.asarray(np.interp(np.linspace(0, LEVELS - 1, 256), np.arange(LEVELS), curve))


def _along(curves: Array, light: Array, exposure: float) -> Array:
    """Each channel's curve (3, 256) at the tones of `light` (rows, [columns,] 3) under an exposure."""
    roots = np.maximum(light, 0).reshape(len(light), -1, 3)
    tones = cv2.convertScaleAbs(np.sqrt(roots, out=roots), alpha=255 * exposure**0.5)
    return np.asarray(cv2.LUT(tones, np.ascontiguousarray(curves.T[None]))).reshape(light.shape)


def _smooth_gain(ratio: Array, weight: Array) -> Array:
    """The part of a log ratio that varies slowly. It is too stiff, and too timid, to explain away a ghost."""
    gain = np.zeros_like(ratio)
    for share in GAIN_SIGMAS:
        width = 2 * round(1.2 * share * max(ratio.shape[:2])) + 1

        def blurred(values: Array, width: int = width) -> Array:
            return np.asarray(cv2.blur(cv2.blur(values, (width, width)), (width, width)))

        left = ratio - gain
        robust = weight / (1 + cv2.transform(left**2, np.full((3, 3), 1 / 3)) / 0.2**2) ** 2
        gain += blurred(robust * left) / (blurred(robust) + 0.01 + 3 / width**2)
    needed = np.sum(weight * gain**2) / (weight.sum() + 1e-9) > UNNOTICED**2
    return np.asarray(gain * needed)

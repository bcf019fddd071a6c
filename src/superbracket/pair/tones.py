"""How both shots' codes stand for light, in units that just saturate the bright shot.

Each curve is the file's own, with a gain of its own between each two knots, so it rises whatever the gains are.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..solve.grain import T
from ..tiles import Box
from .shot import CODES

CLIPPED = 0.98  # code; JPEG's error leaves clipped pixels a little under the top
BRIGHT_KNOTS = np.array([0, 0.08, 0.18, 0.3, 0.45, 0.6, 0.75, 0.88, 1])
DARK_SHARES = np.array([0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99])  # of pixels below each knot
KNOT_RATIOS = 1.12, 1.35  # least and most between neighbouring knots' codes
T.update(bend=0.25, bbend=0.15, bpull=0.5, neff=1500, cbend=0.08)


@kernel
def _look_up(codes: Array, tables: Array, values: Array) -> None:
    last = tables.shape[1] - 1
    for n in range(len(codes)):
        for c in range(3):
            place = codes[n, c] * np.float32(last)
            knot = np.uint32(min(max(place, np.float32(0)), np.float32(last - 1)))
            below = tables[c, knot]
            values[n, c] = below + (place - np.float32(knot)) * (tables[c, knot + np.uint32(1)] - below)


def look_up(codes: Array, tables: Array) -> Array:
    """RGB codes through one table, or one a channel, over 0..1. Beyond that the ends run on straight."""
    values = np.empty(codes.shape, np.float32)
    tables = np.array(np.broadcast_to(tables, (3, tables.shape[-1])), np.float32, order="C")
    _look_up(np.ascontiguousarray(codes, np.float32).reshape(-1, 3), tables, values.reshape(-1, 3))
    return values


@dataclass(frozen=True, eq=False)
class Tones:
    dark_ramps: Array  # (segments, CODES): the file's light gained within each segment up to a code
    dark_gains: Array  # (3, segments) logarithms
    dark_black: Array  # (3,) the light of code 0
    bright_ramps: Array
    bright_gains: Array  # (segments,)
    bright_black: float
    shading: Array  # (h, w, 3) float32 gains on the dark shot's light, spread over the picture

    @cached_property
    def dark(self) -> Array:
        """(3, CODES) light."""
        return np.asarray(self.dark_black[:, None] + np.exp(self.dark_gains) @ self.dark_ramps, np.float32)

    @cached_property
    def bright(self) -> Array:
        """(CODES,) light."""
        return np.asarray(self.bright_black + np.exp(self.bright_gains) @ self.bright_ramps, np.float32)

    @cached_property
    def dark_slope(self) -> Array:
        return slope(self.dark)

    @cached_property
    def bright_slope(self) -> Array:
        return slope(self.bright)

    def shading_in(self, box: Box, size: tuple[float, float]) -> Array:
        """The gains in a window of the picture, when that is drawn at `size`."""
        down, across = np.divide(self.shading.shape[:2], size)
        to_grid = np.array([[across, 0, (box.left + 0.5) * across - 0.5], [0, down, (box.top + 0.5) * down - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self.shading, to_grid, (box.width, box.height), None, flags, cv2.BORDER_REPLICATE)


def slope(curve: Array) -> Array:
    return np.asarray(np.maximum(np.gradient(curve, CODES, axis=-1), 1e-6), np.float32)


def ramps(curve: Array, knots: Array) -> Array:
    ends = np.interp(knots, CODES, curve)[:, None]
    return np.asarray(np.clip(curve, ends[:-1], ends[1:]) - ends[:-1])


def matched_tones(dark: Array, bright: Array, dark_curve: Array, bright_curve: Array) -> Tones:
    """The curves that match the histograms of (n, 3) samples of each shot: Jia et al.'s g, in RGB."""
    knots = [0.0]
    for code in [*np.quantile(dark, DARK_SHARES), 1.0]:
        while 0 < knots[-1] * KNOT_RATIOS[1] + 0.02 < code / KNOT_RATIOS[0] and knots[-1] > 0:
            knots.append(knots[-1] * KNOT_RATIOS[1] + 0.02)
        if knots[-1] * KNOT_RATIOS[0] + 0.005 < code < 0.9:
            knots.append(code)
    dark_ramps = ramps(dark_curve, np.array([*knots, 1]))
    shares = np.linspace(0.02, 0.98, 49)
    gains, blacks = [], []
    for low, high in zip(np.quantile(dark, shares, axis=0).T, np.quantile(bright, shares, axis=0).T, strict=True):
        kept = (high < 0.9) | (shares == shares[0])
        light, wanted = np.interp(low[kept], CODES, dark_curve), np.interp(high[kept], CODES, bright_curve)
        gain = np.log(np.maximum(wanted, 1e-4) / np.maximum(light, 1e-5))
        gains.append(
            np.interp(
                np.convolve([*knots, 1], [0.5, 0.5], "valid"), low[kept][len(gain) // 5 :], gain[len(gain) // 5 :]
            )
        )
        blacks.append(np.exp(gains[-1][0]) * dark_curve[0])
    bright_ramps, flat = ramps(bright_curve, BRIGHT_KNOTS), np.ones((1, 1, 3), np.float32)
    return Tones(
        dark_ramps, np.array(gains), np.array(blacks), bright_ramps, np.zeros(len(bright_ramps)), bright_curve[0], flat
    )


def refitted(tones: Tones, taps: Array, light: Array, bright: Array, weight: Array, *, known: bool) -> Tones:
    """Gauss-Newton steps on the curves, so that the blurred dark shot gives the bright shot's codes.

    At each of n places, `taps` (n, t, 3) are the dark codes along the shake, `light` (n, 3) is their exact blur under
    `tones`, and `bright` (n, 3) the codes to explain. The bright curve stays as it is if it is `known`.
    """
    index = np.rint(np.clip(taps, 0, 1) * (len(CODES) - 1)).astype(np.intp)
    table = tones.dark_ramps.T.astype(np.float32)
    basis = sum(table[index[:, tap]] for tap in range(index.shape[1])) / index.shape[1]  # (n, 3, segments)
    segments, first = len(table.T), tones
    own, shared = segments + 1, len(tones.bright_gains)
    prior = prior_rows(segments, shared, known)
    for _ in range(3):
        change = np.exp(tones.dark_gains) - np.exp(first.dark_gains)
        blurred = light + np.einsum("ncs,cs->nc", basis, change) + tones.dark_black - first.dark_black
        code = np.interp(blurred, tones.bright, CODES)
        at = np.rint(code * (len(CODES) - 1)).astype(np.intp)
        # Noise in a code near the top can only fall, so the comparison stops short of it.
        error = np.minimum(bright, CLIPPED) - np.minimum(code, CLIPPED)
        live = (code < CLIPPED) | (bright < CLIPPED)
        spread = 1.5 * np.median(np.abs(error[live])) + 1e-4 if live.any() else 1.0
        root = (
            np.sqrt(live * weight[:, None] / (1 + (error / (3 * spread)) ** 2) * min(1, T["neff"] / len(light)))
            / spread
        )
        values = np.concatenate([np.column_stack([tones.dark_gains, tones.dark_black]).ravel(), tones.bright_gains])
        normal, right = prior.T @ prior, -prior.T @ (prior @ values)
        for c in range(3):
            by_bright = -tones.bright_ramps.T[at[:, c]] * np.exp(tones.bright_gains)
            rows = np.column_stack([basis[:, c] * np.exp(tones.dark_gains[c]), np.ones(len(light)), by_bright])
            rows *= (root[:, c] / tones.bright_slope[at[:, c]])[:, None]
            columns = np.r_[c * own : (c + 1) * own, 3 * own : 3 * own + shared]
            normal[np.ix_(columns, columns)] += rows.T @ rows
            right[columns] += rows.T @ (root[:, c] * error[:, c])
        step = np.linalg.solve(normal + np.eye(len(right)), right)
        values += step / max(1, np.abs(step).max())
        dark = values[: 3 * own].reshape(3, own)
        tones = replace(tones, dark_gains=dark[:, :-1], dark_black=dark[:, -1], bright_gains=values[3 * own :])
    return tones


def prior_rows(segments: int, shared: int, known: bool) -> Array:
    """Rows of a penalty on (3 × (dark gains, black), bright gains): curves bend gently, and the channels alike."""
    bend = np.diff(np.eye(segments, segments + 1), axis=0)
    dark = np.vstack([np.kron(np.eye(3), bend) / T["bend"], np.kron(np.eye(3) - 1 / 3, bend) / T["cbend"]])
    bright = np.vstack(
        [
            np.diff(np.eye(shared), axis=0) / T["bbend"],
            np.eye(shared) / (1e-4 if known else T["bpull"]),
            np.full(shared, 30),
        ]
    )
    return np.block([[dark, np.zeros((len(dark), shared))], [np.zeros((len(bright), dark.shape[1])), bright]])

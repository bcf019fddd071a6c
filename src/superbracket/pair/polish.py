"""A small network that mends what block shrinkage gets wrong: ringing, soft edges, lost texture and colour fringes.

It is fitted by least squares, on drawn scenes (`training/`), so where the shots leave doubt it gives the mean and not a
guess. It sees about 25 pixels across, in units of the noise, and its answer is a fraction of that.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..colour import Array
from ..compiled import inline, kernel
from ..lanes import LANES, Lanes, load, most, store
from ..solve.cosines import OPPONENT
from ..solve.denoise import halved
from .compare import smoothed

Channels = tuple[Lanes, Lanes, Lanes]

WEIGHTS = Path(__file__).with_name("polish.npz")  # a (9 inputs + 1, WIDTH) array a layer: 3×3 taps, and then the bias
WIDTH = 3 * LANES  # channels in a cell of 2×2 pixels; the first LANES of them are never rectified
ANSWERS = 4 * 3  # of them, in the last layer
GROUP = 4  # cells whose sums are kept in registers together
DETAIL_BLUR = 2.0  # pixels: detail is what this blur removes
CONTRAST = 0.25  # of the detail around a pixel counts as noise, which bounds what the network sees
TONE_BLUR = 3.0  # pixels; broader errors are the tone curves', and not the network's to mend
COLOURLESS = 0.005  # of the noise's variance: ground with less chroma than this is grey, and stays so
CONFIDENCE = 0.7  # of the answer is applied, since photographs are less regular than the drawn scenes
HALF_STRENGTH = 8.0  # the bright shot's strength that lies midway along its input's range


class Draft(NamedTuple):
    """A picture to be polished, and how it came about."""

    clean: Array  # codes
    noisy: Array  # those that were shrunk into them
    light: Array  # of the clean codes
    variance: Array  # (h, w), of the dark shot's codes
    strength: Array  # (h, w): how many times more precise the bright shot is
    chroma_step: tuple[int, int]


def polished(draft: Draft) -> Array:
    """Better codes: the mean of the answers for the picture as it is, and turned over on the other grid of cells."""
    fine, broad, unit = features(draft)
    turned = answer(*(np.roll(part[::-1, ::-1], (1, 1), (0, 1)) for part in (fine, broad)))
    change = answer(fine, broad) + np.roll(turned, (-1, -1), (0, 1))[::-1, ::-1]
    change -= smoothed(change, TONE_BLUR)
    colour = smoothed(cv2.transform(fine * fine, np.array([[0.0, 1, 1, 0, 1, 1]])), DETAIL_BLUR)
    change[..., 1:] *= (colour / (colour + COLOURLESS))[..., None]
    return np.asarray(draft.clean + cv2.transform(change, CONFIDENCE / 2 * OPPONENT.T) * unit[..., None])


def answer(fine: Array, broad: Array) -> Array:
    """The change in luma and chroma."""
    cells = as_inputs(fine, broad)
    values = responses(weights(), cells)[-1].reshape(*cells.shape[:2], WIDTH)
    return as_pixels(values[..., :ANSWERS])[: fine.shape[0], : fine.shape[1]]


@cache
def weights() -> list[Array]:
    with np.load(WEIGHTS) as layers:
        return [layer.astype(np.float32) for layer in layers.values()]


def features(draft: Draft) -> tuple[Array, Array, Array]:
    """Detail and what the shrinkage removed, (h, w, 6); their circumstances, (h, w, 7); and their unit, (h, w)."""
    detail = cv2.transform(draft.clean - smoothed(draft.clean, DETAIL_BLUR), OPPONENT)
    energy = smoothed(cv2.transform(detail * detail, np.ones((1, 3))), DETAIL_BLUR)
    unit = np.sqrt(draft.variance + CONTRAST**2 * energy)
    fine = np.dstack([detail, cv2.transform(draft.noisy - draft.clean, OPPONENT)]) / unit[..., None]
    broad = [np.full_like(unit, step > 1) for step in draft.chroma_step]
    broad += [np.sqrt(draft.variance) / unit, draft.strength / (HALF_STRENGTH + draft.strength)]
    return fine, np.dstack([*broad, np.sqrt(np.clip(draft.light, 0, 2))]) - np.float32(0.5), unit


def as_inputs(fine: Array, broad: Array) -> Array:
    return np.dstack([as_cells(fine), halved(np.ascontiguousarray(broad))])


def responses(layers: Sequence[Array], cells: Array) -> list[Array]:
    """The (cells, channels) input, and what each layer makes of it."""
    values = [cells.reshape(-1, cells.shape[2])]
    for number, layer in enumerate(layers, 1):
        values.append(convolved(values[-1], layer, cells.shape[1], rectified=number < len(layers)))
    return values


def as_cells(pixels: Array) -> Array:
    """(h, w, c) as (h / 2, w / 2, 4 c). An odd side repeats its last pixel."""
    height, width, count = pixels.shape
    if height % 2 or width % 2:
        pixels = np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], "edge")
    return np.concatenate([pixels[row::2].reshape(len(pixels) // 2, -1, 2 * count) for row in (0, 1)], axis=2)


def as_pixels(cells: Array) -> Array:
    height, width, count = cells.shape
    return cells.reshape(height, width, 2, -1).swapaxes(1, 2).reshape(2 * height, 2 * width, count // 4)


def convolved(values: Array, layer: Array, across: int, *, rectified: bool) -> Array:
    """One layer, on cells in rows of `across`. It spoils one more cell along every edge."""
    out = np.empty((len(values), WIDTH), np.float32)
    out[: across + 1] = out[-across - GROUP :] = 0
    convolve(values.ravel(), layer, across, np.float32(0 if rectified else -1e30), out)
    return out


@kernel
def convolve(values: Array, layer: Array, across: int, floor: np.float32, out: Array) -> None:
    count = len(layer) // 9
    for cell in range(across + 1, len(out) - across - GROUP, GROUP):
        first = second = third = fourth = channels(layer, 9 * count)
        for row in range(3):
            start = (cell + (row - 1) * across - 1) * count
            for n in range(3 * count):
                taps = channels(layer, 3 * count * row + n)
                first = added(first, taps, values[np.uint64(start + n)])
                second = added(second, taps, values[np.uint64(start + n + count)])
                third = added(third, taps, values[np.uint64(start + n + 2 * count)])
                fourth = added(fourth, taps, values[np.uint64(start + n + 3 * count)])
        for n, sums in enumerate((first, second, third, fourth)):
            store(out, cell + n, 0, sums[0])
            store(out, cell + n, LANES, most(sums[1], floor))
            store(out, cell + n, 2 * LANES, most(sums[2], floor))


@inline
def channels(layer: Array, line: int) -> Channels:
    return load(layer, line, 0), load(layer, line, LANES), load(layer, line, 2 * LANES)


@inline
def added(sums: Channels, taps: Channels, value: float) -> Channels:
    return sums[0] + taps[0] * value, sums[1] + taps[1] * value, sums[2] + taps[2] * value

"""The variance of a result, by solving it again with the frames' own noise added once more.

That follows the noise through everything that the solver does with it: weights, sharpening, the prior, demosaicing
and the colour matrix.
"""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from ..colour import Array
from ..estimate.agreement import variance_at
from ..model.shot import Model
from ..scene import Strip
from ..solve import weigh
from ..solve.block import Block
from ..solve.jitter import AMPLITUDE
from ..solve.recipe import CURVED_KNEE
from ..tiles import Box, threaded

DRAWS = 3
POOLED = 2.5  # σ, in the reference's pixels, of the neighbourhood that makes up for so few draws
EXCEPTIONAL = 10.0  # times the lowest nearby: on even ground, chance seldom makes a draw so large
SPAN = 256  # pixels of the reference that are surveyed at once
RIM = 3  # and those around them, which the ghost test needs

Solve = Callable[[int, Callable[[float], None]], Iterator[Strip]]  # from a `Model.draw` and a progress callback


def uncertain_strips(solve: Solve, model: Model, advance: Callable[[float], None]) -> Iterator[Strip]:
    """The result's strips, with their variance and mask."""

    def complete(solved: tuple[Strip, ...]) -> Strip:
        strip, *others = solved
        scale = strip.light.shape[1] // model.size[1]
        rows, columns = (side // scale for side in strip.light.shape[:2])
        expected, fullness = _survey(model, strip.top // scale, rows)
        scatter = sum(np.square((other.light - strip.light) / np.float32(AMPLITUDE)) for other in others) / DRAWS
        # The frames' own variance has sharp edges. What the solver makes of it changes slowly, and can be pooled.
        ratio = cv2.resize(np.asarray(scatter), (columns, rows), interpolation=cv2.INTER_AREA) / expected[..., None]
        measured = fullness < CURVED_KNEE[1]
        pooled = _pooled(ratio, measured)
        variance, clipped = (
            np.repeat(np.repeat(coarse, scale, 0), scale, 1) for coarse in (pooled * expected[..., None], ~measured)
        )
        return Strip(strip.top, strip.light, variance, clipped)

    draws = (solve(draw, lambda _: None) for draw in range(1, DRAWS + 1))
    return threaded(complete, zip(solve(0, advance), *draws, strict=True), ahead=1)


def _pooled(ratio: Array, measured: Array) -> Array:
    """A local mean, in which an edge's far larger values stay at the edge."""
    weight = measured[..., None] + np.full(3, 1e-6, np.float32)
    total = cv2.GaussianBlur(weight, (0, 0), POOLED)
    lowest = cv2.erode(cv2.GaussianBlur(ratio, (5, 5), 0), np.ones((11, 11), np.uint8))
    usual = np.minimum(ratio, EXCEPTIONAL * lowest)
    return np.asarray(cv2.GaussianBlur(usual * weight, (0, 0), POOLED) / total + cv2.blur(ratio - usual, (3, 3)))


def _survey(model: Model, top: int, rows: int) -> tuple[Array, Array]:
    """For rows of the reference: the variance of the frames' weighted mean, and the fullness of the least full one."""
    block = Block(model, rows + 2 * RIM, SPAN + 2 * RIM)
    parts, shortest = [], min(model.shots, key=lambda shot: shot.exposure)
    for left in range(0, model.size[1], SPAN):
        block.gather(Box(top, left, rows, SPAN).grown(RIM))
        mean = block.picture(block.mean)[:, RIM : RIM + rows, RIM : RIM + min(SPAN, model.size[1] - left)]
        level = np.maximum(np.mean(mean[:3] ** 2, axis=0), model.floor)
        # Where every frame was dropped, one of them still stands in, so the noisiest sets a limit.
        variance = np.minimum(4 * level / np.maximum(mean[weigh.WEIGHT], 1e-12), variance_at(shortest, level))
        parts.append([variance, mean[weigh.FULL].copy()])
    variance, fullness = np.concatenate(parts, axis=2)
    return variance, fullness

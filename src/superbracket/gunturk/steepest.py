"""Steepest descent on eq. 5 over one tile and one channel, and the step lengths that all tiles share.

The gradient (eq. 7) is linear in q, so after a step α it changes by α H times itself, where the Hessian is
H = Bᵀ A B + Λ⁻¹. Footnote 1's α needs sums over the whole image at every step. They are found without holding the
image: n steps of Lanczos reduce a tile's H and first gradient to an n × n tridiagonal matrix, on which the first n
steps of descent have the same sums. The descent is run on all those small matrices together, and then repeated on
the pixels with the lengths that it found.
"""

from typing import NamedTuple

import numpy as np

from ..colour import Array
from ..compiled import kernel
from ..solve.tile import PULL, Tile, blur, fold, misfit

ESTIMATE, MEAN, DOWNHILL, PRODUCT, PREVIOUS = range(5)  # planes: q, μ, -∇E, Bᵀ A B times something, and Lanczos's
PLANES = 5

Layers = tuple[int, int, int]  # the range of planes at which one channel's samples start, one for each frame


class Problem(NamedTuple):
    """One thread's planes, and the terms of eq. 5 that are the same everywhere."""

    tile: Tile
    taps: Array  # one side of the point spread function
    tent: Array  # and of bilinear interpolation
    stiffness: float  # Λ⁻¹
    rings: Array  # (2, 1, coarse): 0 where the tent, and where the blur too, would wrap round the tile's edge
    folded: Array  # (5, length)
    planes: Array  # (PLANES, length)
    scratch: Array  # (2, length), twice
    spare: Array


@kernel
def interpolate(problem: Problem, samples: Array, layers: Layers, corner: int, stride: int, into: int) -> None:
    """The weighted mean of the layers' samples, each interpolated bilinearly."""
    tile, folded, spare, out = problem.tile, problem.folded, problem.spare, problem.planes
    fold(tile, samples, range(*layers), corner, stride, problem.rings[0], folded)
    for i in range(spare.shape[1]):
        spare[0, i] = -1
    misfit(tile, folded, 0.0, spare, 0, spare, 1)
    blur(tile, problem.tent, spare, 1, spare, 1, problem.scratch)
    blur(tile, problem.tent, folded, PULL, out, into, problem.scratch)
    for i in range(spare.shape[1]):
        out[into, i] /= max(spare[1, i], np.float32(1e-35))
        spare[0, i] = 0


@kernel
def project(problem: Problem, pull: float, plane: int) -> None:
    """PRODUCT = Bᵀ (pull × b - A B plane): with pull = 1, minus the first term of eq. 7."""
    tile, spare = problem.tile, problem.spare
    blur(tile, problem.taps, problem.planes, plane, spare, 0, problem.scratch)
    misfit(tile, problem.folded, pull, spare, 0, spare, 1)
    blur(tile, problem.taps, spare, 1, problem.planes, PRODUCT, problem.scratch)


@kernel
def begin(problem: Problem, samples: Array, layers: Layers, corner: int, stride: int) -> None:
    """Fold the frames, and set DOWNHILL to minus eq. 7 at ESTIMATE."""
    planes, stiffness = problem.planes, np.float32(problem.stiffness)
    fold(problem.tile, samples, range(*layers), corner, stride, problem.rings[1], problem.folded)
    project(problem, 1.0, ESTIMATE)
    for i in range(planes.shape[1]):
        planes[DOWNHILL, i] = planes[PRODUCT, i] - stiffness * (planes[ESTIMATE, i] - planes[MEAN, i])


@kernel
def descend(problem: Problem, steps: Array) -> None:
    """Eq. 6, once for each α."""
    planes, stiffness = problem.planes, np.float32(problem.stiffness)
    for n in range(len(steps)):
        if n + 1 < len(steps):
            project(problem, 0.0, DOWNHILL)
        step = np.float32(steps[n])
        for i in range(planes.shape[1]):
            planes[ESTIMATE, i] += step * planes[DOWNHILL, i]
            planes[DOWNHILL, i] += step * (planes[PRODUCT, i] - stiffness * planes[DOWNHILL, i])


@kernel
def tridiagonalise(problem: Problem, out: Array) -> None:
    """Lanczos from DOWNHILL. `out` (2, n) gets the diagonal; and DOWNHILL's length, then the entries beside it."""
    planes = problem.planes
    vector, product, previous = planes[DOWNHILL], planes[PRODUCT], planes[PREVIOUS]
    squared = 0.0
    for i in range(len(vector)):
        squared += np.float64(vector[i]) ** 2
        previous[i] = 0
    for n in range(out.shape[1]):
        if squared < 1e-60:
            return
        length = out[1, n] = squared**0.5
        inverse, diagonal = np.float32(1 / length), np.float32(0)
        project(problem, 0.0, DOWNHILL)
        for i in range(len(vector)):
            vector[i] *= inverse
            product[i] *= -inverse
            diagonal += vector[i] * product[i]
        out[0, n], beside, squared = diagonal + problem.stiffness, np.float32(length), 0.0
        for i in range(len(vector)):
            vector[i], previous[i] = product[i] - diagonal * vector[i] - beside * previous[i], vector[i]
            squared += np.float64(vector[i]) ** 2


def hessian_steps(matrices: Array) -> Array:
    """α = ∇Eᵀ∇E / ∇Eᵀ H ∇E (footnote 1) at each step, from all tiles' `tridiagonalise` (tiles, 2, n)."""
    diagonal, beside = matrices[:, 0], matrices[:, 1, 1:]
    gradient, steps = np.zeros_like(diagonal), np.zeros(diagonal.shape[1])
    gradient[:, 0] = matrices[:, 1, 0]
    for n in range(len(steps)):
        product = diagonal * gradient
        product[:, 1:] += beside * gradient[:, :-1]
        product[:, :-1] += beside * gradient[:, 1:]
        steps[n] = np.vdot(gradient, gradient) / max(np.vdot(gradient, product), 1e-300)
        gradient -= steps[n] * product
    return steps


def longest_stable_step(matrices: Array) -> float:
    """2 over H's largest eigenvalue, past which descent with a fixed step diverges."""
    count = matrices.shape[2]
    lower = matrices[:, 0, :, None] * np.eye(count) + matrices[:, 1, :, None] * np.eye(count, k=-1)
    return float(2 / max(np.linalg.eigvalsh(lower).max(), 1e-300))

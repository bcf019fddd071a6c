"""Fit the weights of `superbracket.pair.polish`, and write them into the package."""

import argparse

import numpy as np
from examples import example

from superbracket.colour import Array
from superbracket.lanes import LANES
from superbracket.pair.polish import ANSWERS, WEIGHTS, WIDTH, as_cells, as_inputs, convolved, responses
from superbracket.solve.cosines import OPPONENT

LAYERS, EXAMPLES, STEPS = 5, 200, 10_000
CROP, CROPS = 72, 5  # pixels a side; in a step
SPOILT = 3  # cells along a crop's edges
RATE, MOMENTUM, DECAY = 0.005, 0.93, 0.02
LAST_RATE = 0.3  # of the rate, for the last layer, whose answers are small
FAINT = 0.1  # error, in the network's units, below which a crop has little to teach
TO_RGB = np.kron(np.eye(4, dtype=np.float32), OPPONENT)  # for a cell's answers


def batch(rng: np.random.Generator, examples: list[Array]) -> tuple[Array, Array, Array]:
    """Cells of inputs, answers and weights, for crops that are mirrored and transposed at random."""
    crops = []
    for one in (examples[n] for n in rng.integers(len(examples), size=CROPS)):
        (top, left), (down, across) = rng.integers(len(one) - CROP, size=2), rng.choice([-1, 1], 2)
        crop = one[top : top + CROP, left : left + CROP].astype(np.float32)[::down, ::across]
        if rng.random() < 0.5:
            crop = crop.swapaxes(0, 1)
            crop[..., [6, 7]] = crop[..., [7, 6]]  # the chroma's steps
        crops.append(crop)
    fine, broad, wanted, weight = np.split(np.vstack(crops), [6, 13, 16], axis=2)
    return as_inputs(fine, broad), as_cells(wanted), as_cells(weight)


def gradients(layers: list[Array], cells: Array, wanted: Array, weight: Array) -> list[Array]:
    """By back-propagation. Each crop's squared error is scaled by its own size, so that none drowns the others."""
    across, values = cells.shape[1], responses(layers, cells)
    error = (values[-1][:, :ANSWERS] @ TO_RGB).reshape(wanted.shape) - wanted
    inner = np.pad(np.ones((across - 2 * SPOILT,) * 2, np.float32), SPOILT)[..., None]
    error, weight = (part.reshape(CROPS, across, across, ANSWERS) * inner for part in (error, weight))
    error /= (np.mean(weight * error**2, axis=(1, 2, 3), keepdims=True) + FAINT**2) ** 0.7
    pull, found = (weight * error).reshape(-1, ANSWERS) @ TO_RGB.T, []
    for n in reversed(range(len(layers))):
        middle, count = pull[across + 1 : -across - 1], pull.shape[1]
        starts = (row * across + column for row in range(3) for column in range(3))
        slopes = [*(values[n][at : at + len(middle)].T @ middle for at in starts), np.ones(len(pull), "f") @ pull]
        found.append(np.pad(np.vstack(slopes), [(0, 0), (0, WIDTH - count)]))
        if n:
            taps = layers[n][:-1, :count].reshape(9, WIDTH, count)[::-1].swapaxes(1, 2).reshape(-1, WIDTH)
            pull = convolved(pull, np.ascontiguousarray(np.pad(taps, [(0, 1), (0, 0)])), across, rectified=False)
            pull[:, LANES:] *= values[n][:, LANES:] > 0
    return found[::-1]


def whitened(step: Array) -> Array:
    """With all its singular values near 1, so that faint directions are learnt as fast as the others."""
    powers, axes = np.linalg.eigh((step.T @ step).astype(float))
    return step @ (axes / np.sqrt(powers + 1e-5 * powers.max() + 1e-30) @ axes.T).astype(np.float32)


def trained(examples: list[Array], steps: int) -> list[Array]:
    rng = np.random.default_rng(0)
    inputs = [batch(rng, examples)[0].shape[2]] + [WIDTH] * (LAYERS - 1)
    layers = [rng.normal(0, 0.025, (9 * count + 1, WIDTH)).astype(np.float32) for count in inputs]
    for layer in layers[1:-1]:  # these start by handing on what they get
        layer[4 * WIDTH : 5 * WIDTH] += 0.6 * np.eye(WIDTH)
    layers[-1] *= 0.05 * (np.arange(WIDTH) < ANSWERS)
    velocities = [np.zeros_like(layer) for layer in layers]
    for step in range(steps):
        rate = RATE * min(1 - step / steps, (step + 1) / 100)
        for layer, velocity, slope in zip(layers, velocities, gradients(layers, *batch(rng, examples)), strict=True):
            velocity += slope - (1 - MOMENTUM) * velocity
            change = whitened(slope + MOMENTUM * velocity) + DECAY * layer
            layer -= rate * (LAST_RATE if layer is layers[-1] else 1) * change
    return layers


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    np.savez(WEIGHTS, *(layer.astype(np.float16) for layer in trained(list(map(example, range(EXAMPLES))), STEPS)))

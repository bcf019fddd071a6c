"""Random scenes with the statistics of photographs: shapes of every size that hide one another ("dead leaves")."""

import cv2
import numpy as np

from superbracket.colour import Array
from superbracket.solve.cosines import OPPONENT

LETTERS = list("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
TEXTURES = 6
WALLS = 12  # large leaves behind the others
OPEN = 0.01  # of the leaves that fall on open ground stay there


def draw_leaves(rng: np.random.Generator, side: int) -> Array:
    """Linear light, (side, side, 3), whose geometric mean is about 1."""
    labels = draw_labels(rng, side)
    count, y, x = labels.max() + 1, *np.indices(labels.shape)

    def colours(spread: float) -> Array:
        """Logarithms for each leaf. Things differ more in brightness than in hue, and least from green to magenta."""
        hue = between(rng, 0.08, 0.8)
        return (rng.normal(0, spread, (count, 3)) * [1, hue, hue * rng.uniform(0.3, 0.8)] @ OPPONENT)[labels]

    textures = np.array([clouds(rng, side, rng.uniform(0.4, 1.5), between(rng, 0.1, 10)) for _ in range(TEXTURES)])
    texture = textures[rng.integers(TEXTURES, size=count)[labels], y, x] * (rng.random(count) ** 2.5)[labels]
    slopes = rng.normal(0, 0.005, (2, count))[:, labels]
    light = colours(rng.uniform(0.6, 2.6)) + colours(between(rng, 0.1, 0.9)) * texture[..., None]
    light += 0.5 * np.sin(slopes[0] * y + slopes[1] * x + labels)[..., None]
    light *= np.minimum(np.exp(0.5 * clouds(rng, side, 4) - 0.3), 1.5)[..., None]  # haze
    speckle = between(rng, 0.02, 0.5) * (rng.random(count) ** 2)[labels]
    for axis, glow, share in zip(OPPONENT, (1, 0.3, 0.1), (1, 0.4, 0.25), strict=True):
        field = glow * (clouds(rng, side, 4) + rng.normal()) + share * speckle * clouds(rng, side, rng.uniform(0, 0.7))
        light += field[..., None] * axis
    light = np.exp(light - light.mean()).astype(np.float32)
    for place in rng.integers(side, size=(int(between(rng, 1, 100)), 2)):  # lamps and glints
        light[place[0] : place[0] + 2, place[1] : place[1] + 2] += between(rng, 2, 40) * rng.lognormal(0, 0.5, 3)
    focus = np.clip(clouds(rng, side, 4) + 1.2, 0, 1)[..., None]
    return focus * light + (1 - focus) * cv2.GaussianBlur(light, (0, 0), between(rng, 0.7, 3))


def draw_labels(rng: np.random.Generator, side: int) -> Array:
    """The number of the leaf that each pixel shows. They come in crowds, which leaves open ground between."""
    labels, crowding = np.zeros((side, side), np.float32), clouds(rng, side, 3) + rng.normal(0, 0.3)
    smallest, kinds, upright = between(rng, 1, 7), rng.dirichlet([2, 2, 1, 0.2]), rng.random() < 0.4
    for label in range(1, WALLS + int(between(rng, 0.3, 1.2) * (side / smallest) ** 2 / 8)):
        radius, centre = min(smallest * rng.random() ** -0.6, side / 4), rng.integers(side, size=2)
        if label < WALLS:
            radius = side * rng.uniform(0.1, 0.3)
        elif crowding[centre[1], centre[0]] < 0 and rng.random() > OPEN:
            continue
        angle = 90 * rng.integers(2) + rng.normal(2, 2) if upright else rng.uniform(0, 180)
        stretch, kind, centre = between(rng, 1, 3), rng.choice(4, p=kinds), centre.tolist()
        if kind == 0:
            cv2.ellipse(labels, (centre, (2 * radius * stretch, 2 * radius / stretch), angle), label, -1)
        elif kind == 3:
            letters = np.zeros(labels.shape, np.uint8)
            cv2.putText(letters, "".join(rng.choice(LETTERS, 5)), centre, rng.integers(4), min(radius / 8, 2), 255)
            labels[letters > 127] = label
        else:
            size = (2 * radius * stretch, 2 * radius / stretch) if kind == 1 else (8 * radius, between(rng, 0.5, 4))
            cv2.fillConvexPoly(labels, np.rint(cv2.boxPoints((centre, size, angle))).astype(np.int32), label)
    bend = 0 if upright else between(rng, 0.5, 10)
    down, across = (place + bend * clouds(rng, side, 1.7) for place in np.indices(labels.shape, np.float32))
    return cv2.remap(labels, across, down, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT).astype(int)


def clouds(rng: np.random.Generator, side: int, power: float, stretch: float = 1) -> Array:
    """Noise of variance 1 whose amplitude falls as a power of the frequency, stretched in a random direction."""
    waves = (np.fft.fftfreq(side)[:, None] + 1j * np.fft.rfftfreq(side)) * np.exp(1j * rng.uniform(0, np.pi))
    frequency = np.hypot(waves.real * stretch**0.5, waves.imag / stretch**0.5) + 2 / side
    noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((side, side), np.float32)) * frequency**-power)
    return ((noise - noise.mean()) / noise.std()).astype(np.float32)


def between(rng: np.random.Generator, low: float, high: float) -> float:
    """Evenly in the logarithm."""
    return low * (high / low) ** rng.random()

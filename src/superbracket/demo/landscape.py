"""The view from the window: a low sun, clouds, mountains, and a lake among firs."""

import numpy as np

from ..colour import Array
from .canvas import Canvas, Pattern, blend, colour

BRIGHTNESS = 9.0  # of a white thing outside, against the light that saturates a shot of the room
SUN = (850, 372)  # stage x and y
SHORE = 535  # stage y
RIDGES = ((400, 120, "b98a9c", 0.5), (455, 80, "7c6890", 0.3), (505, 52, "474d72", 0.16))  # y, height, colour, haze


def draw_landscape(canvas: Canvas, left: float, top: float, width: float, height: float) -> None:
    right, bottom = left + width, top + height
    across = np.linspace(left, right, 500)

    def paint_below(line: Array, floor: float, paint: Array | Pattern) -> None:
        outline = [*np.column_stack([across, np.minimum(line, floor)]), (right, floor), (left, floor)]
        canvas.paint(canvas.polygon(outline), paint, glowing=True)

    def profile(span: float, octaves: int) -> Array:
        return canvas.noise(across[None, :, None] / span, np.full((1, 1, 1), canvas.rng.uniform(0, 99)), octaves, 0.5)[
            0, :, 0
        ]

    def sky(x: Array, y: Array) -> Array:
        altitude, from_sun = (470 - y) / 400, np.hypot(x - SUN[0], y - SUN[1])
        air = blend(
            blend(colour("ffb05c"), colour("eeb7a6"), altitude * 2.4 - 0.3), colour("4f86c6"), altitude * 1.7 - 0.55
        )
        depth = 260 / (560 - y)
        cloud = canvas.noise((x - 770) * depth / 120 + 20, depth * 12, 6, 0.62)
        lit = blend(colour("ffcf9e") * 1.25, colour("c08f94"), 0.5 + 0.5 * np.tanh(cloud - 1.4))
        air = blend(air, lit, (cloud - 0.2) * 0.75 * np.clip(altitude * 3 - 0.5, 0, 1))
        disc = np.clip((15 - from_sun) * canvas.zoom + 0.5, 0, 1)
        return np.asarray(BRIGHTNESS * (air + glare(x, y) + 7 * disc * colour("fff0c8")))

    def rock(base: float, tint: str, haze: float) -> Pattern:
        def face(x: Array, y: Array) -> Array:
            gullies = canvas.noise((x + 14 * canvas.noise(x / 60, y / 30, 2)) / 26 + base, y / 48, 5, 0.75)
            misty = blend(colour(tint) * np.exp(0.13 * gullies), colour("f0b596"), haze * (y - base + 50) / 110)
            return np.asarray(BRIGHTNESS * (0.7 * misty + haze * glare(x, y)))

        return face

    def water(x: Array, y: Array) -> Array:
        depth = 60 / (y - SHORE + 30)
        ripples = canvas.noise((x - 770) * depth / 26, depth * 26, 4, 0.75)
        mirrored = blend(colour("4a4f76"), colour("e0a48c"), (y - SHORE - 20 + 9 * ripples) / 45)
        mirrored = blend(mirrored, colour("56739f"), (y - SHORE - 60 + 16 * ripples) / 85)
        glitter = np.exp(-(((x - SUN[0]) * depth / 22) ** 2)) * np.clip(ripples + 0.4, 0, 2) ** 2
        return np.asarray(BRIGHTNESS * (0.62 * mirrored + 0.8 * glitter * colour("ffc47a")))

    paint_below(np.full_like(across, top), SHORE + 2, sky)
    valley = 1 - np.exp(-(((across - SUN[0]) / 130) ** 2))
    for base, rise, tint, haze in RIDGES:
        peaks = np.clip(1 - 0.45 * np.abs(profile(150, 1)) + 0.2 * profile(50, 5), 0.1, 1.4)
        paint_below(base - rise * valley * peaks + 3 * profile(25, 4), SHORE + 2, rock(base, tint, haze))
    paint_below(np.full_like(across, SHORE), bottom, water)
    for x in canvas.rng.uniform(left + 5, right - 5, 110):
        draw_fir(canvas, x, SHORE + 1, canvas.rng.uniform(7, 17), colour("30384f") * BRIGHTNESS * 0.8)
    bank = bottom - 62 * np.clip((across - 850) / 220, 0, 1) ** 0.8 + 2 * profile(12, 3)
    paint_below(bank, bottom, colour("1d2a28") * BRIGHTNESS * 0.7)
    for x in np.linspace(925, right - 34, 7):
        size = (x - 860) * canvas.rng.uniform(0.7, 1.0)
        draw_fir(canvas, x, float(np.interp(x, across, bank)) + 6, size, colour("1f302d") * canvas.rng.uniform(4, 9))


def glare(x: Array, y: Array) -> Array:
    return np.asarray(colour("ffc070") * 2.6 / (1 + (np.hypot(x - SUN[0], y - SUN[1]) / 34) ** 2))


def draw_fir(canvas: Canvas, x: float, foot: float, height: float, light: Array) -> None:
    down = np.linspace(0, 1, 2 * int(3 + height / 7))
    sides = []
    for side in (1, -1):
        boughs = np.where(np.arange(len(down)) % 2, canvas.rng.uniform(0.7, 1, len(down)), 0.3)
        sag = np.arange(len(down)) % 2 * 0.03
        sides.append(
            np.column_stack([x + side * 0.19 * height * down * boughs, foot - height * (1 - down - sag)])[::side]
        )
    canvas.paint(canvas.polygon(np.concatenate(sides)), light, glowing=True)

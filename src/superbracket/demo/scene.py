"""A study at sunset: dim books and small print beside a window that is thousands of times brighter."""

import numpy as np

from ..colour import Array
from .canvas import Canvas, Pattern, blend, colour, rgb
from .landscape import draw_landscape

DESK = 770  # stage y of the desk's far edge
WINDOW = (470, 70, 600, 620)  # stage x, y, width and height
INK, PAPER, GILT = colour("1c1a1c"), colour("f3ecdc"), colour("f0cf86")
CLOTHS = ("8c2f2b", "27466b", "2f5d50", "c99a3c", "e4d9c0", "4a3155", "b85c32", "23282f", "6f8f8a", "7b4a2d")
TITLES = (
    "OPTICS", "Atlas of Clouds", "THE DARKROOM", "Lenses", "ALPINE FLORA", "Light & Shade", "COLOUR", "Star Charts",
    "GEOMETRY", "On Waves", "Field Notes", "GLACIERS", "Almanac", "PIGMENTS", "Tide Tables", "Lake Birds",
)  # fmt: skip
NOTICE = (
    ("LIGHT", 40), ("and how to keep it", 19), ("A short exposure holds the sky.", 12),
    ("A long one opens up the shadows.", 10.5), ("No hand is ever perfectly still, and so", 9),
    ("each frame falls between the last one's pixels.", 8), ("Together they hold what none of them shows:", 7.2),
    ("the small print at the foot of the page,", 6.4), ("and the line that comes after that.", 5.6),
)  # fmt: skip


def draw_scene(height: int, width: int, seed: int = 0) -> Array:
    """Linear sRGB light, (height, width, 3) float32. The room lies below 1 and the sky far above it.

    The picture is the same at every size. The seed changes the books, the mountains and the textures.
    """
    canvas = Canvas(height, width, seed)
    for draw in (draw_wall, draw_window, draw_prints, draw_bookcase, draw_desk, draw_plant, draw_lamp, draw_still_life):
        draw(canvas)
    light = canvas.reflectance * illumination(canvas.x, canvas.y) + canvas.glow
    return np.asarray(np.maximum(light, 1e-5), np.float32)


def illumination(x: Array, y: Array) -> Array:
    def pool(at_x: float, at_y: float, reach_x: float, reach_y: float) -> Array:
        return np.asarray((1 + ((x - at_x) / reach_x) ** 2 + ((y - at_y) / reach_y) ** 2) ** -1.5)

    daylight = rgb(0.5, 0.47, 0.46) * pool(790, 640, 430, 480)
    lamplight = rgb(0.95, 0.6, 0.27) * pool(1345, 740, 190, 170)
    return np.asarray(rgb(0.028, 0.028, 0.032) + daylight + lamplight)


def wood(canvas: Canvas, tint: str, *, upright: bool = False) -> Pattern:
    def grain(x: Array, y: Array) -> Array:
        along, across = (y, x) if upright else (x, y)
        rings = np.sin(across / 2.2 + 5 * canvas.noise(along / 420, across / 45, 2))
        return np.asarray(colour(tint) * np.exp(0.09 * rings + 0.15 * canvas.noise(along / 130, across / 7, 4, 0.8)))

    return grain


def rounded(tint: Array, middle: float, half_width: float, gloss: float = 0.0) -> Pattern:
    """An upright cylinder, lit from the side on which the window lies."""

    def shading(x: Array, y: Array) -> Array:
        across = np.clip((x - middle) / half_width, -1, 1) * np.sign(800 - middle)
        lit = 0.3 + 0.6 * np.sqrt(1 - across**2) + 0.25 * across
        return np.asarray(tint * lit + gloss * np.exp(-(((across - 0.55) / 0.12) ** 2)))

    return shading


def draw_wall(canvas: Canvas) -> None:
    def paper(x: Array, y: Array) -> Array:
        trellis = np.abs(np.cos(x / 13) + np.cos(y / 19))
        pattern = 1 + 0.3 * np.exp(-((trellis / 0.14) ** 2)) + 0.5 * np.exp(-(((2 - trellis) / 0.05) ** 2))
        return np.asarray(colour("4f7876") * pattern * np.exp(0.05 * canvas.noise(x / 60, y / 60, 6, 0.85)))

    canvas.paint(canvas.box(-2, -2, 1504, DESK + 4), paper)


def draw_window(canvas: Canvas) -> None:
    x, y, width, height = WINDOW
    white = colour("e9e2d2")
    canvas.shade(canvas.box(x - 36, y - 30, width + 72, height + 72), 9)
    for margin, tone in ((34, 0.8), (28, 0.55), (25, 0.9), (12, 0.5), (9, 1.6)):
        canvas.paint(canvas.box(x - margin, y - margin, width + 2 * margin, height + 2 * margin), white * tone)
    draw_landscape(canvas, *WINDOW)
    bars = [(x + width * share - 5, y - 1, 10, height + 2) for share in (0.25, 0.75)] + [
        (x - 1, y + 150, width + 2, 10)
    ]
    for inset, tone in ((0, 1.8), (2, 0.6)):
        for left, top, across, down in bars:
            canvas.paint(canvas.box(left + inset, top + inset, across - 2 * inset, down - 2 * inset), white * tone)
    sill = y + height + 6
    canvas.shade(canvas.box(x - 50, sill + 26, width + 100, 26), 8, 0.3)
    corners = [(x - 30, sill), (x + width + 30, sill), (x + width + 52, sill + 20), (x - 52, sill + 20)]
    canvas.paint(canvas.polygon(corners), white * (3.0, 2.2, 1.4))
    canvas.paint(canvas.box(x - 52, sill + 20, width + 104, 13), white * 0.55)


def draw_prints(canvas: Canvas) -> None:
    for top, height in ((70, 216), (312, 226)):
        canvas.shade(canvas.box(1176, top + 4, 220, height + 2), 5, 0.3)
        canvas.paint(canvas.box(1168, top, 220, height), wood(canvas, "3a281c"))
        canvas.paint(canvas.box(1175, top + 7, 206, height - 14), GILT)
        canvas.paint(canvas.box(1177, top + 9, 202, height - 18), PAPER * 1.5)

    def siemens_star(x: Array, y: Array) -> Array:
        radius, angle = np.hypot(x - 1278, y - 178), np.arctan2(y - 178, x - 1278)
        pixels_a_radian = radius * canvas.zoom / 36
        drawable = np.clip(2 * np.pi * pixels_a_radian / 2 - 1, 0, 1)  # spokes finer than two pixels fade to grey
        return blend(INK, PAPER * 1.5, 0.5 + drawable * np.clip(np.sin(36 * angle) * pixels_a_radian, -0.5, 0.5))

    canvas.paint(canvas.oval(1278, 178, 84, 84), siemens_star)
    y = 330.0
    for words, size in NOTICE:
        canvas.paint(canvas.text(words, 1278, y + 0.6 * size + 4, size), colour("a8321f") if size > 30 else INK)
        y += 1.1 * size + 6.5


def draw_bookcase(canvas: Canvas) -> None:
    canvas.shade(canvas.box(-20, -20, 400, DESK + 20), 10, 0.35)
    canvas.paint(canvas.box(-2, -2, 372, DESK + 2), wood(canvas, "3d2718", upright=True))
    for floor in (178, 372, 566, 760):
        x = -6.0
        while x < 338:
            thickness = min(canvas.rng.uniform(17, 36), 356 - x)
            draw_book(canvas, x, floor, thickness, canvas.rng.uniform(118, 166))
            x += thickness + 1.2
        canvas.shade(canvas.box(-20, floor - 190, 376, 34), 11, 0.3)
    for floor in (178, 372, 566, 760):
        canvas.paint(canvas.box(-2, floor, 360, 15), wood(canvas, "96643c"))
    canvas.paint(canvas.box(354, -2, 20, DESK + 6), wood(canvas, "96643c", upright=True))


def draw_book(canvas: Canvas, x: float, floor: float, thickness: float, height: float) -> None:
    cloth, middle = colour(str(canvas.rng.choice(CLOTHS))) * 1.6, x + thickness / 2
    print_colour = INK if cloth[1] > 0.35 else GILT * 1.5
    canvas.paint(canvas.box(x, floor - height, thickness, height), rounded(cloth, middle, thickness / 2, 0.03))
    for drop in (8, 12, height - 22, height - 8)[: canvas.rng.integers(2, 5)]:
        band = canvas.box(x + 0.5, floor - height + drop, thickness - 1, 1.3)
        canvas.paint(band, rounded(print_colour, middle, thickness / 2))
    title = str(canvas.rng.choice(TITLES))
    size = min(0.5 * thickness, 1.35 * (height - 44) / len(title))
    canvas.paint(canvas.text(title, middle, floor - height / 2 - 4, size, upright=False), print_colour)
    canvas.paint(canvas.text(str(canvas.rng.integers(1, 99)), middle, floor - 14, 7), print_colour)


def draw_desk(canvas: Canvas) -> None:
    grain = wood(canvas, "a06e45")

    def in_perspective(x: Array, y: Array) -> Array:
        distance = 420 / (y - 350)
        return grain((x - 750) * distance, distance * 900)

    canvas.paint(canvas.box(-2, DESK, 1504, 232), in_perspective)
    canvas.shade(canvas.box(-40, DESK - 6, 1580, 14), 7, 0.35)

    def sunlit(share: float, y: float) -> tuple[float, float]:
        return 850 + (WINDOW[0] + share * WINDOW[2] - 850) * (y - 440) / 330, y

    for left, right in ((0, 0.24), (0.26, 0.74), (0.76, 1)):
        patch = [sunlit(left, 818), sunlit(right, 818), sunlit(right, 1030), sunlit(left, 1030)]
        canvas.shade(canvas.polygon(patch), 3.5, (4.6, 3.9, 2.8))


def draw_plant(canvas: Canvas) -> None:
    along = np.linspace(0, 1, 24)
    canvas.shade(canvas.polygon([(432, 850), (520, 850), (420, 960), (270, 960)]), 7, 0.3)
    for lean in canvas.rng.permutation(np.linspace(-1, 1, 15)):
        reach = canvas.rng.uniform(190, 300) * (1 - 0.3 * abs(lean))
        stem = np.column_stack([478 + lean * (14 + 150 * along**2), 770 - reach * (along - 0.3 * lean**2 * along**3)])
        green = blend(colour("1f4a22"), colour("86ad3c"), np.asarray(canvas.rng.random()))
        canvas.paint(canvas.stroke(stem, 0.9), green * 0.6)
        for index in range(6, 24, 2):
            heading = np.arctan2(*(stem[index] - stem[index - 1])[::-1])
            for side in (-1, 1):
                angle = heading + side * (1.15 - 0.03 * index - 0.3 * along)
                rib = stem[index] + (44 - 1.2 * index) * along[:, None] * np.column_stack(
                    [np.cos(angle), np.sin(angle)]
                )
                canvas.paint(canvas.stroke(rib, 3.8 * np.sin(np.pi * along**0.7)), green * canvas.rng.uniform(0.7, 1.5))
    clay = colour("c9714a")
    canvas.shade(canvas.oval(474, 856, 52, 11), 4, 0.2)
    canvas.paint(canvas.oval(478, 850, 42, 9), rounded(clay, 478, 50))
    canvas.paint(canvas.polygon([(424, 770), (532, 770), (520, 850), (436, 850)]), rounded(clay, 478, 50))
    canvas.shade(canvas.box(428, 774, 100, 8), 2.5, 0.45)
    canvas.paint(canvas.box(419, 757, 118, 20), rounded(clay * 1.2, 478, 59))


def draw_lamp(canvas: Canvas) -> None:
    canvas.shade(canvas.oval(1345, 868, 190, 52), 22, 2.4)
    canvas.shade(canvas.oval(1350, 858, 56, 12), 5, 0.2)
    along = np.linspace(0, 1, 40)
    outline = 9 + 42 * np.sin(np.pi * (0.02 + 0.82 * along**1.5)) ** 1.6
    canvas.paint(canvas.box(1340, 690, 10, 40), rounded(GILT, 1345, 5, 0.6))
    canvas.paint(canvas.oval(1345, 853, 36, 7), rounded(GILT * 0.5, 1345, 36, 0.5))
    body = canvas.stroke(np.column_stack([np.full(40, 1345), 722 + 130 * along]), outline)

    def glaze(x: Array, y: Array) -> Array:
        across = np.clip((x - 1345) / np.interp(y, 722 + 130 * along, outline), -1, 1)
        shine = 0.5 * np.exp(-(((across + 0.5) / 0.13) ** 2) - ((y - 785) / 24) ** 2)
        return np.asarray(colour("2d5a86") * (0.25 + np.sqrt(1 - across**2) * (880 - y) / 110) + shine)

    canvas.paint(body, glaze)

    def pleats(x: Array, y: Array) -> Array:
        across = np.clip((x - 1345) / (54 + (y - 575) * 0.33), -1, 1)
        bulb = np.exp(-((across / 0.62) ** 2) - ((y - 655) / 58) ** 2)
        folds = 1 + 0.2 * np.sin(46 * np.arcsin(across))
        return np.asarray((rgb(0.7, 0.3, 0.07) + rgb(3.6, 2.3, 0.9) * bulb) * folds)

    hem = [(1345 + 94 * np.cos(turn), 695 + 8 * np.sin(turn)) for turn in np.pi * along]
    canvas.paint(canvas.polygon([(1291, 575), (1399, 575), *hem]), pleats, glowing=True)


def draw_still_life(canvas: Canvas) -> None:
    """A pile of books, and oranges."""
    canvas.shade(canvas.polygon([(900, 868), (1128, 868), (1190, 940), (915, 940)]), 6, 0.22)
    for x, y, width, cloth, title in (
        (902, 846, 224, "27466b", "A FIELD GUIDE TO MOUNTAIN WEATHER"),
        (916, 820, 196, "8c2f2b", "Sampling, Aliasing and Noise"),
        (908, 794, 186, "e4d9c0", "THE ZONE SYSTEM, VOLUME 2"),
    ):
        lid = [(x, y), (x + width, y), (x + width - 26, y - 14), (x - 8, y - 14)]
        canvas.shade(canvas.box(x, y + 20, width, 9), 2, 0.4)
        canvas.paint(canvas.polygon(lid), colour(cloth) * (3.2, 2.6, 1.9))
        canvas.paint(canvas.box(x, y, width, 25), colour(cloth))
        canvas.paint(canvas.text(title, x + width / 2, y + 12.5, 10), INK if cloth == "e4d9c0" else GILT * 1.4)
    for x, y, radius in ((690, 838, 31), (752, 862, 33), (668, 886, 34)):
        canvas.shade(canvas.oval(x + (x - 850) * 0.1, y + radius + 16, radius * 1.1, 25), 4, 0.2)
        canvas.shade(canvas.oval(x, y + radius - 3, radius * 0.7, 7), 2.5, 0.3)
        canvas.paint(canvas.oval(x, y, radius, radius * 0.95), peel(canvas, x, y, radius))
        canvas.paint(canvas.oval(x - 5, y - 0.66 * radius, 3, 2), colour("3f4a1c"))


def peel(canvas: Canvas, at_x: float, at_y: float, radius: float) -> Pattern:
    def shading(x: Array, y: Array) -> Array:
        right, down = (x - at_x) / radius, (y - at_y) / radius
        forward = np.sqrt(np.clip(1 - right**2 - down**2, 0, 1))
        sun = np.clip(0.4 * right - 0.85 * down - 0.15 * forward + 0.05 * canvas.noise(x / 2, y / 2, 2), 0, 1)
        return np.asarray(colour("f58a1c") * (0.3 + 0.55 * forward + 3.5 * sun**1.5) + 1.2 * sun**6)

    return shading

"""The comparisons of Jia et al. (2004), sections 5.1 to 5.4, on simulated pairs whose right answer is known.

    python benchmarks/jia2004.py [FOLDER]

Prints a table. With a folder, also writes each case's pictures side by side, above their histograms (figure 6).
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from superbracket import correct
from superbracket.colour import Array
from superbracket.demo.camera import Camera, draw_tremor, expose, gather
from superbracket.demo.scene import draw_scene
from superbracket.pair.lab import from_lab, to_lab
from superbracket.pair.mapping import colour_transfer, match_histogram

SIZE = (480, 720)
STOPS = 4
CAMERA = Camera(full_well=8000)
GAMMA = 2.5  # the paper's, in its figure 5
CODES = np.arange(256.0)


def cases() -> Iterator[tuple[str, Array, Array]]:
    """A name, the light in the dark shot's instant, and the light over the bright shot's exposure."""
    light = gather(draw_scene(2 * SIZE[0], 2 * SIZE[1]), CAMERA, 2)
    room = np.minimum(1.5 * light, 0.95)  # all within the bright shot's range
    tremor = draw_tremor(np.random.default_rng(1), 14)
    yield "shake", room, cv2.filter2D(room, -1, tremor)
    yield "moving subject", with_subject(room, 0), np.mean([with_subject(room, x) for x in range(4, 44, 2)], axis=0)
    yield "high contrast", 3 * light, cv2.filter2D(3 * light, -1, tremor)


def with_subject(light: Array, walked: int) -> Array:
    """Part of the bookcase, as a cloak that crosses the room."""
    scene = light.copy()
    scene[200:440, 420 + walked : 520 + walked] = 3 * light[40:280, 20:120]
    return scene


def by_gamma(dark: Array, _: Array) -> Array:
    return 255 * (dark / 255) ** (1 / GAMMA)


def by_colour_transfer(dark: Array, bright: Array) -> Array:
    source, target = (cv2.split(to_lab(shot.astype(np.float32) / 255)) for shot in (dark, bright))
    return 255 * from_lab(np.dstack([colour_transfer(a, a, b) for a, b in zip(source, target, strict=True)]))


def by_histograms(dark: Array, bright: Array) -> Array:
    """In RGB with 256 bins, which the paper finds too coarse."""
    curves = [match_histogram(CODES, dark[..., c].ravel(), bright[..., c].ravel()) for c in range(3)]
    return np.dstack([curve[dark[..., c]] for c, curve in enumerate(curves)])


METHODS: dict[str, Callable[[Array, Array], Array]] = {
    "bright shot": lambda _, bright: bright,
    "gamma 2.5": by_gamma,
    "colour transfer": by_colour_transfer,
    "RGB histograms": by_histograms,
    "paper, no seeds": lambda *pair: correct(*pair, method="paper", seeds=0).photo(),
    "paper": lambda *pair: correct(*pair, method="paper").photo(),
    "default": lambda *pair: correct(*pair).photo(),
}


def histogram(photo: Array) -> Array:
    return np.bincount(photo.ravel(), minlength=256) / photo.size


def scores(photo: Array, truth: Array) -> str:
    """PSNR, and the mean distance in codes by which the histogram would have to move."""
    psnr = 10 * np.log10(255**2 / np.mean((photo - truth.astype(float)) ** 2))
    return f"{psnr:.1f} dB, {np.abs(np.cumsum(histogram(photo) - histogram(truth))).sum():.1f}"


def panel(name: str, photo: Array) -> Array:
    heights = histogram(photo) / histogram(photo)[1:-1].max()
    bars = np.where(np.linspace(1, 0, 160)[:, None] < heights, 40, 255).astype(np.uint8)
    chart = cv2.cvtColor(cv2.resize(bars, (SIZE[1], 160), interpolation=cv2.INTER_NEAREST), cv2.COLOR_GRAY2BGR)
    cv2.putText(chart, name, (SIZE[1] // 2, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (40, 40, 200), 2)
    return np.vstack([photo[..., ::-1], chart])


def highlights(dark: Array, bright: Array, light: Array) -> Iterator[str]:
    """Section 5.4: the error in stops where the bright shot is blown."""
    blown = light.min(axis=2) > 1
    for method in ("paper", "default"):
        for keep in (False, True):
            found = correct(dark, bright, method=method, keep_highlights=keep).radiance
            error = np.log2(np.maximum(found[blown], 1e-3) / light[blown])
            yield f"| {method}{', keep highlights' * keep} | {np.sqrt(np.mean(error**2)):.2f} | {error.std():.2f} |"


def main(folder: Path | None) -> None:
    rng, columns = np.random.default_rng(0), {}
    for case, light, blurred in cases():
        dark, bright = expose(rng, CAMERA, light / 2**STOPS), expose(rng, CAMERA, blurred)
        truth = np.rint(255 * CAMERA.respond(light)).astype(np.uint8)
        photos = {name: np.rint(np.clip(make(dark, bright), 0, 255)).astype(np.uint8) for name, make in METHODS.items()}
        columns[case] = [scores(photo, truth) for photo in photos.values()]
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            panels = [panel(*named) for named in {"dark shot": dark, **photos, "tripod": truth}.items()]
            sheet = np.vstack([np.hstack(panels[first : first + 3]) for first in (0, 3, 6)])
            cv2.imwrite(str(folder / f"{case.replace(' ', '-')}.jpg"), sheet)
    print(f"| Method | {' | '.join(columns)} |\n|---|---|---|---|")
    for name, *cells in zip(METHODS, *columns.values(), strict=True):
        print(f"| {name} | {' | '.join(cells)} |")
    print("\n| Blown highlights | RMS error, stops | after the best gain |\n|---|---|---|")
    print(*highlights(dark, bright, light), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    main(parser.parse_args().folder)

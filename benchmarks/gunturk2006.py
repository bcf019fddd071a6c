"""The two experiments of Gunturk & Gevrekci (2006), with figures 5 and 6 and a table of errors.

python benchmarks/gunturk2006.py -o FOLDER            # on a drawn scene, whose true light is known
python benchmarks/gunturk2006.py PHOTOS -o FOLDER     # on a real bracket
python benchmarks/gunturk2006.py --speed              # each method's time against the default's, on 5 × 12 MP
"""

import argparse
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from superbracket import MergeOptions
from superbracket.colour import Array, encode_srgb
from superbracket.demo.camera import Camera, shoot_bracket
from superbracket.demo.scene import draw_scene
from superbracket.demo.score import compressed
from superbracket.estimate.camera import Estimate
from superbracket.frame import Frame, Tags
from superbracket.gunturk.methods import Method
from superbracket.gunturk.weights import LEVELS, weights_of
from superbracket.io.read import find_photos, read_frames
from superbracket.merging import estimate_frames, merge_frames
from superbracket.tiles import Stages

SHUTTERS = (25, 50, 100, 200, 400, 800, 1250)  # the paper's figure 3, in 1/s
HAND_HELD_SHUTTERS = (50, 100, 200, 400, 800)  # and the range of its figure 4
METERED = 200
SHIFTS = ((0, 0), (1, 2), (2, 1), (2, 2))  # in pixels of the real photos, which are then shrunk by 3
SIZE = (200, 300)  # of a frame
LENS = 0.41  # with the pixel's own width, this is the paper's blur of half a pixel
BORDER = 12


@dataclass
class Experiment:
    title: str
    frames: list[Frame]
    options: MergeOptions
    truth: Array | None = None
    observations: int = 1  # shown in the figure


def simulated(title: str, shutters: tuple[int, ...], repeats: int, scale: int, camera: Camera) -> Experiment:
    fineness = 2 * scale
    stops = np.log2(METERED / np.array(shutters * repeats))
    shoot = shoot_bracket(draw_scene(*np.multiply(SIZE, fineness)), stops, camera=camera, fineness=fineness)
    frames = [Frame(str(n), shot.pixels, Tags(shot.seconds)) for n, shot in enumerate(shoot.shots)]
    return Experiment(title, frames, MergeOptions(scale=scale, reference=shoot.reference), shoot.truth(scale))


def half_synthetic(photos: list[Frame]) -> Experiment:
    """Each photo shifted, blurred and sampled at every third pixel. The truth is their plain weighted mean."""
    plain = MergeOptions(method="paper", scale=1, iterations=0)
    found, _ = estimate_frames(photos, plain, Stages())
    height, width = ((side - 2) // 3 * 3 for side in found.model.size)
    frames, truth = [], solved(found, plain)[:height, :width]
    for shot, (down, across) in itertools.product(found.model.shots, SHIFTS):
        table = shot.table[1].astype(float)
        light = cv2.GaussianBlur(table[shot.frame.pixels], (9, 9), 1.5)[down + 1 :: 3, across + 1 :: 3]
        codes = np.rint(np.interp(light[: height // 3, : width // 3], table, np.arange(len(table))))
        frames.append(Frame(shot.frame.name, np.atleast_3d(codes).astype(shot.frame.pixels.dtype), shot.frame.tags))
    return Experiment(
        f"{len(photos)} real exposures × 4 shifts, at ×3", frames, MergeOptions(scale=3, reference=0), truth
    )


def middle(frame: Frame) -> Frame:
    top, left = (max(side - 3 * wanted, 0) // 2 for side, wanted in zip(frame.size, SIZE, strict=True))
    return replace(frame, pixels=frame.pixels[top : top + 3 * SIZE[0], left : left + 3 * SIZE[1]].copy(), alpha=None)


def solved(found: Estimate, options: MergeOptions) -> Array:
    return np.concatenate([strip.light for strip in Method(found, found.model, options).strips(0, lambda _: None)])


def enlarged_then_fused(found: Estimate, options: MergeOptions) -> Array:
    """Section IV-C: each exposure is restored on its own, and the results are averaged under eq. 4's weights."""
    model, total, weight = found.model, 0.0, 0.0
    for stop in {round(2 * np.log2(shot.exposure)) for shot in model.shots}:
        shots = tuple(shot for shot in model.shots if round(2 * np.log2(shot.exposure)) == stop)
        light = solved(replace(found, model=replace(model, shots=shots)), options)
        tables = weights_of(shots[0], 0, model, options)
        level = np.sqrt(np.maximum(light + model.floor, 0)) / tables.ceilings * (LEVELS - 1)
        level = np.minimum(np.rint(level), LEVELS - 1).astype(int)
        usable = cv2.erode(tables.usable[range(3), level].min(axis=2), np.ones((2 * options.scale + 1,) * 2, np.uint8))
        share = len(shots) * tables.precision[range(3), level] * usable[..., None] + tables.fallback
        total, weight = total + share * light, weight + share
    return total / weight


def searched(
    solve: Callable[[MergeOptions], Array], options: MergeOptions, score: Callable[[Array], float]
) -> tuple[MergeOptions, Array]:
    """The best settings, one at a time, and their result."""
    solve, blurs = cache(solve), options.scale * np.array([0.3, 0.4, 0.5])
    options = replace(options, blur=blurs[1])
    for name, values in (("prior_variance", (1, 3, 10, 100)), ("blur", blurs), ("iterations", (4, 12, 30))):
        options = max((replace(options, **{name: value}) for value in values), key=lambda trial: score(solve(trial)))
    return options, solve(options)


def compare(experiment: Experiment) -> dict[str, Array]:
    """Print the table, and return each method's result at its best settings."""
    frames, options, truth = experiment.frames, experiment.options, experiment.truth
    found, _ = estimate_frames(frames, replace(options, method="paper"), Stages())
    paper = replace(options, method="paper")
    methods: dict[str, tuple[Callable[[Estimate, MergeOptions], Array], MergeOptions]] = {
        "LPM": (solved, replace(options, method="lpm")),
        "MLPM": (solved, replace(options, method="mlpm")),
        "Enlarged, then fused": (enlarged_then_fused, paper),
        "The paper's": (solved, paper),
    }
    ours = merge_frames(frames, options, Stages())[0].gathered().light
    print(f"\n{experiment.title}\n")
    if truth is None:
        print("There is no truth to score against.")
        return {name: solve(found, settings) for name, (solve, settings) in methods.items()} | {"Our default": ours}

    ceiling, inner = 1 / found.model.shortest, np.s_[BORDER:-BORDER, BORDER:-BORDER]
    longest = max(shot.exposure for shot in found.model.shots)
    saturated = cv2.dilate((truth.max(axis=2) * longest > 1).astype(np.uint8), np.ones((9, 9), np.uint8))[inner] > 0
    midtones = (truth.min(axis=2) > 0.01) & (truth.max(axis=2) < 0.9 / longest)

    def decibels(light: Array) -> list[float]:
        gain = truth[midtones].mean() / light[midtones].mean()  # exposures cannot tell it
        error = np.mean((compressed(gain * light, ceiling) - compressed(truth, ceiling))[inner] ** 2, axis=2)
        return [-10 * np.log10(part.mean()) for part in (error[saturated], error[~saturated], error)]

    def row(name: str, light: Array, settings: str = "") -> None:
        print(f"| {name} | {' | '.join(f'{score:.1f}' for score in decibels(light))} | {settings} |")

    print(f"| PSNR in dB | Saturated ({saturated.mean():.0%}) | Elsewhere | All | Settings |\n|---|---|---|---|---|")
    results = {}
    for name, (solve, settings) in methods.items():
        best, results[name] = searched(partial(solve, found), settings, lambda light: decibels(light)[-1])
        row(name, results[name], f"best: Λ {best.prior_variance:g}, σ {best.blur:.2g}, {best.iterations} steps")
    row("The paper's", solved(found, paper), "defaults")
    row("The paper's", solved(found, replace(paper, start="reference")), "`--start reference`")
    row("The weighted mean, enlarged", solved(found, replace(paper, iterations=0)), "`--iterations 0`")
    row("Our default", ours)
    return results | {"Our default": ours}


def draw(experiment: Experiment, results: dict[str, Array], path: Path) -> None:
    """The paper's layout: interpolated observations, then LPM, MLPM and its own method. The other two follow."""
    size = results["LPM"].shape[1::-1]
    frames = sorted(experiment.frames, key=lambda frame: frame.pixels.mean())
    chosen = (frames[0], frames[len(frames) // 2], frames[-1])
    panels = [
        ("An observation", cv2.resize(np.repeat(frame.pixels, 3 // frame.pixels.shape[2], 2) / frame.top_code, size))
        for frame in (chosen if experiment.observations == 3 else chosen[1:2])
    ]
    for name in ("LPM", "MLPM", "The paper's", "Enlarged, then fused", "Our default"):
        light = 2 * np.maximum(results[name], 0)
        panels.append((name, encode_srgb(light / (1 + light))))
    columns = 3 if experiment.observations == 3 else 2
    figure = Image.new("RGB", (columns * (size[0] + 8), -(-len(panels) // columns) * (size[1] + 40)), "white")
    for place, (name, codes) in enumerate(panels):
        left, top = place % columns * (size[0] + 8) + 4, place // columns * (size[1] + 40)
        figure.paste(Image.fromarray(np.uint8(np.rint(255 * codes))), (left, top))
        caption = f"({chr(ord('a') + place)}) {name}"
        ImageDraw.Draw(figure).text((left, top + size[1] + 6), caption, "black", ImageFont.load_default(22))
    figure.save(path)


def speed() -> None:
    """CPU time, from frames in memory to the last strip."""
    shoot = shoot_bracket(draw_scene(3000, 4000), fineness=1)
    frames = [
        Frame(str(n), s.pixels, Tags(s.seconds), chroma_step=(2, 2), lossy=True) for n, s in enumerate(shoot.shots)
    ]
    small = [middle(frame) for frame in frames]

    def seconds(work: Callable[[list[Frame]], object]) -> float:
        work(small)  # compiles
        began = time.process_time()
        work(frames)
        return time.process_time() - began

    def merging(**changes: str) -> float:
        return seconds(lambda some: sum(1 for _ in merge_frames(some, MergeOptions(**changes), Stages())[0].strips()))

    default = merging()
    for method in ("paper", "lpm", "mlpm"):
        print(f"--method {method}: {merging(method=method) / default:.2f} times the default's time (the bar is 3)")
    spent = []
    for registration in ("features", "mutual-information"):
        stages = Stages()
        estimate_frames(frames, MergeOptions(registration=registration), stages)
        spent.append(stages.seconds["matching"] + stages.seconds["aligning"])
    print(f"Mutual information adds {spent[1] / spent[0] - 1:.2f} times the default alignment's (the bar is 10)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", nargs="?", type=Path, help="a folder with one bracket; its middle is used")
    parser.add_argument("-o", "--output", type=Path, default=Path(), help="the folder for the figures")
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    if arguments.speed:
        return speed()
    if arguments.photos:
        photos = [middle(frame) for frame in read_frames(find_photos(arguments.photos))]
        if photos[0].sensor or photos[0].pixels.dtype.kind == "f":
            parser.error("the experiments need finished photos, such as JPEGs")
        first, second = half_synthetic(photos), Experiment(f"{len(photos)} real frames, at ×2", photos, MergeOptions())
    else:
        first = simulated("7 exposures × 4 shifts, at ×3", SHUTTERS, 4, 3, Camera(LENS, 20_000, shake=1, roll=0))
        second = simulated("15 hand-held frames, at ×2", HAND_HELD_SHUTTERS, 3, 2, Camera(LENS))
    arguments.output.mkdir(parents=True, exist_ok=True)
    for number, experiment in ((5, replace(first, observations=3)), (6, second)):
        draw(experiment, compare(experiment), arguments.output / f"figure-{number}.png")
    return None


if __name__ == "__main__":
    main()

"""Time and memory of whole processes, as ratios.

python benchmarks/speed.py peers [--photos FOLDER]   # against OpenCV, on your tagged JPEGs or on simulated ones
python benchmarks/speed.py features                  # every feature and interface, against a plain merge
python benchmarks/speed.py sizes                     # 0.3 to 60 MP, and 2 to 100 frames
python benchmarks/speed.py cores                     # one core against all, and the serial share
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import COMMAND, Run, best, bracket, run

OPENCV = [sys.executable, Path(__file__).with_name("opencv.py")]
RACES = [("out.hdr", 1, []), ("out.hdr", 2, []), ("out.jpg", 1, []), ("out.hdr", 1, ["--fast"])]
OPTIONS = ["--fast", "--scale 1", "--scale 3", "--scale 4", "--method paper", "--method lpm", "--method mlpm"]
OPTIONS += ["--registration mutual-information", "--uncertainty", "--report {}/out.html", "--report {}/out.json"]
SIZES = [(0.3, 5), (3, 5), (12, 5), (60, 5), (3, 2), (3, 20), (3, 100), (24, 30)]  # megapixels, frames


def merge(photos: list[Path], out: Path, *options: object) -> list[object]:
    return [*COMMAND, "merge", *photos, "-o", out, "--quiet", "--overwrite", *options]


def against(name: str, each: Run, plain: Run) -> str:
    return f"{name:36}{each.seconds / plain.seconds:5.2f} × {each.megabytes / plain.megabytes:5.2f} ×"


def peers(work: Path, photos: list[Path]) -> Iterator[str]:
    for name, scale, options in RACES:
        ours = best(*merge(photos, work / name, "--scale", scale, *options))
        theirs = best(*OPENCV, work / f"opencv-{name}", scale, *photos)
        yield (
            f"{name} ×{scale} {' '.join(options):6}  {ours.seconds / theirs.seconds:.2f} of the time, "
            f"{ours.megabytes / theirs.megabytes:.2f} of the memory ({ours.seconds:.1f} s, {ours.megabytes:.0f} MB)"
        )


def features(work: Path, _: list[Path]) -> Iterator[str]:
    photos, exr = bracket(work, 3, 5), work / "out.exr"
    library = f"import superbracket; superbracket.merge({list(map(str, photos))}).save({str(exr)!r})"
    jobs = {option: merge(photos, exr, *option.format(work).split()) for option in OPTIONS}
    jobs |= {f"from {kind}": merge(bracket(work, 3, 5, kind), exr) for kind in ("png", "tif", "webp", "avif", "dng")}
    jobs |= {f"to {kind}": merge(photos, work / f"out.{kind}") for kind in ("hdr", "jpg", "png", "tif", "avif", "dng")}
    jobs["to jpg, --gain-map"] = merge(photos, work / "out.jpg", "--gain-map")
    jobs["library"] = [sys.executable, "-c", library]
    jobs["render"] = [*COMMAND, "render", exr, "-o", work / "out.jpg", "--quiet"]
    jobs["calibrate"] = [*COMMAND, "calibrate", *photos, "-o", work / "response.json", "--quiet"]
    for option in ("", "--thorough", "--method paper"):
        pair = [*bracket(work, 3, 0), *option.split()]
        jobs[f"correct {option}"] = [*COMMAND, "correct", *pair, "-o", work / "out.jpg", "--quiet"]
    plain = best(*merge(photos, exr))
    yield f"{'5 × 3 MP JPEG into EXR at ×2':36}{plain.seconds:5.1f} s {plain.megabytes:5.0f} MB"
    for name, words in jobs.items():
        yield against(name.format("."), best(*words, rounds=2), plain)
    shutil.rmtree(work / "merged", ignore_errors=True)
    card = bracket(work, 3, 50)[0].parent
    each = run(*COMMAND, "batch", card, "-o", work / "merged", "--group-size", 5, "--format", "exr", "--quiet")
    yield against("batch, each of ten sets", Run(each.seconds / 10, each.megabytes), plain)


def sizes(work: Path, _: list[Path]) -> Iterator[str]:
    for megapixels, frames in SIZES:
        each = run(*merge(bracket(work, megapixels, frames), work / "out.jpg"))
        rate = 1000 * each.seconds / (megapixels * frames)
        yield f"{frames:3} × {megapixels:4} MP {each.seconds:6.1f} s {each.megabytes:6.0f} MB {rate:6.0f} ns a pixel"


def cores(work: Path, photos: list[Path]) -> Iterator[str]:
    count = len(os.sched_getaffinity(0))
    one, every = (best(*merge(photos, work / "out.jpg"), rounds=5, cores=n) for n in (1, count))
    # Amdahl's law, solved for the share. Cores also slow each other down, which only the first of these counts.
    by_speed, by_idling = ((count * every.seconds / job - 1) / max(count - 1, 1) for job in (one.seconds, every.busy))
    yield f"1 core {one.seconds:.1f} s, {count} cores {every.seconds:.1f} s"
    yield f"serial share: {by_speed:.0%} by the speed-up, {by_idling:.0%} by the time that cores stand idle"


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (peers, features, sizes, cores)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="+", choices=suites)
    parser.add_argument("--photos", type=Path, help="a folder with one bracket")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "superbracket-benchmarks"))
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    for suite in given.suites:
        five = sorted(given.photos.iterdir()) if given.photos else bracket(given.work, 12, 5)
        for line in suites[suite](given.work, five):
            print(line, flush=True)

"""The page against the command, in a real browser: the time of a merge, and of a change of look.

python benchmarks/page.py [FOLDER]                 # one bracket; by default five simulated 12 MP JPEGs
python benchmarks/page.py FOLDER --picture FILE    # a screenshot of the page instead
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page

from superbracket.demo.camera import shoot_bracket
from superbracket.demo.scene import draw_scene

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from serving import chromium

COMMAND = [sys.executable, "-m", "superbracket"]
ROUNDS = 3
MERGE_BAR = 1.2  # times the command's
LOOK_BAR = 0.3  # seconds

# Timed in the browser, from the click to the frames in which the picture first shows and is complete.
CLICK_AND_WAIT = """async ([selector, query]) => {
    const viewer = document.getElementById("viewer");
    const until = (done) => new Promise((resolve) => {
        const look = () => done() && requestAnimationFrame(resolve);
        new MutationObserver(look).observe(viewer, { attributes: true });
        look();
    });
    const began = performance.now();
    document.querySelector(selector).click();
    await until(() => viewer.dataset.after?.includes(query));
    const shown = performance.now();
    await until(() => viewer.ariaBusy === "false");
    return [(shown - began) / 1000, (performance.now() - began) / 1000];
}"""


@contextmanager
def opened(folder: Path) -> Iterator[Page]:
    """A fresh server and browser, with the folder uploaded."""
    with subprocess.Popen([*COMMAND, "ui", "--no-browser", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            with chromium() as browser:
                page = browser.new_page(viewport={"width": 1440, "height": 900}, color_scheme="dark")
                page.set_default_timeout(600_000)
                page.goto(re.search(r"http://\S+/", server.stderr.readline())[0])
                page.set_input_files("#folder", folder)
                page.wait_for_selector("#viewer[aria-busy=false]")
                yield page
        finally:
            server.terminate()


def time_command(folder: Path, output: Path) -> float:
    began = time.perf_counter()
    subprocess.run([*COMMAND, "merge", folder, "-o", output, "--quiet"], check=True)
    return time.perf_counter() - began


def time_page(folder: Path) -> dict[str, float]:
    with opened(folder) as page:
        _, merge = page.evaluate(CLICK_AND_WAIT, ["#run", "natural"])
        began = time.perf_counter()
        with page.expect_download() as download:
            page.click("#download")
        download.value.path()
        saving = time.perf_counter() - began
        looks = [
            page.evaluate(CLICK_AND_WAIT, [f"[name=look][value={look}]", look])
            for look in ("vivid", "flat", "reference", "reinhard")
        ]
    shown, sharp = map(max, zip(*looks, strict=True))
    return {"merge": merge, "with download": merge + saving, "look shown": shown, "look sharp": sharp}


def compare(folder: Path, output: Path) -> bool:
    time_command(folder, output)  # compiles, if nothing has yet
    rounds = [{"command": time_command(folder, output), **time_page(folder)} for _ in range(ROUNDS)]
    seconds = {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}
    ratio = seconds["merge"] / seconds["command"]
    print(f"command, to a JPEG             {seconds['command']:.2f} s")
    print(f"page, to the picture on screen {seconds['merge']:.2f} s, {ratio:.2f} of the command (bar {MERGE_BAR})")
    print(f"page, to a downloaded JPEG     {seconds['with download'] / seconds['command']:.2f} of the command")
    print(f"slowest look, shown            {1000 * seconds['look shown']:.0f} ms (bar {1000 * LOOK_BAR:.0f})")
    print(f"slowest look, in full detail   {1000 * seconds['look sharp']:.0f} ms")
    return ratio <= MERGE_BAR and seconds["look shown"] <= LOOK_BAR


def photograph(folder: Path, picture: Path) -> None:
    with opened(folder) as page:
        page.evaluate(CLICK_AND_WAIT, ["#run", "natural"])
        page.screenshot(path=picture, quality=85)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--picture", type=Path, help="a .jpg")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (
            arguments.folder or shoot_bracket(draw_scene(3000, 4000), fineness=1).save(Path(scratch, "in"))[0].parent
        )
        if arguments.picture:
            photograph(folder, arguments.picture)
            return 0
        return 0 if compare(folder, Path(scratch, "merged.jpg")) else 1


if __name__ == "__main__":
    sys.exit(main())

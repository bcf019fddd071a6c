import json
import re
from base64 import b64decode
from html.parser import HTMLParser
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from superbracket import Result, SuperbracketError
from superbracket.colour import decode_srgb
from superbracket.demo.scene import draw_scene
from superbracket.findings import FrameReport, Report
from superbracket.frame import Tags
from superbracket.io.write import written_by_us
from superbracket.report import write_report
from superbracket.report.page import curve_points
from superbracket.report.wording import word_settings, word_stops
from superbracket.scene import Scene, Strip, slices

MARKUP = '<script>alert("é 写真")</script>&amp;'
LIGHT = draw_scene(120, 180)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def picture(self, alt):
        (address,) = (found["src"] for _, found in self.tags if found.get("alt") == alt)
        return np.asarray(Image.open(BytesIO(b64decode(address.split(",")[1])))).astype(int)


def result_of(report, tags=None, inputs=()):
    return Result(Scene(120, 180, lambda: slices(Strip(0, LIGHT)), LIGHT, tags=tags or Tags()), report, inputs)


def full_result(name="b.jpg"):
    tags = Tags(seconds=1 / 250, aperture=8, iso=200, camera=name, lens=name, exif=b"GPS 48.8584 N")
    thumbnail, ghosts = np.zeros((20, 30, 3), np.uint8), np.zeros((20, 30), np.float32)
    ghosts[:10, :15] = 1
    report = Report(
        "merge",
        scale=2,
        reference=name,
        frames=[
            FrameReport("a.jpg", Tags(), thumbnail, np.float32(0.25), (np.float32(-1.5), 0.25), 0.3),
            FrameReport(name, tags, thumbnail, 1.0, (0, 0), 0.7),
            FrameReport("c.jpg", Tags(), thumbnail, left_out=f"it is unlike {name}"),
        ],
        notes=[f"A note on {name}."],
        response=np.tile(decode_srgb(np.linspace(0, 1, 256))[:, None], 3),
        response_source="fitted",
        figures={"range_gained_stops": np.float32(4.25), "supported_scale": 1.8, "new_figure": 7, "lost": np.nan},
        ghosts=ghosts,
        before=np.zeros((20, 30, 3), np.uint8),
        before_corner=(10, 25),
        after=LIGHT[20:60, 50:110],
        seconds={"aligning": 0.5, "solving": 1.5},
    )
    return result_of(report, tags)


def test_json_holds_the_findings_and_its_version(tmp_path):
    write_report(full_result(), tmp_path / "r.json")
    record = json.loads((tmp_path / "r.json").read_text(), parse_constant=pytest.fail)
    assert (record["format"], record["version"], record["width"], record["height"]) == ("report", 1, 180, 120)
    assert record["figures"] == {"range_gained_stops": 4.25, "supported_scale": 1.8, "new_figure": 7, "lost": None}
    assert [(frame["exposure"], frame["shift"], frame["share"], frame["left_out"]) for frame in record["frames"]] == [
        (0.25, [-1.5, 0.25], 0.3, None),
        (1, [0, 0], 0.7, None),
        (None, None, 0, "it is unlike b.jpg"),
    ]
    assert record["ghost_share"] == 0.25
    assert record["response"]["light"][128] == pytest.approx([0.2159] * 3, abs=1e-4)


def test_every_json_key_is_documented(tmp_path):
    write_report(full_result(), tmp_path / "r.json")
    record = json.loads((tmp_path / "r.json").read_text())
    keys = {*record, *record["response"], *record["frames"][0], *record["frames"][0]["tags"]}
    manual = (Path(__file__).parents[1] / "docs" / "report.md").read_text(encoding="utf-8")
    assert keys <= set(re.findall(r"`(\w+)`", manual))


def test_the_page_shows_every_finding_and_needs_no_other_file(tmp_path):
    result = full_result()
    write_report(result, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    for words in ("2 of 3 frames", "4.2 stops", "1.8×", "New figure", "−2.0 EV", "−1.50, +0.25", "70%", "Time: 2.0 s"):
        assert words in page.text
    assert "Left out: it is unlike b.jpg" in page.text and "Lost" not in page.text
    assert all(found[key].startswith("data:") for _, found in page.tags for key in ("src", "href") if key in found)
    assert np.abs(page.picture("A detail of the result") - result.photo()[20:60, 50:110]).mean() < 2.5
    pinkness = -np.diff(page.picture("The result in grey, with moving things marked")[..., :2])
    assert pinkness[:50, :80].mean() > 150 and np.abs(pinkness[70:]).max() < 5


def test_the_response_is_plotted_in_stops():
    assert curve_points(np.array([0, 2.0**-6, 1])) == "150.0,100.0 300.0,0.0"


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.text(st.sampled_from("<>&\"'/{}%=a é写"), min_size=1, max_size=12).map(lambda text: MARKUP + text))
def test_names_and_tags_stay_text(tmp_path_factory, name):
    folder = tmp_path_factory.mktemp("names")
    write_report(full_result(name), folder / "odd.html")
    write_report(full_result(), folder / "plain.html")
    odd, plain = Page(folder / "odd.html"), Page(folder / "plain.html")
    assert odd.tags == plain.tags and odd.text == plain.text.replace("b.jpg", name)


@pytest.mark.parametrize("suffix", [".json", ".html", ".HTM"])
@pytest.mark.parametrize("result", [full_result("caf\udce9.jpg"), result_of(Report("render"))], ids=["full", "bare"])
def test_a_report_is_ours_and_holds_no_location(tmp_path, suffix, result):
    path = tmp_path / f"r{suffix}"
    write_report(result, path)
    write_report(result, path)
    assert written_by_us(path) and b"48.8584" not in path.read_bytes()
    assert list(tmp_path.iterdir()) == [path]


def test_a_report_replaces_neither_a_strangers_file_nor_an_input(tmp_path):
    theirs = tmp_path / "notes.json"
    theirs.write_text("{}")
    with pytest.raises(SuperbracketError, match="notes.json: it exists"):
        write_report(full_result(), theirs)
    with pytest.raises(SuperbracketError, match="also an input"):
        write_report(result_of(Report("merge"), inputs=[theirs]), theirs, overwrite=True)
    with pytest.raises(SuperbracketError, match="must be .json or .html"):
        write_report(full_result(), tmp_path / "r.txt")
    assert theirs.read_text() == "{}"
    write_report(full_result(), theirs, overwrite=True)
    assert written_by_us(theirs)


def test_exposures_are_worded_as_cameras_do():
    assert word_settings(Tags(seconds=0.004, aperture=5.657, iso=400)) == "1/250 s · f/5.7 · ISO 400"
    assert [word_settings(Tags(seconds=time)) for time in (0.25, 0.4, 30, None)] == ["1/4 s", "0.4 s", "30 s", ""]
    assert [word_stops(ratio) for ratio in (0.25, 0.99, 3, None)] == ["−2.0 EV", "0 EV", "+1.6 EV", ""]

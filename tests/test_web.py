"""The page's server, over a real loopback socket."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from io import BytesIO
from itertools import product
from pathlib import Path

import httpx
import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from PIL import Image
from serving import served

import superbracket
from superbracket.demo.camera import shoot_bracket
from superbracket.demo.scene import draw_scene
from superbracket.io.read import read_header, read_scene
from superbracket.io.write import written_by_us
from superbracket.pair import fit
from superbracket.web import disk, routes, serve, sets
from superbracket.web.finished import FORMATS
from superbracket.web.photos import Photo, file_name
from superbracket.web.pyramid import Pyramid


class Visitor(httpx.Client):
    def __init__(self, address, workspace=None):
        super().__init__(base_url=f"{address}api/", trust_env=False, timeout=120)
        self.workspace = workspace

    def upload(self, content, name, folder=""):
        return self.post("photos", params={"name": name, "folder": folder}, content=content)

    def drop(self, paths):
        for path in paths:
            self.upload(path.read_bytes(), path.name, path.parent.name).raise_for_status()
        assert self.post("group").json() == []
        return self.sets()

    def sets(self):
        return self.get("state").json()["sets"]

    def choose(self, page_set, **changes):
        self.patch(f"sets/{page_set['id']}", json=changes).raise_for_status()

    def finish(self, page_set, action):
        self.post(f"sets/{page_set['id']}/{action}").raise_for_status()
        while (now := next(found for found in self.sets() if found["id"] == page_set["id"]))["job"]:
            time.sleep(0.03)
        return now

    def files(self):
        return [path for path in self.workspace.root.rglob("*") if path.is_file()]


@pytest.fixture
def visitor(tmp_path):
    with served(tmp_path / "workspace") as server, Visitor(*server) as client:
        yield client


@pytest.fixture(scope="module")
def bracket(tmp_path_factory):
    return shoot_bracket(draw_scene(400, 600), (-2, 0, 2), fineness=2).save(tmp_path_factory.mktemp("bracket"))


def pixels(response):
    return np.asarray(Image.open(BytesIO(response.raise_for_status().content))).astype(int)


def test_the_page_gives_what_the_library_gives(visitor, bracket, tmp_path):
    (page_set,) = visitor.drop(bracket)
    first, _, last = (photo["id"] for photo in page_set["photos"])
    visitor.choose(page_set, reference=first, left_out=[last], scale=3, look="vivid", ev=0.5)
    result = visitor.finish(page_set, "run")["result"]
    expected = superbracket.merge(bracket[:2], scale=3, reference=bracket[0]).solved()
    assert (result["width"], result["height"], result["reference"]) == (900, 600, first)

    tile = pixels(visitor.get(f"sets/{page_set['id']}/{result['id']}/0/1/0?look=vivid&ev=0.5"))
    assert np.abs(tile - expected.photo("vivid", 0.5)[:512, 512:]).mean() < 3

    for key, kind in FORMATS.items():
        visitor.choose(page_set, format=key)
        assert visitor.finish(page_set, "export")["error"] is None
        download = visitor.get(f"sets/{page_set['id']}/download")
        assert f"shot-01-merged{kind.suffix}" in download.headers["content-disposition"]
        (tmp_path / key).write_bytes(download.content)
        assert written_by_us(tmp_path / key)
    expected.save(tmp_path / "expected.png", tmp_path / "expected.exr", look="vivid", ev=0.5)
    assert np.array_equal(Image.open(tmp_path / "png"), Image.open(tmp_path / "expected.png"))
    assert np.array_equal(*(read_scene(tmp_path / name).gathered().light for name in ("exr", "expected.exr")))

    visitor.choose(page_set, scale=1)
    assert visitor.sets()[0]["result"]["outdated"]
    visitor.post(f"sets/{page_set['id']}/remove")
    assert visitor.sets() == [] == visitor.files()


def test_the_page_corrects_as_the_library_does(visitor, bracket, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "SMALL", 0)
    (page_set,) = visitor.drop(bracket[:2])
    visitor.choose(page_set, command="correct", thorough=True, keep_highlights=True, format="png")
    for action in ("run", "export"):
        assert visitor.finish(page_set, action)["error"] is None
    superbracket.correct(*bracket[:2], thorough=True, keep_highlights=True).save(tmp_path / "expected.png")
    assert np.array_equal(pixels(visitor.get(f"sets/{page_set['id']}/download")), Image.open(tmp_path / "expected.png"))


def test_cancelling_keeps_the_earlier_result_and_leaves_nothing_else(visitor, bracket, monkeypatch):
    (page_set,) = visitor.drop(bracket)
    visitor.choose(page_set, scale=1)
    earlier, files = visitor.finish(page_set, "run")["result"], visitor.files()
    started = threading.Event()

    def endless(_, progress):
        while True:
            progress("solving", 0.4)
            started.set()
            time.sleep(0.01)

    monkeypatch.setattr(sets.Recipe, "follow", endless)
    visitor.post(f"sets/{page_set['id']}/run")
    assert started.wait(30) and visitor.sets()[0]["job"] == {"stage": "solving", "share": 0.4}
    assert "being worked on" in visitor.post(f"sets/{page_set['id']}/run").text
    after = visitor.finish(page_set, "cancel")
    assert (after["error"], after["result"], visitor.files()) == (None, earlier, files)


def test_photos_of_one_name_keep_their_own_labels(visitor, bracket):
    for path in bracket:
        visitor.upload(path.read_bytes(), "same.jpg", path.stem)
    visitor.post("group")
    (page_set,) = visitor.sets()
    first = page_set["photos"][0]["id"]
    visitor.choose(page_set, scale=1, reference=first)
    done = visitor.finish(page_set, "run")
    assert done["result"]["reference"] == first
    assert [photo["stops"][:2] for photo in done["photos"]] == ["0 ", "+2", "+4"]


def test_folders_stay_apart_and_can_be_joined(visitor, bracket):
    for folder in ("card/one", "card/two"):
        for path in bracket:
            visitor.upload(path.read_bytes(), path.name, folder)
    visitor.upload(bracket[0].read_bytes(), "odd.jpg", "card")
    visitor.post("group")
    one, two, loose = visitor.sets()
    assert [(found["kind"], len(found["photos"])) for found in (one, two, loose)] == [("bracket", 3)] * 2 + [
        ("loose", 1)
    ]
    assert "Every frame is left out" in visitor.post(f"sets/{loose['id']}/run").text
    visitor.post(f"sets/{two['id']}/join")
    assert [len(found["photos"]) for found in visitor.sets()] == [6, 1]


def test_frames_without_tags_show_their_rough_exposure(visitor, tmp_path):
    paths = shoot_bracket(draw_scene(400, 600), (-2, 0, 2)).save(tmp_path / "bare", tagged=False)
    dark, middle, bright = (photo["settings"] for photo in visitor.drop(paths)[0]["photos"])
    assert (dark[:7], middle, bright[:7]) == ("about −", "about 0 EV", "about +")


def test_bad_files_are_named_as_the_user_knows_them(visitor, bracket):
    for content in (b"", b"just words"):
        refusal = visitor.upload(content, "été 1.jpg")
        assert refusal.status_code == 400 and "été 1.jpg" in refusal.text and "workspace" not in refusal.text
    assert visitor.files() == []
    (page_set,) = visitor.drop(bracket[:1])
    visitor.choose(page_set, command="correct")
    failed = visitor.finish(page_set, "run")
    assert "dark" in failed["error"] and failed["result"] is None


@pytest.mark.parametrize("changes", [{"scale": 5}, {"look": "loud"}, {"ev": "x"}, {"format": "bmp"}, {"dark": "x"}, []])
def test_bad_settings_change_nothing(visitor, bracket, changes):
    (page_set,) = visitor.drop(bracket[:1])
    assert visitor.patch(f"sets/{page_set['id']}", json=changes).status_code == 400
    assert visitor.sets() == [page_set]


def test_uploads_are_capped_whether_or_not_they_declare_a_length(visitor, monkeypatch):
    monkeypatch.setattr(routes, "MAX_FILE_BYTES", 1000)
    for content in (bytes(1001), iter([bytes(600), bytes(600)])):
        refusal = visitor.upload(content, "large.jpg")
        assert refusal.status_code == 413 and "large.jpg" in refusal.text
    assert visitor.files() == []


def test_a_full_disk_is_explained(visitor, bracket, monkeypatch):
    (page_set,) = visitor.drop(bracket[:1])
    monkeypatch.setattr(disk, "SPARE_BYTES", 10**18)
    assert "GB free" in visitor.upload(b"x", "more.jpg").text
    assert "GB free" in visitor.finish(page_set, "run")["error"]


@pytest.mark.parametrize(
    "headers",
    [{"host": "photos.test"}, {"origin": "http://photos.test"}, {"origin": "null"}, {"sec-fetch-site": "same-site"}],
)
def test_other_sites_are_refused(visitor, bracket, headers):
    assert visitor.get("state", headers=headers).status_code == 403
    assert visitor.post("photos?name=a.jpg", headers=headers, content=bracket[0].read_bytes()).status_code == 403
    assert visitor.files() == []


def test_its_own_names_are_answered(visitor):
    for host in (f"{name}:{visitor.base_url.port}" for name in ("localhost", "127.0.0.1")):
        answer = visitor.get("state", headers={"host": host, "origin": f"http://{host}"})
        assert answer.status_code == 200 and "default-src 'self'" in answer.headers["content-security-policy"]


def test_a_name_is_never_a_path(visitor, bracket, tmp_path):
    for name in ("../../outside.jpg", str(tmp_path / "outside.jpg")):
        visitor.upload(bracket[0].read_bytes(), name, "../..").raise_for_status()
    assert len(visitor.files()) == 2 and list(tmp_path.iterdir()) == [visitor.workspace.root]
    assert visitor.get(f"photos/{bracket[0].name}/thumbnail").status_code == 404


@settings(max_examples=100, derandomize=True)
@given(st.text(st.sampled_from("./\\\0 a写\ud800"), max_size=300))
def test_any_name_becomes_one_plain_file(name):
    plain = file_name(name)
    assert Path(plain).name == plain != ".." and "\0" not in plain and 0 < len(plain.encode()) <= 255


def test_a_photo_shows_the_same_view_at_every_level(tmp_path):
    Image.fromarray(np.uint8(np.dstack([*np.indices((2101, 1051)) / 9, np.zeros((2101, 1051))]))).save(
        path := tmp_path / "ramps.jpg", quality=95
    )
    photo = Photo(path.name, path, read_header(path))
    for level, size in ((3, (263, 132)), (2, (512, 263)), (1, (512, 512)), (0, (512, 512))):
        tile = np.asarray(Image.open(BytesIO(photo.tile(level, 0, 0))))
        assert tile.shape[:2] == size
        assert tile[200, 100, :2] == pytest.approx(np.array([200, 100]) * 2**level / 9, abs=3)
    photo.discard()
    assert not list(tmp_path.iterdir())


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr("superbracket.web.pyramid.TILE_SIDE", 64)
    monkeypatch.setattr("superbracket.web.pyramid.CACHED", 100_000)


@pytest.mark.usefixtures("small_tiles")
@settings(max_examples=10, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(height=st.integers(1, 700), width=st.integers(1, 700), rows=st.integers(1, 300))
@example(height=601, width=333, rows=7)
def test_each_level_is_the_mean_of_the_one_before(tmp_path_factory, height, width, rows):
    picture = np.random.default_rng(0).random((height, width, 3), np.float32)
    strips = (picture[top : top + rows] for top in range(0, height, rows))
    pyramid = Pyramid(tmp_path_factory.mktemp("levels"), strips, (height, width), np.float32)
    for level in range(len(pyramid.sizes)):
        rows_and_columns = [range(-(-side // 64)) for side in picture.shape[:2]]
        for row, column in product(*rows_and_columns):
            tile, (top, left), size = pyramid.tile(level, column, row)
            assert size == picture.shape[:2] and np.allclose(tile, picture[top : top + 64, left : left + 64], atol=1e-6)
        even = np.pad(picture, [(0, side % 2) for side in picture.shape[:2]] + [(0, 0)], "edge")
        picture = (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4
    assert (row, column) == (0, 0)


def test_a_port_in_use_is_explained(visitor):
    with pytest.raises(superbracket.SuperbracketError, match="Choose another --port"):
        serve(visitor.base_url.port, open_browser=False)


@contextmanager
def command(temporary):
    arguments = [sys.executable, "-m", "superbracket", "ui", "--no-browser", "--port", "0"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": temporary}) as ui:
        try:
            with Visitor(re.search(r"http://127\.0\.0\.1:\d+/", ui.stderr.readline())[0]) as visitor:
                yield ui, visitor
        finally:
            ui.kill()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_the_copies_go_however_the_command_is_stopped(bracket, tmp_path):
    for stop, left in ((signal.SIGKILL, 1), (signal.SIGINT, 0), (signal.SIGHUP, 0), (signal.SIGTERM, 0)):
        with command(str(tmp_path)) as (ui, visitor):
            visitor.drop(bracket[:1])
            ui.send_signal(stop)
            assert "Traceback" not in ui.communicate(timeout=30)[1]
        assert len(list(tmp_path.iterdir())) == left  # what a killed server leaves, the next one sweeps

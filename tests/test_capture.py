"""Against libgphoto2's own virtual Nikon, which is set to 1/100 s and returns one fixed picture."""

import os
import sys

import pytest
from cards import Card
from PIL import Image

from superbracket import capture
from superbracket.cli import run
from superbracket.errors import SuperbracketError
from superbracket.options import CaptureOptions


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    return Card(tmp_path_factory.mktemp("camera")).shoot(1, [1 / 100])[0]


@pytest.fixture(autouse=True)
def gphoto2(picture, monkeypatch):
    monkeypatch.setenv("VCAMERADIR", str(picture.parent))
    module = pytest.importorskip("gphoto2")
    assert os.environ["IOLIBS"].endswith("vusb"), "these tests must never fire a real camera"
    return module


def speed_of(camera):
    return camera.device.get_single_config("shutterspeed").get_value()


@pytest.fixture
def last_speed(monkeypatch):
    """The virtual camera forgets its settings on closing, so it is asked just before."""
    seen, download = [], capture.Camera.download
    monkeypatch.setattr(capture.Camera, "download", lambda camera: (seen.append(speed_of(camera)), download(camera)))
    return lambda: seen[-1]


def test_a_bracket_is_shot_around_the_metered_speed(tmp_path, picture, last_speed):
    shoot = capture.shoot_bracket(tmp_path / "new", CaptureOptions(frames=3, step=1))
    assert shoot.seconds == [0.005, 0.01, 0.02]
    assert [photo.read_bytes() for photo in shoot.photos] == [picture.read_bytes()] * 3
    assert sorted((tmp_path / "new").iterdir()) == sorted(shoot.photos)
    assert last_speed() == "0.0100s"


def test_speeds_that_the_camera_lacks_are_not_shot_twice(tmp_path):
    shoot = capture.shoot_bracket(tmp_path, CaptureOptions(frames=5, step=7))
    assert shoot.seconds == [0.0001, 0.01, 1]
    assert "only 3 of the 5" in shoot.notes[0]


def test_a_pair_by_stops(tmp_path):
    assert capture.shoot_pair(tmp_path, CaptureOptions(stops=2)).seconds == [0.01, 0.0025]


@pytest.mark.parametrize(
    ("focal_length", "seconds", "note"), [(400, 0.0025, ""), (50, 0.0012, "safe already"), (None, 0.0012, "no focal")]
)
def test_a_pair_by_focal_length(tmp_path, picture, focal_length, seconds, note):
    with Image.open(picture) as photo:
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0xA405] = focal_length or 0
        photo.save(picture, exif=exif)
    shoot = capture.shoot_pair(tmp_path)
    assert shoot.seconds == [0.01, seconds] and len(shoot.photos) == 2
    assert note in " ".join(shoot.notes) and bool(note) == bool(shoot.notes)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SuperbracketError])
def test_an_interruption_restores_the_shutter_and_keeps_the_shots(tmp_path, last_speed, stop):
    with pytest.raises(stop), capture.tethered(tmp_path) as camera:
        camera.expose(0.1)
        assert speed_of(camera) == "0.1000s"
        raise stop
    assert last_speed() == "0.0100s"
    assert len(list(tmp_path.iterdir())) == 1


def test_nothing_is_written_over_or_deleted_from_the_card(tmp_path):
    with capture.tethered(tmp_path) as camera:
        camera.expose(0.01)
        (file,) = camera.waiting[0]
        (tmp_path / file.name).write_text("an earlier capture")
        camera.download()
        assert file.name in camera.device.folder_list_files(file.folder).keys()  # noqa: SIM118, not a dict
    assert (tmp_path / file.name).read_text() == "an earlier capture"
    assert camera.shoot.photos == [tmp_path / file.name.replace(".", "-2.")]


@pytest.mark.parametrize(
    ("label", "seconds"),
    [("1/250", 0.004), ("0.0100s", 0.01), ("25/10", 2.5), ("30", 30), ("bulb", None), ("429496.7295s", None)],
)
def test_speeds_as_cameras_list_them(label, seconds):
    assert capture.seconds_of(label) == seconds


def test_the_command_merges_what_it_shot(tmp_path):
    assert run(["capture", "bracket", "-o", str(tmp_path), "--frames", "2", "--scale", "1", "--fast"]) == 0
    with Image.open(next(tmp_path.glob("*-merged.jpg"))) as merged:
        assert merged.size == (160, 120)


def test_no_process_only_downloads(tmp_path):
    assert run(["capture", "pair", "-o", str(tmp_path), "--no-process"]) == 0
    assert [path.suffix for path in tmp_path.iterdir()] == [".JPG"] * 2


@pytest.mark.parametrize("words", [["pair", "--frames", "3"], ["bracket", "--frames", "1"], ["pair", "--format", "x"]])
def test_a_mistake_shows_before_the_shutter_fires(tmp_path, words):
    assert run(["capture", *words, "-o", str(tmp_path / "new")]) == 2
    assert not (tmp_path / "new").exists()


def test_no_camera(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CAMLIBS", str(tmp_path))  # with no drivers, not even the virtual one is found
    assert run(["capture", "pair", "-o", str(tmp_path / "new")]) == 1
    assert capsys.readouterr().err.startswith("superbracket: No camera was found")
    assert not (tmp_path / "new").exists()


def test_the_extra_is_missing(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "gphoto2", None)
    assert run(["capture", "pair", "-o", str(tmp_path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert 'pip install ".[tether]"' in line

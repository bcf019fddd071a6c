"""Measuring a response, storing it, and giving it and the exposures to a merge."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from superbracket import SuperbracketError, calibrate, merge
from superbracket.colour import decode_srgb
from superbracket.demo.camera import Camera, shoot_bracket
from superbracket.demo.scene import draw_scene
from superbracket.io.write import written_by_us
from superbracket.measure.response_file import read_response

CAMERA = Camera(contrast=0.5)
CODES = np.arange(20, 236)


@pytest.fixture(scope="module")
def shoot():
    return shoot_bracket(draw_scene(480, 720), (-4, -2, 0, 2, 4), camera=CAMERA, fineness=3)


@pytest.fixture(scope="module")
def paths(shoot, tmp_path_factory):
    return shoot.save(tmp_path_factory.mktemp("bracket"))


@pytest.fixture(scope="module")
def calibration(paths):
    return calibrate(paths)


@pytest.fixture(scope="module")
def stored(calibration):
    return json.loads(calibration.response.as_json())


def worst_error(light):
    """Up to one gain."""
    ratio = light[CODES] / CAMERA.light_at(CODES / 255)
    return np.sqrt(ratio.max() / ratio.min()) - 1


def test_the_response_and_the_noise_are_the_cameras(calibration):
    assert worst_error(decode_srgb(np.arange(256) / 255)) > 0.2
    assert worst_error(calibration.response.light) < 0.02
    assert calibration.response.noise.shot == pytest.approx(0.447 / CAMERA.full_well, rel=0.4)  # of luma
    assert calibration.notes == []


def test_without_times_it_says_what_is_unknown_and_with_them_it_is_right(shoot):
    arrays = [shot.pixels for shot in shoot.shots]
    assert "up to a power" in calibrate(arrays).notes[0]
    assert worst_error(calibrate(arrays, exposures=tuple(shot.seconds for shot in shoot.shots)).response.light) < 0.02


def test_one_exposure_level_cannot_calibrate():
    shoot = shoot_bracket(draw_scene(240, 360), (0, 0, 0), fineness=2)
    for count in (1, 3):
        with pytest.raises(SuperbracketError, match="one exposure level"):
            calibrate([shot.pixels for shot in shoot.shots[:count]])


def test_a_stored_response_makes_a_single_photo_linear(calibration, shoot, paths, tmp_path):
    calibration.save(file := tmp_path / "camera.json")
    result = merge(paths[2], scale=1, response=file)
    truth = shoot.truth()
    for low, high in ((0.01, 0.03), (0.1, 0.2), (0.5, 0.7)):
        tones = (truth > low) & (truth < high)
        assert np.median(result.radiance[tones] / truth[tones]) == pytest.approx(1, abs=0.04)
    assert (result.report.response_source, result.report.notes) == ("given", [])


@pytest.mark.parametrize(("name", "light"), [("linear", 0.4), ("sRGB", 0.13287)])
@pytest.mark.parametrize("value", [np.uint8(102), np.uint16(26214), np.float32(0.4)])
def test_a_named_response_overrides_the_kind_of_data(name, light, value):
    assert merge(np.full((32, 32), value), scale=1, response=name).radiance == pytest.approx(light, rel=1e-3)


def test_files_are_ours_and_spare_all_others(calibration, paths, tmp_path):
    calibration.save(tmp_path / "r.json")
    for name in ("r.png", "r.svg"):
        calibration.plot(tmp_path / name)
    assert all(written_by_us(tmp_path / name) for name in ("r.json", "r.png", "r.svg"))
    curves = [line for line in ElementTree.parse(tmp_path / "r.svg").iter() if line.get("stroke-width") == "2"]
    assert [len(line.get("points").split()) for line in curves] == [256] * 4
    assert np.ptp(np.asarray(Image.open(tmp_path / "r.png")), axis=2).max() > 100  # coloured lines
    (tmp_path / "mine.json").write_text("{}")
    for path in (tmp_path / "mine.json", paths[0]):
        with pytest.raises(SuperbracketError, match="Cannot write"):
            calibration.save(path)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"version": 2}, "from a newer superbracket"),
        ({"version": "one"}, "damaged: its version"),
        ({"format": "report"}, "not a file from superbracket calibrate"),
        ({"light": [0, 0.6, 0.5, 1]}, "must rise"),
        ({"light": [0, 0, 0]}, "must rise"),
        ({"light": [0, float("nan"), 1]}, "damaged: its light"),
        ({"noise": {"read": 1}}, "'shot' is missing"),
    ],
)
def test_a_bad_response_file_is_refused_with_the_cause(stored, paths, tmp_path, changes, words):
    (file := tmp_path / "r.json").write_text(json.dumps(stored | changes))
    with pytest.raises(SuperbracketError, match=f"r.json: .*{words}"):
        merge(paths, response=file)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_response_file_survives_an_editor(stored, tmp_path, encoding):
    (file := tmp_path / "r.json").write_text(json.dumps(stored, indent=4), encoding, newline="\r\n")
    assert list(read_response(file).light) == stored["light"]


VALUES = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists, max_leaves=4)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(field=st.sampled_from(["version", "light", "noise", "iso", "camera"]), value=VALUES, cut=st.integers(0, 30))
def test_any_damage_gives_a_sound_response_or_a_message(stored, tmp_path_factory, field, value, cut):
    text = json.dumps(stored | {field: value})
    (file := tmp_path_factory.getbasetemp() / "damaged.json").write_text(text[:-cut] if cut > 25 else text)
    try:
        light = read_response(file).light
    except SuperbracketError as error:
        assert "damaged.json" in str(error)
    else:
        assert light[-1] == 1 and np.diff(light).min() >= 0


def test_exposures_are_binding_and_need_one_for_each_named_photo(paths):
    times = (1, 4, 16, 64, 250)
    report = merge(paths, exposures=times, reference=2, stream=True).report
    assert [16 * frame.exposure for frame in report.frames] == pytest.approx(times)
    with pytest.raises(SuperbracketError, match="has 4 for 5"):
        merge(paths, exposures=times[:4])
    with pytest.raises(SuperbracketError, match="one by one"):
        merge(paths[0].parent, exposures=times)

import re

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from superbracket import SuperbracketError
from superbracket.demo.camera import TRIPOD, Camera, gather, shoot_bracket, shoot_pair
from superbracket.demo.scene import draw_scene
from superbracket.demo.showing import demonstrate, save_shots
from superbracket.io.read import find_photos, read_header

NOISELESS = Camera(full_well=1e9, read_noise=0)


@pytest.fixture(scope="module")
def scene():
    return draw_scene(480, 720)


@settings(max_examples=6, derandomize=True, deadline=None)
@given(st.integers(1, 90), st.integers(1, 90), st.integers(0, 99))
def test_any_size_of_scene_is_finite_positive_light(height, width, seed):
    light = draw_scene(height, width, seed)
    assert (light.shape, light.dtype) == ((height, width, 3), np.float32)
    assert np.isfinite(light).all() and light.min() > 0


def test_the_scene_is_one_picture_at_every_size_and_spans_more_than_a_shot_holds(scene):
    small, shrunk = (
        cv2.resize(light, (60, 40), interpolation=cv2.INTER_AREA) for light in (draw_scene(240, 360), scene)
    )
    assert np.median(np.abs(np.log2(small / shrunk))) < 0.1
    assert np.log2(np.percentile(scene, 99) / np.percentile(scene, 1)) > 11


def test_a_shots_homography_says_where_its_pixels_lie_in_the_reference():
    rows, columns = np.mgrid[:400, :600]
    spot = np.exp(-((rows - 90.0) ** 2 + (columns - 480.0) ** 2) / 200).astype(np.float32)
    shoot = shoot_bracket(np.dstack([0.8 * spot] * 3), (0, 0, 0), camera=NOISELESS)
    for shot in shoot.shots:
        moments = cv2.moments(NOISELESS.light_at(shot.pixels[..., 1] / 255))
        x, y, w = shot.homography @ [moments["m10"], moments["m01"], moments["m00"]]
        assert (x / w, y / w) == pytest.approx((480.5 / 4 - 0.5, 90.5 / 4 - 0.5), abs=0.02)
    assert np.abs(shoot.shots[1].homography[:2, 2]).max() > 0.3


def test_noise_is_that_of_the_stated_electrons():
    shot = shoot_bracket(np.full((400, 400, 3), 0.4, np.float32), (-2,), camera=TRIPOD).shots[0]
    electrons = TRIPOD.light_at(shot.pixels / 255) * TRIPOD.full_well
    assert electrons.mean() == pytest.approx(600, rel=0.005)
    assert electrons.var() == pytest.approx(600 + TRIPOD.read_noise**2, rel=0.06)


def test_a_pair_is_a_sharp_dark_shot_and_a_smeared_bright_one(scene):
    room = np.minimum(scene, 0.9)
    dark, bright = (
        NOISELESS.light_at(shot.pixels / 255) / shot.exposure for shot in shoot_pair(room, 2, camera=NOISELESS).shots
    )
    assert np.abs(dark - gather(room, NOISELESS, 4)).mean() < 0.004
    assert bright.mean() == pytest.approx(dark.mean(), rel=0.05)
    assert np.diff(bright, axis=0).std() < 0.6 * np.diff(dark, axis=0).std()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_files_carry_their_exposure_only_when_asked(scene, tmp_path, suffix):
    shoot = shoot_bracket(scene[:64, :64], (-2, 1))
    assert [read_header(path).tags.seconds for path in shoot.save(tmp_path, suffix)] == pytest.approx([1 / 240, 1 / 30])
    assert [read_header(path).tags.seconds for path in shoot.save(tmp_path, suffix, tagged=False)] == [None, None]


def test_the_demo_gains_and_can_be_run_twice(tmp_path):
    folder, shares = tmp_path / "new" / "demo", []
    lines = demonstrate(folder, lambda _, share: shares.append(share), (160, 240))
    merged, single, _ = map(float, re.findall(r"(\S+) dB", lines[0]))
    corrected, *shots = map(float, re.findall(r"(\S+) dB", lines[1]))
    assert merged > single + 6 and corrected > max(shots) + 1
    assert shares[-1] == 1 and Image.open(folder / "merge.jpg").width > 1000
    assert len(find_photos([folder / "bracket"])) == 9
    assert demonstrate(folder, None, (160, 240)) == lines


def test_the_demo_never_writes_over_a_real_photo(scene, tmp_path):
    theirs = tmp_path / "shot-01.jpg"
    Image.new("RGB", (32, 32)).save(theirs)
    content = theirs.read_bytes()
    with pytest.raises(SuperbracketError, match="shot-01.jpg: it exists"):
        save_shots(shoot_bracket(scene[:64, :64], (0,)), tmp_path)
    assert theirs.read_bytes() == content

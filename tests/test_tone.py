import pickle
from typing import get_args

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scenes import CORNER, WALL, WINDOW, result_of, room, scene_of

from superbracket.colour import ADOBE_RGB, SRGB, decode_srgb, encode_srgb
from superbracket.frame import Tags
from superbracket.options import Look
from superbracket.tone import plan_toning

LOOKS = get_args(Look)
CODES = np.linspace(0, 1, 256)


def toned(light, look=None, ev=0.0, **fields):
    return result_of(light, **fields).photo(look, ev).astype(float)


def grey(plane):
    return np.repeat(np.asarray(plane, np.float32)[..., None], 3, axis=2)


@pytest.mark.parametrize(
    "curve", [decode_srgb(CODES), CODES**3, CODES, 0.002 + CODES**2, CODES**2 - 0.01, np.expm1(6 * CODES) / 300]
)
def test_the_reference_look_gives_back_every_code(curve):
    curves = np.stack([curve, 0.9 * curve, curve + 0.01 * CODES], axis=1).astype(np.float32)
    photo = toned(curves[None] * 250, "reference", curve=curves, white=250.0)
    assert (photo[0] == np.arange(256)[:, None]).all()


def test_the_reference_look_gives_back_16_bit_codes():
    codes = np.arange(65536)
    light = grey([(codes / 65535) ** (563 / 256)])
    photo = plan_toning(scene_of(light, primaries=ADOBE_RGB), "reference").photo(light, bits=16)
    assert (photo[0, :, 1] == codes).all()


def test_reinhard_follows_the_papers_equations():
    light = room()
    luminance = light @ SRGB.luminance
    scaled = 0.18 * luminance / np.exp(np.log(luminance).mean())
    shown = scaled * (1 + scaled / scaled.max() ** 2) / (1 + scaled)
    assert np.abs(toned(light, "reinhard") - 255 * encode_srgb(light * (shown / luminance)[..., None])).max() < 1


def test_the_natural_look_shows_window_wall_and_corner_with_their_texture():
    photo = toned(room())[..., 1]
    assert 255 > photo[WINDOW].max() > photo[WINDOW].mean() > photo[WALL].mean() + 50
    assert 100 < photo[WALL].mean() < 170
    assert photo[WALL].mean() > photo[CORNER].mean() > 25
    assert min(photo[WINDOW].std(), photo[WALL].std(), photo[CORNER].std()) > 3
    assert photo.min() < 35


def test_a_sky_has_no_halo_along_a_dark_tower():
    plane = np.full((600, 900), 2.0)
    plane[:, 400:600] = 0.02
    row = toned(grey(plane))[300, :, 1]
    for even in (row[:400], row[400:600]):
        assert np.ptp(even) <= 10  # a slow swell across the picture
        assert np.abs(even[20:] - even[:-20]).max() <= 3  # and no rim


def test_a_smooth_glow_gets_no_rings_or_steps():
    y, x = np.mgrid[-300:300, -450:450]
    light = grey(0.02 + 30 * np.exp(-np.hypot(x, y) / 50))
    row = plan_toning(scene_of(light)).photo(light, bits=16)[300, 450:, 1] / 257
    assert np.diff(row).max() < 0.1
    assert np.abs(np.diff(row, 2)).max() < 0.5


@pytest.mark.parametrize("colour", [(0.6, 0.35, 0.25), (0.2, 0.35, 0.8)], ids=["skin", "sky"])
@pytest.mark.parametrize("place", [WINDOW, WALL, CORNER])
def test_hues_are_kept(colour, place):
    light = room()
    light[place] = light[place][..., 1:2] * np.float32(colour) * 2

    def hue(rgb):
        return cv2.cvtColor(np.float32([[rgb]]), cv2.COLOR_RGB2HSV)[0, 0, 0]

    shown = toned(light)[place].mean(axis=(0, 1))
    assert abs(hue(shown) - hue(encode_srgb(np.array(colour)))) < 5


def test_a_coloured_lamp_rolls_off_to_white():
    light = room(604, 812)
    light[500:503, 400:403] = (5000, 1000, 0)
    assert toned(light)[501, 401].min() > 245


def test_light_outside_the_gamut_stays_its_colour():
    light = room()
    light[WALL] = (-0.03, 0.12, 0.06)
    red, green, blue = toned(light)[WALL].mean(axis=(0, 1))
    assert red < 2 and green > blue > 80


def test_night_stays_night():
    day, night = (toned(room(), tags=Tags(seconds=seconds, aperture=4, iso=100)) for seconds in (0.01, 120))
    assert night[WALL].mean() < day[WALL].mean() - 25


def test_a_nights_colours_are_paler():
    light = room() * np.float32([1.4, 0.9, 0.5])
    day, night = (toned(light, tags=Tags(seconds=seconds, aperture=4, iso=100))[WALL] for seconds in (0.01, 120))
    assert night[..., 2].mean() / night[..., 0].mean() > 1.03 * day[..., 2].mean() / day[..., 0].mean()


def test_a_black_backdrop_stays_black_around_a_bright_subject():
    y, x = np.mgrid[-150:150, -200:200]
    light = grey(np.where(np.hypot(x, y) < 40, 0.6, 0)) + np.random.default_rng(1).normal(2e-4, 2e-4, (300, 400, 3))
    photo = toned(light)
    assert photo[:80].mean() < 12
    assert 170 < photo[150, 200, 1] < 255


@pytest.mark.parametrize("curve", [None, np.tile(CODES[:, None] ** 3, 3)])
def test_a_scene_that_is_meant_to_be_dim_keeps_its_midtones(curve):
    as_shot, natural = (toned(room() / 8, look, curve=curve, exposed=True) for look in ("reference", "natural"))
    assert abs(np.median(natural) - np.median(as_shot)) < 15
    assert np.median(toned(room() / 8, curve=curve)) > np.median(as_shot) + 30


def test_an_underexposed_scene_is_brightened():
    assert np.abs(toned(room() / 200) - toned(room())).mean() < 15


@pytest.mark.parametrize("look", LOOKS)
def test_ev_brightens(look):
    darker, usual, brighter = (toned(room(), look, ev)[WALL].mean() for ev in (-1, 0, 1))
    assert darker + 15 < usual < brighter - 15


def test_flat_natural_and_vivid_rise_in_contrast_and_colour():
    photos = [toned(room(), look)[WALL] for look in ("flat", "natural", "vivid")]
    for measure in (lambda photo: photo[..., 1].std(), lambda photo: np.ptp(photo, axis=2).mean()):
        flat, natural, vivid = map(measure, photos)
        assert flat < natural < vivid


@pytest.mark.parametrize("look", LOOKS)
def test_the_look_does_not_depend_on_size(look):
    small, large = toned(room(600, 800), look), toned(room(1200, 1600), look)
    assert np.abs(cv2.resize(large, (800, 600), interpolation=cv2.INTER_AREA) - small).mean() < 0.5


@pytest.mark.parametrize("look", LOOKS)
def test_a_window_is_toned_as_in_the_whole(look):
    light = room()
    toning = plan_toning(scene_of(light), look)
    window = toning.photo(light[33:90, 71:180], (33, 71), light.shape[:2])
    assert np.abs(window.astype(int) - toning.photo(light)[33:90, 71:180]).max() <= 1


def test_the_unknown_power_of_an_untagged_bracket_hardly_changes_the_look():
    curve = np.tile(CODES[:, None] ** 1.8, 3)
    assert np.abs(toned(room() ** 1.4, curve=curve**1.4) - toned(room(), curve=curve)).mean() < 3


def test_absolute_units_do_not_change_the_look():
    assert np.abs(toned(room() * 3000, white=3000.0, absolute=True) - toned(room())).max() <= 1


@pytest.mark.parametrize("look", LOOKS)
def test_panorama_brackets_with_a_shared_look_agree_where_they_overlap(look, tmp_path):
    world = room(151, 400)
    world[10:20, 380:390] = 900
    left = scene_of(world[:, :260], tags=Tags(seconds=0.04))
    right = result_of(world[:, 140:] / 4, tags=Tags(seconds=0.01))
    shared = pickle.loads(pickle.dumps(plan_toning(left, look, shared=True)))
    right.save(tmp_path / "right.png", toning=shared)
    saved = cv2.imread(str(tmp_path / "right.png"), cv2.IMREAD_UNCHANGED)[:, :120, ::-1]
    np.testing.assert_allclose(saved, shared.photo(world[:, :260], bits=16)[:, 140:], rtol=0.001)


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("size", [(1, 1), (16, 16), (2, 700)])
def test_even_pictures_stay_even_and_black_stays_black(look, size):
    assert not toned(np.zeros((*size, 3)), look).any()
    photo = toned(np.full((*size, 3), 0.2), look)
    assert np.ptp(photo) <= 1 and 100 < photo.mean() < 200


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    arrays(np.float32, (5, 7, 3), elements=st.floats(-1, 1, width=32)),
    st.integers(-60, 60),
    st.sampled_from(LOOKS),
)
def test_brighter_light_never_comes_out_darker(light, stops, look):
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        toning = plan_toning(scene_of(light * np.float32(2.0**stops)), look)
    ramp = grey(np.exp2(np.linspace(-20, 20, 300) + stops)[:, None])
    codes = toning.photo(ramp, (5 * 10**8, 0), (10**9, 1))[:, 0, 1].astype(int)  # all at one place
    assert np.diff(codes).min() >= -1

"""Exposures, highlights, and the kinds of pixel that frames come in."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from brackets import (
    FINE,
    PLAIN,
    SHIFTS,
    bracket,
    disc,
    enlarged,
    error,
    exposures,
    left_out,
    painted,
    pebbles,
    room,
    seen,
    shrunk,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from photo_files import exif, save
from PIL.TiffImagePlugin import IFDRational

from superbracket import merge
from superbracket.colour import decode_srgb, encode_srgb
from superbracket.demo.camera import HAND_HELD

STOPS = (0, -2, 2, -4)
RATIOS = 2.0 ** np.array(STOPS)


def tagged(folder, frames, times, apertures=(8,) * 4, speeds=(100,) * 4):
    for n, (frame, time, aperture, iso) in enumerate(zip(frames, times, apertures, speeds, strict=True)):
        shot = {0x829A: IFDRational(round(time * 64), 6400), 0x829D: IFDRational(aperture), 0x8827: iso}
        save(folder / f"{n}.png", frame, exif=exif(shot=shot))
    return folder


@pytest.mark.parametrize("scale", [1, 2, 3, 4])
@pytest.mark.parametrize("fast", [False, True])
def test_every_scale_beats_the_reference(scale, fast):
    frames, truth = bracket(room(), STOPS), shrunk(room(), scale)
    light = merge(frames, reference=0, scale=scale, fast=fast).radiance
    assert light.shape == truth.shape
    assert error(light, truth) < error(enlarged(frames[0], scale), truth) * (1 if fast else 0.85)
    assert light[truth > 2].mean() == pytest.approx(truth[truth > 2].mean(), rel=0.08)


@pytest.mark.parametrize(
    "tags",
    [
        {"times": RATIOS},
        {"times": (0,) * 4},
        {"times": (1,) * 4},
        {"times": (1, 0.25, 0.5, 1 / 16)},
        {"times": 1 / RATIOS},
        {"times": RATIOS, "apertures": (0,) * 4, "speeds": (0,) * 4},
        {"times": (1,) * 4, "speeds": (1600, 400, 6400, 100)},
        {"times": (1,) * 4, "apertures": (4, 8, 2, 16)},
    ],
    ids=["right", "none", "equal", "one wrong", "reversed", "zeros", "iso", "aperture"],
)
def test_exposures_come_from_the_pixels(tags, tmp_path):
    result = merge(tagged(tmp_path, bracket(room(), STOPS), **tags), reference=0, fast=True, stream=True)
    assert exposures(result) == pytest.approx(RATIOS, rel=0.04)


def test_a_picture_style_is_undone(tmp_path):
    result = merge(tagged(tmp_path, bracket(room(), STOPS, camera=HAND_HELD), RATIOS), reference=0, stream=True)
    codes = np.arange(40, 240, 20)
    ratio = result.report.response[codes, 1] / HAND_HELD.light_at(codes / 255)
    assert ratio == pytest.approx(1, abs=0.06)


def test_light_that_drifts_in_colour_leaves_no_step():
    ramp = np.exp2(np.linspace(-7, 2.5, 192 * FINE, dtype=np.float32))[:, None]
    scene = pebbles() * 5 * ramp
    scene[48 * FINE : 80 * FINE] = ramp
    drifts = np.float32([(1, 1, 1), (1.1, 1, 0.9), (0.9, 1, 1.12), (1.15, 1, 0.85)])
    light = merge(bracket([scene * drift for drift in drifts], STOPS), reference=0, scale=1).radiance
    ratio = np.log(light[54:74, 30:-4].mean(axis=0) / shrunk(scene)[64, 30:-4])
    assert np.abs(ratio[8:] - ratio[:-8]).max() < 0.04 and np.abs(ratio).max() < 0.08


@pytest.mark.parametrize("fast", [False, True])
def test_what_every_frame_clips_is_white_and_brightest_and_black_stays_darkest(fast):
    scene = painted(painted(pebbles(), disc(60, 64, 15, FINE), (300, 200, 100)), disc(130, 64, 15, FINE), 0)
    light = merge(bracket(scene, STOPS), reference=0, fast=fast).radiance
    assert light[disc(60, 64, 12, 2)] == pytest.approx(16, rel=0.08)
    assert np.ptp(light[disc(60, 64, 12, 2)].mean(axis=0)) < 0.3
    assert np.abs(light[disc(130, 64, 12, 2)]).max() < 1e-3


@pytest.mark.parametrize("channels", [1, 3])
def test_an_8_bit_file_passes_through_scale_one(channels, tmp_path):
    codes = np.random.default_rng(0).integers(0, 256, (61, 103, channels), np.uint8)
    light = merge(save(tmp_path / "a.png", codes), scale=1).radiance
    assert np.abs(255 * encode_srgb(light) - codes).max() < 0.5


def test_one_frame_is_enlarged_no_worse_than_by_cubics():
    (frame,), truth = bracket(room(), (0,)), shrunk(room(), 2)
    assert error(merge([frame]).radiance, truth) < error(enlarged(frame, 2), truth)


@pytest.mark.parametrize("gain", [1e-6, 1, 5e4])
def test_float_frames_keep_their_units(gain):
    rng = np.random.default_rng(0)
    lights = [seen(room(), shift) * 2.0**stop for shift, stop in zip(SHIFTS, STOPS, strict=False)]
    frames = [np.float32(gain * (light + rng.normal(0, np.sqrt(1e-6 + 1e-4 * light)))) for light in lights]
    result = merge(frames, reference=0, scale=1)
    assert not left_out(result) and exposures(result) == pytest.approx(RATIOS, rel=0.02)
    assert error(result.radiance / gain, shrunk(room())) < error(frames[0] / gain, shrunk(room()))


@pytest.mark.parametrize("gain", [1e-6, 1, 5e4])
def test_a_float_frame_passes_through_scale_one(gain):
    light = shrunk(room()) * np.float32(gain)
    assert_allclose(merge([light], scale=1).radiance, light, rtol=1e-3, atol=1e-5 * gain)


@pytest.mark.parametrize("sun", [3e2, 3e4, 3e5])
def test_float_frames_with_an_unclipped_sun_are_aligned(sun):
    scene = painted(pebbles(), disc(50, 50, 3, FINE), sun)
    frames = [seen(scene, shift) * np.float32(2.0**stop) for shift, stop in zip(SHIFTS, (0, -2, 1), strict=False)]
    result = merge(frames, reference=0, fast=True, stream=True)
    assert np.array([frame.shift for frame in result.report.frames]) == pytest.approx(-np.array(SHIFTS[:3]), abs=0.1)
    assert exposures(result) == pytest.approx((1, 0.25, 2), rel=0.02)


@pytest.mark.parametrize(("kind", "unit", "peak"), [("float32", 1, 1e4), ("uint16", 100, 500)])
def test_a_star_field_keeps_its_faint_stars_beside_a_bright_one(kind, unit, peak):
    rng, points = np.random.default_rng(0), np.zeros((128 * FINE, 192 * FINE), np.float32)
    points[rng.integers(20, 490, 80), rng.integers(20, 740, 80)] = rng.uniform(20, 200, 80)
    points[200, 300] = 50 * peak
    sky = np.dstack([cv2.GaussianBlur(points, (0, 0), FINE) + 0.1] * 3)
    lights = [seen(sky, shift)[..., 1] * ratio for shift, ratio in zip(SHIFTS, RATIOS[:2], strict=False)]
    frames = [(unit * rng.normal(light, 0.005) + 0.5 * (unit > 1)).astype(kind) for light in lights]
    result, faint = merge(frames, reference=0, scale=1), ~disc(75, 50, 22)
    assert result.report.frames[1].shift == pytest.approx(-np.array(SHIFTS[1]), abs=0.05)
    assert exposures(result) == pytest.approx(RATIOS[:2], rel=0.02)
    light, truth = (cv2.GaussianBlur(picture, (0, 0), 3)[faint] for picture in (result.radiance, shrunk(sky)))
    assert light * (1 if kind == "float32" else 65535 / unit) == pytest.approx(truth, rel=0.06)


@pytest.mark.parametrize("stops", [(0,), (0, 0, 0), (0, -2, 1)])
def test_a_dark_subtracted_background_stays_zero_beside_a_sun(stops):
    rng = np.random.default_rng(0)
    scene = painted(painted(pebbles(), disc(96, 64, 50, FINE), 0), disc(20, 20, 3, FINE), 3e4)
    lights = [seen(scene, shift) * 2.0**stop for shift, stop in zip(SHIFTS, stops, strict=False)]
    light = merge([np.float32(rng.normal(light, 0.01)) for light in lights], reference=0).radiance
    assert abs(light[disc(96, 64, 44, 2)].mean()) < 0.0003


def test_noise_below_zero_does_not_lift_the_blacks():
    rng, scene = np.random.default_rng(0), painted(pebbles(), disc(96, 64, 30, FINE), 0)
    frames = [np.float32(seen(scene, shift) + rng.normal(0, 0.01, (128, 192, 3))) for shift in SHIFTS[:4]]
    assert abs(merge(frames, reference=0, scale=1).radiance[disc(96, 64, 25)].mean()) < 0.001


def test_grey_frames_give_grey():
    frames = [frame[..., 1] for frame in bracket(pebbles(), (0, -1, 0.5))]
    result, truth = merge(frames, reference=0), shrunk(pebbles(), 2)[..., 1]
    assert result.scene.grey and np.ptp(result.radiance, axis=2).max() < 1e-4
    assert error(result.radiance[..., 1], truth) < 0.85 * error(enlarged(frames[0], 2), truth)


def test_frames_of_different_depths_merge():
    frames = bracket(pebbles(), (0, -1, 0.5))
    mixed = [frames[0], frames[1].astype(np.uint16) * 257, decode_srgb(frames[2] / np.float32(255))]
    assert error(merge(mixed, reference=0).radiance, merge(frames, reference=0).radiance) < 2


@pytest.mark.parametrize("holed", [0, 1])
@pytest.mark.parametrize("deghost", ["auto", "off"])
def test_transparent_pixels_carry_no_weight(holed, deghost):
    frames, hole = bracket(pebbles(), (0, -1, 0.5)), disc(96, 64, 20)
    single = error(enlarged(frames[0], 2), shrunk(pebbles(), 2), disc(96, 64, 24, 2))
    frames[holed] = np.where(
        hole[..., None], np.uint8([255, 0, 255, 0]), cv2.cvtColor(frames[holed], cv2.COLOR_RGB2RGBA)
    )
    light = merge(frames, reference=0, deghost=deghost).radiance
    assert error(light, shrunk(pebbles(), 2), disc(96, 64, 24, 2)) < single


@pytest.mark.parametrize("size", [(16, 16), (1, 1), (1, 300), (300, 1), (2, 3), (49, 87)])
@pytest.mark.parametrize("code", [0, 100, 255])
def test_a_constant_stays_constant(size, code):
    light = merge([np.full((*size, 3), code, np.uint8)] * 2).radiance
    assert light.shape == (2 * size[0], 2 * size[1], 3)
    assert_allclose(light, decode_srgb(np.array(code / 255)), rtol=0.005, atol=1e-6)


@pytest.mark.parametrize("size", [(16, 16), (1, 190), (120, 2)])
def test_a_tiny_bracket_merges(size):
    frames = [frame[: size[0], : size[1]] for frame in bracket(pebbles(), (0, -1, 0.5), [(0, 0)] * 3)]
    result = merge(frames, reference=0, scale=1)
    assert not left_out(result) and error(result.radiance, enlarged(frames[0], 1)) < 6


sides = st.sampled_from([1, 2, 5, 16, 33, 49, 90])


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(
    sides, sides, st.lists(st.floats(-8, 8), min_size=1, max_size=4), st.sampled_from(["uint8", "uint16", "float32"]),
    st.integers(1, 4), st.booleans(),
)  # fmt: skip
def test_any_small_bracket_gives_finite_light_and_a_rising_response(height, width, stops, kind, scale, fast):
    lights = [shrunk(room())[:height, 60 : 60 + width] * np.float32(2**stop) for stop in stops]
    frames = lights if kind == "float32" else [(encode_srgb(x) * np.iinfo(kind).max).astype(kind) for x in lights]
    result = merge(frames, scale=scale, fast=fast)
    assert result.radiance.shape == (height * scale, width * scale, 3) and np.isfinite(result.radiance).all()
    assert np.diff(result.report.response, axis=0).min() >= 0


@settings(max_examples=5, deadline=None, derandomize=True, database=None)
@given(st.floats(0, 1), st.floats(0.5, 3))
def test_the_response_rises_under_any_style(contrast, step):
    frames = bracket(room(), (0, -step, step), camera=replace(PLAIN, contrast=contrast))
    assert np.diff(merge(frames, fast=True, stream=True).report.response, axis=0).min() >= 0


@pytest.mark.parametrize("shift", [0.8, 9])
def test_a_blown_border_that_no_shorter_exposure_saw_is_no_grey_strip(shift):
    sky = np.zeros(pebbles().shape[:2], bool)
    sky[: 40 * FINE] = True
    frames = bracket(painted(pebbles(), sky, 3), (0, -2), shifts=((0, 0), (0, shift)))
    light = merge(frames, reference=0, scale=1, exposures=(4, 1), response="srgb").radiance
    assert light[:30, 5:-5].min() > 2.4

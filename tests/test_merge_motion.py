"""Cameras and subjects that move."""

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
    left_out,
    painted,
    pebbles,
    photos,
    room,
    seen,
    shrunk,
)

from superbracket import merge
from superbracket.demo.camera import Camera, gather
from superbracket.estimate.ghosts import takeover
from superbracket.estimate.mean import Mean
from superbracket.io.read import read_frames
from superbracket.merging import estimate_frames
from superbracket.options import MergeOptions
from superbracket.tiles import Stages

WIDE = (256, 384)  # with a scene only twice as fine
CORNERS = [np.s_[:64, :64], np.s_[:64, -64:], np.s_[-64:, :64], np.s_[-64:, -64:]]


def shifts_of(result):
    return np.array([frame.shift for frame in result.report.frames])


def gain(result, frames, truth, part=np.s_[:]):
    """The reference's error over the result's."""
    return error(enlarged(frames[0], result.report.scale), truth, part) / error(result.radiance, truth, part)


def test_shifts_are_found_to_a_twentieth_of_a_pixel():
    result = merge(bracket(room(), (0, -2, 2, -4, 4)), reference=0, stream=True)
    assert shifts_of(result) == pytest.approx(-np.array(SHIFTS[:5]), abs=0.05)


def test_frames_six_stops_apart_are_aligned():
    result = merge(bracket(room(), (0, -6)), reference=0, stream=True)
    assert shifts_of(result) == pytest.approx(-np.array(SHIFTS[:2]), abs=0.25)


def test_a_shift_of_a_hundred_pixels():
    scene, moves = pebbles(WIDE, 2), [(0, 0), (100.5, 10.5), (-60.25, -70.5)]
    frames = photos([seen(scene, move, fine=2) for move in moves], (0, -1, 0.5))
    result = merge(frames, reference=0)
    assert shifts_of(result) == pytest.approx(-np.array(moves), abs=0.1)
    assert min(gain(result, frames, scene, corner) for corner in CORNERS) > 0.97


def test_a_roll_of_three_degrees_is_sharp_into_the_corners():
    scene = pebbles(WIDE, 2)
    frames = photos([seen(scene, roll=roll, fine=2) for roll in (0, 3, -3, 1.5)], (0, -1, 0.5, 0))
    result = merge(frames, reference=0)
    assert min(gain(result, frames, scene, corner) for corner in CORNERS) > 1.1


def test_barrel_distortion_is_sharp_into_the_corners():
    world = pebbles(WIDE, 2)
    offset = np.dstack(np.meshgrid(np.arange(768) - 383.5, np.arange(512) - 255.5))
    bent = offset * (0.8 + 0.08 * (offset**2).sum(axis=2, keepdims=True) / 460**2) + (383.5, 255.5)
    moves = [(0, 0), (31, 17), (-27, 22), (12, -33), (-20, -15)]
    scenes = [cv2.remap(world, np.float32(bent + move), None, cv2.INTER_LINEAR) for move in moves]
    frames = photos([gather(scene, PLAIN, 2) for scene in scenes], (0, -1, 0.5, 0, 0))
    result = merge(frames, reference=0)
    assert min(gain(result, frames, scenes[0], corner) for corner in CORNERS) > 1.05


def test_a_near_object_keeps_single_edges():
    scenes = [
        np.where(disc(96 + 4.3 * n, 64, 30, FINE)[..., None], np.roll(pebbles(seed=1), 17 * n, 1), pebbles())
        for n in (0, 1, -1, 2)
    ]
    frames = bracket(scenes, (0, -1, 0.5, 0))
    result, truth = merge(frames, reference=0), shrunk(scenes[0], 2)
    assert gain(result, frames, truth, disc(96, 64, 26, 2)) > 0.97
    assert gain(result, frames, truth, disc(96, 64, 40, 2) & ~disc(96, 64, 26, 2)) > 0.97
    assert gain(result, frames, truth, ~disc(96, 64, 45, 2)) > 1.2


@pytest.mark.parametrize("period", [6, 16, 37])
def test_no_shift_is_invented_on_a_repeating_pattern(period):
    light = np.tile(shrunk(pebbles())[:period, :period], (30, 40, 1))[:128, :192]
    result = merge(photos([light] * 3, (0, -2, 1)), reference=0, stream=True)
    assert np.abs(shifts_of(result)).max() < 0.05


@pytest.mark.parametrize("slope", [0, 0.1])
def test_a_featureless_wall_merges_unshifted(slope):
    wall = np.ones((128, 192, 3)) * (0.15 + slope * np.linspace(0, 1, 192))[:, None]
    frames = photos([wall] * 3, (0, -2, 2))
    result = merge(frames, reference=0, scale=1)
    assert not left_out(result) and np.abs(shifts_of(result)).max() < 0.25
    assert gain(result, frames, wall) > 2


def test_frames_that_are_not_aligned_stay_where_they_are():
    frames = bracket(pebbles(), (0, -1, 0.5), [(0, 0), (0.2, 0), (0, 0.2)])
    assert not shifts_of(merge(frames, align=False, stream=True)).any()


def test_a_tripod_is_told_that_it_gains_little_detail():
    def told(shifts, scale):
        notes = merge(bracket(pebbles(), (0, -1, 0.5), shifts), scale=scale, stream=True).report.notes
        return any("did not move" in note for note in notes)

    assert told([(0, 0)] * 3, 2) and not told([(0, 0)] * 3, 1) and not told(SHIFTS, 2)


def walking(scene, places, light):
    return [painted(scene, disc(x, y, 9, FINE), light) for x, y in places]


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("deghost", ["auto", "strong"])
def test_a_subject_appears_once(deghost, fast):
    places = [(40, 60), (80, 60), (120, 60), (160, 60)]
    scenes = walking(pebbles(), places, (0.5, 0.05, 0.05))
    frames = bracket(scenes, (0, -1, 0.5, 0))
    result = merge(frames, reference=0, deghost=deghost, fast=fast)
    assert min(gain(result, frames, shrunk(scenes[0], 2), disc(x, y, 12, 2)) for x, y in places) > 0.95


def test_ghosts_can_be_kept():
    scenes = walking(pebbles(), [(40, 60), (120, 60)], (0.6, 0.02, 0.02))
    red, green, _ = (
        merge(bracket(scenes, (0, 0)), reference=0, deghost="off").radiance[disc(120, 60, 6, 2)].mean(axis=0)
    )
    assert red > 2 * green


def test_a_subject_that_crosses_a_blown_window_appears_once():
    window = np.zeros((128 * FINE, 192 * FINE), bool)
    window[30 * FINE : 90 * FINE, 20 * FINE : 170 * FINE] = True
    places = [(40, 60), (75, 60), (110, 60), (145, 60)]
    scenes = walking(painted(pebbles(), window, 3), places, 0.1)
    light = merge(bracket(scenes, (0, -2, -4, 2)), reference=0, scale=1).radiance
    assert light[disc(40, 60, 6)] == pytest.approx(0.1, rel=0.15)
    for x, y in places[1:]:
        assert light[disc(x, y, 11)] == pytest.approx(3, rel=0.2)


@pytest.mark.parametrize(("shown", "taken"), [(0.03, 0), (4, 1)], ids=["crushed shade", "a twig that has moved"])
def test_a_short_frame_takes_over_a_scrap_in_a_blown_area_only_if_it_shows_that_area(shown, taken):
    scrap, ones = disc(96, 64, 1), np.ones((128, 192), np.float32)
    mean = Mean(painted(np.dstack([ones] * 3), scrap, 0.3), ones * scrap, ones, 4 * ones * scrap)
    light = painted(np.dstack([4 * ones] * 3), scrap, shown)
    assert takeover(ones * ~disc(96, 64, 3), ones, light, mean, 1)[scrap] == pytest.approx(taken)


def test_a_siemens_star_is_not_taken_for_motion():
    y, x = np.mgrid[-256:256, -384:384] + 0.5
    star = np.dstack([np.where(np.sin(48 * np.arctan2(y, x)) > 0, 0.5, 0.04)] * 3).astype(np.float32)
    frames = bracket(star, (0,) * 6)
    result = merge(frames, reference=0)
    assert result.report.ghosts.mean() < 0.01
    assert gain(result, frames, shrunk(star, 2), disc(96, 64, 40, 2)) > 1.4


def shaken(scene):
    return cv2.blur(scene, (5 * FINE + 1, 1))


def test_a_shaken_middle_frame_is_not_the_reference():
    frames = bracket([pebbles(), shaken(pebbles()), pebbles()], (-1, 0, 0.7))
    assert merge(frames, stream=True).report.reference != "array 2"


def test_the_noise_of_a_dark_frame_does_not_pass_for_sharpness():
    """A dim, soft room under a sky that only the shortest exposure holds."""
    scene = cv2.GaussianBlur(pebbles(), (0, 0), 2 * FINE)
    scene[: 48 * FINE] = 20 + 10 * scene[: 48 * FINE]
    frames = bracket(scene, (-6, -4, -2, 0), camera=Camera(full_well=1500, contrast=0))
    assert merge(frames, align=False, stream=True).report.reference in ("array 3", "array 4")


@pytest.mark.parametrize("response", ["srgb", None])
def test_a_shaken_frame_gives_its_light_but_not_its_blur(response):
    wall = disc(96, 64, 30, FINE)
    scene = painted(pebbles(), wall, 0.02)
    frames = bracket([scene, scene, shaken(scene)], (-2, -2, 1))
    sharp, everything = (4 * merge(chosen, reference=0, response=response).radiance for chosen in (frames[:2], frames))
    flat, detailed = disc(96, 64, 20, 2), ~disc(96, 64, 34, 2)
    assert everything[flat].std() < 0.8 * sharp[flat].std()
    assert error(everything, shrunk(scene, 2), detailed) < 1.05 * error(sharp, shrunk(scene, 2), detailed)


def test_a_camera_that_smooths_its_shadows_does_not_make_short_frames_count_as_shaken():
    ramp = np.geomspace(0.3, 300, 192 * FINE, dtype=np.float32)[:, None]
    frames = bracket(pebbles() * ramp, (0, -3, -6, -9))
    frames = [np.where(cv2.blur(f, (9, 9)) < 70, cv2.GaussianBlur(f, (0, 0), 0.8), f) for f in frames]
    model = estimate_frames(read_frames(frames), MergeOptions(reference=0, fast=True), Stages())[0].model
    assert len(model.shots) == 4 and max(shot.softness for shot in model.shots) < 0.05


def test_eight_very_dark_frames_beat_their_aligned_mean():
    frames = bracket(pebbles(), (-6,) * 8)
    slid = [np.float32([[1, 0, x], [0, 1, y]]) for x, y in SHIFTS]
    mean = np.mean(
        [
            cv2.warpAffine(enlarged(f, 1), m, (192, 128), flags=cv2.INTER_CUBIC)
            for f, m in zip(frames, slid, strict=True)
        ],
        0,
    )
    result, inside = merge(frames, reference=0, scale=1), np.s_[6:-6, 6:-6]
    assert not left_out(result)
    assert error(64 * result.radiance, shrunk(pebbles()), inside) < error(64 * mean, shrunk(pebbles()), inside)

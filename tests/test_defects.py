"""Stuck pixels go; stars, detail and noise stay."""

import math

import cv2
import numpy as np
import pytest
from raw_files import BLACK, GAINS, RGGB, WHITE, X_TRANS, sense

from superbracket.estimate.defects import without_stuck_pixels
from superbracket.frame import Frame, Sensor, Tags

SIDE = 120
SITES = (np.array([0, 17, 40, 61, 90, SIDE - 1]), np.array([33, 0, 41, 80, 24, SIDE - 2]))


def shoot(scenes, pattern=RGGB, stops=None):
    rng, frames = np.random.default_rng(0), []
    for scene, stop in zip(scenes, stops or [0] * len(scenes), strict=True):
        counts = sense(scene[..., None] * np.full(3, 2.0**stop), pattern, rng=rng)
        counts = counts[..., 1].copy() if pattern is None else counts
        sensor = Sensor(pattern, BLACK, WHITE, np.ones(3) if pattern is None else GAINS, np.eye(3))
        frames.append(Frame("frame", counts[..., None], Tags(seconds=2.0**stop), sensor=sensor))
    return frames


def sky(sigma=0.5):
    """Stars from faint to clipped, at all sub-pixel positions, seen through a sharp lens by square pixels."""
    rng, scene = np.random.default_rng(1), np.full((SIDE, SIDE), 0.02)
    for place in np.ndindex(8, 8):
        centre = np.multiply(place, 14) + 8 + rng.uniform(-0.5, 0.5, 2)
        edges = (np.arange(SIDE + 1) - 0.5 - centre[:, None]) / (sigma * math.sqrt(2))
        scene += 2 ** rng.uniform(-4, 3) * np.outer(*np.diff(np.vectorize(math.erf)(edges)) / 2)
    return scene


def changed_sites(frames):
    before = np.array([frame.pixels for frame in frames])
    return np.argwhere((before != [frame.pixels for frame in without_stuck_pixels(frames)]).any(axis=(0, 3))).tolist()


@pytest.mark.parametrize("pattern", [RGGB, X_TRANS, None])
@pytest.mark.parametrize("count", [1, 4])
def test_stuck_pixels_go_and_the_stars_of_a_tripod_shot_stay(pattern, count):
    clean, frames = (shoot([sky()] * count, pattern) for _ in range(2))
    sites = np.array([0, 15, 43, 57, 85, SIDE - 1]), np.array([29, 0, 44, 85, 16, SIDE - 2])
    for frame in frames:
        frame.pixels[sites] = [[WHITE], [9000], [5000], [WHITE], [4000], [WHITE]]
    assert changed_sites(frames) == np.transpose(sites).tolist()
    assert np.abs(frames[0].pixels.astype(int) - clean[0].pixels).max() < 120


@pytest.mark.parametrize("fault", [lambda counts, stop: counts + 1000 * 2**stop, lambda counts, stop: BLACK])
def test_hot_pixels_that_grow_with_time_and_dead_ones_in_a_bracket(fault):
    stops = [-3, 0, 2]
    frames = shoot([np.full((SIDE, SIDE), 0.1)] * 3, stops=stops)
    for frame, stop in zip(frames, stops, strict=True):
        frame.pixels[SITES] = fault(frame.pixels[SITES], stop)
    assert changed_sites(frames) == np.transpose(SITES).tolist()


def test_a_point_that_moves_with_the_camera_stays_however_sharp():
    scene = np.full((SIDE, SIDE), 0.02)
    scene[SITES] = 0.8
    assert changed_sites(shoot([np.roll(scene, shift, 1) for shift in (0, 3, 8)])) == []


def test_noise_texture_and_dark_specks_in_highlights_stay():
    grain = cv2.GaussianBlur(np.random.default_rng(2).lognormal(-3, 1, (400, 400)), (0, 0), 0.6)
    specks = np.full((SIDE, SIDE), 3.0)
    specks[SITES] = 0
    for scene in np.zeros((400, 400)), np.full((400, 400), 0.3), grain, cv2.GaussianBlur(specks, (0, 0), 0.5):
        assert changed_sites(shoot([scene])) == changed_sites(shoot([scene] * 3, stops=[-2, 0, 2])) == []


def test_developed_photos_are_left_alone():
    pixels = np.zeros((SIDE, SIDE, 1), np.uint16)
    pixels[SITES] = 60000
    assert changed_sites([Frame("photo", pixels)]) == []

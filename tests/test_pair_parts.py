"""The denoiser, the fusion and the paper's equations, each against a known answer."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superbracket.pair.blur import Blur
from superbracket.pair.fuse import fused
from superbracket.pair.lab import from_lab, to_lab
from superbracket.pair.mapping import match_histogram, monotone, seeded, smoothed
from superbracket.pair.polish import WIDTH, Draft, convolved, polished
from superbracket.pair.seeds import Seeds, find_seeds
from superbracket.pair.shot import PEDESTAL, binned
from superbracket.solve.denoise import denoise
from superbracket.solve.grain import Grain, measure_grain

seeded_quickly = settings(max_examples=15, derandomize=True, deadline=None)


def random(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


@seeded_quickly
@given(st.integers(1, 40), st.integers(1, 150), st.sampled_from([4, 8, 16]))
def test_without_noise_the_denoiser_changes_nothing(height, width, grids):
    picture, silent = random(height, width, 3), Grain(np.ones((3, 64)), np.full((3, 256), 1e-12))
    assert np.abs(denoise(picture, [silent, silent], grids=grids) - picture).max() < 1e-3


def test_noise_is_measured_by_level_and_removed_beside_an_edge():
    truth = np.full((200, 200, 3), 0.2, np.float32)
    truth[:, 100:] = 0.6
    sigma = np.where(truth < 0.4, 0.02, 0.035)
    noisy = (truth + np.random.default_rng(0).normal(0, sigma)).astype(np.float32)
    grain = measure_grain([noisy])
    assert np.sqrt(grain.variance[[51, 153]]) == pytest.approx([0.02, 0.035], rel=0.12)
    error = denoise(noisy, [grain]) - truth
    assert error.std() < 0.2 * sigma.mean() and np.abs(error[:, 98:102].mean(axis=0)).max() < 0.01


@pytest.mark.parametrize("most_taps", [0, 25], ids=["by spectra", "tap by tap"])
def test_blur_convolves_and_has_its_transpose(monkeypatch, most_taps):
    monkeypatch.setattr("superbracket.pair.blur.MOST_TAPS", most_taps)
    kernel, x, y = 0.1 + random(5, 5), random(32, 21, 3, seed=1), random(32, 21, 3, seed=2)
    kernel[1:4, :2] = 0
    kernel /= kernel.sum()
    blur = Blur(kernel, x.shape)
    assert np.allclose(blur(x)[2:-2, 2:-2], cv2.filter2D(x, -1, kernel[::-1, ::-1].copy())[2:-2, 2:-2], atol=1e-4)
    assert np.vdot(blur(x), y) == pytest.approx(np.vdot(x, blur(y, transposed=True)), rel=1e-4)


def test_fusion_equals_the_dense_solution():
    blur, variance, residual = Blur(random(3, 3), (8, 8)), 0.5 + random(8, 8, 3, seed=1), random(8, 8, 3, seed=2)
    usable = random(8, 8, 3, seed=3) > 0.2
    precision = usable * (1 + 20 * random(8, 8, 3, seed=4))
    view = SimpleNamespace(
        blur=blur, variance=variance, blurred_variance=blur(variance), residual=residual, usable=usable
    )
    matrix = np.array([blur(unit.reshape(8, 8, 3)).ravel() for unit in np.eye(192, dtype=np.float32)]).T
    weighted = matrix.T * precision.ravel()
    dense = np.linalg.solve(np.diag(1 / variance.ravel()) + weighted @ matrix, weighted @ residual.ravel())
    assert np.allclose(fused(view, precision, 40).ravel(), dense, atol=2e-3)


@seeded_quickly
@given(st.integers(1, 9), st.integers(1, 70))
def test_binning_averages_the_squares_of_codes(height, width):
    pixels = np.uint8(255 * random(height, width, 3))
    squares = (np.pad(pixels, [(0, height % 2), (0, width % 2), (0, 0)], "edge") / 255 + PEDESTAL) ** 2
    means = squares.reshape(len(squares) // 2, 2, -1, 2, 3).mean(axis=(1, 3))
    assert np.allclose(binned(pixels), np.sqrt(means) - PEDESTAL, atol=1e-5)


def test_a_layer_of_the_network_is_a_convolution():
    cells, layer = random(9, 13, 7) - 0.5, random(9 * 7 + 1, WIDTH, seed=1) - 0.5
    around = np.lib.stride_tricks.sliding_window_view(cells, (3, 3), (0, 1))
    expected = np.einsum("yxcij,ijco->yxo", around, layer[:-1].reshape(3, 3, 7, WIDTH)) + layer[-1]
    expected[..., 16:] = np.maximum(expected[..., 16:], 0)
    found = convolved(cells.reshape(-1, 7), layer, 13, rectified=True).reshape(9, 13, WIDTH)
    assert np.allclose(found[1:-2, 1:-1], expected[:-1], atol=1e-4)


@pytest.mark.parametrize("strength", [0, 30])
def test_polishing_makes_no_detail_out_of_noise(strength):
    sigma, clean, even = 0.01, np.full((65, 81, 3), 0.2, np.float32), np.ones((65, 81), np.float32)
    noisy = clean + np.random.default_rng(0).normal(0, sigma, clean.shape).astype(np.float32)
    change = polished(Draft(clean, noisy, clean, sigma**2 * even, strength * even, (1, 1))) - clean
    assert np.sqrt(np.mean(change[12:-12, 12:-12] ** 2)) < 0.1 * sigma


def test_lab_round_trip():
    codes = random(20, 20, 3)
    assert np.allclose(from_lab(to_lab(codes)), codes, atol=1e-4)


def test_histogram_matching_recovers_a_curve():
    source, bins = random(50_000), np.linspace(0, 1, 4096)
    assert np.abs(match_histogram(bins, source, source[::-1] ** 2) - bins**2).max() < 0.002


def test_seeds_come_from_the_largest_regions_first():
    lab = np.full((120, 200, 3), 0.01, np.float32)
    lab[:, 140:, 0] = 0.9
    seeds = find_seeds(lab - 1, lab, np.ones((120, 200), bool), 2)
    assert seeds.bright[:, 0] == pytest.approx([0.01, 0.9], abs=0.01)
    assert seeds.dark == pytest.approx(seeds.bright - 1, abs=1e-4) and seeds.erosions[0] > seeds.erosions[1] > 20


def test_a_seed_rules_near_its_colour_and_the_histogram_far_from_it():
    bins = np.linspace(0, 1, 101)
    wanted = seeded(bins, bins, Seeds(np.full((1, 3), 0.3), np.full((1, 3), 0.5), np.array([9.0])), 0, 0.02)
    assert wanted[[30, 80]] == pytest.approx([0.5, 0.8])


@seeded_quickly
@given(st.integers(0, 99), st.floats(0.01, 1e6))
def test_the_banded_solve_equals_the_dense_one_and_the_mapping_rises(seed, stiffness):
    wanted, bend = random(40, seed=seed).astype(float), np.diff(np.eye(40), 2, axis=0)
    found = smoothed(wanted, stiffness)
    assert np.allclose(found, np.linalg.solve(np.eye(40) + stiffness * bend.T @ bend, wanted), atol=1e-6)
    assert (np.diff(monotone(found)) >= 0).all() and np.array_equal(monotone(np.sort(found)), np.sort(found))

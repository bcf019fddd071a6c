"""`correct` as a whole, against what a tripod would have given."""

from functools import cache

import cv2
import numpy as np
import pytest
from pairs import NOISY, as_light, denoised_alone, lifted, psnr, room, shaken, shoot
from PIL import Image
from raw_files import sense, write_dng

import superbracket
from superbracket import SuperbracketError, correct
from superbracket.colour import encode_srgb
from superbracket.pair import fit, is_blurred_pair, restore


@cache
def plain():
    dark, bright = shoot(room())
    return dark, bright, correct(dark, bright)


def blown():
    return cv2.erode((room().min(axis=2) > 1.5).astype(np.uint8), np.ones((5, 5))) > 0


def test_it_beats_the_denoised_dark_shot_and_measures_the_shake():
    dark, _, result = plain()
    assert psnr(result.photo(), room()) > psnr(denoised_alone(dark), room()) + 1.5
    assert result.report.figures["shake_pixels"] == pytest.approx(10.6, rel=0.15)
    top, left = result.report.before_corner
    height, width, _ = result.report.before.shape
    assert np.array_equal(result.report.before, dark[top : top + height, left : left + width])
    assert np.abs(result.report.after - result.radiance[top : top + height, left : left + width]).mean() < 0.01


def test_polishing_lowers_the_error(monkeypatch):
    dark, bright, result = plain()
    monkeypatch.setattr(restore, "polished", lambda draft: draft.clean)
    assert psnr(result.photo(), room()) > psnr(correct(dark, bright).photo(), room()) + 0.1


def test_the_order_does_not_matter():
    dark, bright, result = plain()
    assert np.array_equal(correct(bright, dark).radiance, result.radiance)


@pytest.mark.parametrize("motion", [{"smear": 6, "roll": 1.5}, {"smear": 36}, {"smear": 6, "offset": (45, -25)}])
def test_roll_long_smears_and_large_shifts_past_a_clipped_lamp(motion):
    dark, bright = shoot(room(), shaken(room(), **motion))
    assert psnr(correct(dark, bright).photo(), room()) > psnr(denoised_alone(dark), room()) - 0.3


def test_a_subject_that_moved_appears_once():
    before, after = room().copy(), room().copy()
    before[90:200, 20:70] = after[90:200, 80:130] = (0.5, 0.05, 0.03)
    dark, bright = shoot(before, shaken(after, 3))
    error = correct(dark, bright).photo() / 255 - NOISY.respond(before)
    for place in (np.s_[95:195, 25:65], np.s_[95:195, 85:125]):
        assert np.abs(error[place].mean(axis=(0, 1))).max() < 0.04


def test_blur_that_is_no_shake_stays_out():
    half_out_of_focus = np.where(np.arange(360)[:, None] < 180, cv2.GaussianBlur(room(), (0, 0), 4), shaken(room(), 6))
    dark, bright = shoot(room(), half_out_of_focus)
    assert psnr(correct(dark, bright).photo(), room()) > psnr(denoised_alone(dark), room()) - 0.5


def test_the_schedule_for_large_pictures_leaves_no_seams(monkeypatch):
    monkeypatch.setattr(fit, "SMALL", 0)
    monkeypatch.setattr(fit, "WORTHWHILE", 0)
    light = room((300, 450))
    dark, bright = shoot(light)
    whole = correct(dark, bright).photo()
    monkeypatch.setattr(restore, "SECTION", 96)
    cut = correct(dark, bright).photo()
    assert psnr(whole, light) > psnr(denoised_alone(dark), light) - 0.5
    assert np.abs(cut.astype(int) - whole).mean() < 1
    assert psnr(cut, light) > psnr(whole, light) - 0.2


def test_a_large_picture_gets_a_small_ones_treatment_on_request(monkeypatch):
    dark, bright, small = plain()
    monkeypatch.setattr(fit, "SMALL", 0)
    monkeypatch.setattr(fit, "WORTHWHILE", 0)
    assert np.array_equal(correct(dark, bright, thorough=True).radiance, small.radiance)
    assert psnr(correct(dark, bright).photo(), room()) < psnr(small.photo(), room()) - 0.2
    with pytest.raises(SuperbracketError, match="thorough does not go with"):
        correct(dark, bright, thorough=True, method="paper")


@pytest.mark.parametrize("method", ["default", "paper"])
def test_highlights_are_kept_on_request(method):
    dark, bright, result = plain()
    assert result.radiance.max() == 1 and result.photo()[blown()].mean() > 253
    kept = correct(dark, bright, method=method, keep_highlights=True)
    assert np.median(kept.radiance[blown()]) > 1.1
    assert np.corrcoef(np.log(kept.radiance[blown(), 1]), np.log(room()[blown(), 1]))[0, 1] > 0.9


def test_the_papers_method_finds_the_tones():
    dark, bright, _ = plain()
    assert psnr(correct(dark, bright, method="paper").photo(), room()) > psnr(lifted(dark), room()) - 2


@pytest.mark.parametrize(
    "saved",
    [
        lambda dark, bright: (dark * np.uint16(257), bright * np.uint16(257)),
        lambda dark, bright: (as_light(dark), as_light(bright)),
        lambda dark, bright: (dark, bright[8:-8, :-16]),
        lambda dark, bright: (dark, np.rot90(bright)),
    ],
    ids=["16-bit", "float", "smaller", "turned"],
)
def test_other_forms_of_the_same_shots(saved):
    dark, bright, result = plain()
    assert psnr(correct(*saved(dark, bright)).photo(), room()) > psnr(result.photo(), room()) - 1.5


def test_grey_stays_grey():
    dark, bright, _ = plain()
    result = correct(dark[..., 1], bright[..., 1])
    assert result.scene.grey and np.ptp(result.photo(), axis=2).max() <= 1
    assert psnr(result.photo()[..., 1], room()[..., 1]) > psnr(lifted(dark[..., 1]), room()[..., 1]) + 3


def test_several_dark_shots_are_merged_in_the_first_ones_view():
    dark, bright, _ = plain()
    second = shoot(np.roll(room(), 4, axis=1), room(), seed=1)[0]
    result = correct(dark, bright, second)
    assert psnr(result.photo(), room()) > psnr(denoised_alone(dark), room())
    assert min(frame.share for frame in result.report.frames) > 0.03


def test_raw_files(tmp_path):
    light, rng = cv2.GaussianBlur(room(), (0, 0), 0.7), np.random.default_rng(0)
    dark = write_dng(tmp_path / "dark.dng", sense(light / 16, rng=rng), seconds=1 / 160)
    bright = write_dng(tmp_path / "bright.dng", sense(shaken(light), rng=rng), seconds=1 / 10)
    result = correct(bright, dark)
    photo = result.photo()
    assert [frame.exposure for frame in result.report.frames] == pytest.approx([16, 1], rel=0.2)
    assert np.sqrt(np.mean((photo / 255 - encode_srgb(light)) ** 2)) < 0.035
    assert photo[blown()].mean(axis=0).min() > 250


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("size", [(1, 1), (3, 200), (16, 16)])
def test_tiny_even_pictures_take_the_bright_colour(method, size):
    photo = correct(np.full((*size, 3), 20, np.uint8), np.full((*size, 3), 150, np.uint8), method=method).photo()
    assert np.abs(photo - 150.0).max() <= 2


def test_what_is_no_pair_is_refused_by_name(tmp_path):
    dark, bright, _ = plain()
    clouds = cv2.resize(np.random.default_rng(0).integers(60, 250, (12, 18, 3), np.uint8), (360, 240))
    for name, pixels in {"dark": dark, "again": dark, "other": clouds, "white": bright | 255}.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    for others, message in [
        ([], "two photos.*dark.png"),
        (["again"], "again.png.*equally bright.*merge"),
        (["other"], "dark.png and other.png do not show the same view"),
        (["white"], "white.png is blank"),
    ]:
        with pytest.raises(SuperbracketError, match=message):
            correct(*(tmp_path / f"{name}.png" for name in ["dark", *others]), outputs=[tmp_path / "out.png"])
    assert not (tmp_path / "out.png").exists()


def test_progress_rises_and_can_cancel():
    dark, bright, _ = plain()
    shares = []

    def watch(_, share):
        shares.append(share)
        if share > 0.6:
            raise superbracket.Cancelled

    with pytest.raises(superbracket.Cancelled):
        correct(dark, bright, progress=watch)
    assert shares == sorted(shares) and len(shares) > 5


def test_a_pair_is_told_from_a_bracket():
    dark, bright, _ = plain()
    assert is_blurred_pair(dark, bright) and is_blurred_pair(bright, dark)
    assert not is_blurred_pair(*shoot(room(), shaken(room(), 0)))
    assert not is_blurred_pair(bright, bright)

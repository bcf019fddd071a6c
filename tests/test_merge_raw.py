"""Raw brackets, from counts to colour."""

import cv2
import numpy as np
import pytest
from brackets import FINE, SHIFTS, disc, error, exposures, painted, pebbles, seen, shrunk
from raw_files import BAYER_ORDERS, BLACK, RGGB, WHITE, X_TRANS, channel_map, gain_maps, sense, write_dng

from superbracket import merge

STOPS = (0, -2, 1, 0)
SENSORS = ["RGGB", "GRBG", "GBRG", "BGGR", "X-Trans", "linear"]
GREY, RED = (96, 64), (40, 40)
CARD = painted(painted(pebbles(), disc(*GREY, 16, FINE), 0.18), disc(*RED, 16, FINE), (0.4, 0.08, 0.05))


def counts_of(scene, pattern=RGGB, stops=STOPS, shading=1, **sensor):
    rng = np.random.default_rng(0)
    lights = [seen(scene, shift) * 2.0**stop * shading for shift, stop in zip(SHIFTS, stops, strict=False)]
    return [sense(light, pattern, rng=rng, **sensor) for light in lights]


def merged(folder, counts, pattern=RGGB, stops=STOPS, scale=1, fast=False, **tags):
    paths = [
        write_dng(folder / f"{n}.dng", frame, pattern, seconds=0.01 * 2.0**stop, **tags)
        for n, (frame, stop) in enumerate(zip(counts, stops, strict=True))
    ]
    return merge(paths, reference=0, scale=scale, fast=fast)


def assert_true_colours(light, scale=1):
    assert light[disc(*GREY, 10, scale)].mean(axis=0) == pytest.approx([0.18] * 3, abs=0.003)
    assert light[disc(*RED, 10, scale)].mean(axis=0) == pytest.approx((0.4, 0.08, 0.05), abs=0.006)


@pytest.mark.parametrize("pattern", [*BAYER_ORDERS, X_TRANS, None], ids=SENSORS)
@pytest.mark.parametrize("black", [0, 512])
def test_every_sensor_gives_the_same_picture(pattern, black, tmp_path):
    result = merged(tmp_path, counts_of(CARD, pattern, black=black), pattern, scale=2, black=black)
    assert_true_colours(result.radiance, 2)
    assert exposures(result) == pytest.approx(2.0 ** np.array(STOPS), rel=0.01)
    assert error(result.radiance, shrunk(CARD, 2)) < 8


@pytest.mark.parametrize("pattern", [RGGB, X_TRANS], ids=["Bayer", "X-Trans"])
@pytest.mark.parametrize("fast", [False, True])
def test_one_mosaic_is_even_up_to_its_borders(pattern, fast, tmp_path):
    colour = np.full((66, 102, 3), (0.4, 0.2, 0.1))
    light = merged(tmp_path, [sense(colour, pattern)], pattern, (0,), fast=fast).radiance
    assert np.abs(light - colour).max() < 0.005


def test_a_monochrome_sensor(tmp_path):
    grey = np.dstack([CARD[..., 1]] * 3)
    light = merged(tmp_path, [counts[..., 1] for counts in counts_of(grey, None)], None).radiance
    assert error(light, shrunk(grey)) < error(seen(grey), shrunk(grey))


@pytest.mark.parametrize("pattern", [RGGB, None], ids=["mosaic", "linear"])
@pytest.mark.parametrize("black", [0, 512])
def test_float_counts(pattern, black, tmp_path):
    counts = [frame.astype(np.float32) for frame in counts_of(CARD, pattern, black=black)]
    assert_true_colours(merged(tmp_path, counts, pattern, black=black).radiance)


@pytest.mark.parametrize("clip", [WHITE, int(0.96 * WHITE)])
@pytest.mark.parametrize("stops", [(0,), STOPS])
@pytest.mark.parametrize("lamp", [100, 1.2])
def test_a_clipped_lamp_is_neutral_and_brightest(clip, stops, lamp, tmp_path):
    """At 1.2, only green clips."""
    scene = painted(pebbles(), disc(*GREY, 16, FINE), lamp / 2.0 ** min(stops))
    light = merged(tmp_path, counts_of(scene, stops=stops, clip=clip), stops=stops).radiance
    inside = light[disc(*GREY, 12)]
    assert (inside.max(axis=1) / inside.min(axis=1)).max() < 1.1
    assert inside.min() > 0.95 / 2.0 ** min(stops)


def test_stuck_pixels_go_and_stars_stay(tmp_path):
    scene = painted(painted(pebbles(), disc(*GREY, 40, FINE), 0.005), disc(90.5, 60.5, 0.8, FINE), 0.5)
    counts = counts_of(scene)
    for frame in counts:
        frame[70, 100] = frame[55, 105] = WHITE
    light = merged(tmp_path, counts).radiance
    assert light[disc(100, 70, 4) | disc(105, 55, 4)].max() < 0.01
    star = disc(90.5, 60.5, 4)
    assert light[star].sum() == pytest.approx(shrunk(scene)[star].sum(), rel=0.15)


@pytest.mark.parametrize("stops", [(0,), STOPS])
def test_lens_shading_is_undone(stops, tmp_path):
    y, x = np.mgrid[-1:1:13j, -1:1:17j]
    gains = np.dstack([1 + strength * (x**2 + y**2) for strength in (0.9, 0.7, 0.6)])
    full = np.stack(
        [cv2.remap(gains[..., c], *np.float32(np.mgrid[0:12:128j, 0:16:192j][::-1]), 1) for c in range(3)], 2
    )
    own = np.take_along_axis(full, channel_map(RGGB, (128, 192))[..., None], 2)[..., 0]
    counts = [np.uint16(np.rint((frame - float(BLACK)) / own + BLACK)) for frame in counts_of(CARD / 2, stops=stops)]
    tag = gain_maps((128, 192), [gains[..., c] for c in RGGB.ravel()])
    light = 2 * merged(tmp_path, counts, stops=stops, tags=[tag]).radiance
    assert_true_colours(light)
    assert light[:20, :20].mean(axis=(0, 1)) == pytest.approx(shrunk(CARD)[:20, :20].mean(axis=(0, 1)), rel=0.03)


def test_colour_fringes_are_aligned(tmp_path):
    grey, rng = pebbles((384, 576), 2)[..., 1], np.random.default_rng(0)

    def fringes(growth):
        zooms = [cv2.getRotationMatrix2D((575.5, 383.5), 0, 1 + growth * sign) for sign in (1, 0, -1)]
        planes = [cv2.warpAffine(grey, zoom, grey.shape[::-1], borderMode=cv2.BORDER_REFLECT) for zoom in zooms]
        sensed = [sense(np.dstack([seen(plane, fine=2)] * 3), rng=rng) for plane in planes]
        light = merged(tmp_path, [np.choose(channel_map(RGGB, (384, 576)), sensed)], stops=(0,)).radiance[8:-8, 8:80]
        return error(light[..., 0], light[..., 2])

    assert fringes(0.002) < 1.4 * fringes(0)


def test_cold_samples_in_a_lone_raw_leave_no_specks(tmp_path):
    (counts,) = counts_of(np.full_like(CARD, 0.002), stops=(0,), read_noise=8)
    clean = merged(tmp_path, [counts], stops=(0,)).radiance
    counts[10::21, 10::21] = BLACK - 6 * counts[::2, ::2].std()
    assert np.abs(merged(tmp_path, [counts], stops=(0,)).radiance - clean).max() < 0.003


def test_eight_frames_at_minus_eight_stops_are_aligned(tmp_path):
    result = merged(tmp_path, counts_of(pebbles(), stops=(-8,) * 8), stops=(-8,) * 8, fast=True)
    assert np.array([frame.shift for frame in result.report.frames]) == pytest.approx(-np.array(SHIFTS), abs=0.15)
    assert exposures(result) == pytest.approx([1] * 8, rel=0.03)


def test_a_burst_of_a_few_electrons_keeps_its_brightness(tmp_path):
    rng, scene = np.random.default_rng(0), pebbles() / 256
    paths = [write_dng(tmp_path / f"{n}.dng", sense(seen(scene, shift), rng=rng)) for n, shift in enumerate(SHIFTS)]
    light, inner = merge(paths, reference=0, scale=1).radiance, np.s_[8:-8, 8:-8]
    assert light[inner].mean(axis=(0, 1)) == pytest.approx(shrunk(scene)[inner].mean(axis=(0, 1)), rel=0.05)

"""Linear input: true ratios, a star's light, dark and flat frames, error bars, units and the aligned frames."""

import numpy as np
import pytest
import tifffile
from instruments import (
    PATCHES,
    SIZE,
    STARS,
    patch_means,
    read_out,
    seen,
    sixteen_bits,
    stack,
    star_field,
    star_lights,
    wedge,
)
from raw_files import BLACK, sense, write_dng

import superbracket
from superbracket import SuperbracketError, merge
from superbracket.demo.camera import TRIPOD, Shot, expose, shoot_bracket
from superbracket.demo.scene import draw_scene
from superbracket.io.read import read_frames

STOPS = (0, -3, -1.5, 2, 4, 6, 8)
TIMES = tuple(2.0**stop for stop in STOPS)
KINDS = {"float": list, "16 bits": sixteen_bits}


def saved(folder, name, frames):
    paths = tuple(folder / f"{name}{n}.tif" for n in range(len(frames)))
    for path, frame in zip(paths, frames, strict=True):
        tifffile.imwrite(path, frame)
    return paths


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{}, {"exposures": TIMES, "smoothing": 0}])
def test_grey_patches_keep_their_ratios_over_14_stops(kind, options):
    result = merge(KINDS[kind](stack(2 * wedge(), STOPS)), reference=0, **options)
    assert patch_means(result.radiance) == pytest.approx(2 * PATCHES, rel=0.01)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{}, {"exposures": TIMES}, {"smoothing": 0, "scale": 1}, {"fast": True}])
def test_a_star_keeps_its_light(kind, options):
    """The first two saturate the reference. Past the ninth, photon noise alone nears 2%."""
    result = merge(KINDS[kind](stack(star_field(), STOPS)), reference=0, **options)
    assert star_lights(result.radiance)[:9] == pytest.approx([light for *_, light in STARS[:9]], rel=0.02)


def test_undersampled_stars_stay_grey_and_keep_their_light():
    radiance = merge(stack(star_field(0.45), (0, -5, -2.5, 2, 4), shake=0), reference=0, align=False).radiance
    assert np.ptp(radiance, axis=2).max() < 1e-4 * radiance.max()
    assert star_lights(radiance)[:7] == pytest.approx([light for *_, light in STARS[:7]], rel=0.02)


def test_without_smoothing_the_noise_stays_and_with_more_it_goes():
    frames = stack(0.02 * np.ones_like(wedge()), (0, 0, 0, 0), shake=0)
    noise = [merge(frames, scale=1, smoothing=amount).radiance[8:-8, 8:-8].std() for amount in (0, 1, 10)]
    assert noise[0] == pytest.approx(frames[0].std() / 2, rel=0.15)  # that of a plain mean of four
    assert noise[0] > 1.3 * noise[1] and noise[1] > noise[2]


def test_a_stated_blur_is_undone():
    frames = stack(star_field(), (-3,) * 6)
    peaks = [merge(frames, reference=0, blur=blur).radiance.max() for blur in (0.5, 1.5)]
    assert peaks[1] > 1.2 * peaks[0]


class Microscope:
    """Its sensor has a bias with a pattern, and its optics vignette and carry dust."""

    def __init__(self):
        self.rng = rng = np.random.default_rng(0)
        y, x = np.mgrid[: SIZE[0], : SIZE[1]]
        response = (1 - 0.5 * ((x - 80) ** 2 + (y - 48) ** 2) / 8700) * (1 - 0.4 * (np.hypot(x - 50, y - 46) < 5))
        self.response = response * rng.normal(1, 0.02, SIZE)
        self.bias = 0.01 + 0.002 * rng.random(SIZE)

    def shoot(self, light):
        return read_out(self.rng, light * self.response / self.response.mean(), self.bias)


@pytest.mark.parametrize("kind", KINDS)
def test_dark_and_flat_frames_restore_the_patches(tmp_path, kind):
    camera, stored = Microscope(), KINDS[kind]
    photos = stored([camera.shoot(light * time) for light, time in zip(seen(2 * wedge(), 7), TIMES, strict=True)])
    dark = saved(tmp_path, "dark", stored([camera.shoot(0) for _ in range(9)]))
    flat = saved(tmp_path, "flat", stored([camera.shoot(0.5) for _ in range(9)]))
    result = merge(photos, reference=0, dark=dark, flat=flat, scale=1)
    # The bright patches clip in most frames, at levels that a plain division by the flat would hide.
    room = 1 if kind == "float" else 1 - camera.bias.mean()  # floats keep their units; else 1 is what saturates
    assert room * patch_means(result.radiance) == pytest.approx(2 * PATCHES, rel=0.015)
    assert result.radiance[42:52, 45:55].std() < 0.01 * result.radiance[42:52, 45:55].mean()  # under the dust
    with pytest.raises(SuperbracketError, match="dark0.tif: it is also an input"):
        merge(photos, dark=dark, outputs=[dark[0]])


def test_dark_current_is_scaled_to_each_raw_frame(tmp_path):
    rng, light = np.random.default_rng(0), np.full((64, 96, 3), 0.02)
    current = 300 * rng.random((64, 96)) * np.linspace(0, 1, 96)  # counts a second

    def shoot(name, seconds, lit):
        counts = sense(light * seconds * lit, rng=rng) + np.rint(current * seconds).astype(np.uint16)
        return write_dng(tmp_path / f"{name}{seconds}.dng", counts, seconds=seconds)

    photos, dark = [shoot("lit", time, 1) for time in (1, 2, 4)], tuple(shoot("dark", time, 0) for time in (0.5, 5))
    radiance = merge(photos, reference=0, dark=dark, scale=1, align=False).radiance
    for columns in (slice(4, 24), slice(72, 92)):
        assert radiance[4:-4, columns].mean(axis=(0, 1)) == pytest.approx([0.02] * 3, rel=0.02)
    assert read_frames(photos)[0].sensor.black == BLACK
    assert any("bias alone" in note for note in merge(photos, dark=dark[:1], align=False, stream=True).report.notes)


def test_unfit_dark_and_flat_frames_are_named(tmp_path):
    photos = stack(wedge(), (0, 1))
    small, white, black = saved(tmp_path, "f", np.float32([np.zeros(SIZE), np.ones(SIZE), np.zeros(SIZE)]))
    tifffile.imwrite(small, np.zeros((20, 20), np.float32))
    for options, words in (
        ({"dark": (small,)}, "f0.tif and array 1 differ in size"),
        ({"dark": (white,)}, "f1.tif is too bright"),
        ({"flat": (white,)}, "f1.tif is clipped"),
        ({"flat": (black,)}, "f2.tif is too dark"),
    ):
        with pytest.raises(SuperbracketError, match=words):
            merge(photos, **options)
    with pytest.raises(SuperbracketError, match="need linear photos"):
        merge([np.full((*SIZE, 3), 9, np.uint8)], dark=(black,))


LEVELS = np.float32([0.004, 0.04, 0.4])


def noisy(kind, views, stops, seed, folder):
    rng = np.random.default_rng(seed)
    lights = [light * 2.0**stop for light, stop in zip(views, stops, strict=True)]
    if kind == "float":
        return [read_out(rng, light) for light in lights]
    lights = [np.repeat(light[..., None], 3, 2) for light in lights]
    if kind == "dng":
        return [
            write_dng(folder / f"{n}.dng", sense(light, rng=rng), seconds=2.0 ** stops[n])
            for n, light in enumerate(lights)
        ]
    return [
        Shot(expose(rng, TRIPOD, light), 2.0 ** stops[n], np.eye(3)).save(folder / f"{n}.{kind}")
        for n, light in enumerate(lights)
    ]


@pytest.mark.parametrize(
    ("kind", "options"),
    [("float", {}), ("float", {"smoothing": 0}), ("float", {"method": "paper"}), ("png", {}), ("jpg", {}), ("dng", {})],
)
def test_the_stated_deviation_is_the_scatter_over_repeated_noise(tmp_path, kind, options):
    stops = (0, -2, -1, 1, 2)
    scene = np.kron(LEVELS[None], np.ones((4 * 112, 4 * 80), np.float32))
    scene[:48] = np.kron(np.random.default_rng(0).random((2, 40)), np.ones((24, 24))) ** 4  # to align by
    views = seen(scene, len(stops))
    runs = [merge(noisy(kind, views, stops, n, tmp_path), reference=0, uncertainty=n == 0, **options) for n in range(4)]
    # The variance leaves out the fitted response's error, which moves a whole patch by a few tenths of a per cent.
    patches = np.array([run.radiance.reshape(-1, 3, 160, 3) for run in runs])
    patches -= patches[:, 56:-16, :, 24:-24].mean(axis=(1, 3), keepdims=True)
    scatter = np.var(patches, axis=0, ddof=1).reshape(runs[0].radiance.shape)

    def flats(variance):
        return np.sqrt(variance[56:-16].reshape(-1, 3, 160, 3)[:, :, 24:-24].mean(axis=(0, 2)))

    assert flats(runs[0].variance) == pytest.approx(flats(scatter), rel=0.3)
    assert not runs[0].clipped[56:].any()
    assert runs[1].variance is None


def test_the_mask_marks_what_clips_in_every_frame_and_the_light_stays_the_same():
    frames = stack(3 * wedge(), (0, -1, 1, 2))
    result = merge(frames, reference=0, uncertainty=True)
    assert list(patch_means(np.dstack([result.clipped] * 2))) == [1] + [0] * 14
    assert result.variance.min() >= 0 and result.variance.max() < result.radiance.max() ** 2
    assert np.array_equal(result.radiance, merge(frames, reference=0).radiance)


def test_two_brackets_of_one_scene_agree_in_absolute_units(tmp_path):
    """They are metered two stops apart, and the lamp is in one alone."""
    scene = draw_scene(480, 900)
    results = []
    for name, part, stops in (("left", scene[:, :600], (-4, -2, 0, 2)), ("right", scene[:, 300:], (-3, -1, 1, 3))):
        paths = shoot_bracket(part, stops, fineness=3, camera=TRIPOD).save(tmp_path / name)
        results.append(merge(paths, scale=1, absolute=True, reference=2 if name == "left" else 1))
    left, right, truth = results[0].radiance[:, 100:], results[1].radiance[:, :100], scene[1::3, 301:600:3]
    shared = ((truth > 0.02) & (truth < 4)).all(axis=2)
    assert np.median(left[shared] / right[shared]) == pytest.approx(1, abs=0.01)
    # At 1/60 s, f/8 and ISO 100 a meter reads K N² / (t S) = 480 cd/m², which the camera shows as code 118.
    assert np.median(left[shared] / truth[shared]) * TRIPOD.light_at(118 / 255) == pytest.approx(480, rel=0.02)
    plain = merge(paths, scale=1, reference=1)
    assert np.abs(results[1].photo().astype(int) - plain.photo()).max() <= 1


def test_absolute_units_need_times():
    frames = stack(wedge(), (0, 1))
    with pytest.raises(SuperbracketError, match="--absolute needs exposure times"):
        merge(frames, absolute=True)
    result = merge(frames, absolute=True, exposures=(0.5, 1), reference=0)
    assert patch_means(result.radiance)[2] == pytest.approx(PATCHES[2] * 12.5 / (100 * 0.5) / 0.18, rel=0.01)
    assert any("not in true cd/m²" in note for note in result.report.notes)


def test_aligned_frames_lie_on_the_reference_and_replace_only_our_own(tmp_path):
    shoot = shoot_bracket(draw_scene(360, 540), (0, 0, -1), fineness=3)
    paths, folder = shoot.save(tmp_path, ".png"), tmp_path / "new" / "aligned"
    superbracket.merge(paths, reference=0, save_aligned=folder, stream=True)
    first, second, darker = (tifffile.imread(folder / f"{path.stem}-aligned.tif") / 257 for path in paths)
    assert np.abs(first - shoot.shots[0].pixels).max() < 0.1
    inner = np.s_[12:-12, 12:-12]
    assert np.abs(second - first)[inner].mean() < 0.3 * np.abs(shoot.shots[1].pixels - first)[inner].mean()
    assert darker[inner].mean() == pytest.approx(shoot.shots[2].pixels[inner].mean(), rel=0.05)

    merge(paths, save_aligned=folder, stream=True)
    (foreign := folder / "shot-02-aligned.tif").write_bytes(b"mine")
    with pytest.raises(SuperbracketError, match="shot-02-aligned.tif: it exists"):
        merge(paths, save_aligned=folder)
    assert foreign.read_bytes() == b"mine"

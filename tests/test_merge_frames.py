"""Which frames take part, and how the library behaves towards its caller."""

import tracemalloc

import numpy as np
import pytest
from brackets import FINE, SHIFTS, bracket, disc, error, left_out, painted, pebbles, photos, room, seen, shrunk
from photo_files import exif, save

from superbracket import merge
from superbracket.errors import SuperbracketError
from superbracket.solve import strips

STOPS = (0, -2, 2)


@pytest.fixture(scope="module")
def frames():
    return bracket(room(), STOPS)


@pytest.fixture(scope="module")
def light(frames):
    return merge(frames, reference=0).radiance


def test_arguments_as_people_write_them(frames, tmp_path):
    result = merge(frames, scale=1.0, reference=np.int64(1), fast=True, uncertainty=True, outputs=tmp_path / "a.jpg")
    assert (result.report.reference, result.scene.height) == ("array 2", len(frames[0]))
    assert (tmp_path / "a.jpg").exists() and "Only EXR files hold the uncertainty" in result.report.notes[-1]
    with pytest.raises(SuperbracketError, match="one list"):
        merge(*frames[:2])
    with pytest.raises(SuperbracketError, match="iterations does not go with the default"):
        merge(frames, iterations=3)


def stranger(seed):
    return bracket(pebbles(seed=seed), (0,))[0]


def dark_frame():
    return photos([np.zeros((128, 192, 3))], (0,))[0]


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        (lambda frames: stranger(1), "another scene"),
        (lambda frames: frames[1].copy(), "copy of array 2"),
        (lambda frames: np.zeros_like(frames[0]), "black"),
        (lambda frames: dark_frame(), "black"),
        (lambda frames: np.full_like(frames[0], 255), "white"),
        (lambda frames: np.full_like(frames[0], 128), "blank"),
        (lambda frames: stranger(1)[:9, :7], "another scene"),
        (lambda frames: np.tile(stranger(1), (8, 8, 1)), "another scene"),
    ],
    ids=["stranger", "copy", "black", "lens cap", "white", "grey", "thumbnail", "large stranger"],
)
def test_a_frame_that_does_not_belong_is_named_and_does_no_harm(frames, light, extra, reason):
    result = merge([*frames, extra(frames)], reference=0)
    assert list(left_out(result)) == ["array 4"] and reason in left_out(result)["array 4"]
    assert any("array 4" in note for note in result.report.notes)
    assert error(result.radiance, light) < 0.5


@pytest.mark.parametrize("code", [60, 255])
def test_an_icon_among_the_photos_costs_little_memory(frames, code):
    icon = (stranger(1)[:16, :16] * (code / 255)).astype(np.uint8)
    merge(frames, fast=True, stream=True)  # compiles
    tracemalloc.start()
    result = merge([*frames, icon], fast=True, stream=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert list(left_out(result)) == ["array 4"] and peak < 100e6


def test_a_frame_that_shows_only_a_small_lamp_is_not_black():
    scene = painted(pebbles(), disc(96.5, 64.5, 0.6, FINE), 500)
    result = merge(bracket(scene, (0, -4, -8, -12), [(0, 0)] * 4), reference=0, stream=True)
    assert "it is black" not in left_out(result).values()


@pytest.mark.parametrize("background", [0, 2000])
def test_a_cosmic_ray_does_not_make_the_other_frames_black_or_blank(background):
    frames = [np.uint16(background + 100 * seen(pebbles(), shift)[..., 1]) for shift in SHIFTS[:3]]
    frames[1][50, 50:53] = 65535
    assert not left_out(merge(frames, reference=0, stream=True))


def test_a_black_and_a_white_frame_are_refused():
    with pytest.raises(SuperbracketError, match="black or white.*array 1, array 2"):
        merge([np.full((32, 32, 3), code, np.uint8) for code in (0, 255)])


def test_unrelated_photos_are_refused():
    with pytest.raises(SuperbracketError, match="different scene.*array 1, array 2, array 3"):
        merge([stranger(seed) for seed in range(3)])


def test_a_reference_from_another_scene_is_refused(frames):
    with pytest.raises(SuperbracketError, match="array 4, shows another scene"):
        merge([*frames, stranger(1)], reference=3)


def test_frame_order_does_not_matter(frames):
    first, second = merge(frames), merge([frames[n] for n in (2, 0, 1)])
    assert error(first.radiance, second.radiance) < 0.05


def test_one_thread_equals_many(frames, light, monkeypatch):
    for threads in (1, 3):
        for module in ("superbracket.tiles", strips.__name__):
            monkeypatch.setattr(f"{module}.cores", lambda threads=threads: threads)
        assert np.array_equal(merge(frames, reference=0).radiance, light)


def test_a_smaller_frame_is_used(frames, light):
    result = merge([frames[0], frames[1][8:-8, 8:-8], frames[2]], reference=0)
    assert not left_out(result) and error(result.radiance, light, np.s_[32:-32, 32:-32]) < 1.5


@pytest.mark.parametrize("flag", [3, 6, 8])
def test_an_orientation_flag_that_flips_loses_no_frame(frames, light, flag, tmp_path):
    paths = [save(tmp_path / f"{n}.png", frames[n], exif=exif({0x0112: (1, flag, 1)[n]})) for n in range(3)]
    result = merge(paths, reference=0)
    assert not left_out(result) and error(result.radiance, light) < 0.5


def test_a_turned_bracket_comes_out_upright(frames, light, tmp_path):
    paths = [save(tmp_path / f"{n}.png", np.rot90(frames[n]), exif=exif({0x0112: 6})) for n in range(3)]
    assert error(merge(paths, reference=0).radiance, light) < 0.05


def test_the_library_is_silent_and_reports_progress_in_order(frames, capfd, recwarn):
    shares = []
    merge([*frames, stranger(1)], progress=lambda stage, share: shares.append(share))
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert capfd.readouterr() == ("", "") and not recwarn.list


@pytest.mark.parametrize("last", ["reading", "aligning", "solving"])
def test_the_callback_can_cancel_and_no_file_is_left(frames, last, tmp_path):
    def cancel(stage, share):
        if stage == last:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        merge(frames, progress=cancel, outputs=[tmp_path / "out.exr"])
    assert not list(tmp_path.iterdir())


def test_too_little_memory_is_refused_before_the_work(frames):
    stages = set()
    with pytest.raises(SuperbracketError, match="memory"):
        merge(frames, memory=1 << 20, progress=lambda stage, share: stages.add(stage))
    assert stages <= {"reading"}


def test_a_streamed_merge_keeps_its_budget(light):
    budget = 130 << 20
    large = photos([np.tile(shrunk(pebbles()), (3, 3, 1))] * 3, STOPS)
    tracemalloc.start()
    rows = sum(len(strip.light) for strip in merge(large, scale=4, memory=budget, stream=True).scene.strips())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert rows == 1536 and peak < budget

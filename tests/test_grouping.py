import shutil

import numpy as np
import pytest
from cards import BRACKET, Card, scenery
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from raw_files import sense, write_dng

from superbracket.batch import find_sets, patterns, shots, survey_folder
from superbracket.errors import SuperbracketError


@pytest.fixture
def card(tmp_path):
    return Card(tmp_path / "card")


def survey(folder, **options):
    return survey_folder(folder, folder / "merged", **options)


def groups(folder, **options):
    return [list(found.paths) for found in survey(folder, **options).sets]


@pytest.mark.parametrize("times", [(6, 2, 0.5), (0.5, 2, 6), (2, 0.5, 6)])
@pytest.mark.parametrize(("gap", "stamps_end"), [(0.2, False), (1, False), (3, False), (0.2, True), (1, True)])
@pytest.mark.parametrize("whole_seconds", [False, True])
def test_long_exposures_of_one_view_three_seconds_apart(tmp_path, times, gap, stamps_end, whole_seconds):
    card = Card(tmp_path, stamps_end=stamps_end, whole_seconds=whole_seconds)
    sets = [card.shoot(1, times, gap=gap, after=3) for _ in range(4)]
    assert groups(tmp_path) == sets


@pytest.mark.parametrize("single_scene", [1, 9])
def test_singles_between_sets(card, single_scene):
    sets, singles = [], []
    for _ in range(4):
        sets.append(card.shoot(1, (6, 2, 0.5), after=3))
        singles += card.shoot(single_scene, [1 / 60], after=3)
    assert groups(card.folder) == sets
    assert survey(card.folder).singles == singles


def test_clear_tags_spare_the_pixels(card, monkeypatch):
    sets = [card.shoot(n, after=4) for n in range(3)] + [card.shoot(3, gap=4, after=6) for _ in range(2)]
    monkeypatch.delattr(shots, "read_preview")
    assert groups(card.folder) == sets


def test_a_hand_takes_minutes_and_content_ends_the_set(card):
    before = card.shoot(1, [1 / 200], after=20)
    first = card.shoot(2, (1 / 500, 1 / 100, 1 / 30, 1 / 4), gap=150, after=20)
    second = card.shoot(3, (1, 4), gap=40)
    assert groups(card.folder) == [first, second]
    assert survey(card.folder).singles == before


def test_a_hand_that_alternates_dark_and_bright(card):
    paths = card.shoot(1, [2.0 ** (stop - 7) for stop in (0, -2, 2, -5, 3)], gap=20)
    assert groups(card.folder) == [paths]


def test_a_hesitation_does_not_split_a_bracket(card):
    times = [2.0**-n for n in range(10, 3, -1)]
    paths = card.shoot(1, times[:3], gap=1, after=4, metered=times[3]) + card.shoot(1, times[3:], metered=times[3])
    assert groups(card.folder) == [paths]


def test_a_second_attempt_after_a_pause_is_another_set(card):
    first = card.shoot(1, gap=5, after=90)
    second = card.shoot(1, (1 / 800, 1 / 400, 1 / 100, 1 / 50), gap=5)
    assert groups(card.folder) == [first, second]


def test_a_panorama_that_is_metered_anew_for_each_view(card):
    sets = [card.shoot(n, [time * drift for time in BRACKET], after=0.3) for n, drift in enumerate((1, 1.6, 1.25))]
    assert groups(card.folder) == sets


def test_several_frames_at_each_exposure_are_one_set(card):
    paths = card.shoot(1, [time for time in BRACKET for _ in range(3)])
    assert groups(card.folder) == [paths]


def test_a_burst_is_a_set_but_snapshots_and_a_time_lapse_are_not(card):
    burst = card.shoot(1, [1 / 100] * 5)
    card.shoot(2, [1 / 100, 1 / 125], gap=6)
    card.shoot(3, [2 ** (n / 8 - 8) for n in range(20)], gap=5)
    for scene in (4, 5, 6):
        card.shoot(scene, [1 / 100], after=1)
    assert [(found.kind, list(found.paths)) for found in survey(card.folder).sets] == [("burst", burst)]


def test_without_tags_content_and_brightness_decide(tmp_path):
    card = Card(tmp_path, tagged=False)
    sets = [card.shoot(1), card.shoot(1)]
    singles = card.shoot(2, [1]) + card.shoot(3, [1])
    sets.append(card.shoot(4, [1] * 4))
    assert groups(tmp_path) == sets
    assert survey(tmp_path).singles == singles


def test_a_featureless_bracket_goes_by_its_clock(card):
    paths = card.shoot(np.ones((120, 160, 3), np.float32), (1 / 400, 1 / 200, 1 / 25), gap=3)
    assert groups(card.folder) == [paths]


def test_a_frame_whose_flag_flipped_stays_in_its_set(card):
    paths = card.shoot(1, gap=20)
    with Image.open(paths[1]) as photo:
        exif = photo.getexif()
        exif[0x0112] = 6
        photo.save(paths[1], exif=exif)
    assert groups(card.folder) == [paths]


def test_two_cameras_at_one_moment(tmp_path):
    one, other = Card(tmp_path), Card(tmp_path, camera="Test 2")
    other.count = 10
    sets = [one.shoot(1), other.shoot(1)]
    assert groups(tmp_path) == sets


def test_folders_stay_apart_unless_the_camera_ran_on(tmp_path):
    card = Card(tmp_path / "100CANON")
    paths = card.shoot(1)
    shutil.copytree(card.folder, tmp_path / "copy")
    (tmp_path / "101CANON").mkdir()
    paths[2] = paths[2].rename(tmp_path / "101CANON" / paths[2].name)
    assert groups(tmp_path) == [paths, [tmp_path / "copy" / path.name for path in paths]]


def test_raw_and_jpeg_twins_count_once(card):
    whole, partly = card.shoot(1), card.shoot(2)
    single = card.shoot(3, [1 / 100])
    for path in whole + partly[:2] + single:
        write_dng(path.with_suffix(".DNG"), sense(0.1 * scenery(1)))
    assert groups(card.folder) == [[path.with_suffix(".DNG") for path in whole], partly]
    assert survey(card.folder).singles == single


@pytest.mark.parametrize("sky", [0, 200])
def test_only_a_blurred_bright_shot_makes_a_pair(card, sky):
    light = scenery(1, 480, 640).copy()
    light[:sky] = 2
    card.shoot(light, (1 / 100, 1 / 10), metered=1 / 10, shake=11)
    card.shoot(light[::-1].copy(), (1 / 100, 1 / 10), metered=1 / 10)
    card.shoot(light[:, ::-1].copy(), (1 / 100, 1 / 100, 1 / 10), metered=1 / 10, shake=11)
    assert [found.kind for found in survey(card.folder).sets] == ["pair", "bracket", "pair"]


def test_group_size_overrides(card):
    paths = [path for scene in range(9) for path in card.shoot(scene, [1 / 100], after=1000)]
    assert groups(card.folder, group_size=4) == [paths[:4], paths[4:8]]


def test_unreadable_files_are_listed_and_others_ignored(card):
    paths = card.shoot(1, [2.0**-n for n in range(4, 9)], gap=20)
    (card.folder / "empty.jpg").touch()
    (card.folder / "._IMG_1.jpg").write_text("resource fork")
    (card.folder / "notes.txt").write_text("notes")
    paths[1].write_bytes(paths[1].read_bytes()[:2000])
    found = survey(card.folder)
    assert [list(photos.paths) for photos in found.sets] == [paths[:1] + paths[2:]]
    assert len(found.problems) == 2 and "empty.jpg" in found.problems[0] and paths[1].name in found.problems[1]


def test_a_plain_list_in_any_order(card):
    sets = [card.shoot(1), card.shoot(2)]
    assert [list(found.paths) for found in find_sets(map(str, (sets[0] + sets[1])[::-1])).sets] == sets
    assert find_sets([]).sets == []


def test_a_folder_without_photos_is_refused(tmp_path):
    with pytest.raises(SuperbracketError, match="holds no photos"):
        survey(tmp_path)
    with pytest.raises(SuperbracketError, match="does not exist"):
        survey(tmp_path / "nowhere")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from([3, 5, 7, 9]), st.sampled_from([2 / 3, 1, 2, 3]), st.integers(1, 4), st.integers(0, 2))
def test_every_cameras_order_is_cut_into_its_rounds(frames, step, rounds, order):
    rising = [step * (n - frames // 2) for n in range(frames)]
    bracket = [rising, rising[::-1], sorted(rising, key=abs)][order]
    assert patterns.is_ladder(bracket)
    assert patterns.cycle_starts(bracket * rounds) == [frames * n for n in range(1, rounds)]

"""Saving harms nothing, whatever goes wrong, and never holds the result."""

import os
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scenes import result_of, room, scene_of

from superbracket import Cancelled, Result, SuperbracketError
from superbracket.findings import Report
from superbracket.io.write import SUFFIXES, check_outputs, outputs, written_by_us
from superbracket.scene import Strip


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def counting(scene, calls):
    return Result(replace(scene, strips=lambda: calls.append(1) or scene.strips()), Report("merge"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("out.gif", "suffix"),
        ("out", "suffix"),
        ("missing/out.jpg", "does not exist"),
        ("folder.jpg", "a folder"),
        ("theirs.jpg", "--overwrite"),
        ("empty.exr", "--overwrite"),
        ("first.jpg", "twice"),
        ("x" * 300 + ".jpg", "too long"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(tmp_path, name, cause):
    (tmp_path / "folder.jpg").mkdir()
    (tmp_path / "empty.exr").touch()
    Image.new("RGB", (8, 8)).save(tmp_path / "theirs.jpg", comment="superbracket 0.1.0")
    before, calls = contents(tmp_path), []
    with pytest.raises(SuperbracketError, match=cause) as refusal:
        counting(scene_of(room()), calls).save(tmp_path / "first.jpg", tmp_path / name)
    assert name in str(refusal.value)
    assert not calls and contents(tmp_path) == before


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() == 0, reason="permissions do not bind this user")
def test_a_read_only_folder_is_refused(tmp_path):
    tmp_path.chmod(0o555)
    with pytest.raises(SuperbracketError, match="out.jpg: Permission denied"):
        check_outputs([tmp_path / "out.jpg"])


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_an_input_is_never_replaced_under_any_name(tmp_path, link):
    source = alias = tmp_path / "in.png"
    result_of(room()).save(source)
    if link:
        link(source, alias := tmp_path / "alias.png")
    with pytest.raises(SuperbracketError, match="also an input"):
        result_of(room(), inputs=[source]).save(alias, overwrite=True)


@pytest.mark.parametrize(
    ("suffix", "size"), [(".jpg", (10, 65_501)), (".avif", (17_000, 17_000)), (".dng", (30_000, 20_000))]
)
def test_a_size_past_the_formats_limit_is_refused(tmp_path, suffix, size):
    check_outputs([tmp_path / "out.exr", tmp_path / "out.tif"], size=size)
    with pytest.raises(SuperbracketError, match="at most"):
        check_outputs([tmp_path / f"out{suffix}"], size=size)


def test_our_own_files_are_replaced_under_any_name_and_keep_their_permissions(tmp_path):
    paths = [tmp_path / f"été [1] 夜景{suffix.upper()}" for suffix in SUFFIXES]
    result_of(room(20, 30)).save(*paths)
    before = contents(tmp_path)
    paths[0].chmod(0o600)
    result_of(room(30, 20)).save(*paths)
    after = contents(tmp_path)
    assert after.keys() == before.keys() and all(after[name] != before[name] for name in after)
    assert paths[0].stat().st_mode & 0o777 == 0o600


def test_another_programs_file_is_replaced_with_overwrite(tmp_path):
    (path := tmp_path / "theirs.jpg").write_text("precious")
    result_of(room()).save(path, overwrite=True)
    assert written_by_us(path)


@pytest.mark.parametrize(
    ("text", "ours"),
    [
        ('{"version": 1, "software": "superbracket 0.1.0"}', True),
        ('{"notes": {"software": "superbracket 0.1.0"}}', False),
        ('{"software": "superbracketeer"}', False),
        ('<!doctype html><meta name="generator" content="superbracket 9.0">', True),
        ("<!doctype html><p>superbracket 0.1.0</p>", False),
    ],
)
def test_reports_are_recognised(tmp_path, text, ours):
    (tmp_path / "report").write_text(text)
    assert written_by_us(tmp_path / "report") == ours


def test_ctrl_c_leaves_no_partial_file_and_the_earlier_results_whole(tmp_path):
    paths = [tmp_path / f"out{suffix}" for suffix in SUFFIXES]
    result_of(room(20, 30)).save(*paths[::2])
    before, scene = contents(tmp_path), scene_of(room(600, 50))

    def interrupted():
        yield from list(scene.strips())[:-1]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Result(replace(scene, strips=interrupted), Report("merge")).save(*paths)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_is_named_and_harms_nothing(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    path, result = tmp_path / f"out{suffix}", result_of(np.random.default_rng(0).random((200, 200, 3)))
    result_of(room(20, 30)).save(path)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(SuperbracketError, match=f"out{suffix}: File too large"):
            result.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


def test_saving_a_solved_result_can_be_cancelled(tmp_path):
    def cancel(stage, share):
        raise Cancelled

    with pytest.raises(Cancelled):
        Result(scene_of(room()), Report("merge"), progress=cancel).solved().save(tmp_path / "out.exr")
    assert not contents(tmp_path)


def test_all_outputs_share_one_solve_and_a_solved_result_needs_no_other(tmp_path):
    result = counting(scene_of(room()), calls := [])
    result.save(*(tmp_path / f"out{suffix}" for suffix in SUFFIXES))
    assert len(calls) == 1
    assert (result.radiance == room()).all() and result.variance is None and result.clipped is None
    result.photo()
    result.save(tmp_path / "out.exr")
    assert len(calls) == 2


def test_saving_never_holds_the_result(tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "cores", lambda: 2)
    rows, count = room(100, 200), 200

    def strips():
        return (Strip(100 * n, rows.copy()) for n in range(count))

    result = Result(replace(scene_of(rows), height=100 * count, strips=strips), Report("merge"))
    paths = [tmp_path / f"out{suffix}" for suffix in (".exr", ".hdr", ".jpg", ".png", ".tif", ".dng")]
    result_of(rows).save(*paths)  # compiles
    tracemalloc.start()
    result.save(*paths)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes * count / 2


def test_importing_is_light_and_no_module_hides_a_public_name():
    script = """
import pkgutil, sys, superbracket
assert "numpy" not in sys.modules
modules = {module.name for module in pkgutil.iter_modules(superbracket.__path__)}
assert not modules & set(superbracket.__all__)
assert all(callable(getattr(superbracket, name)) for name in superbracket.__all__)
"""
    subprocess.run([sys.executable, "-c", script], check=True)

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from html.parser import HTMLParser
from urllib.parse import unquote

import numpy as np
import pytest
from cards import BRACKET, Card, scenery
from PIL import Image
from raw_files import sense, write_dng

from superbracket.batch import records, workers
from superbracket.cli import run
from superbracket.pair import fit

QUICK = ["--scale", "1", "--fast"]


@pytest.fixture
def card(tmp_path):
    card = Card(tmp_path / "card")
    card.sets = [card.shoot(1), card.shoot(2)]
    card.shoot(3, [1 / 100])
    return card


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def batch(card, out, capsys):
    def call(*words, to=out, status=0):
        assert run(["batch", str(card.folder), "-o", str(to), *QUICK, *words]) == status
        return "".join(capsys.readouterr())

    return call


def results(folder):
    paths = (path for path in folder.rglob("*.jpg") if records.STATE_FOLDER not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_a_dry_run_lists_the_sets_and_writes_nothing(batch, out):
    said = batch("--dry-run")
    assert "bracket of 3 over 4.0 stops: IMG_4.jpg IMG_5.jpg IMG_6.jpg" in said
    assert "2 sets" in said and "1 single shot" in said
    assert not out.exists()


def test_results_keep_their_subfolders_and_are_never_input(card, batch):
    Card(card.folder / "day 2").shoot(4)
    inside = card.folder / "merged"
    assert "3 made" in batch(to=inside)
    assert set(results(inside)) == {"IMG_1.jpg", "IMG_4.jpg", "day 2/IMG_1.jpg"}
    Image.new("RGB", (160, 120)).save(inside / "IMG_1.jpg")  # an editor drops our name from it
    for to in (inside, card.folder / "other"):
        assert "3 sets, and left 1 single shot" in batch("--dry-run", to=to)


@pytest.mark.parametrize("twins", [False, True])
def test_a_result_never_replaces_an_input(card, batch, twins):
    for path in list(card.folder.iterdir()) * twins:
        write_dng(path.with_suffix(".dng"), sense(0.1 * scenery(1)))
    before = results(card.folder)
    assert "also an input" in batch("--overwrite", to=card.folder, status=1)
    assert results(card.folder) == before


def test_a_second_run_redoes_only_what_changed(card, batch, out):
    assert "2 made" in batch()
    os.utime(out / "IMG_1.jpg")  # as copying it does
    assert "2 already finished" in batch("--memory", "2G")
    os.utime(card.sets[1][2])
    assert "1 already finished, 1 made" in batch()
    (out / "IMG_1.jpg").unlink()
    assert "1 made, 1 already finished" in batch()
    before = results(out)
    assert "2 made" in batch("--ev", "1")
    assert all(results(out)[name] != before[name] for name in before)


def test_thorough_redoes_the_pairs_alone(card, batch, out, monkeypatch):
    monkeypatch.setattr(fit, "SMALL", 0)
    card.shoot(scenery(4, 480, 640), (1 / 100, 1 / 10), metered=1 / 10, shake=11)
    assert "made (dark and blurred pair)" in batch()
    before = results(out)
    assert "2 already finished, 1 made" in batch("--thorough")
    assert [name for name, content in results(out).items() if content != before[name]] == ["IMG_8.jpg"]


def test_an_edited_result_is_kept(batch, out):
    batch()
    edited = (out / "IMG_1.jpg").read_bytes() + b"an edit that keeps our name in the tags"
    (out / "IMG_1.jpg").write_bytes(edited)
    said = batch("--ev", "1")
    assert "edited" in said and "1 kept, 1 made" in said
    shutil.rmtree(out / records.STATE_FOLDER)
    assert "2 kept" in batch()
    assert results(out)["IMG_1.jpg"] == edited
    assert "2 made" in batch("--overwrite")


def test_someone_elses_file_is_not_replaced(batch, out):
    out.mkdir()
    (out / "IMG_1.jpg").write_text("mine")
    assert "1 failed, 1 made" in batch(status=1)
    assert (out / "IMG_1.jpg").read_text() == "mine"


def test_a_bad_set_stops_no_other(card, batch, out):
    card.sets[0][1].write_bytes(card.sets[0][1].read_bytes()[:3000])
    said = batch(status=1)
    assert "IMG_2.jpg" in said.splitlines()[-2]
    assert set(results(out)) == {"IMG_4.jpg"}


def test_a_crash_between_the_record_and_the_result(batch, out, monkeypatch):
    batch()
    before, replace = results(out), records.Path.replace
    with monkeypatch.context() as patch:
        patch.setattr(records.Path, "replace", lambda a, b: sys.exit(9) if b.parent == out else replace(a, b))
        batch("--ev", "1", status=9)
    assert results(out) == before
    assert "2 made" in batch("--ev", "1")


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_it_picks_up_after_a_kill(card, batch, out, tmp_path):
    for scene in range(4, 9):
        card.shoot(scene)
    batch(to=tmp_path / "whole")
    with subprocess.Popen([sys.executable, "-m", "superbracket", "batch", card.folder, "-o", out, *QUICK]) as command:
        wait_for(lambda: any(out.glob("*.jpg")))
        command.kill()
    said = batch()
    assert "already finished" in said and " made" in said
    assert results(out) == results(tmp_path / "whole")
    assert {path.suffix for path in (out / records.STATE_FOLDER).iterdir()} == {".json"}


def test_the_contact_sheet_links_each_result_and_names_stay_text(card, batch, out):
    name = '<i>"#1 & 50%.jpg'
    card.sets[0][0].rename(card.folder / name)
    batch()
    tags, page = [], HTMLParser()
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.feed((out / "contact-sheet.html").read_text())
    assert {unquote(found["href"]) for tag, found in tags if tag == "a"} == {f"./{name}", "./IMG_4.jpg"}
    assert [tag for tag, _ in tags if tag in ("img", "i")] == ["img", "img"]


def test_with_the_same_look_a_panoramas_overlap_agrees(tmp_path):
    wide = scenery(5, 160, 360).copy()
    wide[:, 250:] *= 6
    wide[60:90, 300:330] = 300  # a lamp, which makes the camera meter the second view darker
    card = Card(tmp_path / "card")
    card.shoot(wide[:, :240], BRACKET, metered=1 / 100)
    card.shoot(wide[:, 120:], [seconds / 2 for seconds in BRACKET], metered=1 / 100)

    def mismatch(*words):
        assert run(["batch", str(card.folder), "-o", str(tmp_path / "out"), "--format", "png", *QUICK, *words]) == 0
        left, right = (np.asarray(Image.open(tmp_path / "out" / f"IMG_{n}.png"), float) for n in (1, 4))
        return abs(left[:, 120:].mean() / right[:, :120].mean() - 1)

    assert mismatch("--same-look") < 0.01 < mismatch()


def test_an_unreachable_scheduler(batch, out, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = batch("--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}", status=1)
    assert "Cannot reach a Dask scheduler" in said and not results(out)


def test_a_cluster_that_loses_a_worker_gives_the_local_results(card, batch, out, tmp_path):
    distributed = pytest.importorskip("distributed")
    for scene in range(4, 8):
        card.shoot(scene)
    batch(to=tmp_path / "local")
    with ExitStack() as stack:

        def start(*words):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", *words], cwd=tmp_path))
            stack.callback(process.kill)
            return process

        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        cluster = stack.enter_context(
            distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
        )
        address, scheduler = cluster.scheduler_address, cluster.scheduler
        pool = {
            name: start("dask", "worker", address, "--name", name, "--nthreads", "1", "--no-nanny", *loopback)
            for name in ("doomed", "survivor")
        }
        wait_for(lambda: len(scheduler.workers) == 2)
        command = start("superbracket", "batch", card.folder, "-o", out, "--scheduler", address, *QUICK)
        (doomed,) = (worker for worker in scheduler.workers.values() if worker.name == "doomed")
        wait_for(lambda: doomed.executing)
        pool["doomed"].kill()
        assert command.wait(200) == 0
    assert results(out) == results(tmp_path / "local")

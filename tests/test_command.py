"""The command from end to end: what it says, its exit status, and what it leaves on disk."""

import json
import os
import signal
import subprocess
import sys
import textwrap

import pytest
from cards import Card, scenery
from PIL import Image

from superbracket.cli import run
from superbracket.compiled import QUICK_LOADING

pty = pytest.importorskip("pty")


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return [path.name for path in Card(tmp_path).shoot(1)]


def python(script, **settings):
    return subprocess.Popen([sys.executable, "-c", textwrap.dedent(script)], text=True, **settings)


def test_merge_says_what_it_wrote(photos, tmp_path, capsys):
    assert run(["merge", *photos, "-o", "a.jpg", "-o", "a.exr", "--report", "a.json"]) == 0
    out, err = capsys.readouterr()
    assert not out and "\x1b" not in err and "\r" not in err
    assert all(word in err.splitlines()[-1] for word in ("Wrote a.jpg", "a.exr", "a.json", "320 × 240"))
    assert len(json.loads((tmp_path / "a.json").read_text())["frames"]) == 3

    assert run(["render", "a.exr", "-o", "b.png", "--quiet"]) == 0
    assert capsys.readouterr().err == ""
    with Image.open("b.png") as rendered:
        assert rendered.size == (320, 240)


def test_verbose_names_each_frame(photos, capsys):
    assert run(["merge", ".", "-o", "a.jpg", "--scale", "1", "--fast", "-v"]) == 0
    said = capsys.readouterr().err
    assert all(f"{name}: exposure" in said for name in photos) and "the reference" in said


def test_quiet_still_names_a_frame_that_is_left_out(photos, tmp_path, capsys):
    (tmp_path / "copy.jpg").write_bytes((tmp_path / photos[0]).read_bytes())
    assert run(["merge", *photos, "copy.jpg", "-o", "a.jpg", "--fast", "--quiet"]) == 0
    assert capsys.readouterr().err == f"Left out copy.jpg: it is a copy of {photos[0]}.\n"


def test_calibrate(photos, tmp_path, capsys):
    assert run(["calibrate", ".", "-o", "camera.json", "--plot", "camera.svg"]) == 0
    assert "Wrote camera.json" in capsys.readouterr().err and (tmp_path / "camera.svg").exists()
    merge = ["merge", ".", "-o", "a.jpg", "--fast", "--response", "camera.json"]
    assert run([*merge, "--report", "camera.json"]) == 1
    assert run([*merge, "--save-aligned", "aligned"]) == 0
    assert len(list((tmp_path / "aligned").iterdir())) >= len(photos)


def test_correct(tmp_path):
    pair = Card(tmp_path).shoot(scenery(1, 240, 320), (1 / 100, 1 / 12), metered=1 / 12, shake=5)
    assert run(["correct", *map(str, pair), "-o", str(tmp_path / "good.png")]) == 0
    with Image.open(tmp_path / "good.png") as good:
        assert good.size == (320, 240)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("merge . missing.jpg -o a.jpg", "missing.jpg"),
        ("merge -o IMG_1.jpg IMG_2.jpg IMG_3.jpg", "IMG_1.jpg"),
        ("merge . -o IMG_1.jpg --overwrite", "IMG_1.jpg"),
        ("merge . -o a.gif", "a.gif"),
        ("merge . -o a.jpg --report a.txt", "a.txt"),
        ("merge . -o a.jpg --report nowhere/a.json", "nowhere"),
        ("calibrate . -o a.txt", "a.txt"),
        ("calibrate . -o a.json --plot nowhere/a.png", "nowhere"),
        ("batch nowhere -o merged", "nowhere"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(photos, tmp_path, capsys, words, named):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert run(words.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line and "itself" not in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_fault_of_ours_has_a_traceback_only_when_asked(photos, monkeypatch, capsys):
    monkeypatch.setattr("superbracket.merging.merge", lambda *_, **__: 1 / 0)
    for flags in ([], ["-v"]):
        assert run(["merge", *photos, "-o", "a.jpg", *flags]) == 1
        said = capsys.readouterr().err
        assert "ZeroDivisionError" in said and ("Traceback" in said) == bool(flags)


def test_a_terminal_gets_a_bar_and_names_stay_text():
    script = """
        from superbracket.cli.terminal import Terminal
        terminal = Terminal()
        with terminal.progress() as progress:
            progress("solving", 0.5)
            terminal.say("[/red]:smile:.jpg")
    """
    screen, side = pty.openpty()
    assert python(script, stderr=side, env=os.environ | {"TERM": "xterm"}).wait(30) == 0
    shown = b""
    while b"\x1b[?25h" not in shown:  # the cursor comes back
        shown += os.read(screen, 1 << 16)
    assert b"50%" in shown and b"[/red]:smile:.jpg" in shown


@pytest.mark.parametrize("work", ["time.sleep(60)", "hashlib.pbkdf2_hmac('sha1', b'', b'', 10**9)"])
def test_ctrl_c_leaves_the_earlier_result_even_inside_a_long_call(tmp_path, work):
    (tmp_path / "a.jpg").write_text("earlier")
    script = f"""
        import hashlib, sys, time
        from superbracket import cli, merging
        from superbracket.io.write import atomic

        def merge(*_, **__):
            with atomic("first.jpg") as closed, atomic("a.jpg") as temporary, temporary.open("w"):
                closed.write_text("complete, but not yet in place")
                print("writing", flush=True)
                {work}

        merging.merge, sys.argv[1:] = merge, ["merge", "x.jpg", "-o", "first.jpg", "-o", "a.jpg"]
        cli.main()
    """
    with python(script, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as command:
        command.stdout.readline()
        command.send_signal(signal.SIGINT)
        assert command.communicate(timeout=30)[1] == "Interrupted.\n"
    assert command.returncode == 130
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.jpg": "earlier"}


def test_ctrl_c_inside_a_destructor_at_the_start_is_not_lost():
    script = """
        import signal, sys, time
        from superbracket import cli

        class Unlucky:
            def __del__(self):
                signal.raise_signal(signal.SIGTERM)

        def merging(*_):
            Unlucky()
            for _ in range(500):
                time.sleep(0.01)

        cli.commands.merging, sys.argv[1:] = merging, ["merge", "x.jpg", "-o", "a.jpg"]
        cli.main()
    """
    command = python(script, stderr=subprocess.PIPE)
    assert (command.communicate(timeout=30)[1], command.returncode) == ("Interrupted.\n", 130)


def test_closed_streams_do_not_fail_a_merge(photos, tmp_path):
    command = [sys.executable, "-m", "superbracket", "merge", *photos, "-o", "a.jpg", "--fast"]
    assert subprocess.run(command, preexec_fn=lambda: os.closerange(1, 3)).returncode == 0
    with Image.open(tmp_path / "a.jpg") as merged:
        assert merged.size == (320, 240)


@pytest.mark.skipif(not QUICK_LOADING, reason="this Numba loads kernels its own way")
def test_cached_kernels_load_without_the_compiler(photos):
    script = f"""
        import sys
        from superbracket.cli import run
        assert run(["merge", *{photos}, "-o", "a.jpg", "--fast", "--quiet"]) == 0
        print("numba.np.linalg" in sys.modules)
    """
    outputs = [python(script, stdout=subprocess.PIPE).communicate()[0] for _ in range(2)]
    assert outputs[1] == "False\n"


def test_the_compile_is_announced_only_when_it_happens(tmp_path):
    (tmp_path / "loops.py").write_text("from superbracket.compiled import kernel\n@kernel\ndef one():\n    return 1\n")
    script = """
        import sys, loops
        from superbracket.cli import Terminal, process
        with process.working(Terminal()):
            loops.one()
        assert "rich" not in sys.modules
    """
    first, second = (python(script, cwd=tmp_path, stderr=subprocess.PIPE).communicate()[1] for _ in range(2))
    assert first.startswith("Compiling") and len(first.splitlines()) == 1
    assert second == ""

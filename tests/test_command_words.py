"""What the command makes of its words. Nothing here merges."""

import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from superbracket.cli import grammar, run, values
from superbracket.cli.flags import filled
from superbracket.cli.terminal import printable
from superbracket.errors import OptionError
from superbracket.options import BatchOptions, CaptureOptions, CorrectOptions, MergeOptions, OutputOptions


def merge_words(*words):
    return grammar.parse(["merge", "a.jpg", *words, "-o", "out.jpg"])[1]


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [
        ("1/250,0.004,2s", (0.004, 0.004, 2)),
        ('1/250s, 1/4 s, 2"', (0.004, 0.25, 2)),
        ("1/250 sec; .5; 4 Seconds", (0.004, 0.5, 4)),
        ("1/250 1/4 2", (0.004, 0.25, 2)),
        ('0"5,1"6,2″', (0.5, 1.6, 2)),
        ("4ms,250µs,1e-3,2min", (0.004, 0.00025, 0.001, 120)),
        ("[0.1, 0.2],", (0.1, 0.2)),
        ("1,2,10,0.5", (1, 2, 10, 0.5)),
        ("1/2.5,1/250th", (0.4, 0.004)),
    ],
)
def test_exposures_as_people_type_them(typed, seconds):
    for words in ([typed], typed.split()):  # with and without quotes
        arguments = merge_words("--exposures", *words, "b.jpg")
        assert filled(MergeOptions, arguments).exposures == pytest.approx(seconds)
        assert arguments.photos == [Path("a.jpg"), Path("b.jpg")]


@pytest.mark.parametrize("typed", ["0,5", "1,0,25", "1,5;3", "1,5 2,5", "1,05", "1/1,000"])
def test_a_decimal_comma_is_never_guessed(typed):
    with pytest.raises(OptionError, match="decimal sign"):
        merge_words("--exposures", typed)


@pytest.mark.parametrize("typed", ["", "0", "1/0", "1,,2", "fast", "1,-2", "nan", "1/2/3", "1e999"])
def test_senseless_exposures(typed):
    with pytest.raises(OptionError, match="exposure"):
        filled(MergeOptions, merge_words("--exposures", typed))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(1e-6, 1e4), min_size=1), st.sampled_from([",", ", ", " ", "; "]))
def test_printed_numbers_read_back(times, separator):
    assert values.exposures(separator.join(map(str, times))) == tuple(times)


def test_flags_fill_the_options():
    words = "--no-align --memory 1.5GB --scale 3 --look Vivid --ev -1/3 --dark d1 d2 --gain-map --blur 1.5"
    arguments = merge_words(*words.split())
    expected = MergeOptions(align=False, memory=3 << 29, scale=3, dark=(Path("d1"), Path("d2")), blur=1.5)
    assert filled(MergeOptions, arguments) == expected
    assert filled(OutputOptions, arguments) == OutputOptions(look="vivid", ev=-1 / 3, gain_map=True)
    assert filled(MergeOptions, merge_words()) == MergeOptions()


@pytest.mark.parametrize(
    ("verb", "options"),
    [("merge", MergeOptions), ("correct", CorrectOptions), ("render", OutputOptions)]
    + [("batch", BatchOptions), ("capture", CaptureOptions)],
)
def test_every_option_has_a_flag(verb, options, capsys):
    assert run([verb, "--help-all"]) == 0
    shown = capsys.readouterr().out.replace("--no-", "--")
    assert all(f"--{field.name.replace('_', '-')} " in shown.replace("\n", " ") for field in fields(options))


@pytest.mark.parametrize(
    "words",
    ["frobnicate", "merge", "merge a.jpg", "merge a -o b --scale 5", "merge a -o b --memory 4", "ui --port 70000"]
    + ["merge a -o b --fast --method paper", "merge a -o b --ev nan", "merge a -o b --sca 2", "-q merge a -o b"],
)
def test_wrong_usage_is_one_line_and_status_two(words, capsys):
    assert run(words.split()) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.parametrize("verb", grammar.VERBS)
def test_the_examples_in_the_help_are_valid(verb):
    for example in grammar.VERBS[verb].examples:
        assert grammar.parse(example.partition(" >")[0].split())[0] is grammar.VERBS[verb].command


def test_help_loads_nothing_heavy():
    script = "import sys; from superbracket.cli import run; run(['merge', '-h']); run([]); print(*sys.modules)"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "examples:" in said
    assert not {"numpy", "numba", "cv2", "rich"} & set(said.split())


def test_bash_completes_a_flag(capsys):
    assert run(["completion", "bash"]) == 0
    ask = "COMP_WORDS=(superbracket merge --sca); COMP_CWORD=2; _shtab_superbracket; echo $COMPREPLY"
    script = f"{capsys.readouterr().out}\n{ask}"
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout.strip() == "--scale"


def test_names_cannot_steer_the_terminal():
    assert printable("é 写真 [red]\x1b[2J\n\udcff") == r"é 写真 [red]\x1b[2J\n\udcff"

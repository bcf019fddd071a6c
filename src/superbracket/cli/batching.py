"""The batch command: what it found, what became of each set, and what went wrong."""

from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import SuperbracketError
from ..options import BatchOptions, MergeOptions, OutputOptions
from .flags import filled
from .process import imports_are_done, working
from .terminal import Terminal, counted

if TYPE_CHECKING:
    from ..batch import Survey

Settings = tuple[BatchOptions, MergeOptions, OutputOptions]


def batch(arguments: Namespace, terminal: Terminal) -> None:
    settings = filled(BatchOptions, arguments), filled(MergeOptions, arguments), filled(OutputOptions, arguments)
    folder, results = arguments.folder, arguments.output
    from ..batch import survey_folder

    imports_are_done()
    with terminal.progress() as progress:
        survey = survey_folder(folder, results, group_size=settings[0].group_size, progress=progress)
    if arguments.dry_run:
        list_sets(survey, folder, terminal)
    sets, singles = counted(len(survey.sets), "set"), counted(len(survey.singles), "single shot")
    terminal.say(f"Found {sets}, and left {singles} alone.")
    problems = survey.problems + ([] if arguments.dry_run else finish(survey, folder, results, settings, terminal))
    for problem in problems:
        terminal.warn(problem)
    if problems:
        raise SuperbracketError(f"{counted(len(problems), 'problem')}, listed above")


def list_sets(survey: "Survey", folder: Path, terminal: Terminal) -> None:
    for found in survey.sets:
        terminal.answer(f"{found.summary}: {' '.join(str(path.relative_to(folder)) for path in found.paths)}")
    for single in survey.singles:
        terminal.detail(f"single: {single.relative_to(folder)}")


def finish(survey: "Survey", folder: Path, results: Path, settings: Settings, terminal: Terminal) -> list[str]:
    """Returns a line for each set that failed."""
    from ..batch import running, sheet
    from ..batch.jobs import Outcome, State

    def announce(outcome: Outcome) -> None:
        show = terminal.detail if outcome.state is State.FINISHED else terminal.say
        show(f"{outcome.path}: {outcome.state} ({outcome.photos.summary})")
        if outcome.state is not State.FAILED and (outcome.state is not State.FINISHED or terminal.verbose):
            terminal.notes(outcome.notes, f"{outcome.path}: " if terminal.quiet else "  ")

    with working(terminal, time_left=True) as progress:
        outcomes = running.run(survey, folder, results, *settings, progress=progress, announce=announce)
    counts = Counter(outcome.state for outcome in outcomes)
    tally = ", ".join(f"{count:,} {state}" for state, count in counts.items()) or "Nothing made"
    terminal.say(f"{tally}. See {results / sheet.NAME}")
    return [f"{bad.path} failed: {' '.join(bad.notes)}" for bad in outcomes if bad.state is State.FAILED]

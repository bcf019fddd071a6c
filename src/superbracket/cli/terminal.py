"""Everything that the user reads. Plain lines need no library; only the bar on a terminal loads rich."""

import re
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import SuperbracketError, explain
from ..version import NAME

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

    from ..tiles import Progress

# Control codes, marks that reorder text, and the bytes of a file name that are not UTF-8.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def readable(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


@dataclass
class Terminal:
    quiet: bool = False
    verbose: bool = False
    bar: "Bar | None" = None
    began: float = field(default_factory=time.perf_counter)

    def answer(self, line: str) -> None:
        """What was asked for, on standard output."""
        print(printable(line), flush=True)

    def warn(self, line: str) -> None:
        if self.bar:
            self.bar.console.out(printable(line), highlight=False)
        else:
            print(printable(line), file=sys.stderr)

    def say(self, line: str) -> None:
        if not self.quiet:
            self.warn(line)

    def detail(self, line: str) -> None:
        if self.verbose:
            self.warn(line)

    def notes(self, notes: Sequence[str], about: str = "") -> None:
        """A frame that was left out is named even when quiet: the result is not made of what was asked for."""
        from ..findings import LEFT_OUT  # it loads NumPy, which help and usage errors do without

        for note in notes:
            (self.warn if note.startswith(LEFT_OUT) else self.say)(about + note)

    def wrote(self, paths: Sequence[Path], what: str = "") -> None:
        files = ", ".join(f"{path} ({readable(path.stat().st_size)})" for path in paths)
        self.say(f"Wrote {files}{what and ': '}{what}, in {time.perf_counter() - self.began:.1f} s.")

    def interrupted(self) -> None:
        self.remove_bar()
        self.warn("Interrupted.")

    def failed(self, error: Exception) -> None:
        if self.verbose and not isinstance(error, SuperbracketError):
            for line in "".join(traceback.format_exception(error)).splitlines():
                self.warn(line)
        self.warn(f"{NAME}: {explain(error)}")

    @contextmanager
    def progress(self, *, time_left: bool = False) -> Iterator["Progress | None"]:
        """A callback that moves a bar, or None where nobody watches."""
        if self.quiet or not sys.stderr.isatty():
            yield None
            return
        from rich.console import Console
        from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
        from rich.progress import Progress as Bar

        columns = [TextColumn("{task.description:<20}", markup=False), BarColumn(), TaskProgressColumn()]
        left = [TimeRemainingColumn(), TextColumn("left")] if time_left else []
        bar = self.bar = Bar(*columns, *left, console=Console(stderr=True), transient=True, redirect_stdout=False)
        task = bar.add_task("Starting", total=1)
        bar.start()
        try:
            yield lambda stage, share: bar.update(task, completed=share, description=printable(stage).capitalize())
        finally:
            self.remove_bar()

    def remove_bar(self) -> None:
        bar, self.bar = self.bar, None
        if bar:
            bar.stop()

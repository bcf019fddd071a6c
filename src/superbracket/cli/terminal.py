"""Everything that the user reads. Plain lines need no library; only the bar on a terminal loads rich."""

import sys
import traceback
from dataclasses import dataclass

from ..errors import SuperbracketError


@dataclass
class Terminal:
    quiet: bool = False
    verbose: bool = False

    def say(self, line: str) -> None:
        print(line, file=sys.stderr)

    def detail(self, line: str) -> None:
        if self.verbose:
            self.say(line)

    def interrupted(self) -> None:
        self.say("Interrupted.")

    def failed(self, error: Exception) -> None:
        if self.verbose or not isinstance(error, SuperbracketError):
            traceback.print_exception(error)
        self.say(f"superbracket: {error}")

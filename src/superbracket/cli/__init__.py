"""The command line: `grammar` reads the words, `commands` does the work, `terminal` tells the user."""

import sys
from collections.abc import Sequence
from typing import NoReturn

from ..errors import OptionError
from . import grammar, process
from .process import Status
from .terminal import Terminal


def main() -> NoReturn:
    """The program: `run`, in a process that is set up for one short job."""
    process.prepare()
    process.leave(run(sys.argv[1:]))


def run(words: Sequence[str]) -> int:
    """Carry out one command line, and return its exit status."""
    terminal = Terminal()
    try:
        command, arguments = grammar.parse(words)
        terminal = Terminal(quiet=arguments.quiet, verbose=arguments.verbose)
        command(arguments, terminal)
    except SystemExit as stop:  # argparse has shown the help
        return int(stop.code or Status.DONE)
    except KeyboardInterrupt:
        terminal.interrupted()
        return Status.INTERRUPTED
    except BrokenPipeError:  # as in `batch --dry-run | head`
        return Status.FAILED
    except Exception as error:
        terminal.failed(error)
        return Status.USAGE if isinstance(error, OptionError) else Status.FAILED
    return Status.DONE

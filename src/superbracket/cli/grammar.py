"""Which words the command takes."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from ..options import CorrectOptions, MergeOptions, OutputOptions
from . import commands
from .flags import add_flags


def parse(words: Sequence[str]):
    parser = ArgumentParser(prog="superbracket")
    verbs = parser.add_subparsers(required=True, dest="verb")
    for name, options in (("merge", MergeOptions), ("correct", CorrectOptions)):
        verb = verbs.add_parser(name)
        verb.add_argument("photos", nargs="+", type=Path)
        verb.add_argument("-o", "--output", dest="outputs", action="append", type=Path, required=True)
        verb.add_argument("--report", type=Path)
        verb.add_argument("-q", "--quiet", action="store_true")
        verb.add_argument("-v", "--verbose", action="store_true")
        for group in (options, OutputOptions):
            add_flags(verb, group, [field.name for field in fields(group)], "--help" in words)
    arguments = parser.parse_args(words)
    return getattr(commands, arguments.verb), arguments

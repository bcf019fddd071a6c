"""What each command does. The library is imported late, so that help and usage errors come at once."""

from argparse import Namespace

from ..options import CorrectOptions, MergeOptions, OutputOptions
from .flags import filled
from .terminal import Terminal


def merge(arguments: Namespace, terminal: Terminal) -> None:
    options, output = filled(MergeOptions, arguments), filled(OutputOptions, arguments)
    from ..merging import merge

    finish(merge(arguments.photos, options, outputs=arguments.outputs, output_options=output), arguments, terminal)


def correct(arguments: Namespace, terminal: Terminal) -> None:
    options, output = filled(CorrectOptions, arguments), filled(OutputOptions, arguments)
    from ..correcting import correct

    result = correct(*arguments.photos, options=options, outputs=arguments.outputs, output_options=output)
    finish(result, arguments, terminal)


def finish(result, arguments: Namespace, terminal: Terminal) -> None:
    for note in result.report.notes:
        terminal.say(note)
    terminal.detail(", ".join(f"{stage} {seconds:.2f} s" for stage, seconds in result.report.seconds.items()))
    if arguments.report:
        from ..report import write_report

        write_report(result, arguments.report)
    terminal.say(f"Wrote {', '.join(map(str, arguments.outputs))}")

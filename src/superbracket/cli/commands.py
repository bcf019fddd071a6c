"""What each command does. The library is imported late, so that help and usage errors come at once."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import OptionError, SuperbracketError
from ..options import BatchOptions, CaptureOptions, CorrectOptions, MergeOptions, OutputOptions
from .flags import filled, given
from .process import imports_are_done, working
from .terminal import Terminal

if TYPE_CHECKING:
    from ..findings import Report
    from ..result import Result


def merge(arguments: Namespace, terminal: Terminal) -> None:
    options = filled(MergeOptions, arguments)
    finish(merging(arguments.photos, options), arguments, terminal, options.response)


def correct(arguments: Namespace, terminal: Terminal) -> None:
    finish(correcting(arguments.photos, filled(CorrectOptions, arguments)), arguments, terminal)


def render(arguments: Namespace, terminal: Terminal) -> None:
    from ..rendering import render

    finish(partial(render, arguments.radiance), arguments, terminal)


def merging(photos: Sequence[Path], options: MergeOptions) -> Callable[..., "Result"]:
    from ..io.read import ReadAhead

    ahead = ReadAhead(photos, options.memory)  # importing Numba takes about as long as decoding
    from ..merging import merge

    return partial(merge, ahead, options)


def correcting(photos: Sequence[Path], options: CorrectOptions) -> Callable[..., "Result"]:
    from ..correcting import correct

    return partial(correct, *photos, options=options)


def finish(
    make: Callable[..., "Result"], arguments: Namespace, terminal: Terminal, response: Path | str | None = None
) -> None:
    """Run a pipeline into its outputs, and say what came of it."""
    output, report = filled(OutputOptions, arguments), getattr(arguments, "report", None)
    if report:
        from ..report import check_report, write_report

        check_report(report, inputs=[*arguments.photos, *filter(None, [response])], overwrite=output.overwrite)
    with working(terminal) as progress:
        result = make(progress=progress, outputs=arguments.outputs, output_options=output)
        if report:
            write_report(result, report, overwrite=output.overwrite)
    tell(result.report, terminal)
    size = f"{result.scene.width} × {result.scene.height} pixels"
    terminal.wrote([*arguments.outputs, *filter(None, [report])], size)


def tell(report: "Report", terminal: Terminal) -> None:
    for frame in report.frames:
        exposure = f"exposure × {frame.exposure:.3g}, " if frame.exposure else ""
        role = ", the reference" if frame.name == report.reference else ""
        use = "left out" if frame.left_out else f"{exposure}share {frame.share:.0%}{role}"
        terminal.detail(f"{frame.name}: {use}")
    for stage, seconds in report.seconds.items():
        terminal.detail(f"{stage}: {seconds:.2f} s")
    terminal.notes(report.notes)


def calibrate(arguments: Namespace, terminal: Terminal) -> None:
    options, overwrite = filled(MergeOptions, arguments), filled(OutputOptions, arguments).overwrite
    from ..calibrating import calibrate
    from ..io.write import chart, check_target

    paths: list[Path] = [arguments.output, *filter(None, [arguments.plot])]
    for path, suffixes in zip(paths, [(".json",), chart.SUFFIXES], strict=False):
        if path.suffix.lower() not in suffixes:
            raise SuperbracketError(f"Cannot write {path}: its suffix must be {' or '.join(suffixes)}")
        check_target(path, inputs=arguments.photos, overwrite=overwrite)
    with working(terminal) as progress:
        calibration = calibrate(arguments.photos, options, progress=progress)
        calibration.save(arguments.output, overwrite=overwrite)
        if arguments.plot:
            calibration.plot(arguments.plot, overwrite=overwrite)
    terminal.notes(calibration.notes)
    terminal.wrote(paths)


def capture(arguments: Namespace, terminal: Terminal) -> None:
    is_pair, suffix = arguments.kind == "pair", filled(BatchOptions, arguments).format
    if misplaced := [name for name in given(CaptureOptions, arguments) if (name == "stops") != is_pair]:
        raise OptionError(f"--{misplaced[0]} does not go with capture {arguments.kind}")
    options, settings = filled(CaptureOptions, arguments), filled(MergeOptions, arguments)
    filled(OutputOptions, arguments)  # a mistake in these must show before the shutter fires
    from ..capture import shoot_bracket, shoot_pair, unused

    shoot = (shoot_pair if is_pair else shoot_bracket)(arguments.output, options)
    terminal.notes(shoot.notes)
    for photo, seconds in zip(shoot.photos, shoot.seconds, strict=True):
        terminal.say(f"Shot {photo} at {seconds:.3g} s")
    if not arguments.no_process:
        first = shoot.photos[0]
        arguments.outputs = [unused(first.with_name(f"{first.stem}-{'corrected' if is_pair else 'merged'}.{suffix}"))]
        pair_settings = CorrectOptions(memory=settings.memory)
        make = correcting(shoot.photos, pair_settings) if is_pair else merging(shoot.photos, settings)
        finish(make, arguments, terminal)


def ui(arguments: Namespace, terminal: Terminal) -> None:
    from ..web import serve

    imports_are_done()
    serve(arguments.port, not arguments.no_browser, lambda url: terminal.warn(f"Serving {url} (Ctrl-C stops it)"))


def demo(arguments: Namespace, terminal: Terminal) -> None:
    from ..demo import run

    with working(terminal) as progress:
        lines = run(arguments.output, progress)
    for line in lines:
        terminal.say(line)

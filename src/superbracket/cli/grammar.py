"""Which words the command takes, and its help."""

from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from ..errors import OptionError
from ..options import BatchOptions, CaptureOptions, CorrectOptions, MergeOptions, OutputOptions
from ..version import NAME, SOFTWARE
from . import batching, commands, values
from .flags import Detail, add_flags
from .terminal import Terminal

Command = Callable[[Namespace, Terminal], None]


class Parser(ArgumentParser):
    def __init__(self, *, detail: Detail = Detail.NONE, examples: Sequence[str] = (), **settings: Any) -> None:
        epilog = "\n  ".join(["examples:", *(f"{NAME} {example}" for example in examples)]) if examples else None
        layout = partial(RawDescriptionHelpFormatter, max_help_position=30)
        super().__init__(epilog=epilog, formatter_class=layout, allow_abbrev=False, add_help=False, **settings)
        self.detail = detail

    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message.removeprefix('argument ')}. See {self.prog} --help")

    def flags(self, options: type, *, only: Sequence[str] = (), without: Sequence[str] = ()) -> None:
        add_flags(self, options, self.detail, only, without)

    def photos(self, text: str) -> None:
        self.add_argument("photos", nargs="+", type=values.path, metavar="PHOTO", help=text)

    def path(self, *names: str, metavar: str = "FILE", **settings: Any) -> None:
        self.add_argument(*names, type=values.path, metavar=metavar, **settings)

    def outputs(self) -> None:
        text = "A photo (.jpg .png .avif .tif) or radiance (.exr .hdr .dng). Repeat it for several."
        self.path("-o", "--output", dest="outputs", action="append", required=True, help=text)

    def report(self) -> None:
        self.path("--report", help="Say what happened, as .html or .json.")

    def common(self) -> None:
        loudness = self.add_mutually_exclusive_group()
        loudness.add_argument("-q", "--quiet", action="store_true", help="Show only errors, and frames left out.")
        loudness.add_argument("-v", "--verbose", action="store_true", help="Show each frame and stage too.")
        self.add_argument("-h", "--help", action="help", help="Show the usual options.")
        self.add_argument("--help-all", action="help", help="Show all options.")


def merge(parser: Parser) -> None:
    parser.photos("The frames, or a folder of them.")
    parser.outputs()
    parser.flags(MergeOptions)
    parser.flags(OutputOptions)
    parser.report()


def correct(parser: Parser) -> None:
    parser.photos("One bright shot and one or more dark ones, in any order.")
    parser.outputs()
    parser.flags(CorrectOptions)
    parser.flags(OutputOptions)
    parser.report()


def calibrate(parser: Parser) -> None:
    parser.photos("A bracket with many exposures, or its folder.")
    parser.path("-o", "--output", required=True, help="The response, as .json.")
    parser.path("--plot", help="Also draw the curves.")
    parser.flags(MergeOptions, only=("exposures", "reference", "align", "registration", "dark", "flat", "memory"))
    parser.flags(OutputOptions, only=("overwrite",))


def render(parser: Parser) -> None:
    parser.path("radiance", metavar="RADIANCE", help="An EXR, HDR, float TIFF or DNG, as merge writes them.")
    parser.outputs()
    parser.flags(OutputOptions)


def batch(parser: Parser) -> None:
    parser.path("folder", metavar="FOLDER", help="Photos, in subfolders too.")
    parser.path("-o", "--output", metavar="FOLDER", required=True, help="Where the results go.")
    parser.add_argument("-n", "--dry-run", action="store_true", help="List the sets, and write nothing.")
    parser.flags(BatchOptions)
    parser.flags(MergeOptions, without=("reference", "save_aligned"))
    parser.flags(OutputOptions)


def capture(parser: Parser) -> None:
    parser.add_argument("kind", choices=("pair", "bracket"), help="A pair is corrected, and a bracket merged.")
    parser.path("-o", "--output", metavar="FOLDER", required=True, help="Where the photos and the result go.")
    parser.add_argument("--no-process", action="store_true", help="Only shoot and download.")
    parser.flags(CaptureOptions)
    parser.flags(BatchOptions, only=("format",))
    parser.flags(MergeOptions, only=("scale", "fast", "memory"))
    parser.flags(OutputOptions, without=("overwrite",))


def ui(parser: Parser) -> None:
    parser.add_argument("--port", type=values.port, default=0, metavar="N", help="By default, any free one.")
    parser.add_argument("--no-browser", action="store_true", help="Only print the page's address.")


def demo(parser: Parser) -> None:
    text = "Where the pictures go. Default: %(default)s."
    parser.path("-o", "--output", metavar="FOLDER", default=Path(f"{NAME}-demo"), help=text)


def completion(parser: Parser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh", "fish"))


def print_completion(arguments: Namespace, terminal: Terminal) -> None:
    import shtab

    print(shtab.complete(root_parser(Detail.ALL), arguments.shell))


class Verb(NamedTuple):
    declare: Callable[[Parser], None]
    command: Command
    summary: str
    usage: str
    examples: tuple[str, ...] = ()


VERBS = {
    "merge": Verb(
        merge,
        commands.merge,
        "Merge a bracket or a burst, for more detail and range.",
        "PHOTO... -o FILE",
        ("merge IMG_*.jpg -o merged.jpg", "merge bracket/ -o scene.exr -o scene.jpg --report scene.html"),
    ),
    "correct": Verb(
        correct,
        commands.correct,
        "Join a dark, sharp shot and a bright, blurred one.",
        "PHOTO PHOTO... -o FILE",
        ("correct dark.jpg bright.jpg -o good.jpg",),
    ),
    "batch": Verb(
        batch,
        batching.batch,
        "Find and finish all brackets, bursts and pairs in a folder.",
        "FOLDER -o FOLDER",
        ("batch DCIM -o merged", "batch panorama -o tiles --same-look --format tif"),
    ),
    "ui": Verb(ui, commands.ui, "Do the same by drag and drop, in your browser.", "", ("ui",)),
    "render": Verb(
        render,
        commands.render,
        "Tone a radiance file again.",
        "RADIANCE -o FILE",
        ("render scene.exr -o scene.jpg --look vivid --ev -0.5",),
    ),
    "calibrate": Verb(
        calibrate,
        commands.calibrate,
        "Measure a camera's response, for merge --response.",
        "PHOTO... -o FILE",
        ("calibrate bracket/ -o camera.json",),
    ),
    "capture": Verb(
        capture,
        commands.capture,
        "Shoot with a tethered camera, and finish the photos.",
        "pair|bracket -o FOLDER",
        ("capture bracket -o shoot --frames 7 --step 1", "capture pair -o shoot"),
    ),
    "demo": Verb(demo, commands.demo, "Merge a simulated bracket, and show the gain.", "", ("demo",)),
    "completion": Verb(
        completion,
        print_completion,
        "Print a tab-completion script for your shell.",
        "SHELL",
        (f"completion bash > ~/.local/share/bash-completion/completions/{NAME}",),
    ),
}


def verb_parser(name: str, detail: Detail, make: Callable[..., Parser] = Parser) -> Parser:
    verb = VERBS[name]
    usage = " ".join(filter(None, ["%(prog)s", verb.usage, "[options]"]))
    parser = make(prog=f"{NAME} {name}", usage=usage, description=verb.summary, examples=verb.examples, detail=detail)
    verb.declare(parser)
    parser.common()
    return parser


def root_parser(detail: Detail) -> Parser:
    root = Parser(
        prog=NAME,
        usage="%(prog)s COMMAND ...",
        description="More resolution and more dynamic range from a few hand-held photos.",
        examples=[*(VERBS[name].examples[0] for name in ("merge", "correct", "batch")), "merge --help"],
    )
    root.add_argument("-h", "--help", action="help", help=SUPPRESS)
    root.add_argument("-V", "--version", action="version", version=SOFTWARE, help="Show the version.")
    verbs = root.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, verb in VERBS.items():
        verb_parser(name, detail, partial(verbs.add_parser, name, help=verb.summary))
    return root


def parse(words: Sequence[str]) -> tuple[Command, Namespace]:
    """Only the named command's parser is built. On its own, it also takes options between the photos."""
    if not words or words[0] not in VERBS:
        root = root_parser(Detail.NONE)
        root.parse_args(words[:1] or ["--help"])
        root.error("the command comes first")
    detail = Detail.ALL if "--help-all" in words else Detail.USUAL if {"-h", "--help"} & {*words} else Detail.NONE
    parser, rest = verb_parser(words[0], detail), values.rejoined(words[1:])
    return VERBS[words[0]].command, parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)

"""What happened in a merge or a correction, as JSON for programs or as one HTML page for people."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..errors import SuperbracketError
from ..io.write.targets import PathLike, atomic, check_target
from ..result import Result
from .record import describe

SUFFIXES = (".json", ".html", ".htm")


def check_report(path: PathLike, *, inputs: Iterable[PathLike] = (), overwrite: bool = False) -> None:
    """Raise every refusal that can come before the work."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise SuperbracketError(f"Cannot write {path}: a report's suffix must be .json or .html")
    check_target(path, inputs=inputs, overwrite=overwrite)


def write_report(result: Result, path: PathLike, overwrite: bool = False) -> None:
    """Write JSON or HTML, by the suffix. Save or solve the result first: the page shows a crop of its pixels."""
    check_report(path, inputs=result.inputs, overwrite=overwrite)
    if Path(path).suffix.lower() == ".json":
        text = json.dumps(describe(result), indent=1, allow_nan=False) + "\n"
    else:
        from .page import render_page

        text = render_page(result)
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")

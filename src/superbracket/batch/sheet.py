"""The contact sheet: one page that shows every set's result, or what went wrong."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..io.write import atomic
from ..report.markup import templates
from .jobs import Outcome, State
from .records import read_records
from .sets import Survey

NAME = "contact-sheet.html"


def write_sheet(results: Path, outcomes: list[Outcome], survey: Survey) -> None:
    page = templates(Path(__file__).with_name("templates")).get_template(NAME)
    counts = {state: count for state in State if (count := sum(outcome.state is state for outcome in outcomes))}
    pieces = page.generate(title=results.resolve().name, cards=cards(results, outcomes), counts=counts, survey=survey)
    with atomic(results / NAME) as temporary, temporary.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(pieces)


def cards(results: Path, outcomes: list[Outcome]) -> Iterator[dict[str, Any]]:
    """One at a time, so that the thumbnails are never all in memory."""
    for outcome in outcomes:
        name = outcome.path.relative_to(results).as_posix()
        record = None if outcome.state is State.FAILED else next(iter(read_records(outcome.path)), None)
        yield {
            "name": name,
            "link": quote(name, errors="surrogateescape"),
            "outcome": outcome,
            "thumbnail": record and record.thumbnail,
            "notes": outcome.notes or (record.notes if record else []),
        }

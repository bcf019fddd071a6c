"""What a batch remembers of each result, so that a second run knows what is finished, stale or edited."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

STATE_FOLDER = ".superbracket"  # beside the results; holds NAME.json for each
VERSION = 1


@dataclass(frozen=True)
class Record:
    """One file that a batch made."""

    recipe: str  # a digest of the inputs' sizes and times, the options and the program's version
    digest: str  # of the file's bytes
    stamp: str  # its size and time, which spare a second run from reading it
    notes: list[str]
    thumbnail: str  # a data URI


def record_path(result: Path) -> Path:
    return result.parent / STATE_FOLDER / f"{result.name}.json"


def has_record(result: Path) -> bool:
    return record_path(result).exists()


def stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size}@{status.st_mtime_ns}"


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_records(result: Path) -> list[Record]:
    """The newest first. Records that cannot be understood are none, and their file is then kept as if edited."""
    try:
        stored = json.loads(record_path(result).read_bytes())
        return [Record(**fields) for fields in stored["records"]] if stored["version"] == VERSION else []
    except (OSError, ValueError, KeyError, TypeError):
        return []


def untouched(result: Path) -> Record | None:
    """The record of the file as it is now, unless it has been edited."""
    digest = digest_of(result)
    return next((record for record in read_records(result) if record.digest == digest), None)


def publish(made: Path, result: Path, record: Record, replaced: Record | None) -> None:
    """Move a finished file into place. Both it and the one it replaces are on record first, in case of a crash."""
    records = [asdict(known) for known in (record, replaced) if known]
    record_path(result).parent.mkdir(parents=True, exist_ok=True)
    draft = made.with_suffix(".json")
    draft.write_text(json.dumps({"version": VERSION, "records": records}))
    draft.replace(record_path(result))
    made.replace(result)

"""Records: JSON files with a format version and a seal."""

import json
from pathlib import Path
from typing import Any, TypeVar

from rocstack.util.errors import MachineError
from rocstack.util.files import write_atomically
from rocstack.util.keys import key_of
from rocstack.util.typed_json import from_json

T = TypeVar("T")
FORMAT = 1


def write_record(path: Path, record: dict[str, Any], *, durable: bool = False) -> None:
    """The seal gives away a record that a power cut tore. A `durable` one is not even lost."""
    sealed = {"format": FORMAT, "seal": key_of(record), **record}
    write_atomically(path, json.dumps(sealed, sort_keys=True, indent=1) + "\n", durable=durable)


def read_record(path: Path) -> dict[str, Any] | None:
    """What `write_record` stored. A missing or damaged record is None: the work is redone."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    if not isinstance(record, dict) or not isinstance(version := record.pop("format", None), int):
        return None
    if version > FORMAT:
        raise MachineError(
            f"{path} was written by a newer rocstack (format {version})",
            hint="upgrade rocstack, or point ROCSTACK_CACHE_DIR at another folder",
        )
    seal = record.pop("seal", None)
    return record if seal in (None, key_of(record)) else None


def read_typed(path: Path, kind: type[T]) -> T | None:
    """A record as a dataclass. One of another shape is damaged too."""
    try:
        return from_json(kind, read_record(path))
    except (IsADirectoryError, TypeError):
        return None

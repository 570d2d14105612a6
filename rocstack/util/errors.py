"""Every error that rocstack raises on purpose, with its exit status."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from rocstack.util.urls import without_secrets


@dataclass(frozen=True, order=True)
class Location:
    """A line in a user's file."""

    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class RocstackError(Exception):
    """The base of every error that rocstack raises on purpose.

    `kind` is a stable word for scripts; `hint` says what to do about it. A URL in the message or
    the hint loses its login and its query.
    """

    exit_status = 1
    default_kind = "error"

    def __init__(
        self,
        message: str,
        *,
        kind: str | None = None,
        hint: str | None = None,
        location: Location | None = None,
        evidence: Iterable[str] = (),
    ) -> None:
        self.message = without_secrets(message)
        super().__init__(self.message)
        self.kind = kind or self.default_kind
        self.hint = hint and without_secrets(hint)
        self.location = location
        self.evidence = tuple(evidence)
        # The path of the log in which the evidence stands, where there is one.
        self.log: str | None = None
        # What else was found out about it, such as what has been tried.
        self.notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message

    def to_json(self) -> dict[str, object]:
        document: dict[str, object] = {"kind": self.kind, "message": str(self)}
        if self.hint:
            document["hint"] = self.hint
        if self.evidence:
            document["evidence"] = list(self.evidence)
        if self.notes:
            document["notes"] = list(self.notes)
        return document


class BuildError(RocstackError):
    """A build or a check failed."""

    default_kind = "compile"


class InputError(RocstackError):
    """An error of usage, or in a user's file."""

    exit_status = 2
    default_kind = "input"


class DamagedFile(InputError):
    """A file is cut short, contradicts itself, or is over a limit."""

    default_kind = "damaged"


class MachineError(RocstackError):
    """The error that this machine cannot do it: no sandbox, no engine, or no mirror."""

    exit_status = 3
    default_kind = "machine"


def disk_full(evidence: Iterable[str] = ()) -> BuildError:
    hint = "free some space, for example with 'rocstack cache prune', and run the command again"
    return BuildError("the disk is full", kind="disk-full", hint=hint, evidence=evidence)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint that names the nearest known word, or else lists a few."""
    choices = sorted(set(known))
    if nearest := difflib.get_close_matches(word.lower()[:100], choices, n=1):
        return f"did you mean '{nearest[0]}'?"
    if not choices:
        return "there are none to choose from"
    return "choose from " + ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")

"""The processes of a traced step that failed."""

from dataclasses import dataclass, field
from pathlib import Path

from rocstack.tracing.trace import report_items


@dataclass(frozen=True)
class Process:
    """A process that ended with an error or by a signal.

    One counter numbers the starts (`id`) and the ends (`ended`) of a step's processes. `parent` is
    0 for the step itself, and may name a process that passed.
    """

    id: int
    parent: int
    ended: int
    # The exit code, or 128 and the signal's number.
    status: int
    # Of the last program that it started, as the caller gave them. A fork that started none has
    # none of these, and a process that got SIGKILL may lack `argv` and `env`.
    program: str = ""
    cwd: str = ""
    argv: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    # The paths that it looked for and did not find, and the files that it read or ran, in order.
    missed: list[str] = field(default_factory=list)
    read: list[str] = field(default_factory=list)


def read_failed_processes(report: Path) -> list[Process]:
    """In the order of their ends. native/processes.c has the format."""
    found: list[tuple[list[int], dict[bytes, list[str]]]] = []
    for tag, number, text in report_items(report):
        if tag == b"P":
            found.append(([], {letter: [] for letter in b"X C A E M R".split()}))
        if found and tag in b"PN":
            found[-1][0].append(number)
        elif found and tag in found[-1][1]:
            found[-1][1][tag].append(text)
    return [_process(numbers, texts) for numbers, texts in found if len(numbers) == 4]


def _process(numbers: list[int], texts: dict[bytes, list[str]]) -> Process:
    number, parent, ended, status = numbers
    variables = (text.partition("=") for text in texts[b"E"])
    return Process(
        number,
        parent,
        ended,
        status,
        program="".join(texts[b"X"]),
        cwd="".join(texts[b"C"]),
        argv=texts[b"A"],
        env={name: value for name, _, value in variables},
        missed=list(dict.fromkeys(texts[b"M"])),
        read=list(dict.fromkeys(texts[b"R"])),
    )

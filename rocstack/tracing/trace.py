"""What a traced build asked for, ran and reused."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

COMPILE_LABEL = "compile"
_CHUNK_BYTES = 1 << 20
_LONGEST_ITEM = 1 << 18
# native/report.c writes these: a letter, a number in hexadecimal, and a text.
_ITEM = re.compile(rb"([A-Z])([0-9a-f]{1,16}) (.*)", re.DOTALL)


@dataclass(frozen=True)
class Trace:
    """The paths that a build asked for, found or not, and the work that it reused.

    A label marks a process and all its descendants: one for each phase, and one for all compiles
    but configure's probes. Labels are bits, numbered by `labels`. `paths` is in order of first
    sight, and includes those of replayed commands.
    """

    paths: list[tuple[str, int]] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    # Per phase, what was run in it, the build's own programs included.
    programs: Mapping[str, list[str]] = field(default_factory=dict)
    # The files below /build that compiles have read, but for configure's probes.
    compiled: list[str] = field(default_factory=list)
    # Per program but the toolchain's, the files and folders that it made below /build.
    made: Mapping[str, list[str]] = field(default_factory=dict)
    # The ids of the records that were replayed, and of those that were made.
    replayed: frozenset[str] = frozenset()
    recorded: frozenset[str] = frozenset()
    # The keys of the commands that could be reused, but ran.
    ran: frozenset[str] = frozenset()
    # For each step, the first program or file through which chance may have had a say.
    chance: list[str] = field(default_factory=list)
    # Why commands that ran left no record, and how often.
    obstacles: Mapping[str, int] = field(default_factory=dict)
    # The inputs that kept a record from being replayed, and how often.
    changed_inputs: Mapping[str, int] = field(default_factory=dict)
    saved_cpu_seconds: float = 0.0
    # The tracer's own CPU time, and the part of it that no second core could take over.
    tracer_cpu_seconds: float = 0.0
    serial_cpu_seconds: float = 0.0
    # The build cannot run under a tracer, or the tracer cannot follow it. Rely on neither.
    refused: bool = False
    # This machine allows no tracing, so the steps ran as they do without a tracer.
    unavailable: bool = False
    # A process read a file in /proc that shows whether it is traced.
    noticed: bool = False


def read_trace(reports: Iterable[Path], labels: Sequence[str]) -> Trace:
    """The sum of the tracer's reports, one for each step. The build could have changed them."""
    paths: dict[str, int] = {}
    programs: dict[str, int] = {}
    texts: dict[bytes, Counter[str]] = {tag: Counter() for tag in b"H M N T D C G".split()}
    made: dict[str, set[str]] = {}
    sums: Counter[bytes] = Counter()
    refused = False
    for report in reports:
        started = False
        for tag, number, text in report_items(report):
            if tag in b"FX" and text.startswith("/"):
                seen = paths if tag == b"F" else programs
                seen[text] = seen.get(text, 0) | number & (1 << len(labels)) - 1
            elif tag == b"O":
                both = os.fsencode(text)
                made.setdefault(os.fsdecode(both[:number]), set()).add(os.fsdecode(both[number:]))
            elif tag in texts:
                texts[tag][text] += 1
            sums[tag] += number
            started |= tag == b"S"
        refused |= not started
    return Trace(
        paths=list(paths.items()),
        labels=list(labels),
        programs={
            label: sorted(path for path, bits in programs.items() if bits >> number & 1)
            for number, label in enumerate(labels)
            if label != COMPILE_LABEL
        },
        compiled=sorted(texts[b"C"]),
        made={program: sorted(files) for program, files in made.items()},
        replayed=frozenset(texts[b"H"]),
        recorded=frozenset(texts[b"N"]),
        ran=frozenset(texts[b"M"]),
        chance=sorted(texts[b"G"]),
        obstacles=dict(texts[b"T"]),
        changed_inputs=dict(texts[b"D"]),
        saved_cpu_seconds=sums[b"H"] / 1e6,
        tracer_cpu_seconds=sums[b"Y"] / 1e6,
        serial_cpu_seconds=sums[b"Z"] / 1e6,
        refused=refused or b"R" in sums,
        unavailable=b"U" in sums,
        noticed=b"W" in sums,
    )


def report_items(report: Path) -> Iterator[tuple[bytes, int, str]]:
    if report.is_symlink() or not report.is_file():
        return
    rest = b""
    try:
        with report.open("rb") as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                *items, rest = (rest[:_LONGEST_ITEM] + chunk).split(b"\0")
                for match in filter(None, map(_ITEM.fullmatch, items)):
                    yield match[1], int(match[2], 16), match[3].decode(errors="surrogateescape")
    except PermissionError:
        return

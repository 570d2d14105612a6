"""A trial's installed tree against the reference's."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

from rocstack.binaries.elf import summarise
from rocstack.compare.findings import Place
from rocstack.compare.parts import Blob, Field, Group, entry, folder_of
from rocstack.compare.walk import Discrepancy, Walk
from rocstack.util.text import some

_LINES_SHOWN = 6
_HEADINGS = {"lost": "not installed", "new": "new", "changed": "differs"}


@dataclass(frozen=True)
class Output:
    """An installed tree, with its listing as `store.outputs.list_tree` gives it."""

    tree: Path
    listing: Mapping[str, str]


@dataclass(frozen=True)
class Comparison:
    """How a trial's output stands to the reference's.

    `evidence` names what changed, best first, or says why that cannot be told. `varying` has the
    files of which a part was ignored, and the folders (ending in "/") in which names vary.
    `changes` identifies the parts that differ beyond that, alike in each repeat of a trial, and
    `paths` has their files and folders. `lost_libraries` are sonames that a file no longer needs.
    """

    result: Literal["identical", "same-but-varying", "different", "unknown"]
    evidence: tuple[str, ...] = ()
    varying: tuple[str, ...] = ()
    changes: frozenset[str] = frozenset()
    lost_libraries: frozenset[str] = frozenset()
    paths: tuple[str, ...] = ()

    @property
    def agrees(self) -> bool:
        return self.result in ("identical", "same-but-varying")


@dataclass(frozen=True)
class _InterfaceChange:
    """Names that a binary gains or loses, such as symbols."""

    path: str
    verb: Literal["loses", "gains"]
    aspect: str
    names: list[str]


@dataclass(frozen=True)
class _File:
    """A file that equals every other with the same entry in a listing, which has its digest."""

    entry: str
    path: Path = field(compare=False)


def compare(
    reference: Output, trial: Output, controls: Sequence[Output] = (), *, wary: bool = False
) -> Comparison:
    """Controls are rebuilds in the reference's own root. They alone show what varies.

    A clock that ticks by the second is sure to show only in a control made after the trial.
    With `wary`, a part that varies is ignored only where no change can be hiding in it.
    """
    if trial.listing == reference.listing:
        return Comparison("identical")
    walk = Walk(wary=wary)
    walk.compare(Place(), _parts(reference), _parts(trial), [_parts(each) for each in controls])
    places = walk.ignored
    if any(trial.listing == each.listing for each in controls):
        places, walk.findings = [*places, *(each.place for each in walk.findings)], []
    varying = tuple(sorted({place.shown_as or place.path for place in places}))
    paths = dict.fromkeys(each.place.path for each in walk.findings if each.place.depth)
    interface = [c for path in paths for c in _interface_changes(path, reference, trial, controls)]
    certain = [each for each in walk.findings if each.objection.certain]
    if not certain and not interface:
        reasons = [f"{each.place}: {each.objection.text}" for each in walk.findings]
        result: Literal["unknown", "same-but-varying"]
        result = "unknown" if reasons else "same-but-varying"
        return Comparison(result, tuple(reasons[:_LINES_SHOWN]), varying)
    evidence = [f"{c.path} {c.verb} {c.aspect}: {some(c.names)}" for c in interface]
    evidence = [*evidence[:_LINES_SHOWN], *_summary(certain, reference, trial), *_details(certain)]
    changes = {*map(_identifier, certain), *(f"{c.path} {c.verb} {c.aspect}" for c in interface)}
    lost = (c.names for c in interface if (c.verb, c.aspect) == ("loses", "needed"))
    libraries: frozenset[str] = frozenset().union(*lost)
    changed = tuple(sorted({each.place.path for each in walk.findings}))
    return Comparison("different", tuple(evidence), varying, frozenset(changes), libraries, changed)


def _parts(output: Output) -> Group:
    entries = []
    for path, what in sorted(output.listing.items()):
        kind, _, rest = what.partition(" ")
        if kind == "dir":
            entries.append((path, entry("folder", None, {"mode": Field(rest or "755")})))
        elif kind == "link":
            entries.append((path, entry("link", Field(rest, "text"), {})))
        else:
            mode, digest, *twin = rest.split(" ", 2)
            content = Blob(output.tree / path, known_digest=digest)
            link = Field("".join(f"/{name}" for name in twin), "text")
            entries.append((path, entry("file", content, {"mode": Field(mode), "hard link": link})))
    return folder_of(entries)


def _interface_changes(
    path: str, reference: Output, trial: Output, controls: Sequence[Output]
) -> Iterator[_InterfaceChange]:
    """Changes in sonames, needed libraries, symbols and GPU targets, which chance does not make."""
    name = path[1:]
    outputs = [trial, reference, *controls]
    if not all(each.listing.get(name, "").startswith("file ") for each in outputs):
        return
    new, *samples = (_interface(_File(each.listing[name], each.tree / name)) for each in outputs)
    for aspect in dict.fromkeys([*samples[0], *new]):
        seen, own = [set(each.get(aspect, ())) for each in samples], set(new.get(aspect, ()))
        if lost := set.intersection(*seen) - own:
            yield _InterfaceChange(path, "loses", aspect, sorted(lost))
        if all(each == seen[0] for each in seen) and (gained := own - seen[0]):
            yield _InterfaceChange(path, "gains", aspect, sorted(gained))


@lru_cache(maxsize=32)
def _interface(file: _File) -> Mapping[str, Collection[str]]:
    """Symbols are slow to read, and most repeats and controls hold the same file again."""
    return summarise(file.path) or {}


def _is_whole(finding: Discrepancy) -> bool:
    return not finding.place.inside


def _summary(findings: Sequence[Discrepancy], reference: Output, trial: Output) -> Iterator[str]:
    for kind, heading in _HEADINGS.items():
        paths = {f.place.path for f in findings if (f.kind if _is_whole(f) else "changed") == kind}
        if paths and kind != "changed":
            listing = (reference if kind == "lost" else trial).listing
            for path in sorted(listing):  # A folder comes before what is in it.
                if f"/{os.path.dirname(path)}" in paths:
                    paths.add(f"/{path}")
        if paths:
            yield f"{heading}: {some(sorted(paths))}"


def _details(findings: Sequence[Discrepancy]) -> list[str]:
    """Where in a file it differs, and how, if the summary does not say it all."""
    lines = []
    for finding in sorted(findings, key=_rank):
        text = finding.objection.text
        bare = finding.kind != "changed" or text == "differs"
        if any(finding.place.inside) or not bare:
            lines.append(f"{finding.place}{'' if bare else ':'} {text}")
    return lines[:_LINES_SHOWN]


def _rank(finding: Discrepancy) -> tuple[bool, bool]:
    """Lost and new parts first; digests, times and tables only follow from the rest."""
    return finding.kind == "changed", not finding.objection.telling


def _identifier(finding: Discrepancy) -> str:
    """A new part goes by the place that holds it, since its own name may vary."""
    return f"{finding.kind} {finding.parent or finding.place}"

"""Which components of a prefix would no longer load once others in it are replaced."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rocstack.binaries.elf import links_of, summarise
from rocstack.building.products import BuiltComponent
from rocstack.model.layout import place
from rocstack.prefixes.generations import Generation
from rocstack.store.outputs import regular_files


def broken_by(builds: Sequence[BuiltComponent], last: Generation) -> dict[str, str]:
    """Each component that stays and uses a soname or a symbol that goes, with the reason."""
    facts, new = last.components, {built.component.name: built for built in builds}
    changed = [
        name for name in new if name in facts and facts[name]["digest"] != new[name].build.digest
    ]
    owners = {soname: name for name in changed for soname in facts[name]["sonames"]}
    if not owners or not facts.keys() - new.keys():
        return {}
    placed = place({name: (facts[name]["prefix"], own) for name, own in last.listings().items()})
    links = {path: links_of(last.tree / path) for path in placed}
    users = {
        path: used
        for path, entry in placed.items()
        if entry.component not in new and (used := owners.keys() & links[path].needed)
    }
    before = {links[path].soname: last.tree / path for path in placed}
    after = dict(_libraries(builds)) if users else {}
    lost = {
        soname: _symbols(before.get(soname), "symbols") - _symbols(after[soname], "symbols")
        for soname in after.keys() & {soname for used in users.values() for soname in used}
    }
    broken: dict[str, str] = {}
    for path, used in users.items():
        for soname in sorted(used):
            if lacking := _lacking(last.tree / path, soname, lost):
                reason = f"{path} needs {lacking}, which the new {owners[soname]} does not have"
                broken.setdefault(placed[path].component, reason)
    return broken


def _lacking(user: Path, soname: str, lost: Mapping[str, set[str]]) -> str | None:
    """`lost` has, for each library that is still there, the symbols that it no longer defines."""
    if soname not in lost:
        return soname
    gone = lost[soname] and lost[soname] & _symbols(user, "undefined")
    return f"{min(gone)} in {soname}" if gone else None


def _libraries(builds: Sequence[BuiltComponent]) -> Iterator[tuple[str, Path]]:
    for build in (built.build for built in builds):
        for path in regular_files(build.listing()):
            if soname := links_of(build.tree / path).soname:
                yield soname, build.tree / path


def _symbols(path: Path | None, kind: str) -> set[str]:
    return set(summary[kind]) if path and (summary := summarise(path)) else set()

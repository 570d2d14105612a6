"""A graph's lock file: reading it, writing it, and telling whether it fits the manifests."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocstack.catalog.files import CatalogFiles
from rocstack.model.relations import PACKAGE_NAME
from rocstack.model.stack import Archive, Component, GitSource, Lock, Provided, Source, Stack
from rocstack.util.errors import InputError, Location
from rocstack.util.files import write_atomically
from rocstack.util.urls import without_secrets

# Format 1 gave no path for a base package, and told repositories by their suite.
FORMAT = 2
_MAX_BYTES = 32 << 20
_TABLES = ("sources", "base", "packages")
_LOCAL = {"local": "not pinned"}
_REQUIRED = {"base": ("Version",), "packages": ("Version", "SHA256", "Size", "Filename")}
_PATTERNS = {
    "Version": r"[0-9][A-Za-z0-9.+~:-]*",
    "SHA256": r"[0-9a-f]{64}",
    "Size": r"[0-9]{1,15}",
    "Filename": r"(?!/)(?!(.*/)?\.\.(/|$))[^\s']+",
    "Repository": r"[1-9][0-9]{0,3}",
}


def lock_path(files: CatalogFiles, stack: Stack) -> Path:
    """A graph that runs on another container than its own has a lock of its own there."""
    usual = files.read("graphs", stack.name)["container"] == stack.container.name
    name = stack.name if usual else f"{stack.name}@{stack.container.name}"
    return files.project / "graphs" / f"{name}.lock"


def with_lock(files: CatalogFiles, stack: Stack) -> Stack:
    """`stack` under the project's lock for it, if there is one."""
    lock = read_lock(lock_path(files, stack))
    if lock is None:
        return stack
    if lock.suite != suite_of(stack):
        raise stale(lock, f"it is for {lock.suite}, and the graph is on {suite_of(stack)}")
    return replace(with_commits(stack, lock.sources), container=replace(stack.container, lock=lock))


def with_commits(stack: Stack, pins: Mapping[str, Mapping[str, str]]) -> Stack:
    """Give each git source that names only a ref the commit that `pins` has for that ref."""

    def pinned(name: str, source: Source) -> Source:
        if not isinstance(source, GitSource) or source.commit or name not in pins:
            return source
        candidate = replace(source, commit=pins[name].get("commit"))
        return candidate if pin_of(candidate) == pins[name] else source

    def pinned_node(node: Component) -> Component:
        extras = {key: pinned(f"{node.name}/{key}", s) for key, s in node.extra_sources.items()}
        return replace(node, source=pinned(node.name, node.source), extra_sources=extras)

    nodes = {
        name: pinned_node(node) if isinstance(node, Component) else node
        for name, node in stack.nodes.items()
    }
    return replace(stack, nodes=nodes)


def suite_of(stack: Stack) -> str:
    return f"{stack.container.distribution} {stack.container.suite}"


def named_sources(component: Component) -> dict[str, Source]:
    extras = {f"{component.name}/{key}": s for key, s in component.extra_sources.items()}
    return {component.name: component.source, **extras}


def pin_of(source: Source) -> dict[str, str]:
    if isinstance(source, Archive):
        return {"sha256": source.sha256}
    if isinstance(source, GitSource) and not source.for_one_run:
        pin = {
            "git": source.written or without_secrets(source.url),
            "ref": source.ref,
            "commit": source.commit,
        }
        return {name: value for name, value in pin.items() if value}
    return _LOCAL


def source_pins(component: Component) -> dict[str, dict[str, str]]:
    pins = {name: pin_of(source) for name, source in named_sources(component).items()}
    for wheel in component.wheels:
        pins[f"{component.name}/{wheel.requirement}/{wheel.sha256[:8]}"] = {"sha256": wheel.sha256}
    return pins


def asked_relations(stack: Stack, component: Component, *, tests: bool = True) -> Iterator[str]:
    """All that a component asks of the distribution, directly or through a provided one."""
    component = component if tests else replace(component, test_depends=(), test_needs=())
    yield from map(str, (*component.build_depends, *component.test_depends, *component.depends))
    for need in (*component.needs, *component.test_needs, *component.runtime_needs):
        if isinstance(node := stack.nodes[need], Provided):
            yield from map(str, node.packages)


def require_fit(stack: Stack, component: Component, *, tests: bool = True) -> None:
    """Asking for less than the lock holds is fine, and so is a local source."""
    if not (lock := stack.container.lock):
        return
    for name, pin in source_pins(component).items():
        # A stand-in took the source's place when the lock was made; the manifest pins it itself.
        replaced = lock.sources.get(name) == _LOCAL and ("sha256" in pin or "commit" in pin)
        if pin not in (_LOCAL, lock.sources.get(name)) and not replaced:
            raise stale(lock, f"the source of {name} is not the one that it pins")
    if new := sorted(set(asked_relations(stack, component, tests=tests)) - set(lock.relations)):
        raise stale(lock, f"{component.name} now asks for {', '.join(new)}")


def stale(lock: Lock, reason: str, hint: str = "", evidence: Iterable[str] = ()) -> InputError:
    return InputError(
        f"the lock no longer fits: {reason}",
        kind="stale-lock",
        hint=hint or "run 'rocstack lock' with the same options, or go without it with --unlocked",
        location=Location(str(lock.path)),
        evidence=evidence,
    )


def write_lock(lock: Lock) -> bool:
    """One line a pin, so that a diff shows what moved. Returns whether the file changed."""

    def lines(opening: str, entries: list[str], closing: str) -> str:
        return opening + ",".join(f"\n    {entry}" for entry in entries) + f"\n  {closing}"

    parts = {
        "format": json.dumps(FORMAT),
        "suite": json.dumps(lock.suite),
        "architecture": json.dumps(lock.architecture),
        "relations": lines("[", [json.dumps(text) for text in sorted(lock.relations)], "]"),
    }
    for table in _TABLES:
        pins = sorted(getattr(lock, table).items())
        parts[table] = lines("{", [f"{json.dumps(n)}: {json.dumps(pin)}" for n, pin in pins], "}")
    text = "{\n" + ",\n".join(f'  "{name}": {part}' for name, part in parts.items()) + "\n}\n"
    if lock.path.is_file() and lock.path.read_bytes() == text.encode():
        return False
    write_atomically(lock.path, text)
    return True


def read_lock(path: Path) -> Lock | None:
    try:
        with path.open("rb") as stream:
            document = json.loads(stream.read(_MAX_BYTES))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise _damaged(path, str(error.strerror)) from None
    except (ValueError, RecursionError) as error:
        raise _damaged(path, "it is not JSON", getattr(error, "lineno", 1)) from None
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise _damaged(path, "it names no format")
    if not 1 <= document["format"] <= FORMAT:
        raise InputError(
            f"the lock has format {document['format']}, and this rocstack reads 1 to {FORMAT}",
            hint="upgrade rocstack",
            location=Location(str(path)),
        )
    if problem := _problem(document):
        raise _damaged(path, problem)
    heading = (document["suite"], document["architecture"], tuple(document["relations"]))
    return Lock(path, *heading, *(document[table] for table in _TABLES))


def _problem(document: dict[str, Any]) -> str | None:
    """The pins become an index that apt reads, so each value has to be one line of text."""

    def is_line(value: object) -> bool:
        return isinstance(value, str) and value.isprintable()

    relations = document.get("relations")
    if not isinstance(relations, list) or not all(
        map(is_line, (document.get("suite"), document.get("architecture"), *relations))
    ):
        return "its suite, architecture or relations are missing"
    for table in _TABLES:
        if not isinstance(document.get(table), dict):
            return f"it has no '{table}'"
        for name, pin in document[table].items():
            if not isinstance(pin, dict) or not all(
                re.fullmatch(r"[\w-]+", key) and is_line(value) for key, value in pin.items()
            ):
                return f"the pin of {name[:80]!r} is not a table of text"
    for table, required in _REQUIRED.items():
        for name, pin in document[table].items():
            bare = name.partition("=")[0] if table == "packages" else name
            if not re.fullmatch(PACKAGE_NAME, bare):
                return f"{name[:80]!r} is not a package's name"
            for key, pattern in _PATTERNS.items():
                if (key in required or key in pin) and not re.fullmatch(pattern, pin.get(key, "")):
                    return f"{name} has no usable {key}"
    return None


def _damaged(path: Path, reason: str, line: int = 1) -> InputError:
    return InputError(
        f"cannot read the lock: {reason}",
        kind="damaged-lock",
        hint="restore it from version control, or write it anew with 'rocstack lock'",
        location=Location(str(path), line),
    )

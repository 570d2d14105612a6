"""Pinning a stack's sources and packages."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rocstack.build.closure import components_for, package_closure
from rocstack.build.workspace import Workspace
from rocstack.catalog import lock as lock_file
from rocstack.distro import pinned
from rocstack.model.stack import Component, GitSource, Lock, Stack
from rocstack.roots.roots import Roots
from rocstack.sources import git
from rocstack.sources.download import offline_error
from rocstack.util.errors import MachineError

Pins = Mapping[str, Mapping[str, str]]


def lock_stack(workspace: Workspace, stack: Stack, path: Path, kept: Pins) -> Lock:
    """Pin what the cached index has now. A git ref that `kept` pins stays at that commit."""
    base = workspace.roots(stack.container).base
    components = components_for(stack, stack.nodes, tests=True)
    sources = _source_pins(workspace, stack, kept)
    relations = {text for c in components for text in lock_file.asked_relations(stack, c)}
    return Lock(
        path,
        lock_file.suite_of(stack),
        base.architecture,
        tuple(sorted(relations)),
        sources,
        _base_pins(workspace, stack),
        _package_pins(workspace, stack, components),
    )


def changes(old: Lock | None, new: Lock) -> Iterator[tuple[str, str | None, str | None]]:
    """Each pin that differs, with what it was and what it is."""

    def summary(lock: Lock) -> dict[str, str]:
        packages = {n: pin.get("Version", "") for n, pin in {**lock.base, **lock.packages}.items()}
        return packages | {
            f"source of {name}": (pin.get("commit") or pin.get("sha256") or "local")[:12]
            for name, pin in lock.sources.items()
        }

    before, after = summary(old or new), summary(new)
    for name in sorted({*before, *after}):
        if before.get(name) != after.get(name):
            yield name, before.get(name), after.get(name)


def _source_pins(workspace: Workspace, stack: Stack, kept: Pins) -> Pins:
    pins: dict[str, dict[str, str]] = {}
    for node in lock_file.with_commits(stack, kept).nodes.values():
        if not isinstance(node, Component):
            continue
        pins |= lock_file.source_pins(node)
        for name, source in lock_file.named_sources(node).items():
            if isinstance(source, GitSource) and not source.commit:
                if workspace.settings.offline and not git.is_local(source.url):
                    raise offline_error(f"the commit of {name}")
                workspace.reporter.working(name, "asking for its commit")
                pins[name]["commit"] = git.resolve_ref(source.url, source.ref or "HEAD")
                workspace.reporter.finished(name)
    return pins


def _base_pins(workspace: Workspace, stack: Stack) -> Pins:
    installed = workspace.roots(stack.container).base.packages
    stanzas = _stanzas(
        workspace.roots(stack.container),
        [f"{name}={version}" for name, version in installed.items()],
    )
    digests = {stanza["Package"]: stanza["SHA256"] for stanza in stanzas}
    if gone := sorted(installed.keys() - digests.keys()):
        workspace.reporter.warning(
            f"the index no longer has the base's {', '.join(gone)}: pinned by version alone"
        )
    return {
        name: {"Version": version} | ({"SHA256": digests[name]} if name in digests else {})
        for name, version in installed.items()
    }


def _package_pins(workspace: Workspace, stack: Stack, components: Sequence[Component]) -> Pins:
    roots = workspace.roots(stack.container)
    # `package --format rpm` runs rpmbuild in a root.
    debs = package_closure(workspace, stack, components, tests=True, also=["rpm"])
    stanzas = {s["SHA256"]: s for s in _stanzas(roots, [f"{d.name}={d.version}" for d in debs])}
    urls = pinned.archives(roots.base, roots.container)
    versions = Counter(deb.name for deb in debs)
    pins = {}
    for deb in debs:
        stanza = stanzas[deb.sha256]
        pin = {key: stanza[key] for key in pinned.FIELDS if key in stanza}
        suites = [suite for suite, url in urls.items() if (deb.place or "").startswith(f"{url}/")]
        name = deb.name if versions[deb.name] == 1 else f"{deb.name}={deb.version}"
        pins[name] = pin | ({"Suite": suites[0]} if suites else {})
    return pins


def _stanzas(roots: Roots, packages: Sequence[str]) -> list[Mapping[str, str]]:
    """The index's entries for these packages. One that is only installed has no checksum."""
    from debian.deb822 import Deb822

    outcome = roots.apt(["apt-cache", "show", "--", *packages])
    if not outcome.ok:
        raise MachineError("cannot read the package index", evidence=outcome.stderr.splitlines())
    stanzas = Deb822.iter_paragraphs(outcome.stdout.split("\n"), use_apt_pkg=False)
    return [{k: " ".join(v.split()) for k, v in s.items()} for s in stanzas if "SHA256" in s]

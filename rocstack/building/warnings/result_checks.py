"""Checks on a built component, in a clean root that has only its runtime Depends."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rocstack.building.builder import Builder
from rocstack.building.packager import BinaryPackage
from rocstack.building.products import BuiltComponent
from rocstack.distro.component_deb import linkage_of
from rocstack.distro.folder_deb import depends_of
from rocstack.distro.plan import Deb, Plan, Unsatisfiable
from rocstack.model.derivation import CheckFinding
from rocstack.model.relations import Relation
from rocstack.sandbox.protocol import Job, Mount, Session
from rocstack.store.areas import Area
from rocstack.store.builds import StoredBuild
from rocstack.store.outputs import regular_files
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import BuildError
from rocstack.util.keys import METHOD, key_of
from rocstack.util.text import some

_LIST = "/.rocstack/check/paths"
_LOAD_ONE = """echo "== $0"; readelf -d "$0" || exit 255
    { LD_DEBUG=bindings ldd -r "$0" 2>&1; echo "ldd status $?"; } |
    grep -F -e "binding file $0 " -e "not found" -e "undefined symbol" -e "ldd status \""""
_LOAD_EACH = f"xargs -0 -r -a {_LIST} -n 1 sh -c '{_LOAD_ONE}'"
_BINDING = re.compile(r"binding file .* to (?:.*/)?(\S+) \[\d+\]: normal symbol `([^']+)'")
_PRINT_EXISTING = (
    f"""xargs -0 -r -a {_LIST} sh -c 'for p; do test ! -e "$p" || echo "$p"; done' sh"""
)
_PROPERTY = re.compile(
    r"\b(?:IMPORTED_LOCATION\w*|INTERFACE_INCLUDE_DIRECTORIES|INTERFACE_LINK_LIBRARIES)\s+\"([^\"]*)\""
)
_UNDER_PREFIX = re.compile(r"\$\{(\w*PREFIX\w*)\}(/[^$]*)")
_SET_TO_PATH = re.compile(r'(?im)^\s*set\((\w+) +"?(/[^"$)]*)"?\)')


@dataclass(frozen=True)
class ResultChecker:
    """The checks on what a build yields.

    Each finding is install, load, symbols, cmake-config or crashed.
    """

    builder: Builder

    def findings(
        self, name: str, build: StoredBuild, package: BinaryPackage, components: Iterable[str]
    ) -> list[CheckFinding]:
        """What is wrong with `package`, which may draw on the built `components`."""
        roots = self.builder.roots
        try:
            plan = self._plan(package, components)
        except Unsatisfiable as error:
            return [_not_installable(error)]
        key = key_of(
            [
                METHOD,
                plan.digests,
                roots.base.packages,
                _LOAD_EACH,
                *(f.inputs for f in plan.folders),
            ]
        )
        stored = self.builder.workspace.cache.path(Area.CHECKS, f"{key}.json")
        if record := read_record(stored):
            return list(record["findings"])
        self.builder.workspace.reporter.working(name, "checking the result")
        findings = self._run(build, plan)
        # A crash may be the machine's fault, so the next run tries again.
        if all(finding["check"] != "crashed" for finding in findings):
            write_record(stored, {"findings": findings})
        return findings

    def of_component(self, built: BuiltComponent) -> list[CheckFinding]:
        component = built.component
        others = (
            *component.needs,
            *component.runtime_needs,
            *built.build.record["inputs"]["component"],
        )
        package = BinaryPackage(built.package, built.depends)
        return self.findings(component.name, built.build, package, others)

    def _plan(self, package: BinaryPackage, components: Iterable[str]) -> Plan:
        roots, deb = self.builder.roots, package.deb
        if all(relation.name in roots.base.packages for relation in depends_of(deb)):
            # There is nothing to choose, and a question to apt takes a second.
            return Plan({deb.name: Deb(deb.name, "", deb.sha256, 0, None)}, {deb.name: deb})
        local = [deb, *self.builder.planner.local_packages(components)]
        return roots.resolve([Relation.on(deb.name)], local)

    def _run(self, build: StoredBuild, plan: Plan) -> list[CheckFinding]:
        try:
            root = self.builder.roots.root(plan)
        except BuildError as error:
            if error.kind != "install":
                raise
            return [_not_installable(error)]
        workspace = self.builder.workspace
        files = regular_files(build.listing())
        binaries = [f"/{path}" for path in linkage_of(build.tree, files).binaries]
        with (
            workspace.cache.scratch() as scratch,
            workspace.sandbox.open(root, [Mount(scratch, str(Path(_LIST).parent))]) as session,
        ):
            in_folders = (path for each in plan.folders for path in each.folder.library_paths)
            env = {"LD_LIBRARY_PATH": ":".join([f"{self.builder.stack.prefix}/lib", *in_folders])}
            try:
                loaded = _for_paths(session, scratch, _LOAD_EACH, binaries, env)
                return [*_load_findings(loaded), *_config_findings(session, scratch, build, files)]
            except _Crashed as crash:
                return [{"check": "crashed", "message": f"the result was not checked: {crash}"}]


class _Crashed(Exception):
    """A check's own script did not run to its end."""


def _for_paths(
    session: Session, scratch: Path, script: str, paths: list[str], env: dict[str, str]
) -> str:
    if not paths:
        return ""
    (scratch / "paths").write_bytes("\0".join(paths).encode(errors="surrogateescape"))
    (scratch / "paths").chmod(0o644)
    outcome = session.run(Job(["sh", "-c", script], env))
    if not outcome.ok:
        said = outcome.stderr.strip().splitlines()[-1:]
        raise _Crashed(": ".join([f"the check ended with status {outcome.status}", *said]))
    return outcome.stdout


def _load_findings(output: str) -> Iterator[CheckFinding]:
    for section in re.split(r"(?m)^== ", output)[1:]:
        path, _, report = section.partition("\n")
        status = "".join(re.findall(r"(?m)^ldd status (\d+)$", report))
        if missing := re.findall(r"(\S+) => not found", report):
            yield {
                "check": "load",
                "message": f"{path} does not load: no {some(sorted(missing))}",
            }
        elif symbols := re.findall(r"undefined symbol: ([^\s,]+)", report):
            yield {
                "check": "symbols",
                "message": f"{path} has unresolved symbols: {some(sorted(symbols))}",
            }
        elif borrowed := _borrowed_symbols(path, report):
            names = some(sorted(borrowed))
            libraries = some(sorted(borrowed.values()))
            message = f"{path} uses {libraries} without linking it, so Depends lacks it: {names}"
            yield {"check": "symbols", "message": message}
        elif status != "0" and "(NEEDED)" in report:
            message = f"{path} was not checked: the loader gave up on it (status {status or '?'})"
            yield {"check": "crashed", "message": message}


def _borrowed_symbols(path: str, report: str) -> dict[str, str]:
    """Symbols that resolve only because some other library brings theirs along."""
    own = {Path(path).name, "libc.so.6", *re.findall(r"Shared library: \[(.*)\]", report)}
    return {
        symbol: library
        for library, symbol in _BINDING.findall(report)
        if library not in own and not library.startswith(("ld-", "ld64", "linux-vdso"))
    }


def _config_findings(
    session: Session, scratch: Path, build: StoredBuild, files: list[str]
) -> Iterator[CheckFinding]:
    configs = {
        f"/{path}": exported_paths(f"/{path}", (build.tree / path).read_text(errors="replace"))
        for path in files
        if path.endswith(".cmake")
    }
    places = {
        place for paths in configs.values() for options in paths.values() for place in options
    }
    existing = set(_for_paths(session, scratch, _PRINT_EXISTING, sorted(places), {}).splitlines())
    for config, paths in configs.items():
        if missing := [
            written for written, options in paths.items() if existing.isdisjoint(options)
        ]:
            message = f"{config} points at files that are not there: {some(sorted(missing))}"
            yield {"check": "cmake-config", "message": message}


def _not_installable(error: BuildError) -> CheckFinding:
    details = "; ".join(line.strip() for line in error.evidence)
    return {"check": "install", "message": f"it does not install in a clean root: {details}"}


def exported_paths(config: str, text: str) -> dict[str, list[str]]:
    """Each path as it is written, with the places that it may mean.

    A config names its prefix, or goes up from its own folder, and then any of those may be it.
    """
    prefixes = [posixpath.dirname(config)]
    while prefixes[-1] != "/":
        prefixes.append(posixpath.dirname(prefixes[-1]))
    # CMake's own exports set _IMPORT_PREFIX to a folder from which they then go up.
    named = {name: path for name, path in _SET_TO_PATH.findall(text) if name != "_IMPORT_PREFIX"}
    paths = {}
    for values in _PROPERTY.findall(text):
        for value in values.split(";"):
            if match := _UNDER_PREFIX.fullmatch(value):
                tops = [named[match[1]]] if match[1] in named else prefixes
                paths[value] = [posixpath.normpath(top.rstrip("/") + match[2]) for top in tops]
            elif value.startswith("/") and "$" not in value:
                paths[value] = [value]
    return paths

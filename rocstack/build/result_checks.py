"""Checks on a built component, in a clean root that has only its runtime Depends."""

import re
from collections.abc import Iterator
from pathlib import Path

from rocstack.build.builder import Builder
from rocstack.build.cmake_exports import exported_paths
from rocstack.build.packager import Built
from rocstack.distro.component_deb import linkage_of
from rocstack.distro.plan import Plan, Unsatisfiable
from rocstack.model.relations import Relation
from rocstack.sandbox.protocol import Job, Mount, Root, Session
from rocstack.store.outputs import regular_files
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import BuildError
from rocstack.util.keys import key_of

Finding = dict[str, str]

_LIST = "/.rocstack/check/paths"
_LOAD_ONE = """echo "== $0"; readelf -d "$0"; LD_DEBUG=bindings ldd -r "$0" 2>&1 |
    grep -F -e "binding file $0 " -e "not found" -e "undefined symbol"; true"""
_LOAD_EACH = f"xargs -0 -r -a {_LIST} -n 1 sh -c '{_LOAD_ONE}'"
_BINDING = re.compile(r"binding file .* to (?:.*/)?(\S+) \[\d+\]: normal symbol `([^']+)'")
_PRINT_EXISTING = f"xargs -0 -r -a {_LIST} ls -dL -- 2> /dev/null"
_SHOWN = 6


def check_result(builder: Builder, built: Built) -> list[Finding]:
    """What is wrong with the result: `check` is install, load, symbols or cmake-config."""
    name = built.component.name
    others = builder.built_closure(built.component.needs + built.component.runtime_needs)
    try:
        local = [built.package, *(other.package for other in others)]
        plan = builder.roots.resolve([Relation.on(built.package.name)], local)
    except Unsatisfiable as error:
        return [_not_installable(error)]
    key = key_of([plan.digests, builder.roots.base.packages, _LOAD_EACH])
    stored = builder.workspace.cache.path("checks", f"{key}.json")
    record = read_record(stored)
    if record is None:
        builder.workspace.reporter.working(name, "checking the result")
        record = {"findings": _run_checks(builder, built, plan)}
        write_record(stored, record)
    return list(record["findings"])


def _run_checks(builder: Builder, built: Built, plan: Plan) -> list[Finding]:
    try:
        root: Root = builder.roots.root(plan)
    except BuildError as error:
        if error.kind != "install":
            raise
        return [_not_installable(error)]
    workspace = builder.workspace
    with (
        workspace.cache.scratch() as scratch,
        workspace.sandbox.open(root, [Mount(scratch, str(Path(_LIST).parent))]) as session,
    ):
        files = regular_files(built.build.listing())
        binaries = [f"/{path}" for path in linkage_of(built.build.tree, files).binaries]
        env = {"LD_LIBRARY_PATH": f"{builder.stack.prefix}/lib"}
        loaded = _for_paths(session, scratch, _LOAD_EACH, binaries, env)
        return [*_load_findings(loaded), *_config_findings(session, scratch, built, files)]


def _for_paths(
    session: Session, scratch: Path, script: str, paths: list[str], env: dict[str, str]
) -> str:
    (scratch / "paths").write_bytes("\0".join(paths).encode(errors="surrogateescape"))
    return session.run(Job(["sh", "-c", script], env)).stdout


def _load_findings(output: str) -> Iterator[Finding]:
    for section in re.split(r"(?m)^== ", output)[1:]:
        path, _, report = section.partition("\n")
        if missing := re.findall(r"(\S+) => not found", report):
            yield {"check": "load", "message": f"{path} does not load: no {_some(missing)}"}
        elif symbols := re.findall(r"undefined symbol: ([^\s,]+)", report):
            yield {
                "check": "symbols",
                "message": f"{path} has unresolved symbols: {_some(symbols)}",
            }
        elif borrowed := _borrowed_symbols(path, report):
            names, libraries = _some(list(borrowed)), _some(list(borrowed.values()))
            message = f"{path} uses {libraries} without linking it, so Depends lacks it: {names}"
            yield {"check": "symbols", "message": message}


def _borrowed_symbols(path: str, report: str) -> dict[str, str]:
    """Symbols that resolve only because some other library brings theirs along."""
    own = {Path(path).name, "libc.so.6", *re.findall(r"Shared library: \[(.*)\]", report)}
    return {
        symbol: library
        for library, symbol in _BINDING.findall(report)
        if library not in own and not library.startswith(("ld-", "ld64", "linux-vdso"))
    }


def _config_findings(
    session: Session, scratch: Path, built: Built, files: list[str]
) -> Iterator[Finding]:
    configs = {
        f"/{path}": exported_paths(
            f"/{path}", (built.build.tree / path).read_text(errors="replace")
        )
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
            message = f"{config} points at files that are not there: {_some(missing)}"
            yield {"check": "cmake-config", "message": message}


def _not_installable(error: BuildError) -> Finding:
    details = "; ".join(line.strip() for line in error.evidence)
    return {"check": "install", "message": f"it does not install in a clean root: {details}"}


def _some(names: list[str]) -> str:
    unique = sorted(set(names))
    return ", ".join(unique[:_SHOWN]) + (
        f" and {len(unique) - _SHOWN} more" if len(unique) > _SHOWN else ""
    )

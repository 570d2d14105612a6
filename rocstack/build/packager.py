"""Packages of built components, cached apart from builds so that metadata costs no compile."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.build.workspace import Workspace
from rocstack.distro.control import component_fields
from rocstack.distro.plan import LocalPackage, Plan
from rocstack.model.relations import Relation, format_relations, parse_relations
from rocstack.model.stack import Component, Stack
from rocstack.store.builds import StoredBuild
from rocstack.store.records import read_record, write_record
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of


@dataclass(frozen=True)
class Built:
    component: Component
    build: StoredBuild
    package: LocalPackage
    depends: tuple[Relation, ...]
    sonames: tuple[str, ...]

    @property
    def entries(self) -> dict[str, str]:
        """Its key in each area of the cache."""
        return {"builds": self.build.key, "packages": self.package.path.parent.name}


@dataclass(frozen=True)
class PackageRequest:
    """`plan` is the root that the build ran in, and `beside` the components in that root."""

    component: Component
    stack: Stack
    build: StoredBuild
    plan: Plan
    declared: Sequence[Relation]
    beside: Sequence[Built]

    def fields(self) -> dict[str, str]:
        return component_fields(self.component, self.build.record["inputs"]["architecture"])

    @property
    def key(self) -> str:
        others = sorted(built.package.control for built in self.beside)
        declared = format_relations(self.declared)
        expected = self.component.outputs
        return key_of(
            [self.build.key, self.build.digest, self.fields(), declared, others, expected]
        )


def find_package(workspace: Workspace, request: PackageRequest) -> Built | None:
    folder = workspace.cache.path("packages", request.key)
    record = read_record(folder / "record.json")
    if record is None or not (deb := folder / record["file"]).is_file():
        return None
    if (stamp := _stamp(deb)) != record["stamp"]:
        if sha256_of(deb) != record["sha256"]:
            workspace.reporter.warning(f"the package of {request.component.name} is damaged")
            return None
        # It has been copied here, from the shared cache for one.
        write_record(folder / "record.json", record | {"stamp": stamp})
    package = LocalPackage(request.component.package, deb, record["sha256"], record["control"])
    depends = parse_relations(record["depends"])
    return Built(request.component, request.build, package, depends, tuple(record["sonames"]))


def make_package(workspace: Workspace, request: PackageRequest) -> Built:
    from rocstack.distro.component_deb import make_component_deb

    workspace.reporter.working(request.component.name, "packaging")
    fields = request.fields()
    name = f"{fields['Package']}_{fields['Version']}_{fields['Architecture']}.deb"
    cache = workspace.cache
    with cache.publishing("packages", request.key) as folder, cache.scratch() as work:
        control, depends, sonames = make_component_deb(
            workspace.sandbox,
            workspace.roots(request.stack.container).root(request.plan),
            request.build,
            fields,
            request.declared,
            {soname: built.package.name for built in request.beside for soname in built.sonames},
            request.stack.prefix,
            work,
        )
        deb = (work / "package.deb").rename(folder / name)
        record = {"build": request.build.key, "file": name, "control": control, "sonames": sonames}
        record |= {"depends": format_relations(depends), "sha256": sha256_of(deb)}
        write_record(folder / "record.json", {**record, "stamp": _stamp(deb)})
    built = find_package(workspace, request)
    assert built
    return built


def _stamp(path: Path) -> list[int]:
    """Spares hashing a large package again while nothing has touched it."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]

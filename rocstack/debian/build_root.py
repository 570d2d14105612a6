"""What a build daemon installs for a source package."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from debian.debian_support import Version

from rocstack.debian.control_file import CONFLICTS_FIELDS, DEPENDS_FIELDS, ControlFile
from rocstack.debian.dsc import Dsc
from rocstack.distro.bases.base import Base
from rocstack.distro.plan import Unsatisfiable
from rocstack.model.audit import BuildKind, BuildType
from rocstack.model.relations import Relation, architecture_matcher, is_overlay
from rocstack.model.requirements import Requirements
from rocstack.model.stack import Container

LATER_ALTERNATIVE = (
    "takes a later alternative of its Build-Depends, and would not build on a daemon"
)
_LEFT_OUT: Mapping[BuildType, str] = {"any": "-Indep", "all": "-Arch"}


@dataclass(frozen=True)
class BuildRoot:
    """The rules for one source on one container.

    Without `alternatives`, none counts that names another package than the first.
    """

    dsc: Dsc
    architecture: str
    fakeroot: bool
    alternatives: bool = False
    # It has `alternatives` only because the first ones cannot be installed.
    is_lenient: bool = False

    @classmethod
    def of(cls, dsc: Dsc, control: ControlFile, base: Base) -> Self:
        """sbuild adds fakeroot unless dpkg says that the source needs no root."""
        dpkg = Version(base.packages["dpkg"])
        default = "no" if dpkg >= "1.22.13" else "binary-targets"
        is_rootless = (
            dpkg >= "1.22.12" and (control.value("Rules-Requires-Root") or default) == "no"
        )
        return cls(dsc, base.architecture, not is_rootless)

    def settled(
        self,
        container: Container,
        wanted: Callable[[Self], Requirements],
        resolve: Callable[[Requirements], object],
    ) -> Self:
        """With `alternatives` for experimental and backports, or if nothing else would build."""
        lenient = replace(self, alternatives=True)
        if any(is_overlay(each.suite) for each in container.repositories):
            return lenient
        try:
            if wanted(self) != wanted(lenient):
                resolve(wanted(self))
        except Unsatisfiable:
            return replace(lenient, is_lenient=True)
        return self

    def reduced(self, entry: Relation, kind: BuildKind) -> Relation | None:
        return entry.reduced(architecture_matcher(self.architecture), kind.profiles)

    def declared(self, kind: BuildKind) -> Requirements:
        return self.requirements(self._applying(DEPENDS_FIELDS, kind), kind)

    def requirements(self, entries: Iterable[Relation], kind: BuildKind) -> Requirements:
        """`entries` have been reduced."""
        wanted = [entry if self.alternatives else entry.first() for entry in entries]
        wanted += [Relation.on("fakeroot")] * self.fakeroot
        # A root has no package of another architecture, and `:any` covers this one.
        choices = (c for each in self._applying(CONFLICTS_FIELDS, kind) for c in each.alternatives)
        barred = [replace(c, qualifier=None) for c in choices if c.qualifier in (None, "any")]
        return Requirements(tuple(wanted), conflicts=tuple(Relation((c,)) for c in barred))

    def _applying(self, fields: Iterable[str], kind: BuildKind) -> tuple[Relation, ...]:
        read = (name for name in fields if is_read(name, kind))
        entries = (entry for name in read for entry in self.dsc.relations.get(name, ()))
        return tuple(filter(None, (self.reduced(entry, kind) for entry in entries)))


def is_read(field: str, kind: BuildKind) -> bool:
    """Whether such a build goes by this Build-Depends or Build-Conflicts field."""
    return kind.type == "binary" or not field.endswith(_LEFT_OUT[kind.type])

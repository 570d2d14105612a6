"""What a build daemon installs for a source package."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from rocstack.distro.archive.dsc import CONFLICTS_FIELDS, DEPENDS_FIELDS, Dsc
from rocstack.model.audit import BuildKind, BuildType
from rocstack.model.relations import Relation, architecture_matcher
from rocstack.model.requirements import Requirements

_LEFT_OUT: Mapping[BuildType, str] = {"any": "-Indep", "all": "-Arch"}


@dataclass(frozen=True)
class BuildRoot:
    """The rules for one source on one container.

    Without `alternatives`, none counts that names another package than the first.
    """

    dsc: Dsc
    architecture: str
    alternatives: bool = True

    def reduced(self, entry: Relation, kind: BuildKind) -> Relation | None:
        return entry.reduced(architecture_matcher(self.architecture), kind.profiles)

    def declared(self, kind: BuildKind) -> Requirements:
        return self.requirements(self._applying(DEPENDS_FIELDS, kind), kind)

    def requirements(self, entries: Iterable[Relation], kind: BuildKind) -> Requirements:
        """`entries` have been reduced."""
        wanted = [
            Relation(
                tuple(c for c in each.alternatives if self.alternatives or c.name == each.name)
            )
            for each in entries
        ]
        # dpkg-buildpackage may need fakeroot, which build daemons supply unasked.
        wanted.append(Relation.on("fakeroot"))
        return Requirements(tuple(wanted), conflicts=self._applying(CONFLICTS_FIELDS, kind))

    def _applying(self, fields: Iterable[str], kind: BuildKind) -> tuple[Relation, ...]:
        read = (name for name in fields if is_read(name, kind))
        entries = (entry for name in read for entry in self.dsc.relations.get(name, ()))
        return tuple(filter(None, (self.reduced(entry, kind) for entry in entries)))


def is_read(field: str, kind: BuildKind) -> bool:
    """Whether such a build goes by this Build-Depends or Build-Conflicts field."""
    return kind.type == "binary" or not field.endswith(_LEFT_OUT[kind.type])

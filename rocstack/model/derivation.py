"""What `derive` finds out about one component."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from rocstack.model.relations import Relation


@dataclass(frozen=True)
class Candidate:
    """An entry that a build may need: a package, a built component, or a stand-in for one."""

    name: str
    relations: tuple[Relation, ...]
    # The component that this is (if `built`) or stands in for.
    component: str | None = None
    built: bool = False

    @property
    def key(self) -> str:
        """Components and packages may have the same name."""
        return f"component {self.name}" if self.built else self.name


@dataclass(frozen=True)
class Witness:
    """What happens without an entry. `files` are those that the build used, by package."""

    kind: Literal["fails", "changes-output"]
    evidence: str
    files: Mapping[str, list[str]] = field(default_factory=dict)
    log: str | None = None


@dataclass(frozen=True)
class Derivation:
    """docs/derive.md explains each field."""

    build_depends: list[str]
    needs: list[str]
    implied: list[str]
    unused: list[str]
    added: list[str]
    witnesses: Mapping[str, Witness]
    depends: list[str]
    control: str
    declared: list[str]
    stand_ins: Mapping[str, list[str]]
    implied_files: Mapping[str, list[str]]
    comparison: Literal["bit-for-bit", "structural"]
    unreproducible: list[str]
    container: str
    versions: Mapping[str, str]
    profiles: Mapping[str, list[str]] = field(default_factory=dict)
    # Of a source package: `control` field by field, and why entries stay without a witness.
    control_fields: Mapping[str, str] = field(default_factory=dict)
    left_alone: Mapping[str, str] = field(default_factory=dict)
    hints: list[str] = field(default_factory=list)
    checks: list[dict[str, str]] = field(default_factory=list)
    source_stand_in: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> "Derivation":
        witnesses = {name: Witness(**fields) for name, fields in document["witnesses"].items()}
        return cls(**{**document, "witnesses": witnesses})


def headline(witness: Witness) -> str:
    """The evidence on one line, without CMake's note on where the error arose."""
    lines = [line.strip() for line in witness.evidence.splitlines()]
    if len(lines) > 1 and lines[0].startswith("CMake Error") and lines[0].endswith(":"):
        return " ".join(lines[1:])
    return lines[0] if lines else ""

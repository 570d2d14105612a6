"""What `derive` finds out about one component."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypedDict

from rocstack.model.relations import Relation

# How the final list was held against the reference.
Confirmation = Literal["rebuilt", "replayed", "none"]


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
    # Why this is no chance: the error names what was taken away, or it came back in every repeat
    # while builds with the entry passed. None in results of an older method.
    cause: Literal["named", "repeated"] | None = None
    # The output is the same, but fewer tests run.
    skips_tests: bool = False


class CheckFinding(TypedDict):
    """A warning about a result."""

    check: str
    message: str


class Choice(TypedDict):
    """A setting that rocstack made for a bare source.

    It is a CMake `option`, a CMake option that takes the GPU `targets`, or a `variable`.
    """

    kind: Literal["option", "targets", "variable"]
    name: str
    value: str
    reason: str


@dataclass(frozen=True)
class Derivation:
    """A minimal list with its evidence. docs/reference/method.md gives the rules."""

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
    comparison: Literal["bit-for-bit", "structural", "none"]
    unreproducible: list[str]
    container: str
    versions: Mapping[str, str]
    profiles: Mapping[str, list[str]] = field(default_factory=dict)
    # Of a source package: `control` field by field, and why entries stay without a witness.
    control_fields: Mapping[str, str] = field(default_factory=dict)
    left_alone: Mapping[str, str] = field(default_factory=dict)
    hints: list[str] = field(default_factory=list)
    checks: list[CheckFinding] = field(default_factory=list)
    source_stand_in: str | None = None
    undecided: list[str] = field(default_factory=list)
    undecided_because: Mapping[str, str] = field(default_factory=dict)
    # None in results of an older method, which did not record it.
    confirmation: Confirmation | None = None
    # Those of `unused` that the component's tests use.
    test_only: list[str] = field(default_factory=list)
    # Those of `unused` that were not held against the tests, since they would have to be built.
    untested: list[str] = field(default_factory=list)
    chosen: list[Choice] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


_PERL_ASIDE = re.compile(r" \((you may need to install|@INC (contains|entries checked):) [^)]*\)")


def headline(witness: Witness) -> str:
    """The evidence on one line, without CMake's note on where the error arose or Perl's paths."""
    lines = [_PERL_ASIDE.sub("", line).strip() for line in witness.evidence.splitlines()]
    if len(lines) > 1 and lines[0].startswith("CMake Error") and lines[0].endswith(":"):
        return " ".join(lines[1:])
    return lines[0] if lines else ""


def confirmation_words(derivation: Derivation) -> str:
    """One sentence on what was run to confirm the list."""
    if derivation.confirmation == "none":
        return "Built once, in a root with just this list; no second build was compared with it."
    varying = ", ".join(derivation.unreproducible[:3])
    how = f"but for what varies between builds (in {varying})" if varying else "bit for bit"
    reuse = "nothing reused" if derivation.confirmation == "rebuilt" else "unchanged work replayed"
    return f"Confirmed in a fresh root, with {reuse}: the same output, {how}."

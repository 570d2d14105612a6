"""What `audit` finds out about one Debian source package."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from rocstack.model.derivation import Derivation

# In the words of `dpkg-buildpackage --build`: all binary packages, those that depend on the
# architecture, or those that do not.
BuildType = Literal["binary", "any", "all"]
# docs/reference/audits.md explains each.
EntryVerdict = Literal[
    "needed",
    "missing",
    "used",
    "guard",
    "generator",
    "bundled",
    "for-tests",
    "for-other-builds",
    "in-base",
    "unused",
    "likely-unused",
    "undecided",
]
Action = Literal["keep", "add", "remove", "move", "mark", "unmark"]
_TYPE_WORDS = {"binary": "full", "any": "arch-only", "all": "indep-only"}


@dataclass(frozen=True)
class AuditChoices:
    """What the user has chosen for an audit, mostly to bound its cost."""

    # The entries to try; all if there are none.
    only: tuple[str, ...] = ()
    # Stop after the traced build, which proves nothing.
    quick: bool = False
    full_build_only: bool = False
    profiles: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    gpu: tuple[str, ...] = ()
    # Relations to try beside the package's own.
    candidates: tuple[str, ...] = ()
    # Absolute paths of the user's own .deb files, or of folders of them.
    extra_packages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Listing:
    """An entry as it stands in a field of debian/control."""

    field: str
    text: str


@dataclass(frozen=True)
class AuditedEntry:
    """The verdict on an entry, and how it should be listed.

    `declared` is None for one that is missing, and `advised` for one that can go.
    """

    name: str
    verdict: EntryVerdict
    reason: str
    declared: Listing | None
    advised: Listing | None
    # Why it belongs in another field, or has other build profiles.
    why_changed: str | None = None
    # Some kind of build needs it, and does not get it as it is declared.
    is_lacking: bool = False

    @property
    def action(self) -> Action:
        old, new = self.declared, self.advised
        if old == new:
            return "keep"
        if not old or not new:
            return "remove" if old else "add"
        if old.field != new.field:
            return "move"
        return "mark" if new.text.count("!") > old.text.count("!") else "unmark"

    @property
    def change(self) -> str:
        """The action in a few words, as for a changelog."""
        old, new = self.declared, self.advised
        if not old:
            return f"add {new.text} to {new.field}" if new else ""
        if not new:
            return f"drop {old.text}"
        if old.field != new.field:
            return f"move {new.text} to {new.field}"
        return f"change {old.text} to {new.text}" if old != new else ""


@dataclass(frozen=True)
class BuildKind:
    """One way of running dpkg-buildpackage."""

    type: BuildType = "binary"
    profiles: tuple[str, ...] = ()

    def __str__(self) -> str:
        under = f" under {' and '.join(self.profiles)}" if self.profiles else ""
        name = "" if under and self.type == "binary" else f"{_TYPE_WORDS[self.type]} "
        return f"{name}build{under}"


@dataclass(frozen=True)
class BuildCheck:
    """What one kind of build did with the advised lists.

    `confirmed`: it gave the same packages as with every entry. `built`: it passed, and no second
    build agreed or had to. `fails`: it does so even with every entry.
    """

    kind: BuildKind
    outcome: Literal["confirmed", "built", "fails", "not-tried"]
    detail: str


@dataclass(frozen=True)
class Audit:
    """The audit of a source package. `derivation` has the minimal list and its witnesses."""

    source: str
    version: str
    architecture: str
    # An absolute path, or the name by which the source was fetched.
    target: str
    choices: AuditChoices
    derivation: Derivation
    entries: Sequence[AuditedEntry]
    builds: Sequence[BuildCheck]
    # For `patch -p1` in the tree. Empty where nothing should change.
    patch: str

    @property
    def container(self) -> str:
        return self.derivation.container

    @property
    def changes(self) -> list[AuditedEntry]:
        return [entry for entry in self.entries if entry.action != "keep"]

    @property
    def recommended(self) -> dict[str, str]:
        """The fields as they should be."""
        fields: dict[str, list[str]] = {}
        for listing in filter(None, (entry.advised for entry in self.entries)):
            fields.setdefault(listing.field, []).append(listing.text)
        return {name: ", ".join(fields[name]) for name in sorted(fields)}

    def to_json(self) -> dict[str, Any]:
        """A derivation's fields, with the audit's beside them."""
        own = asdict(self)
        del own["derivation"]
        entries = [asdict(entry) | {"action": entry.action} for entry in self.entries]
        in_base = sorted({entry.name for entry in self.entries if entry.verdict == "in-base"})
        more = {"entries": entries, "recommended": self.recommended, "in_base": in_base}
        return self.derivation.to_json() | own | more

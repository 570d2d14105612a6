"""What is suspect about a build that passed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BuildWarning:
    """One suspicion. `kind` is a stable word for scripts, and `message` ends with the remedy."""

    kind: str
    message: str

    def to_json(self) -> dict[str, str]:
        return {"kind": self.kind, "message": self.message}

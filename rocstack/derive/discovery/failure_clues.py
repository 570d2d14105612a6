"""What a failed reference gives discovery to follow, and whether a guess has helped."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rocstack.diagnosis.clues import VAGUE, Clue, passing_clues, stated_clues
from rocstack.diagnosis.guesses import last_missed_package, lately_missed
from rocstack.diagnosis.messages import FINAL, errors_in, readable
from rocstack.diagnosis.rules.earlier import earlier_clues
from rocstack.diagnosis.rules.sources import downloads_in

_MOST_PASSING = 4
# Their absence makes a later look-up fail, as with `$(shell pkg-config --cflags x)`.
_ENABLING = ("program", "pkg-config", "python", "perl")


@dataclass(frozen=True)
class Leads:
    """The errors state the clues in `stated`. `passing` and `last_paths` are long shots."""

    step: int
    cause: str
    stated: Sequence[Clue]
    passing: Sequence[Clue]
    last_paths: Sequence[str]
    missed: Sequence[str]

    @classmethod
    def of(
        cls,
        step: int,
        status: int,
        kind: str,
        output: Sequence[str],
        missed: Sequence[str],
        used: Iterable[str],
        earlier: Sequence[str] = (),
        blamed: Sequence[str] | None = None,
    ) -> "Leads":
        """`blamed` are those of the `missed` paths that processes which failed looked for."""
        lines, used = readable(output), list(used)
        errors = errors_in(lines, status)
        tool, cause = errors[0].tool, "".join(errors[0].lines[:1])
        stated = stated_clues(errors, lines) if kind == "missing-dependency" else []
        if kind == "compile" and (tool in FINAL or "#error" in cause):
            stated = [Clue("words", cause, VAGUE)]
        silent = kind == "compile" and tool == "other"
        unnamed = kind == "network" or any(clue.kind == "words" for clue in stated)
        passing = [
            clue
            for clue in passing_clues(lines[: errors[0].at])
            if clue not in stated
            and (kind in ("missing-dependency", "network") or silent)
            and (unnamed or clue.kind in _ENABLING or clue.name == "PkgConfig")
        ]
        if kind == "network":
            # A project that finds no installed copy fetches one, maybe by way of git.
            copies = [*downloads_in(lines, status), *last_missed_package(missed, used)]
            passing = [*copies, *(clue for clue in passing if clue not in copies)]
        elif kind in ("compile", "missing-dependency"):
            before = [clue for clue in earlier_clues(output, earlier, status) if clue not in stated]
            passing = list(dict.fromkeys([*passing, *before]))
        nameless = any(clue.kind in ("name", "words") and clue.detail != VAGUE for clue in stated)
        last = lately_missed(
            missed if blamed is None else blamed, used, 20 if nameless else 2 if silent else 0
        )
        return cls(step, cause, stated, passing[:_MOST_PASSING], last, missed)

    @property
    def behind_words(self) -> list[Clue]:
        """The modules that an interpreter missed, where the error itself is only prose."""
        is_prose = {clue.kind for clue in self.stated} == {"words"}
        return [clue for clue in self.passing if is_prose and clue.kind in ("python", "perl")]

    def differs_from(self, later: "Leads") -> bool:
        return (self.step, self.cause, self.stated) != (later.step, later.cause, later.stated)

    def moved_on(self, clue: Clue | None, later: "Leads") -> bool:
        """Whether a guess made for `clue`, or for a path, took the build further."""
        if later.step != self.step:
            return later.step > self.step
        if clue in self.stated:
            return clue not in later.stated
        if self.stated and not set(self.stated) <= set(later.stated):
            return True
        if not self.stated and later.cause != self.cause:
            return True
        # The tool now runs, and has a complaint of its own.
        complaints = {new for new in later.passing if new.kind in _ENABLING} - set(self.passing)
        return clue is not None and clue not in later.passing and bool(complaints)

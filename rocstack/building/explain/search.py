"""Trying changes on a failed build until one mends it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from rocstack.building.explain.case import Case, Change
from rocstack.building.explain.lab import Lab, Result, Variation
from rocstack.building.explain.remedies import flags, missing, settings, toolchain
from rocstack.diagnosis.clues import stated_clues
from rocstack.diagnosis.evidence import shortened
from rocstack.diagnosis.messages import errors_in, signature_of
from rocstack.distro.plan import Unsatisfiable
from rocstack.util.errors import RocstackError

_log = logging.getLogger(__name__)
Source = Callable[[Case], Iterator[Change]]
# What the error points to comes first, then what is cheap, and last what does without something.
_SOURCES: Sequence[Source] = (
    settings.scripts,
    missing.stated,
    toolchain.hip_compiler,
    flags.named,
    settings.moved,
    settings.asked_for,
    flags.looked_up,
    flags.unnamed,
    toolchain.gpu_targets,
    settings.repository,
    settings.packaging,
    missing.named_packages,
    missing.unstated,
    missing.data_files,
    toolchain.numbered_kin,
    settings.switches,
    settings.each_setting,
    settings.generator,
    toolchain.other_compilers,
)
_FIRST_FOR: dict[str, Sequence[Source]] = {
    "gpu-target": (flags.named, toolchain.gpu_targets),
    "hip-compiler": (flags.named, toolchain.hip_compiler),
    "compiler-flag": (flags.named,),
}
# After a change that helps only in part, this many more may do better.
_FURTHER_TRIES = 4
_LARGEST_DOWNLOAD = 200 << 20


@dataclass(frozen=True)
class Remedy:
    """A change that is advised. `proof` says how far the build got with it, if it was tried."""

    change: Change
    advice: str
    proof: str = ""
    is_complete: bool = False

    def __str__(self) -> str:
        return f"{self.advice} (tried: {self.proof})" if self.proof else self.advice


@dataclass
class Search:
    """The search for one case. What it has found is valid whenever it is interrupted."""

    case: Case
    failed_step: int
    # The packages that are known not to help.
    spent: Sequence[str] = ()
    remedies: list[Remedy] = field(default_factory=list)
    in_vain: list[str] = field(default_factory=list)
    # The build passes when it is run again, so nothing can be learnt from a change.
    is_erratic: bool = False

    def run(self, announce: Callable[[str], None]) -> None:
        left, seen = _FURTHER_TRIES, set()
        for change in self._changes():
            packages = change.variation.packages
            key = repr(change.variation), change.variation.changes_build or change.advice
            if key in seen or (packages and set(packages) <= set(self.spent)):
                continue
            seen.add(key)
            announce(change.label)
            self._try(change)
            left -= bool(self.remedies)
            if self.is_erratic or not left or any(each.is_complete for each in self.remedies):
                return

    def _changes(self) -> Iterator[Change]:
        if not self.case.lab:
            yield from (change for change in missing.stated(self.case) if change.is_fact)
            return
        for source in dict.fromkeys([*_FIRST_FOR.get(self.case.diagnosis.kind, ()), *_SOURCES]):
            yield from source(self.case)

    def _try(self, change: Change) -> None:
        """A fact is advised from the start, in case the time runs out while it is tried."""
        lab, variation = self.case.lab, change.variation
        untried = [Remedy(change, change.advice)] if change.is_fact else []
        before, self.remedies = self.remedies, self.remedies or untried
        try:
            if not lab or not (variation.changes_build or variation.argv):
                return
            if lab.download_size(variation.packages) > _LARGEST_DOWNLOAD:
                return
            remedy = self._judge(lab, change)
        except Unsatisfiable:
            remedy = False
        except RocstackError as trouble:
            _log.info("%s: cannot try %s: %s", self.case.spec.name, change.label, trouble)
            return
        if remedy is False:
            self.remedies = before
            self.in_vain.append(change.label)
        elif isinstance(remedy, Remedy):
            # One that is complete replaces those that did the same, or that were never tried.
            kept = [each for each in before if each.proof and each.change.label != change.label]
            is_better = remedy.is_complete or not any(each.proof for each in before)
            self.remedies = [*kept, remedy] if is_better else before

    def _judge(self, lab: Lab, change: Change) -> Remedy | bool | None:
        """False for a change that does not help, and None where that cannot be told."""
        variation = change.variation
        if variation.argv and (passes := self._command_passes(lab, variation)) is not True:
            return passes
        alone = Remedy(change, change.advice, "the failed command then passes")
        if not (variation.changes_build and lab.can_build):
            if variation.argv:
                return replace(alone, advice=change.advice_for_command or change.advice)
            is_for_commands = not variation.recipe and not variation.cmake_options
            return (is_for_commands or None) and self._command_passes(lab, variation) and alone
        result = lab.build(variation)
        if result.step > self.failed_step:
            if self._is_erratic(lab):
                return None
            return self._beyond(change, result)
        if variation.argv:
            is_later = result.step == self.failed_step and not self._is_same(result)
            if result.status is None or is_later:
                return self._further(change, result)
            return replace(alone, advice=change.advice_for_command or change.advice)
        if result.status is None:
            return self._command_passes(lab, variation) and alone
        is_new = result.step == self.failed_step and not self._is_same(result)
        is_found = change.is_fact or (change.cause and change.cause[0] == "wrong-path")
        is_supplied = is_found and not self._still_lacks(result)
        if is_new and (is_supplied or self._command_passes(lab, variation)):
            return self._further(change, result)
        return False

    def _command_passes(self, lab: Lab, variation: Variation) -> bool | None:
        status = lab.command(self.case.command, variation).status if self.case.command else None
        return None if status is None else status == 0

    def _is_erratic(self, lab: Lab) -> bool:
        """Whether it passes with no change too. A command that fails again rules that out."""
        if not self.case.command:
            self.is_erratic = lab.build(Variation()).step > self.failed_step
        return self.is_erratic

    def _beyond(self, change: Change, result: Result) -> Remedy:
        name = self.case.step.name
        if result.status == 0:
            return Remedy(change, change.advice, "the build then passes", is_complete=True)
        if result.status is None:
            return Remedy(change, change.advice, f"{name} then passes", is_complete=True)
        proof = f"{name} then passes, and the next error is '{_error_in(result)}'"
        return Remedy(change, change.advice, proof)

    def _further(self, change: Change, result: Result) -> Remedy:
        proof = "the failed command then passes"
        if result.status is not None:
            proof = f"this error then goes away, and the next is '{_error_in(result)}'"
        return Remedy(change, change.advice, proof)

    def _is_same(self, result: Result) -> bool:
        known = {signature_of(line) for error in self.case.step.errors for line in error.lines[:1]}
        first = errors_in(result.lines, result.status or 1)[0].lines[:1]
        return not first or signature_of(first[0]) in known

    def _still_lacks(self, result: Result) -> bool:
        clues = stated_clues(errors_in(result.lines, result.status or 1), result.lines)
        return not self.case.step.clues or self.case.step.clues[0] in clues


def _error_in(result: Result) -> str:
    return shortened("".join(errors_in(result.lines, result.status or 1)[0].lines[:1]), 160)

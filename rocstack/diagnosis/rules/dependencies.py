"""Failures over something that the build says it lacks."""

import re
from collections.abc import Sequence

from rocstack.diagnosis.clues import Clue, stated_clues
from rocstack.diagnosis.facts import Facts, Supplier
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep
from rocstack.diagnosis.guesses import words_of
from rocstack.diagnosis.remedies import Remedies, Remedy, declare, other_version, set_option
from rocstack.diagnosis.rules.places import in_the_source, installed_elsewhere
from rocstack.diagnosis.rules.sources import fill_folder

_DERIVE = "'rocstack derive{}' finds what is missing, and --write stores it in the manifest"
_BY_HAND = "declare what supplies it, or turn off the feature that asks for it"
_ABOUT_VERSIONS = r"(?i)version|or (?:newer|later|higher|above)|at least|too old|>="
_MOST_CLUES = 4


def missing_dependency(step: FailedStep) -> Diagnosis | None:
    named = [clue for clue in step.clues if clue.kind != "words"]
    if not named and (not step.clues or step.name == "test"):
        return None
    telling = [error for error in step.errors[:20] if stated_clues([error], step.lines)]
    evidence = [*telling[0].lines[:3], *(error.lines[0] for error in telling[1:4])]
    clues = (named or step.clues)[:_MOST_CLUES]
    supplier = supplier_of(step.facts, clues[0])
    # Many a header and module shares its name with an unrelated one.
    is_plain = clues[0].kind in ("header", "python") and supplier and not supplier.version
    if named and not is_plain:
        misplaced = in_the_source(step, named[0]) or installed_elsewhere(step, named[0], supplier)
        if misplaced:
            return Diagnosis(misplaced.kind, misplaced.message, misplaced.remedies, evidence)
    what = ", ".join(map(str, clues if named else clues[:1]))
    return lacking(step, f"{step.name} cannot find {what}", clues, evidence)


def supplier_of(facts: Facts, clue: Clue) -> Supplier | None:
    """One that has the file at a place where the build looked, if there is a trace to tell."""
    is_traced = facts.asked and clue.kind == "header"
    supplier = facts.available.supplier(clue, facts.asked if is_traced else None)
    if supplier and clue.kind == "words" and not supplier.is_component:
        # Any word of a project's own complaint is the name of a file in some package.
        is_named = any(word in supplier.name for word in words_of(clue))
        return supplier if is_named and not supplier.in_base else None
    return supplier


def lacking(
    step: FailedStep, message: str, clues: Sequence[Clue], evidence: Sequence[str]
) -> Diagnosis:
    """The remedies for things that are not installed, checked against the graph."""
    facts = step.facts
    found = {clue: supplier_of(facts, clue) for clue in clues}
    for clue, supplier in found.items():
        if not supplier and clue.kind == "header" and "." in clue.name:
            found[clue] = facts.available.supplier(clue)
        elif supplier and (asked := step.says(r"\(requested version (\d+)")):
            # llvm-dev follows the default, but Clang 17's CMake package wants llvm-17-dev.
            numbered = re.sub(r"(?:-\d+)?-dev$", f"-{asked[1]}-dev", supplier.name)
            found[clue] = facts.available.package(numbered) or supplier
    suppliers = list(dict.fromkeys(filter(None, found.values())))
    absent = [each for each in suppliers if not each.version]
    remedies: Remedies = []
    if dependent := next((each for each in absent if each.is_dependent), None):
        message += f"; {dependent} has it, but needs {facts.component} itself"
        return Diagnosis("missing-dependency", message, _around_cycle(step, dependent), evidence)
    if absent:
        message += f"; it probably comes with {' and '.join(map(str, absent))}"
        remedies.append(", and ".join(_addition(step, each) for each in absent))
    elif (had := found[clues[0]]) and clues[0].kind not in ("words", "name"):
        message += f"; {had.with_version} is installed, but does not have it"
        return Diagnosis("wrong-version", message, [other_version(had)], evidence)
    elif had and clues[0].kind == "words" and step.says(_ABOUT_VERSIONS):
        message = f"the source asks for another version than {had.with_version}"
        return Diagnosis("wrong-version", message, [other_version(had)], evidence)
    remedies += _switches(step)
    if step.empty_submodules:
        folder = step.empty_submodules[0]
        remedies.append(f"it may belong in the empty {folder}; {fill_folder(facts, folder)[0]}")
    if not facts.available.is_exhausted and step.name != "test":
        remedies.append(_DERIVE.format(f" {facts.component}" if facts.settings else ""))
    elif not absent:
        remedies.append(_BY_HAND)
    return Diagnosis("missing-dependency", message, remedies, evidence)


def _switches(step: FailedStep) -> Remedies:
    """The option, if there is one, without which the source would not ask."""
    line = step.source_line if step.cause.tool == "cmake" else None
    for guard in line.guards if line and step.facts.uses_cmake else ():
        option = rf"(?i:option) *\( *{re.escape(guard)}\s"
        if re.fullmatch(r"\w+", guard) and next(step.facts.source.in_build_files(option), None):
            return [
                Remedy(f"do without, by setting the CMake option {guard} to OFF", f"{guard}=OFF")
            ]
    return []


def _addition(step: FailedStep, supplier: Supplier) -> str:
    key = "test-needs" if supplier.is_component else "test-depends"
    if step.name == "test":
        return f"add {supplier.name} to '{key}'"
    return declare(supplier) + (f" ('{key}' is for --test only)" if supplier.is_for_tests else "")


def _around_cycle(step: FailedStep, supplier: Supplier) -> Remedies:
    """What needs a later component is nearly always a test, which can wait for it."""
    facts = step.facts
    if step.name == "test":
        return [f"add {supplier.name} to 'test-needs'"]
    switches = [
        match[1] or "BUILD_TESTING"
        for line in facts.source.in_build_files(r"(?i)option *\( *\w*TEST|include *\( *CTest\b")
        if (match := re.search(r"(?i)option *\( *(\w+)(?!.* OFF *\))|CTest", line.text))
    ]
    remedies: Remedies = []
    for switch in list(dict.fromkeys(switches))[:1]:
        off = set_option(switch, "OFF")
        remedies.append(Remedy(f"switch the tests off: {off.text}", off.sign))
    if not remedies or facts.setting_with(f"{switches[0]}=OFF"):
        remedies.append("switch off the tests, or whichever part asks for it")
    listed = "is in 'test-needs' already" if supplier.is_for_tests else "may go in 'test-needs'"
    remedies.append(
        f"build that part in a command under 'test', for which {supplier.name} {listed}"
    )
    return remedies

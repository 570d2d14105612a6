"""Failures over something that the build says it lacks."""

import re

from rocstack.diagnosis.clues import Clue, stated_clues
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep
from rocstack.diagnosis.rules.places import in_tree, installed_elsewhere

_MOST_CLUES = 4


def missing_dependency(step: FailedStep) -> Diagnosis | None:
    named = [clue for clue in step.clues if clue.kind != "words"]
    if not named and (not step.clues or step.name == "test"):
        return None
    telling = [error for error in step.errors[:20] if stated_clues([error], step.lines)]
    evidence = [*telling[0].lines[:3], *(error.lines[0] for error in telling[1:4])]
    what = ", ".join(map(str, named[:_MOST_CLUES] or step.clues[:1]))
    message = f"{step.name} cannot find {what}"
    if not named:
        return Diagnosis("missing-dependency", message, (), evidence)
    facts, clue = step.facts, named[0]
    supplier = facts.available.supplier(clue, facts.asked or None)
    # Many a header and module shares its name with an unrelated one.
    is_absent = supplier and not supplier.version
    if not (is_absent and clue.kind in ("header", "python")) and (place := _place(step, clue)):
        return Diagnosis(
            "wrong-path", f"{clue} is {place}, where the build does not look", (), evidence
        )
    if supplier and is_absent and supplier.is_dependent:
        message += f"; {supplier} has it, but needs {facts.component} itself"
        remedy = f"build that part in a command under 'test', with {supplier.name} in 'test-needs'"
        return Diagnosis("missing-dependency", message, [remedy], evidence)
    if supplier and not is_absent and supplier.is_component and clue.kind != "name":
        message += f"; {supplier.with_version} is installed, but does not have it"
        return Diagnosis("wrong-version", message, (), evidence)
    return Diagnosis("missing-dependency", message, (), evidence)


def _place(step: FailedStep, clue: Clue) -> str | None:
    facts = step.facts
    for file in in_tree(facts.source, clue)[:1]:
        return f"in the source, as {file}"
    for path in installed_elsewhere(facts, clue)[:1]:
        if path not in facts.asked and not step.says("but the target was not found"):
            return f"installed at {path}, from {facts.installed.owner(path)}"
    return None


def probed_program(step: FailedStep) -> Clue | None:
    """The program that CMake looked for in silence, if the failing line depends on it."""
    facts, line = step.facts, step.source_line
    if step.cause.tool != "cmake" or not line or not facts.installed.paths:
        return None
    above = "\n".join(facts.source.text(line.file).split("\n")[: line.number])
    run = re.findall(r"execute_process\s*\(\s*COMMAND\s+\"?\$\{(\w+)\}", above)[-1:]
    for variable in [*re.findall(r"NOT (\w+)", " ".join(line.guards[:1])), *run]:
        probe = re.search(rf"find_program\s*\(\s*{variable}\s+(?:NAMES\s+)?\"?([\w.+-]+)", above)
        if probe and not any(path.endswith(f"/bin/{probe[1]}") for path in facts.installed.paths):
            return Clue("program", probe[1])
    return None


def unanswered_probe(step: FailedStep) -> Diagnosis | None:
    if any(clue.kind != "words" for clue in step.clues) or not (clue := probed_program(step)):
        return None
    message = f"{step.source_line} depends on {clue}, which is not installed"
    return Diagnosis("missing-dependency", message)

"""Failures over an option or a variable that is wrong, or that the source wants and lacks."""

import re

from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of


def unset_option(step: FailedStep) -> Diagnosis | None:
    """The source stops with a message of its own, because nothing has set a variable."""
    facts, line = step.facts, step.source_line
    if not line or not line.guards or not step.says(r"^CMake Error at .* \(message\)"):
        return None
    lacking = r"NOT (?:DEFINED )?(?:ENV\{(\w+)\}|(\w+))|\"?\$?\{?(\w+)\}?\"? STREQUAL \"\""
    if not (found := re.fullmatch(lacking, line.guards[0])):
        return None
    name = group_of(found)
    computed = rf"(?i:find_\w+|check_\w+|set)\s*\(\s*{name}\b(?!.*CACHE)|_VARIABLE {name}\b"
    is_computed = name.endswith("_FOUND") or next(facts.source.in_build_files(computed), None)
    if is_computed or facts.value_of(name) is not None or not step.says(rf"\b{name}\b"):
        return None
    message = f"the source needs a value for {name}, and is given none"
    what = "variable" if found[1] else "CMake option"
    return Diagnosis("setting", message, [f"set the {what} {name}"])

"""Failures over an option or a variable that is wrong, or that the source wants and lacks."""

import posixpath
import re

from rocstack.diagnosis.facts import Facts
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of
from rocstack.diagnosis.remedies import Remedies
from rocstack.diagnosis.rules.sources import ABSENT_FILE
from rocstack.model.recipe import EXTRA_SOURCES_DIR

# rocstack gives these their values.
_OWN = ("PREFIX", "PATH", "CMAKE_INSTALL_PREFIX", "GPU_TARGETS")


def wrong_folder(step: FailedStep) -> Diagnosis | None:
    """A file is absent from the folder that a setting names, or that an unset variable should."""
    facts = step.facts
    if not (found := step.says(ABSENT_FILE)):
        return None
    path = group_of(found)
    for setting in facts.settings:
        is_path = setting.kind in ("option", "variable") and "/" in setting.value
        if is_path and setting.name not in _OWN and setting.value != facts.prefix:
            _, has_it, rest = f"{path}/".partition(setting.value.rstrip("/") + "/")
            if has_it:
                trouble = f"where there is no {rest[:-1]}" if rest else "which does not exist"
                message = f"{setting} is {setting.value}, {trouble}"
                return Diagnosis("wrong-path", message, _point(facts, setting.name, setting.value))
    line = step.source_line
    empty = re.search(rf"\$(?:ENV)?\{{(\w+)\}}{re.escape(path)}", line.text) if line else None
    if empty and path.startswith("/"):
        message = f"{empty[1]} is not set, so {line} looks for {path}"
        return Diagnosis("wrong-path", message, _point(facts, empty[1]))
    return None


def _point(facts: Facts, name: str, given: str = "") -> Remedies:
    folders = [f"{EXTRA_SOURCES_DIR}/{extra}" for extra in facts.extra_sources]
    folders = [folder for folder in folders if folder != posixpath.normpath(given)]
    example = f", such as {' or '.join(folders[:3])}" if folders else ""
    return [f"set {name} to the right folder, as the build sees it{example}"]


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
    where = "under 'env'" if found[1] else "as a CMake option"
    extra = f"; extra sources lie in {EXTRA_SOURCES_DIR}" if facts.extra_sources else ""
    message = f"the source needs a value for {name}, and the manifest gives none"
    return Diagnosis("setting", message, [f"set {name} {where}{extra}"])


def refused_value(step: FailedStep) -> Diagnosis | None:
    """The error names a setting of the manifest, and calls its value bad."""
    refuses = (
        r"(?i)unknown|invalid|unsupported|unrecogni|unexpected|not (?:supported|valid)|must be"
    )
    if step.cause.tool in ("compiler", "linker") or not step.says(refuses):
        return None
    line = step.source_line
    guard = " ".join(line.guards[:1]) if line else ""
    for setting in step.facts.settings:
        if setting.kind not in ("option", "variable") or setting.name in _OWN:
            continue
        name = rf"\b{re.escape(setting.name)}\b"
        if step.says(name) or re.search(name, guard):
            message = f"the build refuses {setting}, which is '{setting.value}'"
            value = "amd" if setting.name == "HIP_PLATFORM" and setting.value != "amd" else None
            remedy = f"change it to {value or 'a value that the error or the source allows'}"
            return Diagnosis("setting", message, [remedy, "take it out"])
    return None

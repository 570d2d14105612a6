"""Failures over something that is installed, but at a version that does not serve."""

import re

from rocstack.diagnosis.facts import Supplier
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of

_V = r"\d[\w.+~-]*\w|\d"
# Each has the groups name, wanted and had. The last two may name the file that was found.
_UNSUITABLE = (
    rf"Requested '(?P<name>\S+) (?P<wanted>[<>=]+ \S+)' but version of .* is (?P<had>{_V})",
    r"Package '(?P<name>\S+)' has version '(?P<had>\S+)', required version is '(?P<wanted>.+)'",
    r"Invalid version, need '(?P<name>\S+)' \['(?P<wanted>.+)'\] found '(?P<had>\S+)'",
    r"Could NOT find (?P<name>\S+): Found unsuitable version \"(?P<had>[^\"]*)\", (?:but )?required"
    r" (?:range )?is (?P<wanted>[a-z ]*\"[^\"]+\")(?: \(found (?P<file>/[^\s,;)]+))?",
    r"configuration file for package \"(?P<name>\S+)\" that \w+(?: \w+)+ version (?:range )?"
    r"\"(?P<wanted>[^\"]*)\"[\s\S]*?(?P<file>/\S+\.cmake), version: (?P<had>\S+)",
)
# Modules that have left Python's standard library, and the packages that have them now.
LEFT_PYTHON = {
    "distutils": "python3-setuptools",
    "imp": "python3-zombie-imp",
    "cgi": "python3-legacy-cgi",
    "pipes": "python3-standard-pipes",
}


def unsuitable_version(step: FailedStep) -> Diagnosis | None:
    installed = step.facts.installed
    # pkg-config has its say before the error that CMake or configure makes of it.
    told = [line for line in step.before[-8:] if re.search("Requested '|has version '", line)]
    considered = step.goes_on(r"/\S+\.cmake, version: .*")
    evidence = [*told, *step.cause.lines[:1], *([considered[0]] if considered else [])]
    text = "\n".join([*evidence, step.cause.text])
    if not (found := next(filter(None, (re.search(p, text) for p in _UNSUITABLE)), None)):
        return None
    name, wanted = found["name"], found["wanted"].replace('"', "")
    file = found.groupdict().get("file")
    file = file or next((path for path in installed.paths if path.endswith(f"/{name}.pc")), None)
    owner = installed.owner(file) if file else None
    source = f", from {owner}," if owner else ""
    message = f"{name} {found['had']}{source} is installed, but the source asks for {wanted}"
    remedy = _other_version(owner, name, wanted)
    return Diagnosis("wrong-version", message, [remedy], [*evidence, *step.cause.lines[-1:]], owner)


def _other_version(owner: Supplier | None, name: str, wanted: str) -> str:
    if owner and owner.is_component:
        return f"give {owner.name}, in the graph, a version that is {wanted}"
    return f"use a container or a component with a version of {name} that is {wanted}"


def python_version(step: FailedStep) -> Diagnosis | None:
    facts = step.facts
    if (found := step.says(r"No module named '(\w+)")) and found[1] in LEFT_PYTHON:
        message = f"the source uses the module {found[1]}, which this Python no longer has"
        return Diagnosis("wrong-version", message)
    lacks = r"cannot import name '\w+' from '([\w.]+)'|module '([\w.]+)' has no attribute"
    if not (found := step.says(lacks)):
        return None
    module = group_of(found).partition(".")[0]
    home = re.compile(rf"/python3[.\d]*/(?:\w+-packages/)?{module}(?:/__init__)?\.py$")
    owners = (facts.installed.owner(path) for path in facts.installed.paths if home.search(path))
    if not (owner := next(owners, None)):
        return None
    message = f"the source is written for another {module} than that of {owner.with_version}"
    return Diagnosis("wrong-version", message, ["patch the source to do without that name"])

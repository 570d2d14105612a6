"""Failures of scripts and commands that were written for another kind of machine."""

import re

from rocstack.diagnosis.failed_step import Diagnosis, FailedStep
from rocstack.diagnosis.remedies import Remedies, Remedy, declare_package, set_variable

BASH_ONLY = (
    r"^(\S+): \d+: (?:(?:\[\[|source|pushd|popd|declare|shopt|function|let): not found"
    r"|Bad substitution|Syntax error: (?:\"\(\" unexpected|redirection unexpected|Bad for loop)"
    r"|set: Illegal option -o pipefail|\[: .*unexpected operator)"
)
_DENIED = r"Read-only file system|Permission denied|Maybe need administrative privileges"
_WRITES = r"(?i)creat|writ|mkdir|make directory|cannot (?:copy|remove|touch|set)|Errno (?:13|30)"
_SYSTEM_PATH = r"(?<![\w./])/(?:usr|opt|etc|var|lib|root|home)\b(?:[\w./+~-]*\w)?"
_LFS_POINTER = "version https://git-lfs.github.com/spec/"


def command_too_long(step: FailedStep) -> Diagnosis | None:
    facts = step.facts
    if step.says("Argument list too long"):
        remedies: Remedies = [
            "patch the build to write the arguments to a response file, and pass it as @FILE"
        ]
        if facts.uses_cmake and step.cause.tool != "python":
            option = "CMAKE_NINJA_FORCE_RESPONSE_FILE"
            remedies.append(Remedy(f"with Ninja, set the CMake option {option} to ON", option))
        if facts.takes_gpu_targets and len(facts.gpu_targets) > 1:
            remedies.append("build for fewer GPU targets, with --gpu")
        return Diagnosis("too-large", "a command has more arguments than Linux allows", remedies)
    if step.says("Too many open files"):
        remedies = ["raise 'ulimit -n' in the shell that starts rocstack", "use fewer --jobs"]
        return Diagnosis("too-large", "a program opened more files than its limit allows", remedies)
    return None


def needs_bash(step: FailedStep) -> Diagnosis | None:
    if not (found := step.says(BASH_ONLY)):
        return None
    if found[1] == "sh" and step.facts.value_of(step.name):
        what, remedy = step.name, "write it for sh, or as bash -c '...'"
    elif found[1].endswith("/sh") or found[1] == "sh":
        what, remedy = "a command", "patch it for sh, or give make SHELL=/bin/bash"
    else:
        what, remedy = found[1], "run it with bash, or patch its first line to #!/bin/bash"
    return Diagnosis(
        "script", f"{what} is written for bash, but is run by sh, which is dash", [remedy]
    )


def cannot_run(step: FailedStep) -> Diagnosis | None:
    """The shell's words for a script that is there, but that the kernel will not start."""
    found = step.says(
        r"(?:^|: )(?:line )?(?:\d+: )?(\S*/[^\s:]+): "
        r"(?:not found|Permission denied|No such file|cannot execute|.*bad interpreter)"
    )
    source = step.facts.source
    if not found or not (file := source.named_by(found[1])):
        return None
    first = source.text(file).partition("\n")[0]
    interpreter = re.match(r"#! *(\S+)", first)
    if step.says("Permission denied") and interpreter:
        remedies = ["run it through its interpreter", f"add a step 'chmod +x {file}'"]
        return Diagnosis("script", f"the source's {file} is not executable", remedies)
    if interpreter and first.endswith("\r"):
        message = f"the source's {file} has Windows line ends, so its first line names no program"
        return Diagnosis("script", message, [f"convert it, as with sed -i 's/\\r$//' {file}"])
    installed = step.facts.installed
    if interpreter and installed.paths and not installed.has(interpreter[1]):
        name = interpreter[1].rpartition("/")[2]
        package = {"python": "python-is-python3"}.get(name, name)
        remedies = [*declare_package(step.facts, package), "patch its first line"]
        message = f"the source's {file} is run by {interpreter[1]}, which is not installed"
        return Diagnosis("missing-dependency", message, remedies)
    return None


def writes_outside(step: FailedStep) -> Diagnosis | None:
    if step.says(r"\bsudo: (?:command )?not found|\bsudo: No such"):
        remedy = "take sudo out: a build installs under $DESTDIR, as an ordinary user"
        return Diagnosis("writes-outside", "the build calls sudo", [remedy])
    if not step.says(_DENIED) or not (step.says(_WRITES) or step.says("Read-only")):
        return None
    # A copy names its origin first.
    paths = re.findall(_SYSTEM_PATH, "\n".join(step.cause.text.splitlines()[:1]))
    if not paths:
        return None
    path = paths[-1]
    message = f"the build writes to {path}, but may write only under /build and /tmp"
    remedies: Remedies = ["patch it to install under $DESTDIR$PREFIX, or to leave this out"]
    if "ld.so.cache" in path:
        remedies = ["patch out the call of ldconfig, which is for the machine that installs it"]
    return Diagnosis("writes-outside", message, remedies)


def python_environment(step: FailedStep) -> Diagnosis | None:
    facts = step.facts
    said = "\n".join(step.lines[-60:])
    if step.cause.tool in ("compiler", "linker"):
        return None
    if found := re.search(r".*externally-managed-environment.*", said):
        message = "pip refuses to install into the distribution's Python"
        remedies: Remedies = [
            "declare the distribution's python3- packages, and drop the call of pip",
            "install into a venv, from 'wheels'",
        ]
        return Diagnosis("script", message, remedies, [found[0]])
    if found := re.search(r".*ensurepip is not\b.*", said):
        message = "Python cannot make a virtual environment, which is packaged apart"
        venv = declare_package(facts, "python3-venv")
        return Diagnosis("missing-dependency", message, venv, [found[0]]) if venv else None
    if step.says(r"Unicode(?:De|En)codeError: 'ascii'"):
        message = "Python takes text for ASCII, since the build chose a locale without UTF-8"
        return Diagnosis("script", message, [set_variable("PYTHONUTF8", "1")])
    return None


def lfs_pointer(step: FailedStep) -> Diagnosis | None:
    """The error names a file of the source that only stands for its content."""
    source = step.facts.source
    said = "\n".join([*step.before[-2:], step.cause.text])
    for word in list(dict.fromkeys(re.findall(r"[\w./+-]+\.\w+", said)))[:20]:
        if (file := source.named_by(word)) and source.text(file).startswith(_LFS_POINTER):
            message = f"the source's {file} is a Git LFS pointer, and not the file itself"
            remedies = ["use a source that holds the real file", "switch off what needs it"]
            return Diagnosis("missing-source", message, remedies)
    return None

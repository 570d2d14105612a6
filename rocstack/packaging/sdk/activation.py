"""The variables that select an SDK, as a script for bash and as a modulefile."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from rocstack.model.layout import SEARCHED, searched_folders
from rocstack.model.recipe import PATH_LISTS

TOP = "${PREFIX}"
_ACTIVATE = r"""# Selects this SDK in bash, wherever it lies: . FOLDER/activate
# An SDK that was selected before is taken out of the environment.

_rocstack_last=${ROCSTACK_SDK:-/nonexistent}
ROCSTACK_SDK=$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")
export ROCSTACK_SDK
unset ${ROCSTACK_SDK_VARIABLES-} ROCSTACK_SDK_VARIABLES

# Puts entries at the front of a search path. An empty entry would mean the working folder.
_rocstack_prepend() {
    local joined=$2 rest=${!1-}: entry
    while [ -n "$rest" ]; do
        entry=${rest%%:*} rest=${rest#*:}
        case $entry/ in
            / | "$_rocstack_last"/*) ;;
            *) joined+=${joined:+:}$entry ;;
        esac
    done
    if [ -n "$joined" ]; then export "$1=$joined"; else unset "$1"; fi
}
"""


@dataclass(frozen=True)
class Environment:
    """Entries for the front of search paths, and other variables. `TOP` stands for the SDK."""

    paths: Mapping[str, list[str]]
    variables: Mapping[str, str]


def environment_of(paths: Collection[str], run_env: Mapping[str, str]) -> Environment:
    """`paths` are those in the SDK."""
    variables = ({"ROCM_PATH": TOP} if "include/hip/hip_runtime.h" in paths else {}) | dict(run_env)
    lists = {name: list(filter(None, variables.pop(name, "").split(":"))) for name in PATH_LISTS}
    for folder in searched_folders(paths):
        for name, pattern in SEARCHED.items():
            if re.fullmatch(pattern, folder):
                lists[name].append(f"{TOP}/{folder}".rstrip("/"))
    return Environment(lists, dict(sorted(variables.items())))


def activate_script(environment: Environment) -> str:
    def word(value: str) -> str:
        pieces = (piece and shlex.quote(piece) for piece in value.split(TOP))
        return '"$ROCSTACK_SDK"'.join(pieces) or "''"

    variables = dict(environment.variables)
    if variables:
        variables["ROCSTACK_SDK_VARIABLES"] = " ".join(variables)
    lines = [
        _ACTIVATE,
        *(f"_rocstack_prepend {n} {word(':'.join(own))}" for n, own in environment.paths.items()),
        *(f"export {name}={word(value)}" for name, value in variables.items()),
        "unset -f _rocstack_prepend",
        "unset _rocstack_last",
    ]
    return "\n".join(lines) + "\n"


def modulefile(environment: Environment, title: str) -> str:
    """In Tcl, which Environment Modules and Lmod both read."""

    def word(value: str) -> str:
        pieces = (re.sub(r'[\\"$\[\]{}]', r"\\\g<0>", piece) for piece in value.split(TOP))
        return '"' + "${top}".join(pieces).replace("\n", "\\n") + '"'

    lines = [
        "#%Module1.0",
        f"module-whatis {word(title)}",
        "# The /_ makes Tcl follow a link to this file from a folder of modules.",
        "set top [file dirname [file dirname [file normalize $ModulesCurrentModulefile/_]]]",
        "setenv ROCSTACK_SDK $top",
        *(
            f"prepend-path {name} {word(':'.join(own))}"
            for name, own in environment.paths.items()
            if own
        ),
        *(f"setenv {name} {word(value)}" for name, value in environment.variables.items()),
    ]
    return "\n".join(lines) + "\n"

"""Remedies, each with the sign by which a recipe shows that it was followed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rocstack.diagnosis.facts import Facts, Supplier

NO_REMEDY = "rocstack knows no remedy for this error"
_COMPILER_CALL = re.compile(r"(?:^|[\s/;&])(?:cc|gcc|[cg]\+\+|clang(?:\+\+)?|hipcc)(?:-\d+)? +\S")
_OPTIONS_OF = {
    "CFLAGS": "CMAKE_C_FLAGS",
    "CXXFLAGS": "CMAKE_CXX_FLAGS",
    "HIPFLAGS": "CMAKE_HIP_FLAGS",
    "LDFLAGS": "CMAKE_SHARED_LINKER_FLAGS",
}


@dataclass(frozen=True)
class Remedy:
    """Something to do. Once it is done, a setting of the recipe holds the text `sign`."""

    text: str
    sign: str


# Advice that leaves no such sign is plain text.
Remedies = list[Remedy | str]


def hint_of(remedies: Sequence[Remedy | str], facts: Facts) -> str:
    """The remedies that are still open, after a word on those that have been followed."""
    followed, open_ones = [], []
    for remedy in remedies:
        if isinstance(remedy, str):
            open_ones.append(remedy)
        elif setting := facts.setting_with(remedy.sign):
            has = "is set" if remedy.sign.startswith(f"{setting.name}=") else f"has {remedy.sign}"
            followed.append(f"{setting} {has} already, and that did not help")
        else:
            open_ones.append(remedy.text)
    last_word = "rocstack knows no other remedy" if followed else NO_REMEDY
    return "; ".join([*followed, "; or ".join(open_ones) or last_word])


def set_option(name: str, value: str) -> Remedy:
    return Remedy(f"set the CMake option {name} to {value}", f"{name}={value}")


def set_variable(name: str, value: str) -> Remedy:
    return Remedy(f"set {name} to {value} under 'env'", f"{name}={value}")


def add_to_variable(name: str, value: str) -> Remedy:
    return Remedy(f"add {value} to {name} under 'env'", value)


def add_flag(facts: Facts, step: str, flag: str, variable: str = "CXXFLAGS") -> Remedy:
    """Where the flag goes depends on how the recipe runs its compiler."""
    if _COMPILER_CALL.search(facts.value_of(step) or ""):
        return Remedy(f"add {flag} to the command of {step}", flag)
    if facts.value_of(_OPTIONS_OF[variable]) is not None:
        # CMake passes over the variable once it has the option.
        return Remedy(f"add {flag} to the CMake option {_OPTIONS_OF[variable]}", flag)
    return add_to_variable(variable, flag)


def declare(supplier: Supplier) -> str:
    if supplier.is_ruled_out:
        return f"move {supplier.name} from 'build-conflicts' to 'build-depends'"
    return f"add {supplier.name} to '{'needs' if supplier.is_component else 'build-depends'}'"


def declare_package(facts: Facts, name: str) -> list[str]:
    """Nothing, if it is installed already or the distribution lacks it."""
    package = facts.available.package(name)
    return [declare(package)] if package and not package.version else []


def other_version(supplier: Supplier | None) -> str:
    if supplier and supplier.is_component:
        return f"give {supplier.name}, in the graph, a version that fits this source"
    if supplier and supplier.is_folder:
        return f"use an installation that fits this source in place of {supplier.name}"
    what = supplier.name if supplier else "it"
    return f"use a container with a version of {what} that fits, or build one as a component"


def origin_of(facts: Facts, text: str) -> str | None:
    """The setting of the recipe, or else the line of the source, from which a flag comes."""
    if setting := facts.setting_with(text):
        return str(setting)
    line = next(facts.source.in_build_files(re.escape(text)), None)
    return f"the source's {line}" if line else None

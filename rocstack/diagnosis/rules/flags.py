"""Failures that a compiler's flag causes or cures."""

import re

from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of, line_of
from rocstack.diagnosis.remedies import (
    Remedies,
    Remedy,
    add_flag,
    add_to_variable,
    origin_of,
    set_option,
)

# Each error, and the flag behind it where the error does not spell it.
_HOST_ONLY = (
    (r"option '(cf-protection)=\w+' cannot be specified on this target", "-fcf-protection"),
    (r"(?:unsupported|invalid) (?:option|argument) '(-\S+?)=?' for target '(?:amdgcn|nvptx)", None),
    (r"(?:^|/)lld: error: undefined (?:\w+ )?symbol: __stack_chk_", "-fstack-protector"),
    (r"error in backend: Cannot select: .* = FrameIndex|%StackGuardSlot", "-fstack-protector"),
    (r"reference to __host__ function '__glibcxx_assert_fail'", "-D_GLIBCXX_ASSERTIONS"),
)
_HARDENING = {
    "-fcf-protection": "hardening=-branch",
    "-fstack-protector": "hardening=-stackprotector",
}
_UNKNOWN_FLAG = (
    r"(?:unknown argument:?|unrecognized (?:command.line )?option|unsupported option"
    r"|Unknown command line argument|unknown warning option|optimization flag) '(-[^']+)'"
)
_STANDARD = (
    r"less than C\+\+(\d\d)|(?i:requires?|at least|needs?) (?:\w+ ){0,4}?[Cc]\+\+ ?(\d\d)\b"
    r"|C\+\+(\d\d) (?:or \w+ )?(?:is required|extension)|only available (?:with|from) "
    r"(?:'-std=c|C)\+\+(\d\d)"
)
_NEW_IN_STD = {
    "14": "make_unique|enable_if_t|decay_t|conditional_t|index_sequence|remove_\\w+_t",
    "17": "optional|variant|string_view|filesystem|byte|is_\\w+_v|void_t|invoke_result\\w*",
    "20": "span|bit_cast|ranges|source_location",
}
_NAMES_STANDARD = r"(?:CXX_STANDARD[ =\"]+|HIP_STANDARD[ =\"]+|-std=(?:c|gnu)\+\+)(\d\d)"
_OLD_CODE = (
    r"is defined in header .<[a-z_.]+>.; (?:did you forget|this is probably fixable)"
    r"|note: include .<[a-z]+\.h>. or provide a declaration"
    r"|error: .*\[-W(?:incompatible-pointer-types|int-conversion|implicit-int|template-body)\]"
    r"|is a keyword with .-std=c23|error: ISO C\+\+\d\d does not allow"
    r"|\[-W(?:missing-template-arg-list-after-template-kw|enum-constexpr-conversion"
    r"|incompatible-function-pointer-types|c\+\+11-narrowing[\w-]*)\]"
)
_CRASH = (
    r"PLEASE submit a bug report|error in backend: |internal compiler error: |^LLVM ERROR: "
    r"|frontend command failed (?:due to signal|with exit code (?:70|13[49]))"
)


def host_only_flag(step: FailedStep) -> Diagnosis | None:
    """Distributions harden every build with flags that Clang also applies to the GPU's code."""
    facts = step.facts
    for pattern, known in _HOST_ONLY:
        if not (found := step.says(pattern)):
            continue
        flag = known or found[1]
        origin = origin_of(facts, flag.removeprefix("-D"))
        if not origin and (setting := facts.setting_with("dpkg-buildflags")):
            origin = f"dpkg-buildflags in {setting}"
        if not origin and step.says("FrameIndex"):
            return None
        if not origin and flag.startswith("-D"):
            message = "libstdc++'s assertions, which are on without optimisation, fail in GPU code"
            remedy = add_flag(facts, step.name, "-D_GLIBCXX_NO_ASSERTIONS")
            return Diagnosis("compiler-flag", message, [remedy, "build with optimisation"])
        source = f", from {origin}," if origin else ""
        message = f"the flag {flag}{source} is for the CPU only, but reaches the GPU's code too"
        limited = f"-Xarch_host {flag}"
        remedies: Remedies = [Remedy(f"write '{limited}' in its place", limited)]
        if "dpkg-buildflags" in source and flag in _HARDENING:
            remedies.append(add_to_variable("DEB_BUILD_MAINT_OPTIONS", _HARDENING[flag]))
        remedies.append("take it out of the flags")
        return Diagnosis("compiler-flag", message, remedies, step.cause.lines[:3])
    return None


def unknown_flag(step: FailedStep) -> Diagnosis | None:
    if not (found := step.says(_UNKNOWN_FLAG)):
        return None
    flag = found[1]
    tool = re.match(r"(?:\S*/)?([\w+.-]+)(?: \(.*\))?: ", line_of(found))
    who = tool[1] if tool and tool[1] != "error" else "the compiler"
    origin = origin_of(step.facts, flag) or origin_of(step.facts, flag.partition("=")[0])
    remedies = [f"take it out of {origin or 'the flags'}", f"use a {who} that knows it"]
    if re.search("gcc|[cg]\\+\\+$|clang|^cc", who) or who == "the compiler":
        remedies[1] = "use the compiler, and the version of it, that the flag is meant for"
    return Diagnosis("compiler-flag", f"{who} does not know the flag {flag}", remedies)


def old_standard(step: FailedStep) -> Diagnosis | None:
    if step.cause.tool != "compiler":
        return None
    facts, stated = step.facts, step.says(_STANDARD)
    absent = (
        r"'(?:{0})' (?:is not a member of|in namespace) 'std'|named '(?:{0})' in namespace 'std'"
    )
    implied = (year for year, names in _NEW_IN_STD.items() if step.says(absent.format(names)))
    if not stated and step.says("is defined in header"):
        return None
    if not (wanted := group_of(stated) if stated else next(implied, None)):
        return None

    def is_older(text: str) -> bool:
        return any(year < wanted or year == "98" for year in re.findall(_NAMES_STANDARD, text))

    remedies: Remedies
    if setting := next((s for s in facts.settings if is_older(f"{s.name}={s.value}")), None):
        remedies = [f"raise the standard to {wanted} in {setting}"]
    elif line := next(
        (each for each in facts.source.in_build_files(_NAMES_STANDARD) if is_older(each.text)), None
    ):
        text = f"patch {line}, which says '{line.text[:80]}', to ask for {wanted}"
        remedies = [Remedy(text, f"_STANDARD {wanted}")]
    elif not stated:
        return None
    elif facts.uses_cmake:
        remedies = [set_option("CMAKE_CXX_STANDARD", wanted)]
    else:
        remedies = [add_flag(facts, step.name, f"-std=c++{wanted}")]
    message = f"the code needs C++{wanted}, but is compiled as an older C++"
    return Diagnosis("compiler-flag", message, remedies, step.cause.lines)


def warning_as_error(step: FailedStep) -> Diagnosis | None:
    if not (found := step.says(r"error: .*\[-Werror(?:=|,-W)([\w+#-]+)=?\]")):
        return None
    facts = step.facts
    remedies: Remedies = []
    for line in facts.source.in_build_files(r"-Werror\b"):
        switch = next((guard for guard in line.guards if re.fullmatch(r"\w*ERR\w*", guard)), None)
        if switch and facts.uses_cmake:
            remedies = [set_option(switch, "OFF")]
    remedies.append(add_flag(facts, step.name, f"-Wno-error={found[1]}", _variable(step)))
    origin = origin_of(facts, "-Werror")
    remedies.append(
        f"take -Werror out of {origin}" if origin else "patch the code that it is about"
    )
    message = f"-Werror turns the compiler's warning -W{found[1]} into an error"
    return Diagnosis("compiler-flag", message, remedies)


def old_code(step: FailedStep) -> Diagnosis | None:
    if not step.says(_OLD_CODE):
        return None
    flag = None
    if header := step.says(r"(?:in header|note: include) '<([\w.]+)>'"):
        flag, change = f"-include {header[1]}", f"patch the source to include <{header[1]}>"
    else:
        change = "patch the source"
        if warning := step.says(r"\[-W([\w+-]+)\]"):
            flag = f"-Wno-{warning[1]}"
        elif step.says("-std=c23"):
            flag = "-std=gnu17"
    flags = [add_flag(step.facts, step.name, flag, _variable(step))] if flag else []
    remedies: Remedies = [f"no package is missing: {change}", *flags, "use an older container"]
    return Diagnosis(
        "compiler-version", "the compiler rejects code that older ones accepted", remedies
    )


def compiler_crash(step: FailedStep) -> Diagnosis | None:
    # A test may well crash a compiler on purpose.
    is_plain_error = (step.cause.tool != "other" or step.name == "test") and not step.says(
        "unable to execute command"
    )
    if not (step.says(_CRASH) or (not is_plain_error and any(map(_crashes, step.lines)))):
        return None
    told = re.compile(rf"{_CRASH}|^In function: |^\d\.\s+(?!Program arguments)")
    evidence = [line for line in step.lines if told.search(line) and "PLEASE" not in line]
    remedies: Remedies = ["use another version of the compiler"]
    if origin := origin_of(step.facts, "-fstack-protector"):
        limited = "-Xarch_host -fstack-protector"
        text = f"if this is GPU code, put -Xarch_host before -fstack-protector in {origin}"
        remedies.insert(0, Remedy(text, limited))
    remedies.append("compile this file with other optimisation, or for fewer GPU targets")
    return Diagnosis(
        "compiler-crash", "the compiler crashed, by a bug of its own", remedies, evidence
    )


def _crashes(line: str) -> bool:
    return bool(re.search(_CRASH, line))


def _variable(step: FailedStep) -> str:
    return "CFLAGS" if step.place and step.place[0].endswith(".c") else "CXXFLAGS"

"""What a build's output says that it lacks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocstack.diagnosis.messages import (
    COMMAND_NOT_FOUND,
    FINAL,
    Excerpt,
    errors_in,
    readable,
    spoken,
)
from rocstack.model.recipe import BUILD_DIR


@dataclass(frozen=True)
class Clue:
    """Something that a log says is missing.

    `kind` is a key of `_CALLED`. `detail` tells two complaints about one name apart.
    """

    kind: str
    name: str
    detail: str = ""

    def __str__(self) -> str:
        return _CALLED[self.kind].format(self.name)


# The detail of a complaint that may not be about anything missing at all.
VAGUE = "vague"
_CALLED = {
    "header": "the header {}",
    "library": "the library {}",
    "soname": "the shared library {}",
    "program": "the program {}",
    "pkg-config": "the pkg-config module {}",
    "cmake": "the CMake package {}",
    "python": "the Python module {}",
    "perl": "the Perl module {}",
    "macro": "the autoconf macro {}",
    "file": "the file {}",
    "package": "the package {}",
    "bitcode": "the {} bitcode",
    "download": "a packaged copy of {}",
    # Something of unknown sort, such as the subject of a CMake find module.
    "name": "{}",
    # A project's own complaint, of which any word may be the name.
    "words": "something that it asks for",
}

_Q = "[\"'`\u2018\u2019]"
_N = r"(?P<name>[\w.+/-]*[\w+])"
_NAMES = r"(?P<names>[^\n]+)"


def _patterns(*rows: tuple[str, str]) -> list[tuple[str, re.Pattern[str]]]:
    return [(kind, re.compile(pattern, re.MULTILINE)) for kind, pattern in rows]


_STATED = _patterns(
    ("header", rf"fatal error: {_N}: No such file"),
    ("header", rf"error: '{_N}' file not found"),
    ("header", rf"ERROR: .*[Hh]eader '{_N}' not (?:found|usable)"),
    ("library", rf"(?:cannot find|unable to find library|library not found:) -l:?{_N}"),
    ("library", rf"ERROR: .* library '{_N}' not found"),
    ("soname", rf"{_N}: cannot open shared object file"),
    ("program", rf"Executable \"{_N}\" doesn't exist|cannot execute {_Q}(?P<other>[\w.+-]+){_Q}"),
    ("program", rf"Can't exec \"{_N}\"|ERROR: Program '(?P<other>[\w.+/-]+)[^']*' not found"),
    ("program", rf"(?:unable to|[Cc]annot|not) find {_Q}?{_N}{_Q}? in \$?(?i:path)\.?$"),
    ("program", r"invalid linker name in argument '-fuse-ld=(?P<name>\w+)'"),
    ("program", r"build program corresponding to \"(?P<name>Ninja)"),
    ("program", rf"CMAKE_\w+_COMPILER: {_N} is not a full path"),
    ("program", rf"compiler set in environment variable \w+: {_N}"),
    ("program", r"FileNotFoundError: .* directory: '(?P<name>[\w+-]+)'"),
    ("program", rf"{_Q}{_N}{_Q} is missing on your system"),
    ("program", r"(?:The|[Ff]ound) (?P<name>pkg-config)(?: script could not be found|: NO)"),
    ("program", r"(?P<name>pkg-config) tool not found"),
    ("program", r"Did not find (?P<name>pkg-config)|Could not detect (?P<other>Ninja)"),
    ("name", r"No CMAKE_(?P<name>\w+)_COMPILER could be found"),
    ("pkg-config", rf"Package '?{_N}'?(?:, required by '[^']*',)? (?:was )?not found"),
    ("pkg-config", rf"No package '{_N}' found"),
    ("pkg-config", rf"required packages were not found: - {_NAMES}"),
    ("name", rf"ERROR: Dependency \"{_N}\" not found|lookup for (?P<other>\S+) with method"),
    ("cmake", rf"package configuration file provided by \"{_N}\""),
    ("cmake", rf"Could not find a configuration file for package \"{_N}\" that is compatible"),
    ("name", rf"Could NOT find {_N}(?:[^\n(]*\(missing: (?P<detail>[^)]*)\))?"),
    ("name", r"(?P<name>[\w+-]+)::[\w:+-]+\"? but the target was not found"),
    ("name", r"generator expression: \S+ No target \"(?P<name>[\w+-]+)"),
    ("name", rf"used but set to NOTFOUND: {_NAMES}|(?P<name>\b\w+)-NOTFOUND"),
    ("name", rf"Could not find \w+ using the following names: {_NAMES}"),
    ("header", rf"Could not find \w+ using the following files: {_NAMES}"),
    ("python", rf"No module named '?{_N}|is missing modules: {_NAMES}"),
    ("bitcode", r"cannot find (?P<name>ROCm device library)(?:;| for ABI)"),
    ("perl", rf"Can't locate {_N} in @INC"),
    ("macro", r"(?:undefined macro: |undefined or overquoted macro: )(?P<name>\w+)"),
    ("macro", r"^\S*configure: line \d+: `\s*(?P<name>[A-Z]+_\w+)\("),
    ("macro", r"library used but '(?P<name>LIBTOOL)' is undefined"),
    ("file", r"references the file \"(?P<name>/[^\"]+)\""),
    ("file", rf"(?:No rule to make target|ninja: error:) {_Q}(?P<name>/\S+){_Q}"),
    ("file", rf"(?:cannot find|cannot open|cannot stat|error:) {_Q}?(?P<name>/\S+?){_Q}?: No such"),
    ("file", r"(?:FileNotFoundError: .* directory:|no such file or directory:) '(?P<name>/\S+)'"),
    ("file", r"^\S+: (?P<name>/usr/\S+): No such file|requested file: (?P<other>/usr/\S+)"),
    ("package", rf"[Uu]nmet build dependencies: {_NAMES}"),
)  # fmt: skip
# What a configure step prints about each of its probes, needed or not.
_PROBED = _patterns(
    ("header", r"^-- Looking for (?:C\+\+ )?(?:include |file )*(?P<name>\S+\.h\w*) - not found"),
    ("header", r"^checking for (?P<name>\S+\.h\w*)\.\.\. no$"),
    ("header", rf"^(?:Has|Check usable) header \"{_N}\".* NO"),
    ("library", rf"^checking for \S+ in -l{_N}\.\.\. no$|^Library (?P<other>\S+) found: NO"),
    ("library", rf"^-- Looking for \w+ in {_N} - not found"),
    ("name", rf"^(?:Run-time d|Build-time d|D)ependency {_N} found: NO"),
    ("program", rf"^Program {_N}.* found: NO"),
    ("name", rf"^checking for {_N}(?: [<>=]+ \S+)?\.\.\. (?:no|not found)$"),
    ("cmake", r"By not providing \"Find(?P<name>[\w+-]+)\.cmake\""),
)  # fmt: skip
# Errors that do not name what they lack.
_IMPLIED = (
    (re.compile(r"Failed to find ROCm root directory"), Clue("program", "hipcc")),
    (re.compile(r"cannot find HIP runtime"), Clue("header", "hip/hip_runtime.h")),
    (
        re.compile(r'Unknown CMake command "rocm_\w+"|(?:requested|load) file: ROCM[A-Z]\w+'),
        Clue("cmake", "ROCM"),
    ),
)
_ABSENCE = re.compile(
    r"not (?:be )?(?:found|installed|available)|(?:not|n't|unable to|failed to) (?:find|locate)"
    r"|\bno .* found|\bmissing\b|please install|\b(?:required|requires|needs?|needed)\b",
    re.IGNORECASE,
)
_OWN_MISTAKE = re.compile(
    r"Cannot find source file|missing (?:separator|ending|argument|operand)"
    r"|(?:requires?|needs) .*argument"
    r"|No rule to make|no known rule|required file|auxiliary files|INSTALL cannot find|/build/"
    r"|could not find requested file|Parse error|No targets specified"
)
_NOT_ABOUT_CODE = re.compile(r"#error|^[\w+-]+: error: cannot find")
MAY_REPORT = re.compile(r"[Nn]ot? |NO|\. no$|Can't")
_NEAR = 4
_MOST_ERRORS = 40


def stated_clues(errors: Sequence[Excerpt], lines: Sequence[str]) -> list[Clue]:
    """What the errors that ended the step say is missing."""
    clues: list[Clue] = []
    for error in errors[:_MOST_ERRORS]:
        found = list(_matches(_STATED, error.text))
        found += [clue for pattern, clue in _IMPLIED if pattern.search(error.text)]
        if error.tool in ("shell", "other", "cmake") and error.lines:
            found += _commands(error.lines[0])
        if not found and _speaks_of_absence(error):
            said = error.lines[0]
            near = passing_clues(lines[max(error.at - _NEAR, 0) : error.at])
            found = [clue for clue in near if _stem(clue) in said.lower()][:1]
            found = found or [Clue("words", said)]
        clues += found
    return list(dict.fromkeys(clues))


def named_clues(output: Sequence[str], status: int) -> list[Clue]:
    """The things that a failed step says by name that it lacks."""
    lines = readable(output)
    return [clue for clue in stated_clues(errors_in(lines, status), lines) if clue.kind != "words"]


def passing_clues(lines: Sequence[str]) -> list[Clue]:
    """All that any line reports as absent, harmless or not; the latest first."""
    absent = [line for line in spoken(lines) if MAY_REPORT.search(line)]
    clues = [
        clue
        for line in reversed(absent)
        for clue in (*_matches(_STATED, line), *_matches(_PROBED, line), *_commands(line))
    ]
    return list(dict.fromkeys(clues))


def _stem(clue: Clue) -> str:
    return re.split(r"[/.]", clue.name.lower())[0].removeprefix("lib")


def _speaks_of_absence(error: Excerpt) -> bool:
    first = error.lines[0] if error.lines else ""
    own_words = error.tool in (*FINAL, "make", "other") or _NOT_ABOUT_CODE.search(first)
    return bool(own_words and _ABSENCE.search(first)) and not _OWN_MISTAKE.search(first)


def _matches(patterns: list[tuple[str, re.Pattern[str]]], text: str) -> Iterator[Clue]:
    for kind, pattern in patterns:
        for match in pattern.finditer(text):
            groups = match.groupdict()
            listed = re.sub(r"\(.*?\)|\| *\S+|[<>=]+ *\S+", "", groups.get("names") or "")
            names = re.findall(r"\w[\w.+/-]*", listed) or [groups.get("name"), groups.get("other")]
            for name in filter(None, names):
                if clue := _clue(kind, name, groups.get("detail") or ""):
                    yield clue


def _commands(line: str) -> list[Clue]:
    match = COMMAND_NOT_FOUND.match(line)
    clue = match and _clue("program", match[match.lastgroup or 0], "")
    return [clue] if clue else []


def _clue(kind: str, name: str, detail: str) -> Clue | None:
    """None for what the build should have brought or made itself."""
    if name.startswith((f"{BUILD_DIR}/", "/tmp/", "./", "../")):
        return None
    if name.endswith("-NOTFOUND"):
        return Clue("name", name.removesuffix("-NOTFOUND"))
    if name.startswith("/"):
        return Clue("file", name)
    if kind == "header" and name.endswith((".c", ".cc", ".cpp", ".cxx", ".o")):
        return None
    if kind == "program":
        return None if "/" in name else Clue(kind, "ninja" if name == "Ninja" else name)
    return Clue(kind, name, detail)

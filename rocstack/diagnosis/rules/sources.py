"""Failures over a part of the source that is not there: a submodule, a file or a download."""

import difflib
import posixpath
import re
from collections.abc import Sequence

from rocstack.diagnosis.clues import Clue
from rocstack.diagnosis.facts import Facts
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of
from rocstack.diagnosis.messages import FINAL, errors_in, readable, spoken
from rocstack.model.recipe import EXTRA_SOURCES_DIR, SOURCE_DIR

NO_NETWORK = re.compile(
    r"(?:not|n't|unable to) resolve (?:host|proxy)|Temporary failure (?:in name|resolving)"
    r"|Network is unreachable|Name or service not known|Failed to establish a new connection"
    r"|No matching distribution found|Failed to connect to|Could(?: not|n't) connect to server"
    r"|urlopen error|error: downloading '|Failed to clone repository|unable to access '\w+://"
    r"|subproject downloading is disabled|could not find git for clone of",
    re.IGNORECASE,
)
_WANTED = (
    re.compile(r"No matching distribution found for (\S+)"),
    re.compile(r"could not find git for clone of (\S+?)(?:-populate)?$"),
    re.compile(r"\b((?:https?|ftp|git|ssh)://[^\s'\"<>]*[\w/])"),
    re.compile(r"resolve host(?: address)?:? \W?([\w-]+\.[\w.-]*\w)"),
)
_FETCHED = re.compile(
    r"://(?:github|gitlab)\.com/[\w.-]+/([\w+-]+)|([\w+-]+?)-(?:populate|download)\b(?!-)"
)
_NO_SUBPROJECT = (
    r"source directory (\S+) does not contain a CMakeLists"
    r"|given source \"([^\"]+)\" which is not an existing directory"
    r"|Subproject (\S+) is buildable: NO|Nonexistent build file '(\S+)/meson\.build'"
)
ABSENT_FILE = (
    r"INSTALL cannot find \"([^\"]+)\"|Cannot find source file: (\S+)|File (\S+) does not exist"
    r"|(?:No rule to make target|ninja: error:) '([^']*[./][^']*)'|cannot (?:stat|open) '([^']+)'"
    r"|could not find (?:requested|load) file: (\S+\.cmake)|resource file: \"([^\"]+)\""
    r"|(?i:no such file or directory)\)?: '?([^\s']+)|can't open file '([^']+)'"
    r"|^\S+: (?:fatal )?(?:error: )?(\S+\.\w+): No such file|file \"(\S+)\" cannot be read"
)


def empty_folder(step: FailedStep) -> Diagnosis | None:
    named = [
        folder
        for folder in step.empty_submodules
        if step.says(rf"(?<![\w.-]){re.escape(folder)}(?![\w.-])")
    ]
    if not named and (match := step.says(_NO_SUBPROJECT)):
        named = [_from_the_top(step, group_of(match))]
        # The log may name a submodule from a folder below the top.
        named = [f for f in step.empty_submodules if f.endswith(f"/{named[0]}")] or named
    if not named:
        if step.cause.tool not in FINAL or not step.says(r"git submodule (?:update|init)"):
            return None
        remedies = fill_folder(step.facts, next(iter(step.empty_submodules), "FOLDER"))
        return Diagnosis("missing-source", "a submodule of the source is empty or absent", remedies)
    folder = named[0]
    if folder.startswith(("/", "../")):
        return _beside_the_source(folder)
    if any(file.startswith(f"{folder}/") for file in step.facts.source.files):
        message = f"the source's folder {folder} holds files, but not the project that is expected"
        return Diagnosis("missing-source", message)
    message = f"the source's folder {folder} is empty or absent"
    return Diagnosis("missing-source", message, fill_folder(step.facts, folder))


def _from_the_top(step: FailedStep, path: str) -> str:
    listfile = step.facts.source.named_by(step.place[0]) if step.place else None
    whole = posixpath.normpath(posixpath.join(SOURCE_DIR, posixpath.dirname(listfile or ""), path))
    return posixpath.relpath(whole, SOURCE_DIR) if whole.startswith("/build/") else whole


def _beside_the_source(path: str) -> Diagnosis:
    message = f"the build wants {path}, which lies outside its source"
    remedy = "take the whole repository as the source, and name this project as 'cmake: source-dir'"
    return Diagnosis("missing-source", message, [remedy])


def fill_folder(facts: Facts, folder: str) -> list[str]:
    name = posixpath.basename(folder).lower()
    alike = difflib.get_close_matches(name, facts.extra_sources, n=1)
    if alike:
        remedy = (
            f"the extra source {alike[0]} lies apart, in {EXTRA_SOURCES_DIR}/{alike[0]}: "
            f"give it 'into: {folder}' to put it there"
        )
    else:
        remedy = (
            "an archive holds no submodules: put one there with "
            f"'extra-sources: {{{name}: {{url: ..., sha256: ..., into: {folder}}}}}'"
        )
    return ["give the git source 'submodules: true'"] if facts.can_fetch_submodules else [remedy]


def wrong_top_folder(step: FailedStep) -> Diagnosis | None:
    found = step.says(r"source directory \"(\S+)\" does not (?:appear to contain CMakeL|exist)")
    if not found:
        return None
    source = step.facts.source
    lists = source.ending_in("CMakeLists.txt")[:200]
    tops = [
        posixpath.dirname(f) or "."
        for f in lists
        if re.search(r"(?im)^ *project *\(", source.text(f))
    ]
    tops.sort(key=lambda folder: posixpath.basename(folder).lower() != step.facts.component)
    if not tops:
        remedy = "the source has no CMake project: build it with 'steps'"
    else:
        key = "'cmake: source-dir'" if step.facts.uses_cmake else "the folder that CMake is given"
        remedy = f"set {key} to the project's folder: {', '.join(tops[:4])}"
    return Diagnosis("wrong-path", f"there is no CMakeLists.txt in {found[1]}", [remedy])


def absent_file(step: FailedStep) -> Diagnosis | None:
    """A file that the build takes to be in its source."""
    source = step.facts.source
    if not source.files or not (found := step.says(ABSENT_FILE)):
        return None
    path = group_of(found)
    if path.startswith("/") and not path.startswith(f"{SOURCE_DIR}/"):
        return None
    file = posixpath.normpath(path.removeprefix(f"{SOURCE_DIR}/"))
    if path.startswith("/") and file.startswith("../"):
        return _beside_the_source(file)
    if source.named_by(file) or file.endswith((".o", ".a", ".so")):
        return None
    if near := renamed_file(step.facts, file):
        return Diagnosis("missing-source", f"the source has no {file}, but it has {near}")
    if not path.startswith("/") and step.cause.tool != "cmake":
        return None
    return Diagnosis("missing-source", f"the source has no {file}")


def renamed_file(facts: Facts, file: str) -> str | None:
    """The source's file of the same name but for its folder, its letter case or its ending."""
    stem = posixpath.basename(file).partition(".")[0].lower()
    alike = [
        f for f in facts.source.files if posixpath.basename(f).partition(".")[0].lower() == stem
    ]
    return next(iter(difflib.get_close_matches(file, alike, n=1, cutoff=0.5)), None)


def unusable_file(step: FailedStep) -> Diagnosis | None:
    """The error names a file of the source that is not what it seems."""
    source = step.facts.source
    said = "\n".join([*step.before[-2:], step.cause.text])
    for word in list(dict.fromkeys(re.findall(r"[\w./+-]*[./]\w+", said)))[:20]:
        first = source.text(file).partition("\n")[0] if (file := source.named_by(word)) else ""
        if first.startswith("version https://git-lfs.github.com/spec/"):
            message = f"the source's {file} is a Git LFS pointer, and not the file itself"
            return Diagnosis("missing-source", message, ["use a source that holds the real file"])
        if first.startswith("#!") and first.endswith("\r"):
            return Diagnosis("script", f"the source's {file} has Windows line ends")
    return None


def download(step: FailedStep) -> Diagnosis | None:
    """A download that fails in silence, before an unrelated error, is not the cause."""
    cause = step.cause
    around = spoken([*cause.lines, *step.lines[max(cause.at - 30, 0) : cause.at + 60]])
    refused = [line.strip() for line in around if NO_NETWORK.search(line)]
    if not refused or cause.tool in ("compiler", "linker", "shell"):
        return None
    if any(clue.kind != "words" for clue in step.clues) and not NO_NETWORK.search(cause.text):
        return None
    matches = (pattern.search(line) for pattern in _WANTED for line in (*refused, *around))
    match = next(filter(None, matches), None)
    wanted = re.sub(r"://[^/@]*@", "://", match[1]) if match else "something"
    message = f"{step.name} tried to download {wanted}, and builds have no network"
    evidence = [*([match.string.strip()] if match else []), *refused[:3]]
    is_pip = match and match.re is _WANTED[0]
    remedy = "add it to 'wheels'" if is_pip else _offline(step.facts, "\n".join(around))
    return Diagnosis("network", message, [remedy], evidence)


def _offline(facts: Facts, text: str) -> str:
    if not (fetched := re.search(r"([\w+-]+?)-populate\b", text)):
        return f"declare it under 'extra-sources', and point the build at {EXTRA_SOURCES_DIR}/NAME"
    name = fetched[1].lower()
    alike = difflib.get_close_matches(name, facts.extra_sources, n=1)
    first = "" if alike else f"declare {name} under 'extra-sources', and "
    folder = f"{EXTRA_SOURCES_DIR}/{alike[0] if alike else name}"
    return f"{first}set the CMake option FETCHCONTENT_SOURCE_DIR_{name.upper()} to {folder}"


def downloads_in(output: Sequence[str], status: int) -> list[Clue]:
    """The projects that a failed step was fetching, of which there may be packaged copies."""
    lines = readable(output)
    at = errors_in(lines, status)[0].at
    text = "\n".join(lines[max(at - 30, 0) : at + 60])
    names = map(group_of, _FETCHED.finditer(text))
    return [Clue("download", name) for name in dict.fromkeys(names)]

"""The error messages in a build's output, apart from its chatter and its harmless probes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from rocstack.diagnosis.evidence import shortened

_LONGEST_LINE = 1000
_COLOUR = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\]8;[^\a\x1b]*(?:\a|\x1b\\)|\(B)")
_TIME = re.compile(r"^\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\]? ")
# What wrappers put before each line: [name], CTest's number, name | and name>.
_LABEL = re.compile(
    r"(?:\[[A-Za-z][\w.:/+@ -]{0,60}\]:?|\d{1,4}:|[A-Za-z][\w.-]{1,40}(?: +\||>))(?: |$)"
)
# These begin a line, so whatever stands before one, and before the next line too, is a label.
_OPENING = re.compile(r"CMake Error|Traceback \(most recent|FAILED: |In file included from ")
# Source text that a compiler quotes may hold any words.
_QUOTED_SOURCE = re.compile(r" *(?:\d+|\+\+\+)? \|")
# What came before these lines has been survived.
_SURVIVED = re.compile(
    r"make\S*: \[.*\(ignored\)$|-- Build files have been written|config\.status: creating Makefile"
)
GAVE_UP = re.compile(r"\S*make\S*: \*\*\* |FAILED: |ninja: build stopped")
# These only pass on another program's failure.
RELAYED = re.compile(
    r"\S*make\S*: (?:\*\*\* (?:\[|Waiting|Deleting)|Entering|Leaving)|ninja: (?:build stop|Enter)"
    r"|FAILED: |collect2: error: ld returned|.*: error: \S+ command failed (?:with|due)"
    r"|\S+: error: .* (?:returned exit (?:code|status)|failed with exit status:?) \d+$"
    r"|compilation terminated|-- Configuring incomplete|\[ *\d+(?:%|/\d+)\] |\s*$"
    r"|\S+: error: (?:Aborting due to earlier error|.* died with signal \d+$)"
    r"|\S*make\S*: Target .* not remade|libtool: (?:compile|link|relink|install|finish): "
    r"|BEGIN failed--|Compilation failed in require|\d+ (?:warnings? and \d+ )?errors? generated"
    r"|failed to execute:|CMake Generate step failed|See also \"|A full log can be found"
)
# The last words of a script that ran the program which failed. They serve if that one was silent.
_WRAPPER = re.compile(
    r"Died at |.*(?:failed|exited|returned)\b[\w :=(]*?-?\d+\)?\.? at \S+ line \d+\.$"
    r"|subprocess\.CalledProcessError|Error: Command failed|execute_process failed"
    r"|Command failed: \d|\w+ step for \S+ failed|Error generating(?: file)? /"
    r"|\S*libtool: +error: (?:error: )?relink "
)
# Stack traces, and the brackets and fields of a dumped structure.
_DUMPED = re.compile(
    r"[\s\[\]{}(),;^~]*$|\s+at \S|\s+\S.* called at \S+ line \d+|Node\.js v\d|\$VAR\d+ = "
    r"|\s+(?:[\w$]+|'[^']*'|\"[^\"]*\")(?:: | => )(?:.*[,\[{]|[\"'].*[\"']|\w+|[\[{].*[\]}])$"
    r"|\s+(?:'[^']*'|\"[^\"]*\"|[\d.-]+|undef|null),?$|Require stack:$|- /\S+$"
)
COMMAND_NOT_FOUND = re.compile(
    r"(?:\S+: (?:line )?\d+: (?:exec: |eval: )?|\S*sh: )(?P<shell>\S+): (?:command )?not found$"
    r"|\S*make\S*: (?P<make>[^\s*]\S*): (?:No such file or directory|[Cc]ommand not found)$"
    r"|\S*env: \W?(?P<env>[\w.+/-]+)\W?: No such file or directory$"
    r"|.*: (?P<interpreter>/\S+): bad interpreter"
    r"|\S+: line \d+: (?P<path>/\S+): No such file or directory$"
    r"|bwrap: execvp (?P<step>\S+): No such file"
)
_ERRORS = {
    "cmake": re.compile(r"CMake Error"),
    "configure": re.compile(r"configure(?:\.\w+:\d+)?: error: |\S*configure: line \d+: syntax err"),
    "meson": re.compile(r"(?:\S*meson\S*:\d+:\d+: )ERROR: "),
    "python": re.compile(r"Traceback \(most recent call last\)|\S*python[\d.]*: No module named"),
    "perl": re.compile(r"(?:\S+: error: .*)?Can't (?:locate \S+ in @INC|exec \")"),
    "linker": re.compile(
        r"\S*\b(?:ld|lld|mold)(?:\.\w+)?(?:-\d+)?: "
        r"(?:error: |cannot |unrecognized |.*(?:undefined reference|multiple definition"
        r"|recompile with -fPI|relocation truncated|file format not recognized))"
        r"|\S+: (?:relocation truncated to fit|file not recognized: )"
        r"|\S+: (?:undefined reference|multiple definition)"
        r"|\S+: error while loading shared libraries"
    ),
    "compiler": re.compile(
        r"\S.*?:\d+(?::\d+)?: (?:fatal )?error: |(?:<command.line>|error:.*target CPU)"
        r"|error: option '.*' cannot be specified|fatal error: error in backend: "
        r"|\S*(?:cc1\w*|gcc|g\+\+|c\+\+|cc|clang|clang\+\+|nvcc|lto1)(?:-\d+)?:? (?:fatal|error)"
    ),
    "make": re.compile(r"(?:\S*make\S*|\S+:\d+): \*\*\* |ninja: error: "),
    "other": re.compile(
        r"(?:\S+: +)?(?:fatal error|error|\w*Error(?: \[\w+\])?|ERROR|fatal|FATAL|E): "
    ),
}
_VOLATILE = re.compile(
    r"/tmp/[^\s'\":]+|\b(?:tmp|TryCompile|cmTC|conftest)[._-]?\w{5,}|\bcc\w{6}(?=\.)"
    r"|\b(?:0x)?(?=[a-f]*\d)[0-9a-f]{4,}\b|\d+"
)
_CMAKE_ADVICE = re.compile(r" Possible reasons include| with any of the following names:")
# These end the step, so an earlier error was a probe's.
FINAL = ("cmake", "configure", "meson")
COMPLAINT = re.compile(
    r"error|fail|not f(?:ou|i)nd|no such|cannot|can't|unable|missing|requir", re.I
)


@dataclass(frozen=True)
class Excerpt:
    """One error. Its first line names the cause, and `at` is where it starts in the output."""

    tool: str
    at: int
    lines: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(line for line in self.lines if not _QUOTED_SOURCE.match(line))


def readable(lines: Sequence[str]) -> list[str]:
    """Without colours and labels, and without the logs that debhelper dumps after a failure."""
    kept: list[str] = []
    dumping = False
    for raw in _unlabelled([_TIME.sub("", _COLOUR.sub("", line)) for line in lines]):
        line = shortened(raw.rstrip(), _LONGEST_LINE)
        if line.startswith("==> ") and line.endswith(" <=="):
            dumping = line.endswith(("config.log <==", "CMakeCache.txt <==", "meson-log.txt <=="))
            dumping = dumping or "CMakeFiles/" in line
        dumping = dumping and not line.startswith("dh_auto_")
        if not dumping and "tail -v -n " not in line:
            kept.append(line)
    return kept


def _unlabelled(lines: Sequence[str]) -> Iterator[str]:
    """Where labelled jobs are interleaved, the lines of each are brought together."""
    own = {
        line[: found.start()]
        for line, following in pairwise(lines)
        if (found := _OPENING.search(line, 1, 120)) and line[: found.start()].strip()
        if following.startswith(line[: found.start()])
    }
    jobs: dict[str, list[str]] = {}
    for line in lines:
        label = next((each for each in own if f"{line} ".startswith(each)), "")
        while known := _LABEL.match(line, len(label)):
            label = line[: known.end()]
        if label:
            # The job that spoke last comes last.
            jobs[label.strip()] = jobs.pop(label.strip(), [])
            jobs[label.strip()].append(line[len(label) :])
        else:
            yield from chain(*jobs.values(), [line])
            jobs.clear()
    yield from chain(*jobs.values())


def spoken(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if not _QUOTED_SOURCE.match(line)]


def signature_of(line: str) -> str:
    """Equal for two runs of one error. Which of several parallel compiles meets it is chance."""
    message = re.sub(r"^\S+:\d+(?::\d+)?: (?=(?:fatal )?error: )", "", line.strip())
    return _VOLATILE.sub("#", message)


def errors_in(lines: Sequence[str], status: int) -> list[Excerpt]:
    """The errors in `readable` lines that ended a step, the likeliest cause first. Never none."""
    end = next((n for n, line in enumerate(lines) if GAVE_UP.match(line)), len(lines))
    start = max((n + 1 for n in range(end) if _SURVIVED.match(lines[n])), default=0)
    found = sorted(
        [*_messages(lines, start), *_fatal_commands(lines, start, status)], key=lambda e: e.at
    )
    wrappers = [error for error in found if _WRAPPER.match(error.lines[0])]
    found = [error for error in found if error not in wrappers]
    # hipcc asks this script for the machine's GPUs, and goes on where it fails.
    found = [error for error in found if not _is_gpu_probe(error)] or found
    final = [error for error in found if error.tool in FINAL]
    precise = [error for error in found if error.tool != "other"]
    if final or precise:
        return final or precise
    if wrappers and wrappers[0].tool != "other":
        inner = _last_words(lines[: wrappers[0].at], start, min(end, wrappers[0].at), found)
        if not any(map(COMPLAINT.search, inner.lines[:1])):
            return wrappers[:1]
        return [Excerpt("other", inner.at, (*inner.lines, wrappers[0].lines[0]))]
    return [_last_words(lines, start, end, found)]


def _is_gpu_probe(error: Excerpt) -> bool:
    return error.tool == "python" and "/rocm_agent_enumerator" in error.lines[-1]


def _messages(lines: Sequence[str], start: int) -> Iterator[Excerpt]:
    for at in range(start, len(lines)):
        line = lines[at]
        if RELAYED.match(line):
            continue
        tool = next((tool for tool, pattern in _ERRORS.items() if pattern.match(line)), None)
        if tool == "cmake":
            yield Excerpt(tool, at, _cmake_message(lines, at))
        elif tool == "python" and line.startswith("Traceback"):
            frames = _indented(lines, at + 1)
            raised = lines[at + 1 + len(frames) :][:1]
            files = [frame.strip() for frame in frames if frame.startswith("  File ")]
            # The build's own script tells more than the library that it called.
            where = ([file for file in files if not file.startswith('File "/usr/')] or files)[-1:]
            yield Excerpt(tool, at, (*raised, *where) or (line,))
        elif tool == "compiler":
            yield Excerpt(tool, at, (line, *_compiler_notes(lines[at + 1 : at + 8])))
        elif tool == "configure":
            rest = [text for text in lines[at + 1 : at + 5] if not RELAYED.match(text)]
            if not line.startswith("configure: error: in "):
                yield Excerpt(tool, at, (line, *rest))
        elif tool:
            yield Excerpt(tool, at, (line,))


def _indented(lines: Sequence[str], start: int) -> Sequence[str]:
    stop = min(len(lines), start + 200)
    end = next((n for n in range(start, stop) if lines[n][:1] not in ("", " ", "\t")), stop)
    return lines[start:end]


def _cmake_message(lines: Sequence[str], at: int) -> tuple[str, ...]:
    """CMake wraps its text and puts the place first; this undoes both."""
    head = lines[at]
    if "variables are used in this project, but they are set to NOTFOUND" in head:
        names = [line for line in lines[at + 2 : at + 200] if re.fullmatch(r"\w+( \(\w+\))?", line)]
        return (f"used but set to NOTFOUND: {', '.join(n.split()[0] for n in names)}", head)
    body = "\n".join(_indented(lines, at + 1))
    paragraphs = [" ".join(text.split()) for text in body.split("\n\n") if text.strip()]
    if not head.endswith(":") or not paragraphs:
        return (head, *paragraphs[:2])
    sentences: list[str] = []
    for text in paragraphs:
        if sentences and not (sentences[-1].endswith((".", "!", ")")) and text[0].isupper()):
            sentences[-1] += f" {text}"
        else:
            sentences.append(text)
    if sentences[0].startswith("By not providing") and len(sentences) > 1:
        del sentences[0]
    if sentences[0] == "A required package was not found":
        # Before 3.27, only pkg-config's own line says which.
        told = [line for line in lines[max(at - 8, 0) : at] if re.search("[Pp]ackage.*found", line)]
        sentences[:0] = [line.lstrip("- ") for line in told[-1:]]
    if "is not able to compile a simple test program" in " ".join(sentences[:2]):
        # CMake indents the test's output, which a call of make follows with errors of its own.
        output = [line.strip() for line in body.splitlines()]
        inner = errors_in([line for line in output if not line.startswith("CMake ")], 1)[0]
        if any(map(COMPLAINT.search, inner.lines[:1])) and "following output" not in inner.lines[0]:
            sentences.insert(0, inner.lines[0])
    cause, *advice = _CMAKE_ADVICE.split(sentences[0])
    return (cause, *([] if advice else sentences[1:2]), head.removesuffix(":"))


def _compiler_notes(following: Sequence[str]) -> Iterator[str]:
    for line in following:
        if not (_QUOTED_SOURCE.match(line) or ": note: " in line):
            return
        yield line


def _fatal_commands(lines: Sequence[str], start: int, status: int) -> Iterator[Excerpt]:
    """A command that is not found is often survived, as in `$(shell git describe)`."""
    latest = None
    for at in range(start, len(lines)):
        if COMMAND_NOT_FOUND.match(lines[at]):
            latest = at
        elif latest is not None and (
            re.search(r"\*\*\* .* Error 12[67]$|(?:exit code|status:?) 127$", lines[at])
            or (at == latest + 1 and GAVE_UP.match(lines[at]))
            or (latest >= 2 and lines[latest - 2].startswith("FAILED: "))
        ):
            yield Excerpt("shell", latest, (lines[latest],))
            latest = None
    if latest is not None and (status == 127 or latest == len(lines) - 1):
        yield Excerpt("shell", latest, (lines[latest],))


def _last_words(lines: Sequence[str], start: int, end: int, found: list[Excerpt]) -> Excerpt:
    """No known tool spoke, so the cause is among the last lines before the step gave up."""
    if end < len(lines) and lines[end].startswith("FAILED: "):
        # Ninja prints the command and its output after this line.
        start = min(end + 2, len(lines))
        end = next((n for n in range(start, len(lines)) if GAVE_UP.match(lines[n])), len(lines))
    said = [n for n in range(max(start, end - 2000), end) if not RELAYED.match(lines[n])]
    plain = [n for n in said if not _DUMPED.match(lines[n]) and not _WRAPPER.match(lines[n])][-6:]
    # Failing a plain complaint, a dump may have one in a field, or a wrapper may say what it ran.
    later = [n for n in said if n > max(plain, default=-1)]
    fields = [n for n in later if _DUMPED.match(lines[n]) and COMPLAINT.search(lines[n])]
    fields = [n for n in fields if re.search(r"(?:: | => )[\"']", lines[n])]
    last = [n for n in later if _WRAPPER.match(lines[n])]
    own = plain + ([] if any(COMPLAINT.search(lines[n]) for n in plain) else fields[:1])
    own = own or last or [n for n in said if re.search(r"\w", lines[n])][:1]
    if not own:
        return Excerpt("other", end, tuple(line for line in lines[end:][:2] if line))
    marked = [error.at for error in found if error.at in own]
    first = (marked or [n for n in own if COMPLAINT.search(lines[n])] or own)[-1]
    rest = [lines[n] for n in sorted({*own, *last}) if n > first] + list(lines[end:][:1])
    return Excerpt("other", first, (lines[first].strip(), *rest))

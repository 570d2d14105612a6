"""YAML files as nodes that keep their text and their line."""

import re
from pathlib import Path

import yaml

from rocstack.util.errors import InputError, Location
from rocstack.util.text import decode

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
MAX_NODES = 100_000
# What a copy from a web page brings along.
_PASTED = (
    ("```", "a Markdown code fence is not YAML", "delete the lines that start with ```"),
    (r"( *-?| *[^#\s]+:)\xa0", "a no-break space is used as a space", "type a plain space"),
)
_TOO_DEEP = f"the file is nested more than {MAX_DEPTH} levels deep"

# The base loaders leave `6.10` and `ON` as they were typed.
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def text_of(path: Path) -> str:
    here = Location(str(path))
    try:
        with path.open("rb") as stream:
            raw = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read this file: {error.strerror}", location=here) from None
    if len(raw) > MAX_BYTES:
        raise _over_limit(f"the file is larger than {MAX_BYTES >> 20} MiB", here)
    return decode(raw, str(path))


def compose(text: str, file: str) -> yaml.Node:
    try:
        _check_limits(text, file)
        node: yaml.Node | None = yaml.compose(text, Loader=_Loader)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except yaml.reader.ReaderError as error:
        raise InputError(
            "the file holds a control character",
            hint="remove it, and save the file as UTF-8 text",
            location=Location(file, text.count("\n", 0, error.position) + 1),
        ) from None
    if node is None:
        raise InputError(
            "the file is empty", hint="start it with 'schema: 1'", location=Location(file)
        )
    return node


def _check_limits(text: str, file: str) -> None:
    """Measure the document, aliases expanded, before anything recurses into it."""
    count = 0
    sizes: dict[str, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, Loader=_Loader):
        if isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100
            count += size
            if event.anchor:
                sizes[event.anchor] = size
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, count))
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unclosed.pop()
            if anchor:
                sizes[anchor] = count - start
        elif isinstance(event, yaml.AliasEvent):
            contains_itself = any(anchor == event.anchor for anchor, _ in unclosed)
            count += MAX_NODES if contains_itself else sizes.get(event.anchor or "", 0)
        if count > MAX_NODES or len(unclosed) > MAX_DEPTH:
            raise _over_limit(
                f"the file has more than {MAX_NODES:,} values once its aliases are expanded"
                if count > MAX_NODES
                else _TOO_DEEP,
                Location(file, event.start_mark.line + 1 if event.start_mark else 1),
            )


def _over_limit(message: str, location: Location) -> InputError:
    hint = "no manifest or graph needs that much; split it or simplify it"
    return InputError(message, kind="limit", hint=hint, location=location)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str) -> InputError:
    lines = text.split("\n")
    mark = error.problem_mark or error.context_mark
    index = min(mark.line if mark else 0, len(lines) - 1)
    here = Location(file, index + 1)
    if "nesting depth" in str(error.problem):
        return _over_limit(_TOO_DEEP, here)
    indentation = lines[index][: len(lines[index]) - len(lines[index].lstrip())]
    if "\t" in indentation:
        return InputError("a tab is used for indentation", hint="indent with spaces", location=here)
    # The parser may notice these only a line or more further on.
    for number, line in enumerate(lines[: index + 1], 1):
        for pattern, cause, remedy in _PASTED:
            if re.match(pattern, line):
                return InputError(cause, hint=remedy, location=Location(file, number))
    began = error.context_mark
    context = f" {error.context} from line {began.line + 1}" if error.context and began else ""
    return InputError(
        f"not valid YAML: {error.problem}{context}",
        hint="check the indentation and the brackets; quote text that holds ':', '#', '[' or '{'",
        location=here,
    )

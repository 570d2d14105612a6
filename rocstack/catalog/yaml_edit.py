"""Setting a value in the text of a YAML file, with ruamel.yaml. Comments and layout stay."""

import io
import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from rocstack.util.errors import InputError, Location

_LONGEST_FLOW_LIST = 70
# A new key goes before the first of these, which are long.
_LAST_KEYS = ("cmake", "steps", "versions", "components")
# It marks a list's entry as removed. ruamel.yaml would remove the comments that follow it too.
_GONE = "rocstack-removed-entry"
_GONE_LINE = re.compile(rf"(?m)^( *)- ['\"]?{_GONE} (.*?)['\"]?(?: +# *(.*))?\n")
_COMMENT = re.compile(r"(?:^|\s)(#.*)")


class _AsTyped(VersionedResolver):
    """A resolver to which `6.10` and `ON` are text, as they are to rocstack."""

    @property
    def versioned_resolver(self) -> Any:
        return {"": [("tag:yaml.org,2002:null", re.compile("$"))]}


def dumped(value: object) -> str:
    """The text of a new file."""
    return _dump(_yaml(""), _styled(value))


def plain(text: str) -> Any:
    """What a file says, with every scalar as it was typed."""
    return yaml.load(text, Loader=yaml.BaseLoader)


def with_value(text: str, place: Sequence[str], value: object, file: Path) -> str:
    """Missing keys are added. The entries that a list had before keep their comments."""
    edited = text = text if text.endswith("\n") else f"{text}\n"
    try:
        for removing in (False, True):
            editor = _yaml(text)
            before = _dump(editor, document := editor.load(edited))
            _set(document, place, _styled(value), removing)
            after = _GONE_LINE.sub(_its_comment, _dump(editor, document))
            edited = _spliced(*(each.splitlines(True) for each in (edited, before, after)))
        # An anchor, for one, can carry an edit to places for which it was not meant.
        if plain(edited) == _with_plain(plain(text), place, plain(dumped([value]))[0]):
            return edited
    except (YAMLError, yaml.YAMLError):
        pass
    raise InputError(
        f"cannot set '{': '.join(place)}' without changing more, so the file is unchanged",
        hint=f"write it out with no anchor, or set it by hand to {value}",
        location=Location(str(file)),
    )


def _yaml(text: str) -> YAML:
    """An editor that indents as `text` does."""
    editor = YAML(pure=True)
    editor.Resolver, editor.preserve_quotes, editor.width = _AsTyped, True, 1 << 20
    bare = _COMMENT.sub("", text)
    mapping = re.search(r": *\n+( +)[^-\s]", bare)
    dash = re.search(r"(?m)^( *)[^-\s].*: *\n+\1( *)- ", bare)
    offset = len(dash[2]) if dash else 2
    editor.indent(mapping=len(mapping[1]) if mapping else 2, sequence=offset + 2, offset=offset)
    return editor


def _dump(editor: YAML, document: object) -> str:
    editor.dump(document, stream := io.StringIO())
    return stream.getvalue()


def _styled(value: object) -> Any:
    """As in the shipped files. What other tools would take for a number is quoted."""
    if isinstance(value, Mapping):
        return CommentedMap((_styled(key), _styled(inner)) for key, inner in value.items())
    if isinstance(value, list | tuple):
        entries = CommentedSeq(map(_styled, value))
        if len(str(value)) < _LONGEST_FLOW_LIST:
            entries.fa.set_flow_style()
        return entries
    if value is None or isinstance(value, bool):
        return "~" if value is None else str(value).lower()
    value = str(value)
    if "\n" in value:
        return LiteralScalarString(value)
    return DoubleQuotedScalarString(value) if yaml.safe_dump(value)[0] == "'" else value


def _set(mapping: CommentedMap, place: Sequence[str], value: Any, removing: bool) -> None:
    key, *rest = place
    while rest and isinstance(mapping.get(key), CommentedMap):
        mapping, (key, *rest) = mapping[key], rest
    for inner in reversed(rest):
        value = CommentedMap([(_styled(inner), value)])
    old = mapping.get(key)
    if isinstance(old, CommentedSeq) and isinstance(value, list) and value and not old.anchor.value:
        _set_entries(old, value, removing)
    elif key not in mapping:
        later = (at for at, name in enumerate(mapping) if name in _LAST_KEYS)
        mapping.insert(next(later, len(mapping)), _styled(key), value)
    elif not removing:
        mapping[key] = value


def _set_entries(entries: CommentedSeq, wanted: list[str], removing: bool) -> None:
    changes = SequenceMatcher(None, list(entries), list(wanted), autojunk=False).get_opcodes()
    for _, start, end, first, last in reversed([each for each in changes if each[0] != "equal"]):
        for entry in reversed(list(wanted)[first:last]):
            entries.insert(end, entry)
        for at in reversed(range(start, end)) if removing else ():
            if entries.fa.flow_style():
                del entries[at]
            else:
                entries[at] = f"{_GONE} {entries[at]}"


def _its_comment(line: re.Match[str]) -> str:
    """The entry goes, but a comment on it is the user's to remove."""
    return f"{line[1]}# {line[2]}: {line[3]}\n" if line[3] else ""


def _common(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _spliced(original: list[str], before: list[str], after: list[str]) -> str:
    """`original` with the change from `before` to `after`. ruamel.yaml rewraps other lines too."""
    start = _common(before, after)
    end = len(before) - _common(before[start:][::-1], after[start:][::-1])
    if before == after:
        return "".join(original)
    blocks = SequenceMatcher(None, before, original, autojunk=False).get_matching_blocks()
    pairs = [(a + n, b + n) for a, b, size in blocks for n in range(size)]
    a0, b0 = max(((a + 1, b + 1) for a, b in pairs if a < start), default=(0, 0))
    a1, b1 = min((p for p in pairs if p[0] >= end), default=blocks[-1][:2])
    new = after[a0 : len(after) - len(before) + a1]
    indent = re.sub(r"(?s)\S.*", "", "".join(new[:1])).strip("\n")
    # New lines come after the comments that belong to what follows, and so have to move up.
    at = b0
    while a0 == a1 and at and re.fullmatch(rf"\s*| {{0,{len(indent)}}}#.*\n", original[at - 1]):
        at -= 1
    comments = _COMMENT.findall("".join(original[b0:b1]))
    lost = [f"{indent}{comment}\n" for comment in comments if comment[2:] not in "".join(new)]
    return "".join([*original[:at], *lost, *new, *original[at:b0], *original[b1:]])


def _with_plain(document: object, place: Sequence[str], value: object) -> object:
    if not place:
        return value
    mapping = document if isinstance(document, Mapping) else {}
    return {**mapping, place[0]: _with_plain(mapping.get(place[0]), place[1:], value)}

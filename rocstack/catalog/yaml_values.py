"""Setting one value in the text of a YAML file. Every other character stays as it is."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from rocstack.catalog.shapes import is_null
from rocstack.util.errors import InputError, Location

_LONGEST_FLOW_LIST = 70


class _Dumper(yaml.SafeDumper):
    """A writer in the style of the shipped files."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        return '"' if style == "'" else style

    def represent_data(self, data: Any) -> yaml.Node:
        node = super().represent_data(data)
        if isinstance(data, list):
            node.flow_style = len(str(data)) < _LONGEST_FLOW_LIST  # type: ignore[attr-defined]
        elif isinstance(node, yaml.ScalarNode) and "\n" in node.value:
            node.style = "|"
        return node


def dumped(value: object, *, flow: bool = False) -> str:
    text = yaml.dump(
        value,
        Dumper=_Dumper,
        default_flow_style=flow,
        sort_keys=False,
        allow_unicode=True,
        width=1 << 20,
    )
    return text.removesuffix("...\n")


def plain(text: str) -> Any:
    """What a file says, with every scalar as it was typed."""
    return yaml.load(text, Loader=yaml.BaseLoader)


def with_value(text: str, place: Sequence[str], value: object, file: Path) -> str:
    """Missing keys are added last in their mapping, and an existing one must hold a scalar."""
    text = text if text.endswith("\n") else f"{text}\n"
    expected = _with_plain(plain(text), place, plain(dumped([value]))[0])
    node: Any = yaml.compose(text, Loader=yaml.BaseLoader)
    keys, line = list(place), 0
    while keys and isinstance(node, yaml.MappingNode):
        if not (found := [entry for entry in node.value if entry[0].value == keys[0]]):
            break
        line, node = found[0][0].start_mark.line, found[0][1]
        keys.pop(0)
    for key in reversed(keys):
        value = {key: value}
    if keys and isinstance(node, yaml.MappingNode):
        edited = _appended(text, node, value)
    else:
        edited = _replaced(text, node, value)
    return _checked(edited, expected, place, Location(str(file), line + 1))


def with_item(
    text: str, place: Sequence[str], item: str, file: Path, old: str | None = None
) -> str:
    """Put `item` last in the list at `place`, which must be there, or in the place of `old`."""
    text = text if text.endswith("\n") else f"{text}\n"
    node: Any = yaml.compose(text, Loader=yaml.BaseLoader)
    for key in place:
        name, node = next(entry for entry in node.value if entry[0].value == key)
    nodes = node.value if isinstance(node, yaml.SequenceNode) else [] if is_null(node) else [node]
    items = [each.value for each in nodes]
    wanted: Any = [item if each == old else each for each in items] if old else [*items, item]
    if old and isinstance(node, yaml.SequenceNode):
        edited = _replaced(text, nodes[items.index(old)], item)
    elif not nodes or not isinstance(node, yaml.SequenceNode):
        edited = _replaced(text, node, wanted)
    elif node.flow_style:
        at = nodes[-1].end_mark.index
        edited = f"{text[:at]}, {_inline(item)}{text[at:]}"
    else:
        at = text.index("\n", nodes[-1].end_mark.index) + 1
        indent = re.sub(r"-.*", "", text.split("\n")[nodes[-1].start_mark.line])
        edited = f"{text[:at]}{indent}- {_inline(item)}\n{text[at:]}"
    expected = _with_plain(plain(text), place, wanted)
    return _checked(edited, expected, place, Location(str(file), name.start_mark.line + 1))


def _checked(edited: str, expected: object, place: Sequence[str], location: Location) -> str:
    """An anchor, for one, can carry an edit to places for which it was not meant."""
    try:
        if plain(edited) == expected:
            return edited
    except yaml.YAMLError:
        pass
    raise InputError(
        f"cannot set '{': '.join(place)}' without changing more, so the file is unchanged",
        hint="write it out in plain YAML, with no anchor, and run the command again",
        location=location,
    )


def _with_plain(document: object, place: Sequence[str], value: object) -> object:
    if not place:
        return value
    mapping = document if isinstance(document, Mapping) else {}
    return {**mapping, place[0]: _with_plain(mapping.get(place[0]), place[1:], value)}


def _inline(value: object) -> str:
    return dumped({"k": value}, flow=True).strip().removeprefix("{k: ").removesuffix("}")


def _replaced(text: str, node: yaml.Node, value: object) -> str:
    start, end = node.start_mark.index, node.end_mark.index
    space = " " if start == end else ""
    return f"{text[:start]}{space}{_inline(value)}{text[end:]}"


def _appended(text: str, mapping: yaml.MappingNode, entry: object) -> str:
    if mapping.flow_style:
        at = mapping.value[-1][1].end_mark.index if mapping.value else mapping.end_mark.index - 1
        return f"{text[:at]}{', ' * bool(mapping.value)}{_inline(entry)[1:-1]}{text[at:]}"
    column = mapping.value[0][0].start_mark.column
    # A block's end mark lies past the blank lines and the comments that belong to what follows.
    lines = text[: mapping.end_mark.index].split("\n")[:-1]
    while re.fullmatch(rf"\s*| {{0,{column}}}#.*", lines[-1]):
        lines.pop()
    head = "".join(f"{line}\n" for line in lines)
    return head + textwrap.indent(dumped(entry), " " * column) + text[len(head) :]

"""Edits to the text of a YAML file that leave its comments and layout as they are."""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml

from rocstack.catalog.shapes import is_null
from rocstack.model.relations import Relation
from rocstack.util.errors import InputError


def edit_list(
    text: str,
    place: Sequence[str],
    key: str,
    old: Sequence[Relation | str],
    stays: Callable[[Relation | str], bool],
    added: Sequence[str],
) -> str:
    """Set the list `key`, in the mapping at `place`, to what stays of `old` and to `added`."""
    holder = _mapping_at(text, place)
    entries = [str(entry) for entry in old if stays(entry)] + list(added)
    found = [(name, value) for name, value in holder.value if name.value == key]
    if not found:
        return _insert(text, holder, f"{key}: {flow_list(entries)}")
    name, node = found[0]
    if node.start_mark.index < name.end_mark.index or text[node.start_mark.index :][:1] == "&":
        raise InputError(
            f"cannot store the result: '{key}' is shared through a YAML anchor",
            hint=f"write it out, or set it by hand to {flow_list(entries)}",
        )
    items = node.value if isinstance(node, yaml.SequenceNode) else []
    a_line_each = len({item.start_mark.line for item in items}) == len(items) == len(old)
    if items and a_line_each and not node.flow_style and entries:
        lines = text.split("\n")
        marker = lines[items[-1].start_mark.line][: items[-1].start_mark.column]
        lines[items[-1].end_mark.line] += "".join(f"\n{marker}{scalar(e)}" for e in added)
        for item, entry in reversed(list(zip(items, old, strict=True))):
            if not stays(entry):
                line = lines[item.end_mark.line]
                rest = line[item.end_mark.column :].lstrip(" ")
                # The entry goes, but a comment on it is the user's to remove.
                kept = (
                    f"{marker.split('-')[0]}# {entry}: {rest[1:].lstrip(' ')}"
                    if rest[:1] == "#"
                    else rest[1:]
                )
                lines[item.start_mark.line : item.end_mark.line + 1] = [kept] if kept else []
        return "\n".join(lines)
    start = text.index(":", name.end_mark.index) + 1
    end = start if is_null(node) and not node.value else _end_of(node, text)
    comments = re.findall(r"(?:^|\s)(#.*)", text[start:end])
    below = "".join(f"\n{' ' * name.start_mark.column}{comment}" for comment in comments)
    rest_of_line, newline, tail = text[end:].partition("\n")
    return f"{text[:start]} {flow_list(entries)}{rest_of_line}{below}{newline}{tail}"


def add_key(text: str, place: Sequence[str], key: str, value: str) -> str:
    """Add a key to the mapping at `place`. `value` is YAML on one line."""
    return _insert(text, _mapping_at(text, place), f"{key}: {value}")


def _mapping_at(text: str, place: Sequence[str]) -> yaml.Node:
    holder = _compose(text)
    for step in place:
        inner = (value for name, value in holder.value if name.value == step)
        if (found := next(inner, None)) is None:
            raise InputError(
                f"cannot store the result: '{step}' comes from elsewhere in the file",
                hint="write it out",
            )
        holder = found
    return holder


def _insert(text: str, mapping: yaml.Node, line: str) -> str:
    if not mapping.value:
        at, end = mapping.start_mark.index, mapping.end_mark.index
        return f"{text[:at]} {{{line}}}{text[end:]}"
    names = [name for name, _ in mapping.value]
    before = next((n for n in names if n.value in ("cmake", "steps", "versions")), names[0])
    at, column = before.start_mark.index, before.start_mark.column
    if isinstance(mapping, yaml.MappingNode) and mapping.flow_style:
        return f"{text[:at]}{line}, {text[at:]}"
    # Above any comment that belongs to the key.
    head = re.sub(r"(?m)(?:^ *#.*\n)*\Z", "", text[: at - column])
    return f"{head}{' ' * column}{line}\n{text[len(head) :]}"


def with_paths_from(text: str, old: Path, new: Path) -> str:
    """Keep patches and local sources reachable from a copy of the manifest."""
    scalars: list[yaml.Node] = []
    pending = [_compose(text)]
    while pending:
        if isinstance(node := pending.pop(), yaml.MappingNode):
            for name, value in node.value:
                if name.value in ("patches", "path"):
                    scalars += value.value if isinstance(value, yaml.SequenceNode) else [value]
                else:
                    pending.append(value)
    for node in sorted(set(scalars), key=lambda node: -node.start_mark.index):
        moved = json.dumps(os.path.relpath(old / node.value, new), ensure_ascii=False)
        text = text[: node.start_mark.index] + moved + text[node.end_mark.index :]
    return text


def _end_of(node: yaml.Node, text: str) -> int:
    """A block's own end mark lies past the comments and blank lines that follow it."""
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _end_of(node.value[-1], text)
    return len(text[: node.end_mark.index].rstrip())


def _compose(text: str) -> yaml.Node:
    # The Python loader, whose marks count characters.
    node: yaml.Node | None = yaml.compose(text, Loader=yaml.BaseLoader)
    assert node
    return node


def flow_list(entries: Sequence[str]) -> str:
    return f"[{', '.join(map(scalar, entries))}]"


def scalar(entry: str) -> str:
    return entry if re.fullmatch(r"[\w+.()<>=~| -]+", entry) else json.dumps(entry)

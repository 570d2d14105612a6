"""Storing a derivation in a manifest. Only the lists change; comments and layout stay."""

import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml

from rocstack.catalog import schema
from rocstack.catalog.document import read_text
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.manifest import recipe_of
from rocstack.catalog.shapes import Reading, is_null
from rocstack.model.derivation import Derivation
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Stack
from rocstack.util.errors import InputError, Location
from rocstack.util.files import write_atomically


def write_derived(files: CatalogFiles, stack: Stack, name: str, result: Derivation) -> Path | None:
    """Drop what is unused and add what was missing; return the file, if it had to change.

    Implied entries stay, as Debian Policy asks. A shipped manifest is not edited from outside
    its own checkout: the project folder gets a copy.
    """
    component = stack.nodes[name]
    assert isinstance(component, Component)
    path = files.path("components", name)
    manifest = files.read("components", name)
    recipe = recipe_of(manifest, component.version)
    saved = read_text(path)
    text = saved.text
    unused = set(result.unused)
    rename = stack.container.rename
    additions = {
        "needs": [entry for entry in result.added if entry in result.needs],
        "build-depends": [entry for entry in result.added if entry not in result.needs],
    }

    def stays(entry: Relation | str) -> bool:
        if isinstance(entry, Relation):
            return entry.renamed(rename).name not in unused
        return files.component_name(entry) not in unused

    for key, added in additions.items():
        old = recipe.get(key, ())
        if added or not all(map(stays, old)):
            # A list at the top serves every version, and this result speaks for one.
            in_version = (
                key in manifest["versions"][component.version] or len(manifest["versions"]) > 1
            )
            text = _edit(text, component.version if in_version else None, key, old, stays, added)
    if text == saved.text:
        return None
    target = (
        path if path.is_relative_to(files.project) else files.project / "components" / path.name
    )
    if target != path:
        text = _with_paths_from(text, path.parent, target.parent)
    reading = Reading(str(target))
    try:
        reading.read(schema.MANIFEST, _compose(text), "the file")
    except yaml.YAMLError as error:
        raise _cannot_edit(path, result) from error
    if reading.problems:
        raise _cannot_edit(path, result)
    write_atomically(target.resolve(), saved.encode(text))
    return target


def _edit(
    text: str,
    version: str | None,
    key: str,
    old: Sequence[Relation | str],
    stays: Callable[[Relation | str], bool],
    added: Sequence[str],
) -> str:
    holder = _compose(text)
    for step in ("versions", version) if version else ():
        holder = next(value for name, value in holder.value if name.value == step)
    entries = [str(entry) for entry in old if stays(entry)] + list(added)
    found = [(name, value) for name, value in holder.value if name.value == key]
    if not found:
        return _insert(text, holder, f"{key}: {_flow_list(entries)}")
    name, node = found[0]
    if node.start_mark.index < name.end_mark.index or text[node.start_mark.index :][:1] == "&":
        raise InputError(
            f"cannot store the result: '{key}' is shared through a YAML anchor",
            hint=f"write it out, or set it by hand to {_flow_list(entries)}",
        )
    items = node.value if isinstance(node, yaml.SequenceNode) else []
    a_line_each = len({item.start_mark.line for item in items}) == len(items) == len(old)
    if items and a_line_each and not node.flow_style and entries:
        lines = text.split("\n")
        marker = lines[items[-1].start_mark.line][: items[-1].start_mark.column]
        lines[items[-1].end_mark.line] += "".join(f"\n{marker}{_scalar(e)}" for e in added)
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
    return f"{text[:start]} {_flow_list(entries)}{rest_of_line}{below}{newline}{tail}"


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


def _with_paths_from(text: str, old: Path, new: Path) -> str:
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


def _flow_list(entries: Sequence[str]) -> str:
    return f"[{', '.join(map(_scalar, entries))}]"


def _scalar(entry: str) -> str:
    return entry if re.fullmatch(r"[\w+.()<>=~| -]+", entry) else json.dumps(entry)


def _cannot_edit(path: Path, result: Derivation) -> InputError:
    return InputError(
        "cannot store the result without damaging this file, so it is unchanged",
        hint=f"by hand, remove {_flow_list(result.unused)} and add {_flow_list(result.added)}",
        location=Location(str(path)),
    )

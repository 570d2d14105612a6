"""Edits to the Build-Depends fields, as new texts and as a diff."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocstack.debian.control_file import DEPENDS_FIELDS, ControlFile
from rocstack.debian.packaging_files import CONTROL, is_template
from rocstack.model.relations import Relation
from rocstack.util.diffs import unified_diff


@dataclass(frozen=True)
class Line:
    """An entry in one of the Build-Depends fields."""

    field: str
    relation: Relation


# A line before and after. One that is new has none before, and one that goes has none after.
Edit = tuple[Line | None, Line | None]


def templates_in(files: Mapping[str, str]) -> list[str]:
    """The files from which the Build-Depends of debian/control are generated."""
    return [
        path
        for path, text in files.items()
        if is_template(path) and any(map(ControlFile(text).value, DEPENDS_FIELDS))
    ]


def edited(files: Mapping[str, str], edits: Sequence[Edit]) -> dict[str, str]:
    """debian/control and its templates. An entry that a template lacks is not moved there."""
    texts = {}
    for path in (CONTROL, *templates_in(files)):
        control = ControlFile(files[path])
        own = [(old, new) for old, new in edits if not old or control.has(old.field, old.relation)]
        # What is new comes first, while there are neighbours to show the layout.
        for old, new in own:
            if old and new and old.field == new.field:
                control = control.with_profiles(old.field, old.relation, new.relation)
            elif new:
                control = control.with_entry(new.field, new.relation)
        for old, new in own:
            if old and not (new and old.field == new.field):
                control = control.without(old.field, old.relation)
        texts[path] = control.text
    return texts


def diff(before: Mapping[str, str], after: Mapping[str, str], context: int = 3) -> str:
    """For `patch -p1`."""
    return "".join(
        unified_diff(before[path], text, f"a/{path}", f"b/{path}", context)
        for path, text in after.items()
    )

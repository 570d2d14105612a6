"""Carrying an audit's advice out in the user's tree."""

from pathlib import Path

from rocstack.debian.audit.patch import Line, diff, edited
from rocstack.debian.packaging_files import read_tree_packaging
from rocstack.model.audit import Audit, Listing
from rocstack.model.relations import parse_relations
from rocstack.util.errors import InputError


def write_advice(audit: Audit, tree: Path) -> list[Path]:
    """Edit debian/control and its templates, and return those that changed."""

    def line(listing: Listing | None) -> Line | None:
        return Line(listing.field, *parse_relations(listing.text)) if listing else None

    files = read_tree_packaging(tree, audit.source)
    texts = edited(files, [(line(each.declared), line(each.advised)) for each in audit.changes])
    if sorted(diff(files, texts).splitlines()) != sorted(audit.patch.splitlines()):
        raise InputError(
            f"{tree / 'debian/control'} has changed since the audit began, and is left as it is",
            hint="run the command again",
        )
    changed = [path for path, text in texts.items() if text != files[path]]
    for path in changed:
        try:
            # In place, so that its mode, its owner and a link to it stay.
            (tree / path).write_bytes(texts[path].encode(errors="surrogateescape"))
        except PermissionError as error:
            message = f"cannot write {tree / path}: {error.strerror}"
            raise InputError(message, hint="use --patch FILE") from None
    return [tree / path for path in changed]

"""Writing an audit's advice: into the user's tree, or into a folder of patches or mails."""

import os
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path

from rocstack.debian.audit.patch import Line, diff, edited
from rocstack.debian.packaging_files import read_tree_packaging
from rocstack.model.audit import Audit, Listing
from rocstack.model.relations import parse_relations
from rocstack.util.errors import InputError
from rocstack.util.files import write_atomically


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
            with (tree / path).open("r+b") as stream:
                content = texts[path].encode(errors="surrogateescape")
                # A full disk must not leave half a file.
                os.posix_fallocate(stream.fileno(), 0, len(content))
                stream.write(content)
                stream.truncate()
        except PermissionError as error:
            message = f"cannot write {tree / path}: {error.strerror}"
            raise InputError(message, hint="use --patch FILE") from None
    return [tree / path for path in changed]


def save_in_folder(
    audit: Audit, wanted: Path, text_of: Callable[[Audit], str], earlier: Iterable[Audit]
) -> Path | None:
    """The file that now has the audit's text; none if that is empty.

    Only a file that has the text of an `earlier` audit is replaced or removed. Any other is the
    user's, or has the user's edits, and the text then goes into NAME.1.SUFFIX, or the next number.
    """

    def content(each: Audit) -> bytes:
        # A patch must give back every byte of debian/control, be it UTF-8 or not.
        return text_of(each).encode(errors="surrogateescape")

    ours = set(map(content, [audit, *earlier])) - {b""}
    for number in count():
        file = wanted.with_suffix(f".{number}{wanted.suffix}") if number else wanted
        is_plain = file.is_file() and not file.is_symlink()
        if not os.path.lexists(file) or (is_plain and file.read_bytes() in ours):
            break
    if not content(audit):
        file.unlink(missing_ok=True)
        return None
    write_atomically(file, content(audit))
    return file

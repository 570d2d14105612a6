"""A suite's Contents index as SQLite: which packages hold a file of a given base name."""

import re
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from rocstack.diagnosis.guesses import base_key
from rocstack.util.compression import read_pieces
from rocstack.util.errors import disk_full

FORMAT = 1
# Only what a build may ask for, which is a tenth of the index.
_ROW = re.compile(
    rb"\n(?!usr/(?:share/(?:doc|icons|man|locale|help|gocode|cargo|nodejs|fonts|games)"
    rb"|src|lib/(?:debug|modules|R|nodejs))/)(?:usr/)?("
    rb"(?:s?bin|include)/\S+"
    rb"|lib/python3/dist-packages/(?:\w+/){0,2}(?:__init__\.py|\w+\.\S*so)"
    rb"|lib/python3/dist-packages/(?:\w+/)?\w+\.py"
    rb"|lib/(?!python3/)\S*?/(?:bin|include)/\S+"
    rb"|(?:lib|share)/(?!python3/)\S+\.(?:so[.\d]*|a|o|pc|cmake|m4|pm|bc|mk|make|xsl|dtd|ids)"
    rb")[ \t]+(\S+)(?=\n)"
)
_PYTHON_ABI = re.compile(r"\.(?:cpython-[\w-]+|abi3)\.so$")


def write_contents(
    indexes: Iterable[Path], database: Path, check: Callable[[], None] = lambda: None
) -> None:
    """`check` is called now and then, and may end the work by raising."""
    try:
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;"
                f"PRAGMA user_version = {FORMAT}; CREATE TABLE files (base, path, packages);"
            )
            for index in indexes:
                connection.executemany("INSERT INTO files VALUES (?, ?, ?)", _rows(index, check))
            connection.execute("CREATE INDEX by_base ON files (base)")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
            raise disk_full() from None
        raise


class Contents:
    """A suite's index from file names to packages."""

    def __init__(self, database: Path) -> None:
        self._address = f"{database.absolute().as_uri()}?immutable=1"

    def is_usable(self) -> bool:
        try:
            self.files("cc")
        except sqlite3.DatabaseError:
            return False
        return True

    def files(self, key: str) -> list[tuple[str, str]]:
        """Each path with this `base_key`, and a package that holds it."""
        with closing(sqlite3.connect(self._address, uri=True)) as connection:
            rows = connection.execute("SELECT path, packages FROM files WHERE base = ?", [key])
            return [
                (f"/usr/{path}", package.rpartition("/")[2])
                for path, packages in rows
                for package in packages.split(",")
            ]


def scan_contents(
    indexes: Iterable[Path], paths: Collection[str], check: Callable[[], None]
) -> dict[str, str]:
    """The first package that has each of `paths`, which need not be of a sort that is indexed."""
    names = b"|".join(re.escape(path[1:].encode(errors="replace")) for path in paths)
    row = re.compile(rb"\n(" + names + rb")[ \t]+(\S+)(?=\n)")
    return {
        f"/{path.decode()}": packages.decode(errors="replace").partition(",")[0].rpartition("/")[2]
        for index in indexes
        for text in _whole_lines(index, check)
        for path, packages in row.findall(text)
    }


def _whole_lines(index: Path, check: Callable[[], None]) -> Iterator[bytes]:
    """Each piece starts with a line end, and repeats the line that the one before cut short."""
    rest = b"\n"
    for piece in read_pieces(index):
        check()
        yield (text := rest + piece)
        rest = text[text.rfind(b"\n") :]


def _rows(index: Path, check: Callable[[], None]) -> Iterator[tuple[str, str, str]]:
    for text in _whole_lines(index, check):
        for found, packages in _ROW.findall(text):
            path = found.decode(errors="replace")
            if path.endswith(".so"):
                path = _PYTHON_ABI.sub(".so", path)
            yield base_key(path), path, packages.decode(errors="replace")

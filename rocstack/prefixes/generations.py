"""A user's prefixes. `<name>/<number>/` is a generation, and `<name>/current` links to one."""

import fcntl
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocstack.store.cache import default_cache_dir
from rocstack.store.legacy import is_older
from rocstack.store.records import read_record
from rocstack.util.durability import publish, sync_one
from rocstack.util.errors import InputError, MachineError, did_you_mean
from rocstack.util.files import remove_tree

DEFAULT_NAME = "default"
# In a generation's tree: the distribution's libraries, and links to those that the machine lacks.
ALL_BROUGHT = ".depends/all"
LACKING_BROUGHT = ".depends/lacking"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,99}")


def prefixes_home() -> Path:
    """Never in the cache, which people delete."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    chosen = os.environ.get("ROCSTACK_PREFIXES_DIR")
    return (Path(chosen).expanduser() if chosen else data / "rocstack/prefixes").resolve()


def homes() -> list[Path]:
    """Where a prefix may lie. Release 0.1 kept them in a cache that the user had chosen."""
    is_chosen = os.environ.get("ROCSTACK_CACHE_DIR")
    return [*([(default_cache_dir() / "prefixes").resolve()] if is_chosen else []), prefixes_home()]


def prefix_names() -> list[str]:
    return sorted({link.parent.name for home in homes() for link in home.glob("*/current")})


def folders_of(components: Mapping[str, Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """The installed folders that these components run on."""
    folders = (folder for facts in components.values() for folder in facts.get("folders", ()))
    return list({folder["path"]: folder for folder in folders}.values())


@dataclass(frozen=True)
class Generation:
    """What one `install` left: `tree/` beside `record.json`. It never changes."""

    name: str
    number: int
    folder: Path
    record: Mapping[str, Any]

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def components(self) -> dict[str, dict[str, Any]]:
        return dict(self.record["components"])

    @property
    def run_env(self) -> dict[str, str]:
        return dict(self.record["run_env"])

    @property
    def brought(self) -> dict[str, str] | None:
        """The versions of the packages whose libraries came along. None if none were asked for."""
        return self.record.get("brought")

    def listings(self) -> dict[str, dict[str, str]]:
        """What each component's build installed."""
        stored = read_record(self.folder / "files.json")
        if stored is None:
            raise _damaged(self.name, self.number)
        return dict(stored["components"])

    def __str__(self) -> str:
        return f"{self.name}@{self.number}"

    def to_json(self) -> dict[str, object]:
        older = [name for name, facts in self.components.items() if is_older(facts)]
        return {
            "name": self.name,
            "generation": self.number,
            "path": self.tree,
            "components": self.components,
            "older_method": older,
            "brought": self.brought,
        }


class Prefix:
    """A named installation, with its numbered generations."""

    def __init__(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise InputError(
                f"a prefix cannot be named {name[:100]!r}",
                kind="usage",
                hint="use letters, digits and '._+-'",
            )
        self.name = name
        if re.search("[:;]", str(self.folder)):
            raise MachineError(
                f"a search path cannot hold {self.folder}",
                hint="set ROCSTACK_PREFIXES_DIR to a path without ':' and ';'",
            )

    @property
    def folder(self) -> Path:
        old = homes()[0] / self.name
        return old if old.is_dir() and not old.is_symlink() else prefixes_home() / self.name

    @property
    def link(self) -> Path:
        return self.folder / "current"

    def leave_cache(self) -> bool:
        """Move a prefix that lies in the cache to its home, unless its name is taken there.

        A link stays behind for the shells and programs that use it. Says whether it is at home.
        """
        old, new = self.folder, prefixes_home() / self.name
        if old != new:
            with self.locked(), _locked(new) as draft:
                if not os.path.lexists(new):
                    # shutil would not keep the hard links between generations.
                    if subprocess.run(["cp", "-a", "--reflink=auto", old, draft]).returncode:
                        hint = "free some space there, or set ROCSTACK_PREFIXES_DIR"
                        raise MachineError(f"cannot move {old} to {new}", hint=hint)
                    publish(draft, new)
                    self.remove()
                    old.symlink_to(new)
        return self.folder == new

    def numbers(self) -> list[int]:
        return sorted(int(p.name) for p in self.folder.glob("[0-9]*") if p.name.isdecimal())

    def current_number(self) -> int | None:
        try:
            return int(self.link.readlink().parts[0])
        except (OSError, ValueError):
            return None

    def generation(self, number: int | None = None) -> Generation:
        """By default the current one."""
        number = self.current_number() if number is None else number
        if number is None or not (numbers := self.numbers()):
            names = prefix_names()
            raise InputError(
                f"there is no prefix '{self.name}'",
                kind="unknown-name",
                hint=did_you_mean(self.name, names) if names else "see 'rocstack prefix --help'",
            )
        if number not in numbers:
            raise InputError(
                f"the prefix '{self.name}' has no generation {number}",
                kind="unknown-name",
                hint="it has " + ", ".join(map(str, numbers)),
            )
        folder = self.folder / str(number)
        record = read_record(folder / "record.json")
        if record is None or not (folder / "tree").is_dir():
            raise _damaged(self.name, number)
        return Generation(self.name, number, folder, record)

    def locked(self) -> AbstractContextManager[Path]:
        """Held for every change."""
        return _locked(self.folder)

    def add(self, draft: Path) -> None:
        """Make the folder the current generation."""
        self.folder.mkdir(exist_ok=True)
        number = max(self.numbers(), default=0) + 1
        publish(draft, self.folder / str(number))
        self.switch(number)

    def switch(self, number: int) -> None:
        """One rename, so a program that starts meanwhile finds the old tree or the new."""
        self._draft.symlink_to(f"{number}/tree")
        self._draft.replace(self.link)
        sync_one(self.folder)

    def remove(self, number: int | None = None) -> None:
        """A generation, or the whole prefix. It goes with the draft, when the lock is let go."""
        (self.folder if number is None else self.folder / str(number)).rename(self._draft)

    @property
    def _draft(self) -> Path:
        return self.folder.with_name(f".{self.name}.draft")


@contextmanager
def _locked(folder: Path) -> Iterator[Path]:
    """Gives the place for a draft, which is cleared before and after."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f".{folder.name}.lock").open("a") as handle:
        fcntl.flock(handle, fcntl.LOCK_EX)
        remove_tree(draft := folder.with_name(f".{folder.name}.draft"))
        try:
            yield draft
        finally:
            remove_tree(draft)


def parse_choice(text: str) -> tuple[Prefix, int | None]:
    """`NAME`, or `NAME@NUMBER` for one generation."""
    match = re.fullmatch(r"(.*)@([0-9]{1,9})", text)
    return (Prefix(match[1]), int(match[2])) if match else (Prefix(text), None)


def _damaged(name: str, number: int) -> InputError:
    return InputError(
        f"{name}@{number} is damaged",
        kind="damaged",
        hint=f"go to another with 'rocstack prefix rollback {name}@NUMBER', or uninstall it",
    )

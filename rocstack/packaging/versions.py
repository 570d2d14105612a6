"""Versions of packages, which rise with each new package in an output folder."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from rocstack.distro.control import debian_version, upstream_version


@dataclass(frozen=True)
class Version:
    """A manifest's version, a label that tells builds apart, and a count that orders them.

    The count stands where it outranks any label, also those of packages that have no count.
    """

    of_manifest: str
    label: str
    count: int = 1

    @property
    def upstream(self) -> str:
        return upstream_version(self.of_manifest)

    def __str__(self) -> str:
        """For dpkg, to which `r` is above the digits, `a` to `f` and `git`."""
        count = f".r{self.count}" if self.count > 1 else ""
        return f"{debian_version(self.of_manifest)}{count}.{self.label}"

    @property
    def rpm_release(self) -> str:
        """To rpm, a number is above any word."""
        count = f"{self.count}." if self.count > 1 else ""
        return f"{count}rocstack.{self.label}"

    def highest_in(self, folder: Path, package: str, kind: str) -> tuple["Version", list[Path]]:
        """This version with the folder's highest count, and the files that have that count.

        Records count too, since people delete old packages that machines still have installed.
        """
        name, upstream = re.escape(package), re.escape(self.upstream)
        if kind == "rpm":
            pattern = rf"{name}-{upstream}-(?:(\d+)\.)?rocstack\..*\.rpm"
        else:
            pattern = rf"{name}_{upstream}\+rocstack(?:\.r(\d+))?\..*\.{kind}"
        counts = {
            path: int(match[1] or 1)
            for path in folder.rglob(f"{package}*")
            if (match := re.match(pattern, path.name))
        }
        count = max(counts.values(), default=0)
        return replace(self, count=count), [path for path in counts if counts[path] == count]

    def following(self) -> "Version":
        return replace(self, count=self.count + 1)

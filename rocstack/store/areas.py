"""The areas of the cache: the one table of what it holds."""

from enum import StrEnum
from typing import Self


class Area(StrEnum):
    """A folder of the cache, with what it holds. Pruning leaves any other folder alone."""

    holds: str
    # Small, and the only record of what was measured or proved: only `prune --all` removes it.
    is_kept: bool

    def __new__(cls, folder: str, holds: str = "", is_kept: bool = False) -> Self:
        area = str.__new__(cls, folder)
        area._value_, area.holds, area.is_kept = folder, holds, is_kept
        return area

    BASES = "bases", "base systems"
    LAYERS = "layers", "installed packages"
    INDEXES = "indexes", "package indexes"
    CURRENT = "current", "which index is in use"
    CONTENTS = "contents", "which package has which file"
    DOWNLOADS = "downloads", "tarballs, wheels and .deb files"
    SOURCES = "sources", "unpacked sources"
    DIGESTS = "digests", "digests of local sources"
    REVISIONS = "revisions", "commits and histories of git repositories"
    FOLDERS = "folders", "what roots show of installed folders"
    WRAPPERS = "wrappers", "repacked tarballs' digests"
    WHEELS = "wheels", "wheels under their names"
    WHEEL_NAMES = "wheel-names", "wheels' names"
    TOOLS = "tools", "the tracer"
    BUILDS = "builds", "what builds installed"
    PACKAGES = "packages", "built components as .deb files"
    REFERENCES = "references", "traces and trials"
    DISCOVERIES = "discoveries", "dependencies that had to be found"
    WORK = "work", "builds that can resume"
    FAILED = "failed", "what failed builds left"
    RECEIVED = "received", "files sent to this worker"
    PATCHES = "patches", "passed patch checks"
    TESTS = "tests", "passed tests"
    CHECKS = "checks", "checks of results"
    LOGS = "logs", "logs of failed builds"
    REUSE = "reuse", "compiles, links and other work that can be replayed"
    RESULTS = "results", "derivations, and how each recipe's last run ended", True
    AUDITS = "audits", "audits of source packages", True
    LATEST = "latest", "what each component's last build took", True
    COSTS = "costs", "what each component's commands took", True
    FETCHED = "fetched", "lists of what fetch got, which the size limit spares", True
    SIZES = "sizes", "the entries' sizes, for the size limit", True
    HISTORY = "history", "results of an older method", True

"""Calls to git that found no repository."""

import re
from collections.abc import Iterator
from pathlib import Path

from rocstack.execution.git_log import NO_REPOSITORY, NOTE
from rocstack.model.build_warning import BuildWarning
from rocstack.util.files import matching_lines
from rocstack.util.text import some

_NO_GIT = re.compile(r": git: (?:command not found|not found|No such file or directory)$")
# These only ask whether there is a repository, so the build is prepared for a no.
_PROBE = re.compile(r"rev-parse (--is-inside-work-tree|--git-dir|--show-toplevel)$")


def git_warnings(log: Path) -> Iterator[BuildWarning]:
    calls: dict[str, None] = {}
    complained = absent = False
    for line in map(str.rstrip, matching_lines(log, "git(?: repository|: )")):
        if line.startswith(NOTE):
            calls[line.removeprefix(NOTE)] = None
        elif not line.startswith("$ "):
            complained |= bool(NO_REPOSITORY.search(line))
            absent |= bool(_NO_GIT.search(line))
    asked = [f"'{call}'" for call in calls if not _PROBE.search(call)]
    effect = "so a version or a soname may be wrong"
    remedy = "set 'git-describe' in the manifest to the release's tag"
    if asked or (complained and not calls):
        what = f"ran {some(asked)}" if asked else "asked git"
        message = f"the build {what} and found no repository, {effect}; {remedy}"
        yield BuildWarning("no-git-repository", message)
    elif absent:
        message = f"the build called git, which is not in its root, {effect}"
        yield BuildWarning(
            "no-git-repository", f"{message}; add git to build-depends, and {remedy}"
        )

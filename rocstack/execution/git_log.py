"""Git's own record of a build's calls to it. Most builds hide what git complains of."""

import re
from pathlib import Path

from rocstack.distro.plan import Plan
from rocstack.sandbox.protocol import Mount
from rocstack.util.files import log_lines, remove_tree

_INSIDE = "/.rocstack/git"
# A variable would do too, but would change what every command can be replayed from.
_CONFIG = f"[trace2]\nnormalTarget = {_INSIDE}\nnormalBrief = true\nmaxFiles = 500\n"
NOTE = "rocstack: this call found no git repository: "
NO_REPOSITORY = re.compile(r"(?i)(?:^|: )(?:fatal:|error) not a git repository")


class GitLog:
    """The calls to git of one run, kept in `folder`."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        self._calls = folder / "calls"
        self.mounts: list[Mount] = []
        if "git" in plan.debs:
            self._calls.mkdir()
            (config := folder / "gitconfig").write_text(_CONFIG)
            config.chmod(0o644)
            self.mounts = [Mount(config, "/etc/gitconfig"), Mount(self._calls, _INSIDE, True)]

    def move_to(self, log: Path) -> None:
        """Note in the build's log the calls since the last time that found no repository."""
        calls = []
        for path in sorted(self._calls.glob("*")):
            lines = list(log_lines(path)) if path.is_file() and not path.is_symlink() else []
            if any(map(NO_REPOSITORY.search, lines)):
                starts = (line.split(" ", 2) for line in lines if line.startswith("start "))
                calls += [f"git {words[-1].strip()}" for words in starts]
            remove_tree(path)
        with log.open("a") as stream:
            stream.writelines(f"\n{NOTE}{call}\n" for call in dict.fromkeys(calls))

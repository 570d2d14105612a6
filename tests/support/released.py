"""The first release, from the repository's history, for tests of what it left with its users."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.needs import require

COMMIT = "1962a80"
_CHECKOUT = Path(__file__).parents[2]


def released_rocstack(folder):
    """Unpack the release into `folder`, and return a function that runs its command line."""
    git = ["git", "-C", _CHECKOUT]
    archive = subprocess.run([*git, "archive", COMMIT], capture_output=True)
    if archive.returncode:
        asked = subprocess.run([*git, "rev-parse", "--is-shallow-repository"], capture_output=True)
        if asked.stdout.strip() != b"false":
            pytest.skip("this copy of the repository has no history")
        require(False, f"the commit {COMMIT}")
    folder.mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)

    def run(*arguments, env):
        done = subprocess.run(
            [sys.executable, "-m", "rocstack", *map(str, arguments)],
            env=os.environ | {"PYTHONPATH": str(folder)} | {k: str(v) for k, v in env.items()},
            cwd=folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run

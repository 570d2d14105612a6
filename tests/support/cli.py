"""Running rocstack as a user does, in a project folder of the test's."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def rocstack(*arguments, env=None, cwd=None, status=0):
    """Run a command, and check its exit status (None allows any) and that it has no traceback."""
    done = subprocess.run(
        [sys.executable, "-m", "rocstack", *map(str, arguments)],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        cwd=cwd,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stderr}{done.stdout}"
    return Result(done.returncode, done.stdout, done.stderr)


def write_files(folder, files):
    """Write `{relative path: text}`. The text is dedented; a script is made executable."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = textwrap.dedent(text).lstrip("\n")
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)
    return folder

"""Running rocstack as a user does, in a project folder of the test's."""

import functools
import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass

import jsonschema

from rocstack.cli import json_fields


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    command: str | None = None

    @property
    def json(self):
        """The document without its version, once it has passed its command's schema."""
        document = json.loads(self.stdout)
        if self.command:
            _validator(self.command).validate(document)
            del document["schema"]
        return document


@functools.cache
def _validator(command):
    return jsonschema.Draft7Validator(json_fields.schema_of(command))


def _command_with_json(words):
    if "--json" not in words:
        return None
    while words[0].startswith("-"):
        words = words[2 if words[0] in ("-C", "--graph") else 1 :]
    known = json_fields.commands()
    return next((name for name in (" ".join(words[:2]), words[0]) if name in known), None)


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
    return Result(done.returncode, done.stdout, done.stderr, _command_with_json(done.args[3:]))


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

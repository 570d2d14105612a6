"""The `console` blocks of a page of the manual, as commands to run and output to expect.

A command must exit with 0, unless the page goes on with `$ echo $?` and another status. A line
`...` stands for output that is left out.
"""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass

from support.cli import write_files

VARYING = {
    r"\b[0-9a-f]{8,64}\b": "HASH",
    r"\b\d+(\.\d+)? (ms|s|min)\b": "TIME",
    r"\b\d+ (?=packages in the base|beyond it)": "COUNT ",
    r"(?<=_)(amd64|arm64|ppc64el)\b": "ARCHITECTURE",
    r"[ \t]+": " ",
}


@dataclass
class Step:
    command: str
    shown: list[str]
    status: int = 0


def steps_in(text):
    steps = []
    for block in re.findall(r"(?ms)^```console\n(.*?)^```$", text):
        for part in re.split(r"(?m)^\$ ", block.replace("\\\n", " "))[1:]:
            command, *shown = part.splitlines()
            if command == "echo $?":
                steps[-1].status = int(shown[0])
            else:
                steps.append(Step(command, [line for line in shown if line]))
    return steps


def _steady(line):
    for pattern, word in VARYING.items():
        line = re.sub(pattern, word, line)
    return line.strip()


def matches(shown, output):
    """Whether the output is these lines, with others only where `...` stands."""
    lines = "".join(f"{line}\n" for line in map(_steady, output.splitlines()) if line)
    parts = (r"(.*\n)*" if line == "..." else re.escape(f"{_steady(line)}\n") for line in shown)
    return bool(re.fullmatch("".join(parts), lines))


class Terminal:
    """A reader's shell, whose home is the test's. It keeps the working folder."""

    def __init__(self, folder, start):
        self.home, self.cwd = folder.resolve() / "home", start
        self._last_cwd = folder / "cwd"
        self.home.mkdir()
        program = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m rocstack "$@"\n'
        write_files(folder, {"bin/rocstack": program})
        self._env = os.environ | {
            "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "COLUMNS": "100",
            "PYTHONUNBUFFERED": "1",
        }

    def run(self, command, cache):
        """The exit status and all output, with paths as the manual writes them."""
        script = f"{command}\nstatus=$?; pwd > {shlex.quote(str(self._last_cwd))}; exit $status"
        done = subprocess.run(
            ["sh", "-c", script],
            cwd=self.cwd,
            env=self._env | {"ROCSTACK_CACHE_DIR": str(cache)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.cwd = self._last_cwd.read_text().rstrip("\n")
        return done.returncode, done.stdout.replace(str(self.home), "/home/you")

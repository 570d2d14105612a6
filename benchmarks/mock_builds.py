"""Projects whose compiler takes time and memory but no CPU, so that two cores can act as many."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rocstack.store.cache import Cache
from rocstack.util.files import remove_tree

# The tracer takes this for a cross compiler.
COMPILER = "mock-linux-cc"
_BORROWED = ("bases", "current", "downloads", "indexes", "tools")
_SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
/* mock-linux-cc MILLISECONDS MEBIBYTES -o OUTPUT */
int main(int argc, char **argv)
{
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    long nanoseconds = end.tv_nsec + atol(argv[1]) * 1000000, size = atol(argv[2]) << 20;
    end = (struct timespec){end.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    volatile char *memory = malloc(size + 1);
    for (long at = 0; at < size; at += 4096)
        memory[at] = 1;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
    FILE *output = fopen(argv[4], "w");
    return !output || fputs(argv[4], output) < 0 || fclose(output);
}
"""


class Compile(NamedTuple):
    seconds: float
    mebibytes: int = 0

    def command(self, output: str) -> str:
        return f"./{COMPILER} {round(self.seconds * 1000)} {self.mebibytes} -o {output}"


class Project:
    """A project with the graph `bench`, and a cache that borrows the user's base and downloads."""

    def __init__(self, folder: Path, warm: Path) -> None:
        self.folder, self.cache, self.warm = folder, folder / "cache", warm
        self._names: dict[str, str] = {}
        # New outputs, so that no plan that apt made for an earlier project serves this one.
        self._salt = secrets.token_hex(4)
        self.empty_cache()

    def component(self, name: str, files: Mapping[str, str], **fields: Any) -> Path:
        """Write a manifest, in which `_` stands for `-`, and return the folder of its source."""
        self._names[name] = "1"
        manifest = {key.replace("_", "-"): value for key, value in fields.items()}
        manifest["versions"] = {"1": {"source": {"path": f"../sources/{name}"}}}
        graph = {"container": "debian-trixie", "components": self._names}
        texts = {f"sources/{name}/{path}": text for path, text in files.items()}
        texts[f"components/{name}.yaml"] = json.dumps({"schema": 1, **manifest})
        texts["graphs/bench.yaml"] = json.dumps({"schema": 1, **graph})
        for path, text in texts.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)
        return self.folder / "sources" / name

    def mock(
        self, name: str, compiles: Sequence[Compile], link: Compile, tool: str, **fields: Any
    ) -> Path:
        """A component that compiles and then links, with `make` or `ninja`."""
        jobs = {f"{number}.o": each for number, each in enumerate(compiles)}
        make = [f"linked: {' '.join(jobs)}\n\t{link.command('linked')}"]
        make += [f"{output}:\n\t{each.command(output)}" for output, each in jobs.items()]
        ninja = ["rule run\n  command = $line"]
        ninja += [f"build {out}: run\n  line = {each.command(out)}" for out, each in jobs.items()]
        ninja += [f"build linked: run {' '.join(jobs)}\n  line = {link.command('linked')}"]
        source = self.component(
            name,
            {"Makefile": "\n".join(make) + "\n", "build.ninja": "\n".join(ninja) + "\n"},
            steps=[f'{tool} -j"$JOBS"; install -D linked "$DESTDIR/{name}/{self._salt}"'],
            build_depends=["ninja-build"] if tool == "ninja" else [],
            **fields,
        )
        if not (compiler := self.folder / COMPILER).exists():
            argv = ["cc", "-O1", "-static", "-s", "-x", "c", "-", "-o", str(compiler)]
            subprocess.run(argv, input=_SOURCE, text=True, check=True)
        (source / COMPILER).unlink(missing_ok=True)
        os.link(compiler, source / COMPILER)
        return source

    def empty_cache(self, keep: Sequence[str] = ()) -> None:
        self.cache.mkdir(mode=0o700, exist_ok=True)
        for entry in self.cache.iterdir():
            if entry.name not in keep:
                remove_tree(entry)
        for area in _BORROWED:
            (self.warm / area).mkdir(exist_ok=True)
            (self.cache / area).symlink_to(self.warm / area)

    def start(self, *arguments: object, code: Path | None = None) -> subprocess.Popen[bytes]:
        """`code` is a checkout of another rocstack."""
        argv = [sys.executable, "-m", "rocstack", "-C", self.folder, "--graph", "bench"]
        env = {"ROCSTACK_CACHE_DIR": str(self.cache)} | ({"PYTHONPATH": str(code)} if code else {})
        with (self.folder / "stderr").open("w") as stderr:
            return subprocess.Popen(
                [*map(str, argv), *map(str, arguments), "--json"],
                cwd=code,
                env=os.environ | env,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )

    def result_of(self, process: subprocess.Popen[bytes]) -> dict[str, Any]:
        """The JSON of a run, which has to pass."""
        stdout = process.communicate()[0]
        if process.returncode:
            sys.exit(f"rocstack failed:\n{(self.folder / 'stderr').read_text()[-3000:]}")
        document: dict[str, Any] = json.loads(stdout)
        return document

    def timed(self, *arguments: object) -> tuple[dict[str, Any], float]:
        began = time.monotonic()
        return self.result_of(self.start(*arguments)), time.monotonic() - began


@contextmanager
def new_project() -> Iterator[Project]:
    warm = Cache()
    with warm.scratch() as folder:
        yield Project(folder, warm.folder)

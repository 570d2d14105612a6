"""Measured runs of rocstack on new caches, which borrow from the user's what is taken as given."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from measuring import Cost, measure

from rocstack.building.build_run import build_or_raise
from rocstack.building.builder import Builder
from rocstack.model.stack import Component
from rocstack.store.records import read_record
from rocstack.tracing.program import tracer_program
from rocstack.util.files import remove_tree

ROOTS = ("bases", "current", "downloads", "tools", "layers")
LEAST_TRACED_PER_SERIAL = 64


class Run(NamedTuple):
    cost: Cost
    # The `components` of the command's JSON.
    results: dict[str, Any]


def given_for(builder: Builder, component: Component) -> list[Path]:
    """Make what a build of `component` starts from, and return its entries in the cache."""
    build_or_raise(builder, component.needs)
    builder.roots.root(builder.spec(component).plan)
    tracer_program(builder.workspace.cache, builder.roots)
    sources = builder.workspace.sources(builder.stack.container)
    entries = [sources.tree(component.source).path.parent]
    for built in builder.done.values():
        entries += [built.build.folder, built.package.path.parent]
    return entries


def cold_cache(
    warm: Path, cache: Path, entries: Iterable[Path], areas: Sequence[str] = ROOTS
) -> Path:
    """It has the index, but none of the answers that apt has given from it."""
    remove_tree(cache)
    for entry in {*entries, *(warm / area for area in areas)}:
        link = cache / entry.relative_to(warm)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(entry)
    without = shutil.ignore_patterns("plans")
    shutil.copytree(warm / "indexes", cache / "indexes", ignore=without, copy_function=os.link)
    return cache


def rocstack(cache: Path, *arguments: str | Path) -> Run:
    env = os.environ | {"ROCSTACK_CACHE_DIR": str(cache)}
    with (output := cache / "output.json").open("wb") as stream:
        command = [sys.executable, "-m", "rocstack", *arguments, "--json"]
        status, cost = measure(command, env=env, stdout=stream)
    if status:
        sys.exit(f"rocstack {' '.join(map(str, arguments))} failed: see {output}")
    return Run(cost, json.loads(output.read_text())["components"])


def record_of(cache: Path, name: str) -> dict[str, Any]:
    """That of the one build of the component in a cold cache."""
    records = (read_record(path) or {} for path in cache.glob("builds/*/record.json"))
    return next(record for record in records if record["component"] == name)


def show_tracer(title: str, record: dict[str, Any]) -> bool:
    """Whether the tracer's serial time in that build meets its target."""
    whole, serial = record["tracer_cpu_seconds"], record["serial_cpu_seconds"]
    traced = record["cpu_seconds"] - whole
    print(
        f"  the tracer in {title}: {whole:.1f} s CPU beside the build's {traced:.0f} s; "
        f"{serial:.2f} s is serial, which is 1/{traced / serial:.0f}"
    )
    return bool(traced >= LEAST_TRACED_PER_SERIAL * serial)


def show(title: str, cost: Cost, note: str = "") -> None:
    line = "{:<36}{:7.0f} s wall{:7.0f} s CPU   load{:5.1f}  {}".format(title, *cost, note)
    print(line.rstrip(), flush=True)

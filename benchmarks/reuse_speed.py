"""What reuse costs and saves on one component, by CPU time against a cold `build --no-reuse`.

Every part starts with its roots made and its source unpacked, and with no answer from apt:

  plain    `build --no-reuse`. It too runs under the tracer, whose share is shown
  derive   a cold `derive`, with needless entries added to the manifest
  edit     `build`, after an edit to a file that no compile reads

These take one more whole build each, and run only if they are named after --also:

  build    a cold `build`, which traces and records
  verify   `verify`
  ccache   for comparison: CMake's three steps again in an empty folder, with a warm ccache

It exits 1 if a stored output differs from the plain one, or a ratio misses its target.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from cold_caches import cold_cache, given_for, record_of, rocstack, show, show_tracer

from rocstack import api
from rocstack.building.builder import Builder
from rocstack.execution.workspace import workspace
from rocstack.model.recipe import OBJECT_DIR, recipe_for
from rocstack.util.files import remove_tree

TARGETS = {"build": 1.1, "edit": 0.1, "derive": 1.35}


def project_with(folder: Path, component: api.Component, extra: list[str]) -> Path:
    """A project whose copy of the manifest also lists the packages `extra`."""
    assert component.location
    original = Path(component.location.file)
    manifest = yaml.load(original.read_text(), yaml.BaseLoader)
    listed = [*map(str, component.build_depends), *extra]
    manifest["versions"][component.version]["build-depends"] = listed
    (folder / "components").mkdir(parents=True)
    (folder / "components" / original.name).write_text(yaml.safe_dump(manifest))
    (folder / "components" / component.name).symlink_to(original.with_suffix(""))
    return folder


def ccache_rebuild(cache: Path, project: Path, graph: str, name: str) -> float:
    """The CPU seconds of the second of two builds, by the shell's own count."""
    stack = api.load(graph, project)
    steps = " && ".join(shlex.join(s.argv) for s in recipe_for(stack.nodes[name], stack).steps)
    script = f"""
        export CCACHE_DIR=/build/ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache TIMEFORMAT='cpu %U %S'
        export CMAKE_C_COMPILER_LAUNCHER=ccache
        ({steps}) > /dev/null && rm -r {OBJECT_DIR} && time ({steps}) > /dev/null && ccache -s
    """
    command = ["-C", project, "shell", "--graph", graph, name, "--", "bash", "-c", script]
    env = os.environ | {"ROCSTACK_CACHE_DIR": str(cache)}
    done = subprocess.run(
        [sys.executable, "-m", "rocstack", *command], env=env, capture_output=True, text=True
    )
    if done.returncode or not (taken := re.search(r"(?m)^cpu (\S+) (\S+)", done.stderr)):
        sys.exit(f"the builds with ccache failed:\n{done.stderr[-2000:]}")
    print(done.stdout.strip())
    return float(taken[1]) + float(taken[2])


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path, help="a folder on the file system of the cache")
    parser.add_argument("--graph", default="trixie-libraries")
    parser.add_argument("--component", default="rocrand")
    parser.add_argument("--needless", nargs="+", default=["git", "rpm"])
    parser.add_argument("--also", nargs="+", choices=["build", "verify", "ccache"], default=[])
    options = parser.parse_args()
    work, graph = options.work.resolve(), options.graph
    remove_tree(work)
    stack = api.load(graph)
    component = stack.nodes[name := stack.canonical(options.component)]
    assert isinstance(component, api.Component)
    padded = project_with(work / "padded", component, options.needless)
    with_ccache = project_with(work / "ccache", component, ["ccache"])
    with workspace(api.Settings()) as opened:
        warm = opened.cache.folder
        tree = opened.sources(stack.container).tree(component.source).path
        source = shutil.copytree(tree, work / "source", symlinks=True)
        for project in (padded, Path.cwd()):
            local = api.load(graph, project, sources={name: source})
            given = given_for(Builder(opened, local), local.nodes[name])
    chosen = ("--graph", graph, "--source", f"{name}={source}", name)
    runs = {}

    def run(part: str, cache: Path, *arguments: str | Path) -> None:
        runs[part] = rocstack(cache, *arguments, *chosen)
        show(part, runs[part].cost)

    run("plain", cache := cold_cache(warm, work / "first", given), "build", "--no-reuse")
    # This makes the root in which results are checked.
    package = ["package", "--format", "tar", "-o", work / "packages", *chosen]
    env = os.environ | {"ROCSTACK_CACHE_DIR": str(cache)}
    subprocess.run([sys.executable, "-m", "rocstack", *package], env=env, check=True)
    show_tracer("plain", record_of(cache, name))
    run("derive", cache := cold_cache(warm, work / "second", given), "-C", padded, "derive")
    is_parallel = show_tracer("derive's reference", reference := record_of(cache, name))
    digests, project = [reference["digest"]], padded
    if "build" in options.also:
        run("build", cache := cold_cache(warm, work / "third", given), "build")
        digests, project = [*digests, runs["build"].results[name]["digest"]], Path.cwd()
    if "verify" in options.also:
        run("verify", cache, "-C", project, "verify")
    (source / "NOTES").write_text("No compile reads this.\n")
    run("edit", cache, "-C", project, "build")
    digests.append(runs["edit"].results[name]["digest"])
    cpu = {part: done.cost.cpu for part, done in runs.items()}
    if "ccache" in options.also:
        cpu["ccache"] = ccache_rebuild(cache, with_ccache, graph, name)
    for part, seconds in cpu.items():
        target = f"at most {TARGETS[part]}" if part in TARGETS else ""
        print(f"{f'{part} / plain':<36}{seconds / cpu['plain']:7.2f} x CPU   {target}".rstrip())
    unused = runs["derive"].results[name]["unused"]
    is_same = set(digests) == {runs["plain"].results[name]["digest"]}
    print(f"unused: {', '.join(unused)}; the outputs {'are equal' if is_same else 'DIFFER'}")
    missed = [part for part, most in TARGETS.items() if cpu.get(part, 0) > most * cpu["plain"]]
    return int(bool(missed) or not (is_same and is_parallel) or unused != sorted(options.needless))


if __name__ == "__main__":
    sys.exit(main())

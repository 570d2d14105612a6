"""The CPU time of `build --mend` on five libraries that each lack two entries, against `build`.

    python benchmarks/mend_cost.py WORK

Both start with the base, the downloads and the Contents index. The lists that --mend writes are
then verified. It exits 1 unless they pass, and --mend took at most 1.2 builds.
"""

import argparse
import sys
from pathlib import Path

import yaml
from cold_caches import cold_cache, rocstack, show

from rocstack import api
from rocstack.building.builder import Builder
from rocstack.execution.workspace import workspace
from rocstack.tracing.program import tracer_program
from rocstack.util.files import remove_tree

GRAPH, MOST = "sid-libraries", 1.2
GIVEN = ("bases", "contents", "current", "downloads", "tools")
TAKEN_OUT = {
    "hipcub": {"cmake", "rocprim"},
    "hipify": {"cmake", "llvm-amdgpu"},
    "hipsparse": {"gfortran", "rocsparse"},
    "rocdbgapi": {"comgr", "rocr-runtime"},
    "roctracer": {"hip", "python3-ply"},
}


def write_without(project: Path, component: api.Component, entries: set[str]) -> None:
    assert component.location
    original = Path(component.location.file)
    manifest = yaml.load(original.read_text(), yaml.BaseLoader)
    manifest["versions"][component.version] |= {
        "needs": [need for need in component.needs if need not in entries],
        "build-depends": [str(e) for e in component.build_depends if e.name not in entries],
    }
    (project / "components").mkdir(parents=True, exist_ok=True)
    (project / "components" / original.name).write_text(yaml.safe_dump(manifest))
    (project / "components" / component.name).symlink_to(original.with_suffix(""))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    remove_tree(work := parser.parse_args().work)
    stack = api.load(GRAPH)
    with workspace(api.Settings()) as opened:
        warm, builder = opened.cache.folder, Builder(opened, stack)
        tracer_program(opened.cache, builder.roots)
        for name, entries in TAKEN_OUT.items():
            write_without(work / "project", stack.built(name), entries)
            builder.roots.download(builder.spec(stack.built(name)).plan)
    chosen = ("--graph", GRAPH, *TAKEN_OUT)
    plain = rocstack(cold_cache(warm, work / "plain", [], GIVEN), "build", *chosen)
    show("build", plain.cost)
    cache = cold_cache(warm, work / "mended", [], GIVEN)
    mended = rocstack(cache, "-C", work / "project", "build", "--mend", *chosen)
    ratio = mended.cost.cpu / plain.cost.cpu
    show("build --mend", mended.cost, f"{ratio:.2f} builds; at most {MOST}")
    differ = [n for n in TAKEN_OUT if plain.results[n]["digest"] != mended.results[n]["digest"]]
    print(f"outputs that differ from the plain ones: {', '.join(differ) or 'none'}")
    show("verify", rocstack(cache, "-C", work / "project", "verify", *chosen).cost)
    return int(ratio > MOST or bool(differ))


if __name__ == "__main__":
    sys.exit(main())

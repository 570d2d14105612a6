"""The job limit holds for the builds that a step starts by itself."""

import os

from support.needs import require

OUT = "mkdir -p $DESTDIR$PREFIX/share; exec > $DESTDIR$PREFIX/share/{}"
# Each job fails if another one is running.
ALONE = """
    rule alone
      command = mkdir running && sleep 0.2 && rmdir running
    build a: alone
    build b: alone
"""


def installed(project, result, name):
    return (project.cache / "builds" / result["key"] / "tree/usr/share" / name).read_text().split()


def test_nested_tools_keep_to_the_limit(project, backend):
    steps = [
        "ninja; /usr/bin/ninja -j8; env -i ninja -j 0; ninja -t targets | grep -q alone",
        f"{OUT.format('seen')}; nproc; getconf _NPROCESSORS_ONLN; echo $NAMED",
    ]
    project.component(
        "demo",
        {"build.ninja": ALONE},
        build_depends=["ninja-build"],
        steps=steps,
        env={"NAMED": "${JOBS}"},
    )
    one = project.components("build", "--jobs", "1", "--backend", backend)["demo"]
    assert installed(project, one, "seen") == ["1", "1", "1"]
    two = project.components("build", "--jobs", "2", "--backend", backend)["demo"]
    assert (two["status"], two["key"]) == ("cached", one["key"])


def test_a_step_is_pinned_to_the_cores_that_memory_leaves_it(project):
    require(len(os.sched_getaffinity(0)) > 1, "two cores")
    project.component("demo", steps=[f"{OUT.format('seen')}; nproc"], memory_per_job="1G")
    result = project.components("build", "--jobs", "2", "--memory", "1G")["demo"]
    assert installed(project, result, "seen") == ["1"]

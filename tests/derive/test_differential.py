"""The differential test on a few seeds, and proof that its checks can fail."""

from dataclasses import replace

import pytest

from benchmarks.differential.builds import Oracle, Subject
from benchmarks.differential.checker import build_faults, check, list_faults
from benchmarks.differential.generator import CONSTRUCTS, generate
from benchmarks.differential.project import COMPONENT, GRAPH, Project
from rocstack import api

# Without bc it fails, without m4 its output changes, and xxd does nothing.
KNOWN = Project(
    entries=frozenset({"bc", "m4", "xxd"}),
    steps=('echo 1 | bc > "$DESTDIR/one"; echo 2 | m4 > "$DESTDIR/two" || true',),
    files={"README": "text"},
)


@pytest.fixture
def subject(tmp_path, new_cache):
    return Subject(tmp_path / "subject", new_cache())


@pytest.fixture
def oracle(tmp_path, new_cache):
    return Oracle(tmp_path / "oracle", new_cache())


@pytest.mark.parametrize("seed", [5, 12, 13, 29])
def test_a_generated_project_agrees_with_plain_builds(seed, subject, oracle):
    findings = check(generate(seed), subject, oracle)
    assert findings.faults == []


def test_the_200_seeds_use_every_construct_and_give_the_same_projects_each_time():
    projects = [generate(seed) for seed in range(1, 201)]
    used = {name for project in projects for name in project.constructs}
    assert {construct.__name__ for construct in CONSTRUCTS} <= used
    edits = {edit.name for project in projects for edit in project.edits}
    assert {"time", "macro in a raw string", "include folder", "needed component"} <= edits
    assert any(project.marks for project in projects) and any(p.shares for p in projects)
    assert [project.files for project in projects] == [generate(n).files for n in range(1, 201)]


def test_the_differential_test_reports_planted_wrong_lists(subject, oracle):
    right = subject.derive(KNOWN)
    fails, changes = right.witnesses["bc"], right.witnesses["m4"]

    def faults(unused, **witnesses):
        planted = replace(right, build_depends=[*witnesses], witnesses=witnesses, unused=unused)
        return [fault.message for fault in list_faults(KNOWN, planted, oracle)]

    assert list_faults(KNOWN, right, oracle) == []
    assert faults(["m4", "xxd"], bc=fails) == [
        "['bc'] is not sufficient: the build differs in two",
        "m4 cannot go: the build differs in two",
    ]
    [needless] = faults([], bc=fails, m4=changes, xxd=changes)
    assert needless.startswith("xxd is not needed")
    assert faults(["xxd"], bc=fails, m4=fails) == [
        "the witness of m4 is 'fails', and should be 'changes-output'"
    ]
    [lost] = faults([], bc=fails, m4=changes)
    assert lost.endswith("are not the declared entries")


def test_the_differential_test_reports_a_planted_wrong_build(subject, oracle):
    assert build_faults(KNOWN, "at first", subject, oracle) == []
    stored = api.build(api.load(GRAPH, subject.folder), settings=subject.settings)[COMPONENT]
    (stored.built.build.tree / "one").write_text("7\n")
    (stored.built.build.tree / "two").chmod(0o600)
    assert build_faults(KNOWN, "later", subject, oracle) == [
        ("wrong-build", "later, the build differs in one, two")
    ]

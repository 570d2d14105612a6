"""Failures from public reports, all in one real build: each gets its cause and a fit remedy."""

import pytest
from support.caches import empty_cache
from support.cli import write_files
from support.failing_builds import CASES, SUPPLIERS, lists
from support.project import Project

CURED = [name for name, case in CASES.items() if case.cured]
# The limit is far off, so that the results do not depend on the machine's speed.
TRYING = {"ROCSTACK_REMEDY_SECONDS": "600"}
one_build = pytest.mark.xdist_group("reports")


@pytest.fixture(scope="module")
def results(warm_cache, tmp_path_factory):
    with empty_cache(warm_cache) as cache:
        project = Project(tmp_path_factory.mktemp("reports") / "project", cache)
        project.graph["gpu"] = ["gfx900", "gfx906"]
        for name, (files, keys) in SUPPLIERS.items():
            project.component(name, files, **keys)
        for name, case in CASES.items():
            project.component(name, case.files, **case.keys)
            if case.cured:
                project.component(f"{name}-cured", case.files, **case.keys | case.cured)
        yield project.components("build", "--keep-going", status=1, env=TRYING)


@one_build
@pytest.mark.parametrize("name", CASES)
def test_a_reported_failure_gets_its_cause_and_remedy(results, name):
    case, failure = CASES[name], results[name]["failure"]
    advice, _, pointer = failure["hint"].rpartition("; ")
    assert f"shell {name} --failed" in pointer
    told = f"{failure['message']}\n{advice}"
    shown = "\n".join([told, *failure["evidence"], *failure.get("notes", ())])
    assert "broke off" not in shown
    assert failure["kind"] == case.kind, shown
    assert [part for part in case.says if part not in shown] == [], shown
    assert [part for part in case.never if part in told] == [], shown


@one_build
@pytest.mark.parametrize("name", CURED)
def test_the_build_passes_once_the_remedy_is_followed(results, name):
    result = results[f"{name}-cured"]
    assert result["status"] in ("built", "cached"), result["failure"]


def test_the_files_of_an_installed_folder_are_looked_up_too(project, tmp_path):
    folder = write_files(tmp_path / "rocm", {"include/hsa/hsa.h": ""})
    project.graph["components"]["rocr"] = {"from": "folder", "path": str(folder)}
    project.component("demo", {"a.c": "#include <hsa.h>\n"}, steps=["cc -c a.c"], needs=["rocr"])
    failure = project.components("build", status=1)["demo"]["failure"]
    assert f"at {folder}/include/hsa/hsa.h, from the folder {folder}" in failure["message"]


def test_derive_follows_the_probe_that_an_absent_target_depends_on(project):
    files = lists("find_package(PkgConfig)\nif(PKG_CONFIG_FOUND)\nadd_custom_target(doc)\nendif()")
    project.component("demo", files, build_depends=["cmake"], steps=["cmake -B b", "make -C b doc"])
    assert project.components("derive")["demo"]["added"] == ["pkgconf"]

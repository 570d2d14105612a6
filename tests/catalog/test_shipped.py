"""Properties of the manifests and graphs that rocstack ships."""

import json
import re
import subprocess
from collections import defaultdict

import pytest
from support.cli import rocstack

from rocstack.catalog.check import find_problems
from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.catalog.manifest import component_of
from rocstack.catalog.resolve import load_stack
from rocstack.catalog.shapes import Fields
from rocstack.catalog.status import recorded_statuses
from rocstack.model.gpu import check_targets
from rocstack.model.recipe import recipe_for
from rocstack.model.stack import Archive, Component, GitSource

FILES = CatalogFiles(SHIPPED)
GRAPHS = list(FILES.paths("graphs"))
UPSTREAM = ["rocm-7.2", "rocm-10.1", "rocm-10.1-full"]
ROCM_4_5 = [
    "llvm-amdgpu",
    "rocm-cmake",
    "rocm-device-libs",
    "roct-thunk-interface",
    "rocr-runtime",
    "rocminfo",
    "comgr",
]
CORE = {*ROCM_4_5, "hip", "hipcc", "hipblas-common", "hipblas", "hipblaslt", "rocm-xio"}


def built_in(stack):
    return [node for node in stack.nodes.values() if isinstance(node, Component)]


def sources_of(component):
    return [component.source, *component.extra_sources.values()]


@pytest.fixture(scope="module")
def every_version():
    found = []
    for name in FILES.paths("components"):
        manifest = FILES.read("components", name)
        no_choices = Fields(manifest.location)
        for version in manifest["versions"]:
            found.append(component_of(name, manifest, version, no_choices, FILES.component_name))
    return found


@pytest.fixture(scope="module")
def rocm_7_2():
    return load_stack(FILES, "rocm-7.2")


@pytest.fixture(scope="module", params=UPSTREAM)
def upstream(request):
    return load_stack(FILES, request.param)


def test_the_catalog_has_no_problems():
    assert [f"{problem.location}: {problem.message}" for problem in find_problems(FILES)] == []


@pytest.mark.parametrize("graph", GRAPHS)
def test_order_puts_each_component_after_its_needs(graph, tmp_path):
    answer = rocstack("-C", tmp_path, "order", "--graph", graph, "--json").json
    edges = load_stack(FILES, graph).edges()
    assert answer["cycles"] == []
    assert sorted(answer["order"]) == sorted(edges)
    for place, name in enumerate(answer["order"]):
        assert set(edges[name]) <= set(answer["order"][:place]), name


@pytest.mark.parametrize("graph", [g for g in GRAPHS if not g.startswith("rocm-")])
def test_the_manual_shows_the_recorded_statuses(graph):
    stack = load_stack(FILES, graph)
    recorded = recorded_statuses(FILES, stack)
    manual = (SHIPPED / "docs/status.md").read_text()
    rows = re.findall(rf"(?m)^\| `{graph}` \| (.+?) \| (.+?) \|", manual)
    assert {(named, status) for status, names in rows for named in names.split(", ")} == {
        (f"{each.name} {each.version}", str(recorded[each.name])) for each in built_in(stack)
    }


@pytest.mark.parametrize("graph", GRAPHS)
def test_no_shipped_status_has_lapsed_or_is_of_an_older_method(graph):
    path = SHIPPED / f"graphs/{graph}.status"
    entries = json.loads(path.read_text())["components"] if path.exists() else {}
    recorded = recorded_statuses(FILES, load_stack(FILES, graph))
    assert [name for name in entries if not recorded[name].is_current] == []


@pytest.mark.parametrize("graph", GRAPHS)
def test_the_manual_shows_each_graphs_container_and_prefix(graph):
    stack = load_stack(FILES, graph)
    manual = (SHIPPED / "docs/reference/graphs.md").read_text()
    rows = re.findall(rf"(?m)^\| `{graph}` \| .+? \| `(.+?)` \| `(.+?)` \|", manual)
    assert rows == [(stack.container.name, stack.prefix)]


def test_rocm_4_5_can_be_built_in_the_order_of_its_file():
    edges = load_stack(FILES, "rocm-4.5").edges()
    assert list(edges) == ROCM_4_5
    for place, name in enumerate(ROCM_4_5):
        assert set(edges[name]) <= set(ROCM_4_5[:place]), name


def test_rocm_7_2_is_the_whole_stack_from_source(rocm_7_2):
    names = {component.name for component in built_in(rocm_7_2)}
    assert len(names) == len(rocm_7_2.nodes) >= 65
    assert CORE - names == {"roct-thunk-interface"}


def test_the_full_graph_of_10_1_holds_the_core_as_it_is():
    core, full = (load_stack(FILES, name) for name in ("rocm-10.1", "rocm-10.1-full"))
    assert len(built_in(full)) == len(full.nodes) >= 50
    for component in built_in(core):
        assert recipe_for(full.nodes[component.name], full) == recipe_for(component, core)


def test_hipblaslt_needs_no_tracer_and_no_smi_library(upstream):
    assert upstream.edges()["hipblaslt"] == ("hip", "hipblas-common", "rocm-cmake")


@pytest.mark.parametrize("graph", GRAPHS)
def test_no_graph_turns_off_optimisation(graph):
    for component in built_in(load_stack(FILES, graph)):
        assert not component.cmake or "-O0" not in " ".join(component.cmake.options.values())


def test_rocm_10_1_is_the_core_and_only_what_it_needs():
    stack = load_stack(FILES, "rocm-10.1")
    components = built_in(stack)
    needed = {name for each in components for name in each.needs + each.runtime_needs}
    assert {each.name for each in components} == set(stack.nodes) == CORE | needed


@pytest.mark.parametrize("graph", [*UPSTREAM, "rocm-4.5"])
def test_an_upstream_graph_is_listed_as_not_built(graph):
    stack = load_stack(FILES, graph)
    assert set(map(str, recorded_statuses(FILES, stack).values())) == {"not built"}


def test_upstream_recipes_say_what_each_build_takes_and_gives(upstream):
    for component in built_in(upstream):
        assert component.build_depends, component.name
        assert component.outputs, component.name


def test_upstream_recipes_take_no_part_of_rocm_from_the_distribution(upstream, every_version):
    debians = {name for each in every_version for name in each.debian.runtime + each.debian.dev}
    for component in built_in(upstream):
        for relation in component.build_depends + component.depends:
            assert not debians & set(re.findall(r"[\w.+-]+", str(relation))), component.name


def test_upstream_recipes_support_the_default_targets(upstream):
    limited = [each for each in built_in(upstream) if each.gpu and each.gpu.supported]
    assert "hipblaslt" in {component.name for component in limited}
    for component in limited:
        check_targets(component.name, upstream.gpu, component.gpu.supported)


def test_tensiles_workers_are_held_to_the_job_count(upstream):
    """Tensile runs them with joblib, one for each core unless told."""
    users = [c for c in built_in(upstream) if "python3-joblib" in map(str, c.build_depends)]
    assert {"hipblaslt", "rocblas"} <= {component.name for component in users}
    for component in users:
        assert "${JOBS}" in component.cmake.options.values(), component.name


def test_hip_is_built_without_its_irreproducible_header(upstream):
    assert upstream.nodes["hip"].cmake.options["__HIP_ENABLE_PCH"] == "OFF"


def test_users_of_hipcc_are_told_where_rocm_is(upstream):
    assert upstream.nodes["hipcc"].run_env["ROCM_PATH"] == "${PREFIX}"


def test_rocprofiler_register_configures_with_the_distributions_glog(tmp_path, new_cache):
    """Like upstream, this project leaves it to a bundled glog to load CPack and export targets."""
    (tmp_path / "source/external").mkdir(parents=True)
    (tmp_path / "source/external/CMakeLists.txt").write_text("find_package(glog REQUIRED)\n")
    (tmp_path / "source/empty.cpp").touch()
    (tmp_path / "source/CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(rocprofiler-register CXX)
        add_subdirectory(external)
        add_library(rocprofiler-register SHARED empty.cpp)
        set_target_properties(rocprofiler-register PROPERTIES SOVERSION 0)
        target_link_libraries(rocprofiler-register PRIVATE glog::glog)
        install(TARGETS rocprofiler-register)
        cpack_add_component_group(core)
    """)
    answer = rocstack(
        *("-C", tmp_path, "build", "rocprofiler-register", "--graph", "rocm-10.1", "--json"),
        *("--source", f"rocprofiler-register={tmp_path / 'source'}"),
        env={"ROCSTACK_CACHE_DIR": new_cache()},
    ).json
    assert answer["components"]["rocprofiler-register"]["status"] == "built"


def test_every_manifest_is_described_and_used(every_version):
    used = {name for graph in GRAPHS for name in load_stack(FILES, graph).nodes}
    for component in every_version:
        assert component.summary and component.homepage and component.license, component.name
        assert component.name in used


def test_a_url_has_one_checksum(every_version):
    checksums = defaultdict(set)
    for component in every_version:
        for source in sources_of(component):
            for url in source.places if isinstance(source, Archive) else ():
                checksums[url].add(source.sha256)
    assert checksums
    assert {url: found for url, found in checksums.items() if len(found) > 1} == {}


def test_no_git_source_follows_a_default_branch(every_version):
    for component in every_version:
        for source in sources_of(component):
            assert not isinstance(source, GitSource) or source.commit or source.ref, component.name


def test_features_name_only_members_of_rocm_7_2(rocm_7_2):
    """`check` sees only the features that are on."""
    for name in rocm_7_2.nodes:
        for feature in FILES.read("components", name).get("features", {}).values():
            assert set(feature.get("needs", ())) <= set(rocm_7_2.nodes), name


@pytest.mark.parametrize("graph", GRAPHS)
def test_recipes_refer_only_to_what_a_build_is_given(graph):
    stack = load_stack(FILES, graph)
    for component in built_in(stack):
        recipe = recipe_for(component, stack)
        words = [word for step in recipe.steps + recipe.tests for word in step.argv]
        text = "\n".join([*words, *recipe.env.values()])
        extras = set(re.findall(r"/build/sources/([\w.+-]+)", text))
        assert extras <= set(component.extra_sources), component.name
        pins = {pin.requirement.replace("-", "_").replace("==", "-") for pin in component.wheels}
        assert set(re.findall(r"/build/wheels/(\w+-[\w.]+)", text)) <= pins, component.name
        if "$GPU_TARGETS" in text or "{gpu}" in " ".join(component.outputs):
            assert component.gpu, component.name


@pytest.mark.tools
def test_every_shipped_shell_step_parses(every_version):
    for component in every_version:
        for step in component.steps + component.test:
            parsed = subprocess.run(["sh", "-nc", step], capture_output=True, text=True)
            assert parsed.returncode == 0, f"{component.name}: {parsed.stderr}"

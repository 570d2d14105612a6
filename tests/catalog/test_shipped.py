"""Properties of the manifests and graphs that rocstack ships."""

import re
import subprocess
from collections import defaultdict

import pytest
from support.cli import rocstack

from rocstack.catalog.check import find_problems
from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.catalog.manifest import component_of
from rocstack.catalog.shapes import Fields
from rocstack.catalog.stack import load_stack
from rocstack.catalog.status import recorded_statuses
from rocstack.model.gpu import check_targets
from rocstack.model.recipe import recipe_for
from rocstack.model.stack import Archive, Component, GitSource

FILES = CatalogFiles(SHIPPED)
GRAPHS = list(FILES.paths("graphs"))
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


@pytest.mark.parametrize("graph", ["trixie", "sid"])
def test_the_manual_shows_the_recorded_statuses(graph):
    stack = load_stack(FILES, graph)
    recorded = recorded_statuses(FILES, stack)
    section = (SHIPPED / "docs/graphs.md").read_text().split(f"## {graph}\n")[1].split("\n## ")[0]
    assert set(re.findall(r"(?m)^\| `(.+?)` \| (.+?) \| (.+?) \|", section)) == {
        (each.name, each.version, recorded[each.name]) for each in built_in(stack)
    }


def test_rocm_4_5_can_be_built_in_the_order_of_its_file():
    edges = load_stack(FILES, "rocm-4.5").edges()
    assert list(edges) == ROCM_4_5
    for place, name in enumerate(ROCM_4_5):
        assert set(edges[name]) <= set(ROCM_4_5[:place]), name


def test_rocm_7_2_is_the_whole_stack_from_source(rocm_7_2):
    names = {component.name for component in built_in(rocm_7_2)}
    assert len(names) == len(rocm_7_2.nodes) >= 65
    assert CORE - names == {"roct-thunk-interface"}


def test_rocm_7_2_says_what_each_build_takes_and_gives(rocm_7_2):
    for component in built_in(rocm_7_2):
        assert component.build_depends, component.name
        assert component.outputs, component.name


def test_rocm_7_2_takes_no_part_of_rocm_from_the_distribution(rocm_7_2, every_version):
    debians = {name for each in every_version for name in each.debian.runtime + each.debian.dev}
    for component in built_in(rocm_7_2):
        for relation in component.build_depends + component.depends:
            assert not debians & set(re.findall(r"[\w.+-]+", str(relation))), component.name


def test_every_component_of_rocm_7_2_supports_the_default_targets(rocm_7_2):
    limited = [each for each in built_in(rocm_7_2) if each.gpu and each.gpu.supported]
    assert {"hipblaslt", "rocblas"} <= {component.name for component in limited}
    for component in limited:
        check_targets(component.name, rocm_7_2.gpu, component.gpu.supported)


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


def test_shell_steps_parse(every_version):
    for component in every_version:
        for step in component.steps + component.test:
            parsed = subprocess.run(["sh", "-nc", step], capture_output=True, text=True)
            assert parsed.returncode == 0, f"{component.name}: {parsed.stderr}"

"""The keys of a small project. One that changes without METHOD would serve stale results."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from support.cli import write_files

from rocstack.building import planner
from rocstack.building.buildable import ComponentBuild
from rocstack.building.planner import Planner
from rocstack.building.snapshots import Snapshots
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_stack
from rocstack.derive.trials import verdict_key
from rocstack.distro.bases import base, bootstrap
from rocstack.distro.plan import Plan
from rocstack.execution.machine import Machine, Settings
from rocstack.util.reporter import Reporter

PROJECT = {
    "components/plain.yaml": """
        schema: 1
        patches: [fix.patch]
        steps: [make, make install]
        env: {CFLAGS: -O2}
        versions: {"1": {source: {path: ../source}}}
    """,
    "components/kernels.yaml": """
        schema: 1
        cmake: {source-dir: src, options: {WORKERS: "${JOBS}"}}
        gpu: {option: GPU_TARGETS}
        versions: {"2": {source: {path: ../source}}}
    """,
    "components/fix.patch": "a patch\n",
    "source/src/main.c": "int main;\n",
    "graphs/fixture.yaml": """
        schema: 1
        container: debian-trixie
        prefix: /opt/rocm
        gpu: [gfx942]
        components: {plain: "1", kernels: "2"}
    """,
}
ROOTS = SimpleNamespace(
    base=SimpleNamespace(architecture="amd64"), versions=lambda plan: {"libc6": "2.41-12"}
)


@pytest.fixture
def stack(tmp_path):
    return load_stack(CatalogFiles(write_files(tmp_path / "project", PROJECT)), "fixture")


@pytest.fixture
def spec_of(stack, tmp_path):
    machine = Machine(Settings(cache_dir=tmp_path / "cache"), Reporter())
    snapshots = Snapshots(machine.sources(stack.container), copy=True)
    plans = Planner(stack, ROOTS, snapshots, {})

    def spec(name, **changes):
        recipe = replace(ComponentBuild.of(stack.nodes[name], stack).recipe, **changes)
        return plans.spec(SimpleNamespace(name=name, version="1", recipe=recipe), Plan({}, {}))

    spec.tree = lambda name: machine.sources(stack.container).tree(stack.nodes[name].source).path
    return spec


def test_the_keys_of_a_fixture_project_are_those_of_this_method(stack, spec_of):
    assert {
        "base": base.base_key("namespace", stack.container),
        "plain": spec_of("plain").key,
        "kernels": spec_of("kernels").key,
        "verdict": verdict_key(spec_of("plain"), checks_tests=False),
    } == {
        "base": "fdf9cf1d655070908e08c22407cdcf0a",
        "plain": "b68b6754a3875c0be296b3f2eda7d5e8",
        "kernels": "8a452cf89b2075768523dad6136fbdec",
        "verdict": "4c5c125443b43df97d855888f7f8f0f8",
    }


def test_the_method_the_fixed_variables_and_a_steps_folder_are_in_a_builds_key(
    spec_of, monkeypatch
):
    steps = spec_of("plain").recipe.steps
    keys = [spec_of("plain").key]
    keys.append(spec_of("plain", steps=(*steps[:-1], replace(steps[-1], cwd="/build"))).key)
    for name, value in (("METHOD", 0), ("BASE_ENV", {"TZ": "CET"})):
        monkeypatch.setattr(planner, name, value)
        keys.append(spec_of("plain").key)
    assert len(set(keys)) == len(keys)


def test_the_preparation_of_a_base_is_in_its_key(stack, monkeypatch):
    before = base.base_key("namespace", stack.container)
    monkeypatch.setattr(bootstrap, "PREPARE_BASE", "true")
    assert base.base_key("namespace", stack.container) != before


def test_files_saved_after_a_key_was_made_are_not_built_under_it(spec_of, tmp_path):
    before = spec_of("plain")
    write_files(tmp_path / "project", {"source/src/main.c": "new", "components/fix.patch": "new"})
    after = spec_of("plain")
    assert (after.key, after.patches) == (before.key, (b"a patch\n",))
    assert (spec_of.tree("plain") / "src/main.c").read_text() == "int main;\n"

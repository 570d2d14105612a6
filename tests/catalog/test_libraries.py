"""The graphs of GPU libraries, and what the manual says of them."""

import re

import pytest

from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.catalog.resolve import Choices, load_stack
from rocstack.catalog.status import recorded_statuses
from rocstack.model.stack import Component, Provided

FILES = CatalogFiles(SHIPPED)
SUITES = ["sid", "trixie"]


def stack_of(suite):
    return load_stack(FILES, f"{suite}-libraries")


def built_in(suite):
    return [node for node in stack_of(suite).nodes.values() if isinstance(node, Component)]


def rows_under(page, heading):
    manual = (SHIPPED / "docs" / page).read_text()
    section = manual.split(f"## {heading}\n")[1].split("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("| `")]
    return [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines]


@pytest.mark.parametrize("suite", SUITES)
def test_the_comparison_with_debian_has_each_derived_librarys_own_packages(suite):
    recorded = recorded_statuses(FILES, stack_of(suite))
    table = rows_under("reference/graphs.md", "Against Debian's Build-Depends")
    rows = {row[0]: " ".join(row[1:]) for row in table}
    derived = [each for each in built_in(suite) if recorded[each.name].level == "derived"]
    assert derived
    for each in derived:
        named = set(re.findall(r"[\w.+-]+", rows[f"{each.name} {each.version}"]))
        assert {relation.name for relation in each.build_depends} <= named, each.name


@pytest.mark.parametrize("suite", SUITES)
def test_a_library_stands_on_our_build_of_another_wherever_there_is_one(suite):
    ours = {each.name for other in SUITES for each in built_in(other)}
    needed = {name for each in built_in(suite) for name in each.needs}
    # sid's hipsolver 6.4 cannot stand on our rocblas, which is trixie's 5.5.
    of_another_release = {"rocblas"} if suite == "sid" else set()
    assert (needed & ours) - {each.name for each in built_in(suite)} == of_another_release


@pytest.mark.parametrize("suite", SUITES)
def test_a_whole_stack_takes_from_debian_only_what_it_cannot_afford_or_has_no_source_for(suite):
    nodes = load_stack(FILES, suite).nodes
    costly = {row[0] for row in rows_under("status.md", "Too costly for two cores")}
    provided = {name for name, node in nodes.items() if isinstance(node, Provided)}
    assert provided - costly <= {"llvm-amdgpu", "rocm-smi-lib", "rocprim"}
    assert {each.name for each in built_in(suite)} <= nodes.keys()


def test_each_library_that_debian_provides_can_be_switched_to_the_manuals_version():
    rows = rows_under("status.md", "Too costly for two cores")
    assert rows
    for name, version, suite, _ in rows:
        assert isinstance(load_stack(FILES, suite).nodes[name], Provided)
        stack = load_stack(FILES, suite, Choices(build=(name,)))
        assert stack.nodes[name].version == version

"""The graph `nvidia`, and what it relies on, tried with small packages in place of CUDA's."""

from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.catalog.resolve import load_stack
from rocstack.distro.control import component_fields
from rocstack.graph import ordering
from rocstack.model.recipe import standalone_recipe

FILES = CatalogFiles(SHIPPED)
INSTALL = 'install -D README "$DESTDIR$PREFIX/share/doc/{}/README"'


def test_the_graph_holds_no_amd_runtime():
    needed = ordering.closure(load_stack(FILES, "nvidia").edges(), ["hipblas"])
    assert set(needed) == {"cuda", "cuda-without-driver", "hip", "hipblas", "rocm-cmake"}


def test_no_package_of_the_graph_displaces_a_driver_or_debians_hip():
    stack = load_stack(FILES, "nvidia")
    for name in ("cuda-without-driver", "hip", "hipblas"):
        fields = component_fields(stack.nodes[name], "amd64")
        assert fields["Conflicts"] == fields["Replaces"] == ""
        assert ("libcuda.so.1 (= 550" in fields["Provides"]) == (name == "cuda-without-driver")


def test_the_smoke_programs_are_built_with_the_environment_that_users_get():
    for graph in ("nvidia", "trixie"):
        stack = load_stack(FILES, graph)
        env = standalone_recipe(stack.nodes["hip-smoke"], stack).env
        assert env["HIP_PLATFORM"] == ("nvidia" if graph == "nvidia" else "amd")
        assert stack.nodes["hip"].run_env.keys() <= env.keys()


def test_an_incompatible_version_is_refused_with_its_reason_before_any_build(project):
    def describe(relation):
        incompatible = [{"packages": [relation], "reason": "demo needs an older one"}]
        project.component("demo", needs=["first"], incompatible=incompatible, steps=["false"])

    project.provided("toolkit", "bc")
    project.component("first", runtime_needs=["toolkit"], steps=[INSTALL.format("first")])
    describe("bc (>= 1)")
    results = project.components("build", status=1)
    assert results["first"]["status"] == "skipped"
    assert results["demo"]["failure"]["kind"] == "incompatible"
    assert "debian-trixie has bc 1." in results["demo"]["failure"]["message"]
    assert "but demo needs an older one" in results["demo"]["failure"]["message"]

    describe("bc (>= 99)")
    results = project.components("build", status=1)
    assert results["first"]["status"] == "built"
    assert results["demo"]["failure"]["kind"] == "compile"


def test_the_distributions_copy_does_not_stand_in_for_a_built_component(project):
    """pkg-config depends on pkgconf, as Debian's rocBLAS depends on Debian's HIP."""
    project.component(
        "ours",
        debian={"runtime": ["pkgconf"]},
        steps=[INSTALL.format("ours")],
        versions={"9": {"source": {"path": "../sources/ours"}}},
    )
    project.graph["components"]["ours"] = "9"
    project.component("middle", needs=["ours"], steps=[INSTALL.format("middle")])
    steps = ["test -e /usr/share/doc/ours/README", INSTALL.format("demo")]
    project.component("demo", needs=["middle"], build_depends=["pkg-config"], steps=steps)
    assert project.components("build")["demo"]["status"] == "built"

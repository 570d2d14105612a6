"""`derive --write` changes the lists, and nothing else."""

import textwrap
from types import SimpleNamespace

import pytest
from support.cli import write_files

from rocstack.catalog.edit import write_derived
from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.catalog.stack import load_stack
from rocstack.util.errors import InputError

VERSIONS = 'versions:\n  "1": {source: {path: .}}\n'
GRAPH = """
    schema: 1
    container: debian-trixie
    components: {demo: "1", rocm-cmake: {from: distro, packages: [rocm-cmake]}}
"""


def store(folder, graph, name, unused=(), added=(), needs=()):
    files = CatalogFiles(folder)
    result = SimpleNamespace(unused=list(unused), added=list(added), needs=list(needs))
    return write_derived(files, load_stack(files, graph), name, result)


def edited(folder, text, encoding="utf-8", **result):
    write_files(folder, {"graphs/demo.yaml": GRAPH, "components/demo.yaml": ""})
    path = folder / "components/demo.yaml"
    path.write_bytes(text.encode(encoding))
    store(folder, "demo", "demo", **result)
    return path.read_bytes().decode(encoding)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("build-depends: [cmake (>= 3), xxd]  # why", "build-depends: [cmake (>= 3), bc]  # why"),
        ("build-depends: cmake, xxd\n# next", "build-depends: [cmake, bc]\n# next"),
        ("build-depends:\n# next", "build-depends: [bc]\n# next"),
        ("summary: é", "summary: é\nbuild-depends: [bc]"),
        (
            "build-depends:\n  # tools\n  - cmake  # 3.21\n  - xxd\n\n# next",
            "build-depends:\n  # tools\n  - cmake  # 3.21\n  - bc\n\n# next",
        ),
        (
            "build-depends:\n- xxd  # for blobs\n- cmake",
            "build-depends:\n# xxd: for blobs\n- cmake\n- bc",
        ),
        (
            "build-depends: [cmake,  # one\n  xxd]",
            "build-depends: [cmake, bc]\n# one",
        ),
    ],
)
def test_comments_and_layout_survive(tmp_path, before, after):
    text = edited(tmp_path, f"# top\nschema: 1\n{before}\n{VERSIONS}", unused=["xxd"], added=["bc"])
    assert text == f"# top\nschema: 1\n{after}\n{VERSIONS}"


def test_the_encoding_and_line_ends_survive(tmp_path):
    text = f"schema: 1\n# é\nbuild-depends: [xxd]\n{VERSIONS}".replace("\n", "\r\n")
    assert edited(tmp_path, text, "utf-16", unused=["xxd"]) == text.replace("xxd", "")


def test_other_versions_keep_their_lists(tmp_path):
    text = textwrap.dedent("""\
        schema: 1
        build-depends: [cmake, xxd]
        versions:
          "1":
            source: {path: .}
          "2": {source: {path: .}}
    """)
    edited(tmp_path, text, unused=["xxd"], added=["rocm-cmake"], needs=["rocm-cmake"])
    manifest = CatalogFiles(tmp_path).read("components", "demo")
    assert [r.name for r in manifest["build-depends"]] == ["cmake", "xxd"]
    assert [r.name for r in manifest["versions"]["1"]["build-depends"]] == ["cmake"]
    assert manifest["versions"]["1"]["needs"] == ("rocm-cmake",)


def test_a_list_shared_through_an_anchor_is_left_alone(tmp_path):
    text = f"schema: 1\ndepends: &both [xxd]\nbuild-depends: *both\n{VERSIONS}"
    with pytest.raises(InputError, match="anchor"):
        edited(tmp_path, text, unused=["xxd"])
    assert (tmp_path / "components/demo.yaml").read_text() == text


def test_a_shipped_manifest_is_copied_with_its_patches_in_reach(tmp_path):
    shipped = (SHIPPED / "components/rocr-runtime.yaml").read_text()
    before = load_stack(CatalogFiles(tmp_path), "sid").nodes["rocr-runtime"]
    assert store(tmp_path, "sid", "rocr-runtime", added=["bc"]).parent == tmp_path / "components"
    after = load_stack(CatalogFiles(tmp_path), "sid").nodes["rocr-runtime"]
    assert (SHIPPED / "components/rocr-runtime.yaml").read_text() == shipped
    assert after.build_depends[-1].name == "bc"
    assert [patch.resolve() for patch in after.patches] == list(before.patches) != []

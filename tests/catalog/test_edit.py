"""`derive --write` changes the lists, and nothing else."""

import textwrap
from types import SimpleNamespace

import pytest
from support.cli import write_files

from rocstack.catalog.edit import write_derived
from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.catalog.manifest import recipe_of
from rocstack.catalog.resolve import load_stack
from rocstack.catalog.yaml_edit import plain, with_value
from rocstack.util.errors import InputError

VERSIONS = 'versions:\n  "1": {source: {path: .}}\n'
GRAPH = """
    schema: 1
    container: debian-trixie
    components: {demo: "1", rocm-cmake: {from: distro, packages: [rocm-cmake]}}
"""


def store(folder, graph, name, unused=(), added=(), needs=(), test_only=(), meanwhile=None):
    files = CatalogFiles(folder)
    stack = load_stack(files, graph)
    if meanwhile:
        write_files(folder, {f"components/{name}.yaml": meanwhile})
    result = SimpleNamespace(unused=unused, added=added, needs=needs, test_only=test_only)
    return write_derived(files, stack, name, result)


def edited(folder, text, encoding="utf-8", **result):
    write_files(folder, {"graphs/demo.yaml": GRAPH, "components/demo.yaml": ""})
    path = folder / "components/demo.yaml"
    path.write_bytes(text.encode(encoding))
    store(folder, "demo", "demo", **result)
    return path.read_bytes().decode(encoding)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "build-depends: [cmake (>= 3), xxd]  # why",
            "build-depends: [cmake (>= 3), bc]      # why",
        ),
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
            "# one\nbuild-depends: [cmake, bc]",
        ),
    ],
)
def test_comments_and_layout_survive(tmp_path, before, after):
    text = edited(tmp_path, f"# top\nschema: 1\n{before}\n{VERSIONS}", unused=["xxd"], added=["bc"])
    assert text == f"# top\nschema: 1\n{after}\n{VERSIONS}"


def test_the_encoding_and_line_ends_survive(tmp_path):
    text = f"schema: 1\n# é\nbuild-depends: [xxd]\n{VERSIONS}".replace("\n", "\r\n")
    assert edited(tmp_path, text, "utf-8-sig", unused=["xxd"]) == text.replace("xxd", "")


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


@pytest.mark.parametrize("keys", [("depends", "build-depends"), ("build-depends", "depends")])
def test_a_list_shared_through_an_anchor_changes_in_one_place(tmp_path, keys):
    text = "schema: 1\n{}: &both [m4, xxd]\n{}: *both\n".format(*keys) + VERSIONS
    new = plain(edited(tmp_path, text, unused=["xxd"]))
    assert (new["depends"], new["build-depends"]) == (["m4", "xxd"], ["m4"])


def test_a_shipped_manifest_is_extended_and_not_copied(tmp_path):
    shipped = (SHIPPED / "components/rocr-runtime.yaml").read_text()
    before = load_stack(CatalogFiles(tmp_path), "sid").nodes["rocr-runtime"]
    path = store(tmp_path, "sid", "rocr-runtime", added=["bc"], unused=["xxd"])
    assert path == tmp_path / "components/rocr-runtime.yaml"
    assert path.read_text() == textwrap.dedent("""\
        schema: 1
        extends: shipped
        versions:
          6.4.3:
            build-depends: [cmake, libdrm-dev, libelf-dev, libnuma-dev, pkgconf, bc]
    """)
    assert (SHIPPED / "components/rocr-runtime.yaml").read_text() == shipped
    assert load_stack(CatalogFiles(tmp_path), "sid").nodes["rocr-runtime"].patches == before.patches


@pytest.mark.parametrize("name", ["rocblas", "llvm-amdgpu", "hipblaslt", "hip"])
def test_an_edit_leaves_all_other_lines_of_a_long_manifest_alone(name):
    text = (path := SHIPPED / f"components/{name}.yaml").read_text()
    new = with_value(text, ("versions", "7.2.3", "test-depends"), ["bc"], path)
    assert new.replace("    test-depends: [bc]\n", "") == text != new


DOCS = "docs: {option: DOCS, default: true, needs: [rocm-cmake], build-depends: [m4, bc]}"
OFF = "off: {option: MORE, build-depends: [m4]}"


@pytest.mark.parametrize(
    "body",
    [
        f"features:\n  {DOCS}\n  {OFF}\nversions:\n  '1': {{}}",
        f"features:\n  {DOCS}\n  {OFF}\nversions:\n  '1': {{}}\n  '2': {{}}",
        f"features:\n  {DOCS}\nversions:\n  '1':\n    features:\n      {OFF}\n  '2': {{}}",
        f"features:\n  {OFF}\nversions:\n  '1':\n    features:\n      {DOCS}\n  '2': {{}}",
    ],
    ids=["at the top", "shared", "shared, beside one of the version's", "in the version"],
)
def test_an_unused_entry_leaves_the_enabled_feature_of_this_version_alone(tmp_path, body):
    text = f"schema: 1\nsource: {{path: .}}\n{body}\n"
    edited(tmp_path, text, unused=["m4", "rocm-cmake"])
    files = CatalogFiles(tmp_path)
    node, manifest = load_stack(files, "demo").nodes["demo"], files.read("components", "demo")
    assert ([r.name for r in node.build_depends], node.needs) == (["bc"], ())
    assert node.cmake.options == {"DOCS": "ON", "MORE": "OFF"}
    assert recipe_of(manifest, "1")["features"]["off"]["build-depends"][0].name == "m4"
    if "docs" in manifest["features"] and "2" in manifest["versions"]:
        assert len(recipe_of(manifest, "2")["features"]["docs"]["build-depends"]) == 2


def test_what_only_tests_use_moves_with_its_version(tmp_path):
    lists = "needs: [rocm-cmake]\nbuild-depends: [bc (>= 1), m4]\ntest-depends: [xxd]\n"
    moving = ["bc", "rocm-cmake"]
    edited(tmp_path, f"schema: 1\n{lists}{VERSIONS}", unused=[*moving, "m4"], test_only=moving)
    node = load_stack(CatalogFiles(tmp_path), "demo").nodes["demo"]
    assert (node.needs, node.build_depends, node.test_needs) == ((), (), ("rocm-cmake",))
    assert list(map(str, node.test_depends)) == ["xxd", "bc (>= 1)"]


def test_an_edit_made_during_the_derivation_is_kept(tmp_path):
    before = f"schema: 1\nbuild-depends: [m4, xxd]\n{VERSIONS}"
    meanwhile = f"schema: 1\n# new\nbuild-depends:\n- flex\n- bc\n- xxd\n{VERSIONS}"
    text = edited(tmp_path, before, unused=["xxd"], added=["bc"], meanwhile=meanwhile)
    assert text == meanwhile.replace("- xxd\n", "")


@pytest.mark.parametrize(
    "meanwhile",
    [f"steps: [xxd]\n{VERSIONS}", VERSIONS.replace('"1"', '"2"')],
    ids=["steps", "gone"],
)
def test_a_recipe_that_changed_during_the_derivation_is_not_written(tmp_path, meanwhile):
    head = "schema: 1\nbuild-depends: [xxd]\n"
    with pytest.raises(InputError, match="changed while it was derived"):
        edited(tmp_path, head + VERSIONS, unused=["xxd"], meanwhile=head + meanwhile)
    assert (tmp_path / "components/demo.yaml").read_text() == head + meanwhile


def test_a_version_that_another_shares_through_an_anchor_is_left_alone(tmp_path):
    text = 'schema: 1\nversions:\n  "1": &v {source: {path: .}, build-depends: [xxd]}\n  "2": *v\n'
    with pytest.raises(InputError, match="without changing more"):
        edited(tmp_path, text, unused=["xxd"])


def test_after_write_every_command_agrees_and_the_tests_pass(project, tmp_path):
    project.component(
        "demo",
        build_depends=["bc (>= 1)"],
        features={"docs": {"option": "DOCS", "default": True, "build-depends": ["xxd"]}},
        steps=['install -D README "$DESTDIR/usr/share/demo"'],
        test=["echo 1+1 | bc"],
    )
    steps = ['install -D /usr/share/demo "$DESTDIR/usr/share/copy"']
    project.component("user", needs=["demo"], steps=steps)
    project.run("derive", "--write")
    assert project.components("status") == {"demo": "derived", "user": "derived"}
    assert project.components("report", "-o", tmp_path / "page")["demo"]["status"] == "verified"
    assert project.run("why", "demo", "bc", "--json").json["test_only"]
    assert project.components("verify", "demo")["demo"]["declared"] == []
    project.run("build", "--test", "demo")


def test_a_result_goes_into_the_version_of_an_extension(tmp_path):
    text = "schema: 1\nextends: shipped  # ours\nfeatures: {docs: {option: DOCS}}\n"
    path = write_files(tmp_path, {"components/rocrand.yaml": text}) / "components/rocrand.yaml"
    assert store(tmp_path, "trixie-libraries", "rocrand") is None
    store(tmp_path, "trixie-libraries", "rocrand", unused=["rocm-cmake"], added=["bc"])
    own = load_stack(CatalogFiles(tmp_path), "trixie-libraries").nodes["rocrand"]
    assert (own.needs, [each.name for each in own.build_depends]) == (("hip",), ["cmake", "bc"])
    assert path.read_text().startswith(text)
    assert "rocm-cmake" in load_stack(CatalogFiles(tmp_path), "rocm-7.2").nodes["rocrand"].needs

"""Manifests and graphs as people write and save them."""

import codecs
import json
import resource
import subprocess
import sys
from dataclasses import replace

import jsonschema
import pytest
import yaml
from support.cli import rocstack, write_files

from rocstack.catalog.check import find_problems
from rocstack.catalog.document import text_of
from rocstack.catalog.files import SHIPPED, CatalogFiles
from rocstack.catalog.resolve import Choices, load_stack
from rocstack.model.recipe import recipe_for
from rocstack.model.stack import Provided
from rocstack.util.errors import InputError

SHA = "ab" * 32
MANIFEST = f"""\
schema: 1
summary: Café
aliases: [dem]
build-depends: [cmake (>= 3.21), libelf-dev]
resume: true
cmake:
  options: {{SHARED: "ON", GONE: x}}
versions:
  "6.10":
    source: {{url: "https://example.org/demo.tar.gz", sha256: {SHA}}}
    cmake: {{source-dir: src, options: {{GONE: ~}}}}
"""
GRAPH = 'schema: 1\ncontainer: debian-trixie\ncomponents:\n  demo: "6.10"\n'


def load(folder, manifest=MANIFEST, graph=GRAPH, name="demo.yaml", choices=None):
    write_files(folder, {"graphs/demo.yaml": graph, f"components/{name}": ""})
    raw = manifest if isinstance(manifest, bytes) else manifest.encode()
    (folder / "components" / name).write_bytes(raw)
    return load_stack(CatalogFiles(folder), "demo", choices)


def problems(folder, manifest=MANIFEST, graph=GRAPH):
    write_files(folder, {"graphs/demo.yaml": graph, "components/demo.yaml": manifest})
    return find_problems(CatalogFiles(folder), ["demo"])


def test_a_version_is_laid_over_the_top_level(tmp_path):
    demo = load(tmp_path).nodes["demo"]
    assert (demo.version, demo.cmake.source_dir, demo.cmake.options) == (
        "6.10",
        "src",
        {"SHARED": "ON"},
    )
    assert list(map(str, demo.build_depends)) == ["cmake (>= 3.21)", "libelf-dev"]


FORMS = {
    "crlf": {"manifest": MANIFEST.replace("\n", "\r\n")},
    "byte-order mark": {"manifest": codecs.BOM_UTF8 + MANIFEST.encode()},
    "yml": {"name": "Demo.yml"},
    "bare 6.10": {"manifest": MANIFEST.replace('"6.10"', "6.10"), "graph": GRAPH.replace('"', "")},
    "bare ON, and yes": {"manifest": MANIFEST.replace('"ON"', "ON").replace("true", "Yes")},
    "upper-case checksum": {"manifest": MANIFEST.replace(SHA, SHA.upper())},
    "pasted line": {
        "manifest": MANIFEST.replace(
            "[cmake (>= 3.21), libelf-dev]", "cmake (>=3.21),  libelf-dev,"
        )
    },
    "pasted field": {
        "manifest": MANIFEST.replace(
            "[cmake (>= 3.21), libelf-dev]", '"Build-Depends: cmake (>= 3.21), libelf-dev"'
        )
    },
    "alias in the graph": {"graph": GRAPH.replace("demo", "DEM")},
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_files_result(tmp_path, form):
    clean = load(tmp_path / "clean").nodes["demo"]
    saved = load(tmp_path / "mes données", **FORMS[form]).nodes["demo"]
    assert replace(saved, location=None) == replace(clean, location=None)


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("  options: {SHARED", "\toptions: {SHARED", 7, "tab"),
        ("resume: true", "resume:\xa0true", 5, "no-break space"),
        ("schema: 1", "```yaml\nschema: 1", 1, "code fence"),
        ("build-depends", "build_depend", 4, "did you mean 'build-depends'"),
        ("resume: true", "summary: Again", 5, "also on line 2"),
        ("resume: true", "resume: maybe", 5, "'maybe'"),
        ("resume: true", "needs: [rocr-runtme]", 5, "did you mean"),
        ("resume: true", "needs: [rocr]", 5, "add 'rocr-runtime' to the graph"),
        ("resume: true", "patches: [gone.patch]", 5, "no file"),
        ("resume: true", "steps: [make]", 5, "both 'cmake' and 'steps'"),
        ("resume: true", "resume: \x07", 5, "control character"),
        ("libelf-dev]", "libelf-dev", 5, "from line 4"),
        ("libelf-dev", "libelf-dev >= 1", 4, "not a package relation"),
        ("[dem]", "[thunk]", None, "already stands for"),
        ("schema: 1", "schema: 2", 1, "upgrade rocstack"),
        (SHA, "abc", 10, "64 hexadecimal"),
        (f", sha256: {SHA}", "", 10, "needs a 'sha256'"),
        ("source-dir: src", "source-dir: ../..", 11, "without '..'"),
    ],
)
def test_a_mistake_is_one_problem_with_its_line_and_a_remedy(tmp_path, old, new, line, said):
    [problem] = problems(tmp_path, MANIFEST.replace(old, new))
    assert line in (None, problem.location.line)
    assert problem.hint
    assert said in f"{problem.message} {problem.hint}"


def test_a_cycle_is_a_problem_that_walks_round_it(tmp_path):
    write_files(
        tmp_path, {"components/other.yaml": MANIFEST.replace("aliases: [dem]", "needs: [demo]")}
    )
    [problem] = problems(tmp_path, MANIFEST + "needs: [other]\n", GRAPH + '  other: "6.10"\n')
    assert "demo -> other -> demo" in problem.message


def test_a_feature_brings_its_option_and_its_packages(tmp_path):
    manifest = (
        MANIFEST
        + "features:\n  clients: {option: CLIENTS, default: on, build-depends: [libcli11-dev]}\n"
    )
    on = load(tmp_path, manifest).nodes["demo"]
    off = load(tmp_path, manifest, GRAPH.replace('"6.10"', "{features: {clients: off}}")).nodes[
        "demo"
    ]
    assert (on.cmake.options["CLIENTS"], off.cmake.options["CLIENTS"]) == ("ON", "OFF")
    assert {r.name for r in on.build_depends} - {r.name for r in off.build_depends} == {
        "libcli11-dev"
    }


def test_any_component_can_be_switched_between_source_and_distribution(tmp_path):
    stack = load_stack(
        CatalogFiles(tmp_path), "trixie", Choices(build=("LLVM",), provide=("thunk",))
    )
    assert stack.nodes["llvm-amdgpu"].version == "17.0.6"
    assert isinstance(thunk := stack.nodes["roct-thunk-interface"], Provided)
    assert list(map(str, thunk.packages)) == ["libhsakmt-dev"]


def test_an_option_stays_one_argument(tmp_path):
    stack = load(tmp_path, MANIFEST.replace('"ON"', '"a b; $(touch x) ${PREFIX}"'))
    assert "-DSHARED=a b; $(touch x) /usr" in recipe_for(stack.nodes["demo"], stack).steps[0].argv


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    "text",
    [BOMB, "a: &a [*a]", "a: " + "[" * 500_000, "#" * (2 << 20)],
    ids=["aliases", "alias of itself", "nesting", "size"],
)
@pytest.mark.tools
def test_a_file_over_a_limit_is_refused_within_caps_on_memory_and_time(tmp_path, text):
    def caps():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    write_files(tmp_path, {"components/big.yaml": text})
    command = [sys.executable, "-m", "rocstack", "-C", tmp_path, "check", "--json"]
    done = subprocess.run(command, capture_output=True, preexec_fn=caps)
    assert done.returncode == 2
    assert [problem["kind"] for problem in json.loads(done.stdout)["problems"]] == ["limit"]


@pytest.mark.parametrize(
    ("kind", "folder"),
    [("manifest", "components"), ("graph", "graphs"), ("container", "containers")],
)
def test_the_json_schema_takes_the_shipped_files_and_refuses_a_misspelt_key(kind, folder):
    validator = jsonschema.Draft7Validator(rocstack("schema", kind).json)
    documents = [yaml.safe_load(path.read_text()) for path in (SHIPPED / folder).glob("*.yaml")]
    for document in documents:
        validator.validate(document)
    assert not validator.is_valid(documents[0] | {"sumary": "x"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_in_one_of_yamls_encodings_is_read(tmp_path, encoding):
    path = tmp_path / "demo.yaml"
    path.write_bytes(f"{MANIFEST}# é\n".encode(encoding))
    assert text_of(path) == f"{MANIFEST}# é\n"


def test_a_file_in_another_encoding_is_refused(tmp_path):
    path = tmp_path / "demo.yaml"
    path.write_bytes(f"{MANIFEST}# é\n".encode("cp1252"))
    with pytest.raises(InputError, match="not valid UTF-8"):
        text_of(path)

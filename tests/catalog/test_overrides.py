"""-D for one run, and a project's manifest that extends a shipped one."""

import json

import pytest
from support.cli import write_files

from rocstack import api
from rocstack.catalog.check import find_problems
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.lock import asked_relations, write_lock
from rocstack.cli import main
from rocstack.model.stack import Lock
from rocstack.util.errors import InputError

LIBRARIES = ("--graph", "trixie-libraries")


def test_a_definition_reaches_the_named_component_and_switches_its_feature(capsys):
    definitions = ["-DBUILD_TEST:BOOL=on", "-D", "BUILD_HIPRAND=a=b", "-D", "amdsmi/OTHER=1"]
    assert main.run(["show", "rocRAND", *LIBRARIES, *definitions, "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    options = [word for word in shown["commands"][0].split() if word.startswith(("-DBUILD", "-DO"))]
    assert options[1:] == ["-DBUILD_HIPRAND=a=b", "-DBUILD_TEST:BOOL=on"]
    assert "libgtest-dev" in shown["build_depends"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("build rocrand -D X", "write -D NAME=VALUE"),
        ("build rocsolver -D X=1", "add --build rocsolver"),
        ("build rocrand -D rocrnd/X=1", "did you mean 'rocrand'"),
        ("package rocrand -D AMDGPU_TARGETS=gfx900 --format tar --output .", "use --gpu"),
        ("derive rocrand --write -D X=1", "hold only with -D"),
    ],
)
def test_a_definition_that_cannot_take_effect_is_refused(arguments, said, capsys):
    assert main.run([*arguments.split(), *LIBRARIES]) == 2
    assert said in capsys.readouterr().err


def test_an_extension_adds_to_a_shipped_manifest_and_the_shipped_graphs_still_load(tmp_path):
    extension = """
        schema: 1
        extends: shipped
        cmake: {options: {MINE: ON}}
        patches: [mine.patch]
        versions:
          "99": {source: {path: ..}}
        """
    files = {"components/rocr-runtime.yaml": extension, "components/mine.patch": ""}
    shipped = api.load("sid", tmp_path).nodes["rocr-runtime"]
    stack = api.load("sid", write_files(tmp_path, files))
    own = stack.nodes[stack.canonical("rocr")]
    assert own.cmake.options == {**shipped.cmake.options, "MINE": "ON"}
    assert shipped.patches and own.patches == (*shipped.patches, tmp_path / "components/mine.patch")
    assert (own.source, own.build_depends) == (shipped.source, shipped.build_depends)
    assert find_problems(CatalogFiles(tmp_path)) == []


@pytest.mark.parametrize(
    ("name", "text", "message", "hint"),
    [
        ("rocr", "extends: shipped", "rocr.yaml:2: there is no shipped", "rocr-runtime.yaml"),
        ("rocr-runtime", "versions: {1: {source: {path: .}}}", "no version", "extends: shipped"),
    ],
)
def test_a_manifest_that_should_extend_another_is_told_how(tmp_path, name, text, message, hint):
    write_files(tmp_path, {f"components/{name}.yaml": f"schema: 1\n{text}\n"})
    problems = find_problems(CatalogFiles(tmp_path), ["trixie"])
    problem = next(each for each in problems if message in str(each))
    assert isinstance(problem, InputError) and hint in problem.hint


def test_a_component_of_another_graph_is_traced_to_it(tmp_path):
    with pytest.raises(InputError, match="no component 'rocm-xio'") as caught:
        api.load("trixie", tmp_path).canonical("rocm-xio")
    assert "rocm-7.2" in caught.value.hint and "add --graph rocm-10.1" in caught.value.hint


def test_provide_takes_a_component_from_the_distribution(tmp_path, capsys):
    arguments = ["-C", str(tmp_path), "--json", "--provide", "thunk"]
    assert main.run([*arguments[:2], "show", "thunk", *arguments[2:]]) == 0
    assert json.loads(capsys.readouterr().out)["packages"] == ["libhsakmt-dev"]
    stack = api.load("trixie", tmp_path, provide="thunk")
    assert stack.edges()["roct-thunk-interface"] == ()
    assert "libhsakmt-dev" in map(str, asked_relations(stack, stack.nodes["rocr-runtime"]))
    with pytest.raises(InputError, match="both --build and --provide"):
        api.load("trixie", tmp_path, provide="thunk", build="roct")


@pytest.mark.parametrize(
    "words",
    [
        "list graphs --gpu gfx942",
        "check --offline",
        "order --container debian-sid",
        "order --sources Sources --provide thunk",
        "why a b --sources Sources --gpu gfx942",
        "diff sid trixie --graph nvidia",
        "report --audits --gpu gfx942",
        "ci salsa --prefix /opt/rocm",
        "new demo . --provide thunk",
        "new demo . --on /opt/rocm",
        "derive . --build llvm",
        "bump rocr 9 --no-derive --jobs 2",
        "shell rocr --failed -D A=1",
        "shell rocr --scheduler host",
        "patch rocr --timeout 1h",
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(tmp_path, capsys, words):
    assert main.run(["-C", str(tmp_path), *words.split()]) == 2
    said = capsys.readouterr().err
    assert "has no effect" in said or "No such option" in said


def test_check_fails_on_a_lock_that_no_longer_fits(tmp_path, capsys):
    def check(*options, needs="[bc]"):
        manifest = f"schema: 1\nbuild-depends: {needs}\nversions: {{'1': {{source: {{path: .}}}}}}"
        graph = "schema: 1\ncontainer: debian-trixie\ncomponents: {demo: '1'}"
        write_files(tmp_path, {"components/demo.yaml": manifest, "graphs/demo.yaml": graph})
        status = main.run(["-C", str(tmp_path), "check", "--graph", "demo", "--json", *options])
        return status, [each["kind"] for each in json.loads(capsys.readouterr().out)["problems"]]

    path = tmp_path / "graphs/demo@debian-sid.lock"
    write_lock(Lock(path, "debian sid", "amd64", ("bc",), {}, {}, {}))
    assert check() == (0, [])
    assert check(needs="[bc, xxd]") == (2, ["stale-lock"])
    assert check("--unlocked", needs="[bc, xxd]") == (0, [])
    path.write_text("{")
    assert check() == (2, ["damaged-lock"])

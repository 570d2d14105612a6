import ctypes
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.cli import rocstack, write_files
from support.git import commit
from support.needs import require_program
from support.project import Project
from support.shipping import PROGRAM, add_library, add_program, output_of

from rocstack.util.files import remove_tree

pytestmark = pytest.mark.tools


def answer(project, name):
    return project.run("prefix", "run", name, "--", "tool").stdout.strip()


def compiled(folder, source, *arguments):
    require_program("cc")
    folder.mkdir(exist_ok=True)
    argv = ["cc", "-x", "c", "-", "-x", "none", *arguments]
    subprocess.run(argv, input=source, text=True, cwd=folder, check=True)


def test_an_ordinary_user_selects_each_build_and_rolls_back(user, new_cache):
    project = Project(user.home / "project", new_cache())
    add_library(project, 1)
    add_program(project)
    # Root's build makes the base and the index, of which the user gets copies. Not the builds.
    project.run("build", "demo")
    cache = user.home / ".cache/rocstack"
    (cache / "bases").mkdir(parents=True)
    for record in project.cache.glob("bases/*/record.json"):
        facts = json.loads(record.read_text())
        if (facts["container"], facts["backend"]) == ("debian-trixie", "namespace"):
            output_of("cp", "-a", "--reflink=auto", record.parent, cache / "bases")
    for area in ("current", "indexes"):
        output_of("cp", "-a", "--reflink=auto", (project.cache / area).resolve(), cache)
    user.take_over_home()
    assert user.shell("id -u") != "0\n"

    def shell(script):
        alias = 'rocstack() { command rocstack -C project --graph test "$@"; }'
        return user.shell(f"{alias}\n{script}")

    def loaded(selection):
        """What the program prints, and what `which` says that it loads."""
        printed = shell(
            f'eval "$(rocstack prefix env {selection})"; tool; rocstack prefix which tool --json'
        )
        said, _, document = printed.partition("\n")
        (library,) = json.loads(document)["libraries"]
        assert Path(library["path"]).is_relative_to(user.home / ".local/share/rocstack")
        assert not json.loads(document)["warnings"]
        return said, library["origin"]

    shell("rocstack prefix install tool --name work")
    assert loaded("work") == ("1", "work@1")
    shell("sed -i s/1/2/ project/sources/demo/demo.c; rocstack prefix install demo --name work")
    remove_tree(cache)
    assert loaded("work") == ("2", "work@2")
    assert loaded("work@1") == ("1", "work@1")
    in_one_shell = (
        'eval "$(rocstack prefix env work)"; tool; rocstack prefix rollback work >&2; tool'
    )
    assert shell(in_one_shell) == "2\n1\n"
    assert loaded("work") == ("1", "work@1")


def test_each_install_makes_a_numbered_generation_of_its_prefix(project):
    add_library(project, 1, run_env={"DEMO_HOME": "${PREFIX}/share it's"})
    add_program(project)
    first = project.run("prefix", "install", "tool", "--name", "a", "--json").json
    tree = Path(first["path"])
    assert tree.is_relative_to(os.environ["XDG_DATA_HOME"])
    assert next(tree.glob("lib/*/pkgconfig/demo.pc")).read_text().startswith("prefix=${pcfiledir}/")
    assert not project.run("prefix", "install", "tool", "--name", "a", "--json").json["changed"]
    assert "nothing comes before a@1" in project.run("prefix", "rollback", "a", status=2).stderr

    add_library(project, 2)
    project.run("prefix", "install", "demo", "--name", "a")
    project.run("prefix", "rollback", "a")
    (tree / "include/demo.h").write_text("damaged")
    third = Path(project.run("prefix", "install", "demo", "--name", "a", "--json").json["path"])
    assert (third / "include/demo.h").read_text() == "int answer(void);\n"
    assert (third / "bin/tool").samefile(tree / "bin/tool")
    assert [answer(project, name) for name in ("a", "a@1")] == ["2", "1"]
    assert project.run("prefix", "rollback", "a", "--json").json["generation"] == 1

    shown = project.run(
        "prefix", "run", "a", "--", "sh", "-c", 'echo "$DEMO_HOME"; exit 7', status=7
    )
    assert shown.stdout == f"{tree}/share it's\n"
    assert (
        "cannot run" in project.run("prefix", "run", "a", "--", "no-such-program", status=2).stderr
    )

    assert "current generation" in project.run("prefix", "uninstall", "a@1", status=2).stderr
    project.run("prefix", "uninstall", "a@2")
    listed = project.run("prefix", "list", "--json").json["prefixes"]
    assert [(entry["generation"], entry["current"]) for entry in listed] == [(1, True), (3, False)]
    project.run("prefix", "uninstall", "a")
    assert not tree.exists()


def test_a_prefix_in_the_cache_works_and_moves_to_the_chosen_place(project, tmp_path):
    add_library(project, 1)
    add_program(project)
    in_cache = {"ROCSTACK_PREFIXES_DIR": project.cache / "prefixes"}
    old = Path(project.run("prefix", "install", "--json", env=in_cache).json["path"])
    assert answer(project, "default") == "1"

    settings = {"rocstack/settings.yaml": f"schema: 1\nprefixes-dir: {tmp_path}/team\n"}
    team = {"XDG_CONFIG_HOME": write_files(tmp_path / "config", settings)}
    add_library(project, 2)
    new = Path(project.run("prefix", "install", "demo", "--json", env=team).json["path"])
    assert new == tmp_path / "team/default/2/tree"
    assert (old / "bin/tool").samefile(new / "bin/tool")
    remove_tree(project.cache / "prefixes")
    for name, expected in (("default", "2\n"), ("default@1", "1\n")):
        assert project.run("prefix", "run", name, "--", "tool", env=team).stdout == expected


def test_an_install_rebuilds_what_it_would_break_or_is_refused(project):
    def library(soname, code):
        steps = [
            f"cc -shared -fPIC -Wl,-soname,{soname} -o {soname} demo.c",
            f'install -D -t "$DESTDIR/usr/lib" {soname}',
            f'cd "$DESTDIR/usr/lib" && ln -s {soname} libhsademo.so && ln {soname} twin',
            'install -D -t "$DESTDIR/usr/include" /build/src/demo.h',
        ]
        project.component("demo", {"demo.c": code, "demo.h": "int answer(void);"}, steps=steps)

    library("libhsademo.so.1", "int answer(void) { return 1; }")
    add_program(project)
    project.run("prefix", "install")
    library("libhsademo.so.2", "int answer(void) { return 2; }")
    done = project.run("prefix", "install", "demo", "--json")
    assert "tool is built again: bin/tool needs libhsademo.so.1" in done.stderr
    assert answer(project, "default") == "2"
    libraries = Path(done.json["path"]) / "lib"
    assert (libraries / "twin").samefile(libraries / "libhsademo.so.2")

    # The graph's tool is no longer the one that is installed, and a symbol goes under one soname.
    write_files(project.folder, {"sources/tool/edit": ""})
    library("libhsademo.so.2", "int renamed(void) { return 3; }")
    refused = project.run("prefix", "install", "demo", status=2).stderr
    assert "bin/tool needs answer in libhsademo.so.2" in refused and "add tool to" in refused
    assert answer(project, "default") == "2"


def test_a_clash_leaves_the_prefix_as_it_was(project):
    for name in ("one", "two"):
        steps = [f'mkdir -p "$DESTDIR/usr/share" && echo {name} > "$DESTDIR/usr/share/same"']
        project.component(name, steps=steps)
    project.run("prefix", "install", "one")
    assert "both install share/same" in project.run("prefix", "install", "two", status=2).stderr
    assert len(project.run("prefix", "list", "--json").json["prefixes"]) == 1


def test_which_tells_when_the_prefix_loses(project, tmp_path):
    add_library(project)
    project.run("prefix", "install")
    other = tmp_path / "other"
    library = ("-shared", "-fPIC", "-Wl,-soname,libhsademo.so.1", "-o", "libhsademo.so.1")
    compiled(other, "int answer(void) { return 9; }", *library)
    write_files(other, {"demo.h": "int answer(void);"})
    rpath = f"-Wl,--disable-new-dtags,-rpath,{other}"
    compiled(other, PROGRAM, "-I.", "libhsademo.so.1", rpath, "-o", "pinned")
    compiled(other, PROGRAM, "-I.", "libhsademo.so.1", "-o", "plain")

    pinned = project.run("prefix", "which", other / "pinned", "--name", "default", "--json").json
    assert pinned["libraries"][0]["path"] == str(other / "libhsademo.so.1")
    assert "though default@1 has it" in pinned["warnings"][0]
    assert project.run("prefix", "run", "default", "--", other / "pinned").stdout == "9\n"
    assert (
        "libhsademo.so.1 is not found"
        in project.run("prefix", "which", other / "plain", status=1).stderr
    )


def test_which_tells_when_libc_is_too_old(tmp_path):
    write_files(tmp_path, {"versions": "GLIBC_99.0 { global: future; };"})
    libc = ("-shared", "-nostdlib", "-Wl,-soname,libc.so.6,--version-script=versions")
    compiled(tmp_path, "void future(void) {}", *libc, "-o", "future.so")
    uses = "void future(void); void f(void) { future(); }"
    compiled(tmp_path, uses, "-shared", "-fPIC", "-nostdlib", "future.so", "-o", "libnew.so")
    (problem,) = rocstack("prefix", "which", tmp_path / "libnew.so", "--json", status=1).json[
        "problems"
    ]
    assert "libc.so.6 is too old: libnew.so needs GLIBC_99.0" in problem


def test_a_program_for_a_newer_libc_starts_with_its_depends_or_in_a_root(project, tmp_path):
    """strlcpy came with glibc 2.38. A machine that has it needs no other loader."""
    source = "#include <string.h>\nint main(int n, char **v) { return strlcpy(*v, v[1], 1); }\n"
    repository = tmp_path / "repository"
    revision = commit(repository, {"new.c": source})
    steps = ["cc -o new new.c", 'install -D -t "$DESTDIR$PREFIX/bin" new']
    versions = {"1.0": {"source": {"git": str(repository), "commit": revision}}}
    project.component("new", steps=steps, versions=versions)
    is_old = not hasattr(ctypes.CDLL(None), "strlcpy")

    plain = project.run("prefix", "install", "--json").json
    which = ("prefix", "which", "new", "--name", "default", "--json")
    warned = [warning["message"] for warning in plain["warnings"]]
    assert warned == project.run(*which, status=int(is_old)).json["problems"]
    assert bool(warned) == is_old
    project.run("prefix", "run", "default", "--in-root", "--", "sh", "-c", "new four", status=4)

    project.run("prefix", "install", "--with-depends")
    project.run("prefix", "run", "default", "--", "new", "seven..", status=7)
    assert not project.run(*which).json["problems"]
    # The machine's own programs keep their libc.
    maps = project.run("prefix", "run", "default", "--", "cat", "/proc/self/maps").stdout
    assert "libc.so" in maps and "prefixes" not in maps
    assert not project.run("prefix", "install", "--json").json["changed"]
    assert f"commit {revision[:12]}" in project.run("prefix", "list").stdout


def test_env_of_a_graph_needs_no_install(project):
    add_library(project, run_env={"HIP_PLATFORM": "nvidia", "CUDA_PATH": "${PREFIX}/lib/cuda"})
    expected = {"export HIP_PLATFORM=nvidia", "export CUDA_PATH=/usr/lib/cuda"}
    assert expected <= set(project.run("prefix", "env").stdout.splitlines())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["env", "nothing"], "there is no prefix 'nothing'"),
        (["rollback", "nothing"], "there is no prefix 'nothing'"),
        (["uninstall", "nothing"], "there is no prefix 'nothing'"),
        (["uninstall", ".."], "cannot be named"),
        (["uninstall", ""], "cannot be named"),
        (["install", "thunk", "--name", "../up"], "cannot be named"),
        (["which", "no-such-program"], "there is no program"),
        (["which", shutil.which("ldd")], "no ELF program"),
    ],
)
def test_bad_input_to_the_prefix_commands_is_explained(arguments, message):
    assert message in rocstack("prefix", *arguments, "--json", status=2).json["error"]["message"]

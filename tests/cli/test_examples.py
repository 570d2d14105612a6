"""The examples in --help: all up to their first build, and most to their end on a miniature."""

import re
import shlex
from pathlib import Path

import click
import pytest
import yaml
from support.cli import rocstack, write_files
from support.git import commit, git

from rocstack.cli import main
from rocstack.execution.machine import Machine

FILES = {
    "my-stack/README": "",
    "components/README": "",
    "zlib-1.3.1.tar.gz": "",
    "rocrand_5.7.1.orig.tar.gz": "",
    "rocr-runtime_6.1.2-3.dsc": "",
    "benchmark": "#!/bin/sh\n",
    "../demo/Makefile": "",
    "../kernels/Makefile": "",
    "../ROCT-Thunk-Interface/CMakeLists.txt": "",
    "Sources.xz": "\n".join(
        f"Package: {name}\nBinary: {name}\nVersion: 1\nArchitecture: any\n"
        for name in ("rocm-llvm", "rocr-runtime", "rocm-hipamd")
    ),
}
# Examples about what an earlier command, or the user's machine, would have left.
LACKING = {
    r"rocstack (patch |shell .*--failed)": "no failed build of rocr-runtime is kept",
    r"rocstack prefix (env|rollback|run|uninstall|which rocminfo)\b": "there is no prefix",
    r"rocstack why rocr-runtime libelf-dev": "first run 'rocstack derive rocr-runtime'",
    r"rocstack inspect ": "/opt/rocm/lib|librocblas0",
    r"rocstack prefix which \./benchmark": "benchmark",
    r"rocstack verify --changed-since": "git",
    r"rocstack ci ": "git|checkout|install",
    r"rocstack graph .*\.svg": "dot is not installed",
}


class WouldBuild(BaseException):
    pass


def commands(command=main.cli):
    yield command
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, name))


def examples_of(command):
    return re.findall(r"\brocstack [^\n&>)]*[^\s&>)]", command.help.partition("Examples:")[2])


def test_every_command_has_an_example_of_its_own_use():
    for command in list(commands())[1:]:
        assert any(command.name in example.split() for example in examples_of(command))


EXAMPLES = sorted({example for command in commands() for example in examples_of(command)})


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_from_the_help_runs(example, tmp_path, monkeypatch, capsys):
    def stop(*arguments, **keys):
        raise WouldBuild

    monkeypatch.setattr(Machine, "__init__", stop)
    monkeypatch.chdir(write_files(tmp_path / "project", FILES))
    for variable in ("ROCSTACK_CACHE_DIR", "XDG_DATA_HOME", "ROCSTACK_PREFIXES"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    try:
        status = main.run(shlex.split(example)[1:])
    except WouldBuild:
        return
    lacking = [said for pattern, said in LACKING.items() if re.match(pattern, example)]
    complaint = capsys.readouterr().err
    assert status == 0 or (lacking and re.search(lacking[0], complaint)), complaint


# These need the real graphs, a large download, an engine, a key or a terminal, or change roots
# that all tests share.
TOO_LARGE = re.compile(
    r"--suite|docker$|debian-sid|https://|\.dsc|--audits|--gpu|--sign|--with gdb|--in-root"
    r"|--sources|--graph (?!sid|trixie)|diff rocm-|list graphs"
    r"|^rocstack (audit|rebuild|bump|update|inspect|cache |ci |shell \S+$)"
)
# An example may need what another has left. Those that match no pattern take the empty one's turn.
TURNS = (
    *("derive", "build", "fetch", "prefix install", ""),
    *(
        "prefix rollback",
        "prefix uninstall stable",
        "prefix uninstall trial",
        "lock",
        "shell .*--f",
        "patch",
    ),
)
INSTALL = 'install -D /bin/true "$DESTDIR$PREFIX/bin/{}"'
MINIATURE = {
    "llvm-amdgpu": {"steps": [INSTALL.format("clang")]},
    "rocm-device-libs": {"aliases": ["device-libs"], "steps": [INSTALL.format("libs")]},
    "roct-thunk-interface": {"aliases": ["thunk"], "steps": [INSTALL.format("thunk")]},
    "rocr-runtime": {
        "aliases": ["rocr"],
        "needs": ["llvm-amdgpu"],
        "build-depends": ["libelf-dev"],
        "steps": ["clang", "cat /usr/include/libelf.h README", INSTALL.format("rocminfo")],
    },
}


def write_miniature(folder):
    graph = {"schema": 1, "container": "debian-trixie"}
    graph["components"] = dict.fromkeys(MINIATURE, "1")
    files = {f"graphs/{name}.yaml": yaml.safe_dump(graph) for name in ("trixie", "sid")}
    for name, keys in MINIATURE.items():
        versions = {"1": {"source": {"path": f"../sources/{name}"}}}
        files[f"components/{name}.yaml"] = yaml.safe_dump(
            {"schema": 1, **keys, "versions": versions}
        )
        files[f"sources/{name}/README"] = f"{name}\n"
    install = "all:\ninstall:\n\tinstall -D Makefile $(DESTDIR)/usr/share/demo\n"
    write_files(folder, FILES | {"../demo/Makefile": install})
    (folder / "benchmark").write_bytes(Path("/bin/true").read_bytes())
    git(folder, "update-ref", "refs/remotes/origin/main", commit(folder, files))


def turn_of(example):
    words = example.removeprefix("rocstack ")
    matching = [turn for turn in TURNS if re.match(turn, words)]
    return TURNS.index(max(matching, key=len))


def test_the_examples_run_to_their_end_on_a_miniature_stack(project, monkeypatch, capfd):
    write_miniature(project.folder)
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("ROCSTACK_CACHE_DIR", str(project.cache))

    failed = {}

    def run(line, status=0):
        ended, said = main.run(shlex.split(line)[1:]), "".join(capfd.readouterr())
        written = re.findall(r" (?:-o|--output|--junit) (\S+)", line)
        if ended != status or not all(Path(name).exists() for name in written):
            failed[line] = said

    def prepare(example):
        """What the example takes for granted."""
        if example.endswith("--name stable --with-depends"):
            for name in ("thunk", "device-libs"):
                run(f"rocstack prefix install {name} --name stable")
        elif example.endswith("--failed -- retry"):
            Path("sources/rocr-runtime/README").rename("sources/rocr-runtime/misnamed")
            run("rocstack build rocr-runtime", status=1)
            run("rocstack shell rocr-runtime --failed -- cp misnamed README")
        elif example == "rocstack new demo ../demo --graph trixie":
            Path("components/demo.yaml").unlink()

    for example in sorted((e for e in EXAMPLES if not TOO_LARGE.search(e)), key=turn_of):
        prepare(example)
        if "prefix run" in example:
            # It would take this process's place.
            rocstack(*shlex.split(example)[1:])
        else:
            run(example)
    assert not failed, "\n".join(f"$ {line}\n{said}" for line, said in failed.items())

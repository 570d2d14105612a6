"""The examples in --help, run. One that would build stops where it opens the cache for that."""

import re
import shlex

import click
import pytest
from support.cli import write_files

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


@pytest.mark.parametrize("example", sorted({e for c in commands() for e in examples_of(c)}))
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

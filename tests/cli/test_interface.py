"""Exit statuses, JSON on failure, and the commands that build nothing."""

import os
import pty
import socket
import subprocess
import sys

import pytest
from support.cli import rocstack, write_files

pytestmark = pytest.mark.tools


@pytest.mark.parametrize(
    ("arguments", "kind", "said"),
    [
        (["biuld"], "usage", "did you mean 'build'"),
        (["build", "--jobs", "0"], "usage", "--jobs"),
        (["build", "rocr-runtme"], "unknown-name", "did you mean 'rocr-runtime'"),
        (["order", "--graph", "trixy"], "unknown-name", "did you mean 'trixie'"),
        (["derive", "--container", "debian-trixy"], "unknown-name", "debian-trixie"),
        (["build", "--memory", "lots"], "input", "512M"),
        (["build", "--source", "thunk"], "usage", "NAME=PATH"),
        (["-C", "/no/such/folder", "list"], "usage", "does not exist"),
    ],
)
def test_bad_usage_is_one_message_one_document_and_status_2(arguments, kind, said):
    done = rocstack(*arguments, "--json", status=2)
    assert done.json["error"]["kind"] == kind
    assert said in done.stderr
    assert done.stderr.count("error:") == 1


def test_a_bad_manifest_is_reported_with_file_and_line(tmp_path):
    write_files(tmp_path, {"components/rocr-runtime.yaml": "schema: 1\nneds: [thunk]\n"})
    manifest = tmp_path / "components/rocr-runtime.yaml"
    assert f"{manifest}:2: unknown key 'neds'" in rocstack("-C", tmp_path, "build", status=2).stderr
    [problem] = rocstack("-C", tmp_path, "check", "--json", status=2).json["problems"]
    assert (problem["file"], problem["line"]) == (str(manifest), 2)


def test_without_a_sandbox_the_status_is_3_and_doctor_has_the_remedy(tmp_path):
    env = {"PATH": tmp_path, "ROCSTACK_CACHE_DIR": tmp_path / "cache"}
    assert "apt-get install" in rocstack("build", "thunk", env=env, status=3).stderr
    checks = rocstack("doctor", "--json", env=env, status=3).json["checks"]
    assert {check["name"]: check["remedy"] for check in checks}["bwrap"].endswith(
        "apt-get install bubblewrap"
    )


def test_a_mirror_out_of_reach_is_status_3(warm_cache, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {
            "ROCSTACK_MIRROR": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "ROCSTACK_CACHE_DIR": tmp_path,
        }
        done = rocstack("build", "thunk", "--json", env=env, status=3)
        assert "LACKS mirror" in rocstack("doctor", env=env, status=3).stdout
    assert done.json["components"]["roct-thunk-interface"]["failure"]["kind"] == "network"
    assert "ROCSTACK_MIRROR" in done.stderr


def test_list_and_show_take_any_name_and_say_what_is_not_built():
    assert rocstack("show", "ROCr", "--json").json["name"] == "rocr-runtime"
    assert "not built" in rocstack("show", "hipBLASLt", "--graph", "rocm-7.2").stdout
    graphs = {
        row["name"]: row["status"] for row in rocstack("list", "graphs", "--json").json["graphs"]
    }
    assert graphs["rocm-7.2"] == "not built"
    assert "debian-sid" in rocstack("list", "containers").stdout


def test_completion_offers_component_names():
    assert "_ROCSTACK_COMPLETE" in rocstack("completion", "bash").stdout
    env = {
        "_ROCSTACK_COMPLETE": "bash_complete",
        "COMP_WORDS": "rocstack build rocr-r",
        "COMP_CWORD": 2,
    }
    assert rocstack(env=env).stdout == "plain,rocr-runtime\n"


@pytest.mark.parametrize(("no_color", "fancy"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_and_live_progress_unless_no_color(project, no_color, fancy):
    project.component("demo", steps=["sleep 0.5"])
    assert "\x1b" not in project.run("build", "--dry-run").stdout
    reader, terminal = pty.openpty()
    env = os.environ | {
        "ROCSTACK_CACHE_DIR": str(project.cache),
        "NO_COLOR": no_color,
        "TERM": "xterm",
    }
    command = [sys.executable, "-m", "rocstack", "-C", project.folder, "build", "--graph", "test"]
    with (
        subprocess.Popen(command, stdout=terminal, stderr=terminal, env=env),
        open(reader, "rb", 0) as screen,
    ):
        os.close(terminal)
        shown = b""
        with pytest.raises(OSError, match="Input/output"):
            while True:
                shown += screen.read(4096)
    assert b"demo: step 1" in shown
    assert (b"\x1b[" in shown) == fancy

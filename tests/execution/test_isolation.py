"""What a real build can and cannot reach."""

import socket
from pathlib import Path


def test_the_host_and_its_network_are_out_of_reach(project, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("of the host")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"bash -c 'echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}'"
        probes = [
            f"cat {secret}",
            connect,
            "printenv HOST_ONLY",
            "touch /usr/bin/new",
            "pwd",
            "id -un",
        ]
        project.component(
            "probe", steps=[f'{probe} 2>&1 || echo "refused {n}"' for n, probe in enumerate(probes)]
        )
        result = project.components("build", env={"HOST_ONLY": "leaked"})["probe"]
        server.setblocking(False)
        try:
            reached = bool(server.accept())
        except BlockingIOError:
            reached = False
    printed = [
        line for line in Path(result["log"]).read_text().splitlines() if not line.startswith("$ ")
    ]
    assert not reached
    assert [line for line in printed if line.startswith("refused")] == [
        f"refused {n}" for n in range(4)
    ]
    assert any("Connection refused" in line for line in printed)
    assert printed[-2:] == ["/build/src", "builder"]


def test_what_another_build_has_used_is_absent_unless_declared(project):
    project.component("tool", steps=['install -D /bin/true "$DESTDIR$PREFIX/bin/tool"'])
    project.component("declared", needs=["tool"], build_depends=["xxd"], steps=["tool", "xxd -v"])
    project.component("no-package", needs=["tool"], steps=["tool", "xxd -v"])
    project.component("no-component", build_depends=["xxd"], steps=["xxd -v", "tool"])
    project.component("only-indirect", needs=["declared"], steps=["tool"])
    assert project.components("build", "declared")["declared"]["status"] == "built"
    results = project.components("build", "--keep-going", status=1)
    for name, lacking in (
        ("no-package", "xxd"),
        ("no-component", "tool"),
        ("only-indirect", "tool"),
    ):
        assert f"{lacking}: not found" in "".join(results[name]["failure"]["evidence"])


def test_a_build_changes_neither_its_source_nor_the_next_builds(project):
    project.component("first", {"data": "original"}, steps=["echo changed > data"])
    shared = {"1.0": {"source": {"path": "../sources/first"}}}
    project.component("second", needs=["first"], versions=shared, steps=["grep -x original data"])
    assert project.components("build")["second"]["status"] == "built"
    assert (project.folder / "sources/first/data").read_text() == "original"
    assert len(list((project.cache / "sources").iterdir())) == 1


def test_links_in_the_output_are_kept_and_never_followed(project, tmp_path):
    (tmp_path / "host").mkdir()
    (tmp_path / "host/secret").write_text("of the host")
    links = [f'ln -s {tmp_path}/host "$DESTDIR/{name}"' for name in ("DEBIAN", "folder")]
    project.component("links", steps=[*links, f'ln -s {tmp_path}/host/secret "$DESTDIR/x.cmake"'])
    project.run("derive")
    assert [path.name for path in (tmp_path / "host").iterdir()] == ["secret"]
    [listing] = (project.cache / "builds").glob("*/files.json")
    assert f'"folder": "link {tmp_path}/host"' in listing.read_text()
    assert "folder/secret" not in listing.read_text()


def test_a_special_file_in_the_output_is_refused(project):
    project.component("fifo", steps=['mkfifo "$DESTDIR/pipe"'])
    assert "/pipe" in project.components("build", status=1)["fifo"]["failure"]["message"]


def test_build_conflicts_keep_a_package_out(project):
    project.component(
        "demo",
        build_depends=["bc | xxd"],
        build_conflicts=["bc"],
        steps=["xxd -v; test ! -e /usr/bin/bc"],
    )
    assert project.components("build")["demo"]["status"] == "built"


def test_the_shell_is_the_builds_root_with_the_source_patched(project):
    (project.folder / "fix.patch").write_text("--- a/data\n+++ b/data\n@@ -1 +1 @@\n-old\n+new\n")
    project.component(
        "demo", {"data": "old\n"}, build_depends=["xxd"], patches=["../fix.patch"], steps=["true"]
    )
    assert (
        project.run("shell", "demo", "--", "sh", "-c", "xxd -p data; exit 7", status=7).stdout
        == "6e65770a\n"
    )

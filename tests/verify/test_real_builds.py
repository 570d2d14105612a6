"""`verify` on tiny components, in real roots."""

import shlex
from xml.etree import ElementTree

from support.cli import rocstack

INSTALL = 'mkdir -p "$DESTDIR$PREFIX/share" && cd "$DESTDIR$PREFIX/share"'


def test_an_unused_entry_fails_and_the_printed_command_mends_it(project, tmp_path):
    project.component("demo", build_depends=["bc", "xxd"], steps=[f"{INSTALL}; echo a | xxd >hex"])
    junit, summary = tmp_path / "out" / "junit.xml", tmp_path / "summary.md"

    result = project.run("verify", "--junit", junit, "--markdown", summary, status=1)

    lines = result.stdout.splitlines()
    assert f"--- {project.folder}/components/demo.yaml (declared)" in lines
    assert [line.split()[2] for line in lines if line.startswith(("- ", "+ "))] == ["bc"]
    assert "   - xxd" in lines
    failure = ElementTree.parse(junit).find("testsuite/testcase/failure")
    assert failure.attrib == {"message": "does not need bc", "type": "unused-dependency"}
    assert "| `demo` | dependencies | **failed** | does not need bc |" in summary.read_text()
    entry = project.components("verify", status=1)["demo"]
    assert (entry["verdict"], entry["unused"], entry["build_depends"]) == (
        "failed",
        ["bc"],
        ["xxd"],
    )
    assert f"To mend it: {entry['remedy']}" in lines

    rocstack(*shlex.split(entry["remedy"])[1:], env={"ROCSTACK_CACHE_DIR": project.cache})
    assert "passed   demo: 1 needed" in project.run("verify", "--junit", junit).stdout
    assert ElementTree.parse(junit).getroot().get("failures") == "0"


def test_a_missing_entry_fails_with_its_name(project):
    project.component("demo", steps=[f"{INSTALL}; xxd /dev/null >hex"])

    entry = project.components("verify", status=1)["demo"]

    assert (entry["verdict"], entry["added"]) == ("failed", ["xxd"])
    assert "+  - xxd  # without it the build fails: " in project.run("verify", status=1).stdout


def test_an_implied_entry_passes_and_an_unused_component_does_not(project):
    project.component("low", steps=[f"{INSTALL}; echo 1 >low"])
    project.component("mid", runtime_needs=["low"], steps=[f"{INSTALL}; echo 2 >mid"])
    use = f"{INSTALL}; cat /usr/share/low /usr/share/mid >top"
    project.component("top", needs=["low", "mid"], steps=[use])
    project.component("idle", needs=["low"], steps=[f"{INSTALL}; echo 3 >idle"])

    only = project.components("verify", "top")
    assert list(only) == ["top"]
    assert (only["top"]["verdict"], only["top"]["implied"]) == ("passed", ["low"])
    assert " needs:\n-  - low  #" in project.run("verify", "idle", status=1).stdout


def test_a_failing_build_keeps_its_log_text_as_text(project, tmp_path):
    shout = r"printf 'error: </failure>]]> & \001\033[31m\357\277\276 \377\n````\n# x\n'; false"
    project.component("broken", steps=[shout])
    project.component("user", needs=["broken"], steps=["true"])
    project.component("zzz", steps=[f"{INSTALL}; echo 1 >zzz"])
    junit, summary = tmp_path / "junit.xml", tmp_path / "summary.md"

    found = project.components("verify", "-k", "--junit", junit, "--markdown", summary, status=1)

    verdicts = {name: entry["verdict"] for name, entry in found.items()}
    assert verdicts == {"broken": "failed", "user": "skipped", "zzz": "passed"}
    suite = ElementTree.parse(junit).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert "error: </failure>]]> & " in suite.find("testcase/failure").text
    fenced = summary.read_text().split("\n`````")
    assert len(fenced) == 3 and "error: </failure>]]> & " in fenced[1]


def test_reproducible_names_the_files_that_differ(project):
    program = {"main.c": "int main(void) { return 0; }"}
    compile_it = f"{INSTALL}; cc -o program /build/src/main.c"
    project.component("steady", program, steps=[compile_it])
    project.component("stamped", steps=[f"{INSTALL}; date +%N >stamp; echo 1 >same"])

    found = project.components("verify", "--reproducible", status=1)

    assert (found["steady"]["verdict"], found["steady"]["reproducible"]) == ("passed", True)
    assert found["stamped"]["differs"] == {"/usr/share/stamp": "differs"}
    again = project.run("verify", "stamped", "--reproducible", status=1)
    assert "differs: /usr/share/stamp" in again.stdout
    assert "built a second time" in again.stderr
    project.run("verify", "stamped")


def test_an_unwritable_result_file_is_refused_before_any_build(project, tmp_path):
    project.component("demo", steps=["true"])
    (tmp_path / "file").touch()

    result = project.run("verify", "--junit", tmp_path / "file" / "junit.xml", status=2)

    assert "junit.xml" in result.stderr
    assert not (project.cache / "builds").exists()

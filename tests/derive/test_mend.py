"""`build --mend`, in real roots and with the real Contents index."""

import json
from pathlib import Path

import yaml

FILES = {
    "first.c": "int first(void) { return 0; }",
    "main.c": "#include <answer.h>\n#include <zlib.h>\nint main(void) { return ANSWER; }",
}


def manifest(project, name):
    return yaml.safe_load((project.folder / f"components/{name}.yaml").read_text())


def test_one_build_adds_packages_and_components_and_the_lists_then_verify(project):
    header = 'mkdir -p "$DESTDIR/usr/include"; xxd -v; cp answer.h "$DESTDIR/usr/include"'
    project.component(
        "base", {"answer.h": "#define ANSWER 0"}, steps=[header], outputs=["include/answer.h"]
    )
    steps = ["cc -c first.c", 'cc first.o main.c -o "$DESTDIR/app"']
    project.component("demo", FILES, steps=steps)
    done = project.run("build", "demo", "--mend", "--json").json
    assert {name: each["status"] for name, each in done["components"].items()} == {
        "base": "built",
        "demo": "built",
    }
    assert done["components"]["demo"]["reused"] >= 1
    assert "zlib.h" in done["mended"]["demo"]["build_depends"]["zlib1g-dev"]
    assert manifest(project, "base")["build-depends"] == ["xxd"]
    demo = manifest(project, "demo")
    assert (demo["needs"], demo["build-depends"]) == (["base"], ["zlib1g-dev"])
    report = json.loads(Path(done["report"]).read_text())["components"]["demo"]
    assert "answer.h" in report["needs"]["base"] and "zlib1g-dev" in report["packages"]

    again = project.run("build", "--mend", "--json").json
    assert {each["status"] for each in again["components"].values()} == {"cached"}
    assert (again["mended"], again["report"]) == ({}, None)
    project.run("verify")


def test_what_helped_is_kept_when_the_build_still_fails_and_the_report_has_no_secret(project):
    complaint = 'echo "error: $API_TOKEN is refused by https://me:hunter2@example.org/x"; exit 3'
    project.component("broken", steps=["xxd -v", complaint], env={"API_TOKEN": "s3cr3t-t0ken"})
    project.component("fine", steps=['cp README "$DESTDIR"'], test=["false"])
    done = project.run("build", "--mend", "--keep-going", "--test", status=1)
    assert manifest(project, "broken")["build-depends"] == ["xxd"]
    assert "xxd: not found" in done.stdout
    text = Path(done.stdout.split()[-1]).read_text()
    assert "[secret] is refused" in text and "s3cr3t" not in text and "hunter2" not in text
    assert json.loads(text)["components"]["fine"]["failure"]["kind"] == "test"


def test_mend_refuses_options_with_which_it_would_write_nothing_or_something_wrong(project):
    project.component("demo", cmake={})
    for options in (["--dry-run"], ["-D", "EXTRA=ON"]):
        assert "--mend" in project.run("build", "demo", "--mend", *options, status=2).stderr

"""Has a release, from the repository's history, write its files in fixtures/.

    PYTHONPATH=tests python tests/released/make_fixtures.py COMMIT

COMMIT.tar.xz gets a project, a lock, a cache with a prefix, a shared cache and the JSON of each
command. The newest release also writes interface.txt.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import zstandard
from support.caches import SHARED_AREAS, empty_cache
from support.project import Project
from support.released import FIXTURES, NOWHERE, RELEASES, questions, relocate
from support.source_packages import source_package

DEMO = {
    "demo.c": "int demo;\n",
    "make.sh": """
        gcc -c demo.c
        printf '#!/bin/sh\\necho %s\\n' "$(printf demo | xxd -p)" > demo
        install -D demo "$DESTDIR/usr/bin/demo"
        mkdir -m 700 "$DESTDIR/usr/private"
    """,
}
BROKEN_GRAPH = 'schema: 1\ncontainer: debian-trixie\ncomponents: {broken: "1.0"}\n'
# All of their fields are documented, as those of the JSON.
_WHOLLY_DOCUMENTED = ("Derivation", "Witness", "CheckFinding", "Location")


def write_files_with(code, top, cache, method):
    project = Project(top / "project", cache)
    project.component("broken", {"value": "wrong\n"}, steps=["grep right value"])
    del project.graph["components"]["broken"]
    project.component("demo", DEMO, build_depends=["xxd"], steps=["sh -e make.sh"])
    project.run("order")
    (project.folder / "graphs/broken.yaml").write_text(BROKEN_GRAPH)

    def run(*arguments, graph="test", status=0):
        argv = [sys.executable, "-m", "rocstack", "-C", project.folder, "--graph", graph]
        env = os.environ | {"PYTHONPATH": str(code), "ROCSTACK_CACHE_DIR": str(cache)}
        done = subprocess.run([*argv, *arguments], env=env, cwd=top, stdout=subprocess.PIPE)
        assert done.returncode == status, done.stdout
        return done.stdout

    asked = questions(top, method)
    if method > 1:
        source_package(top / "debian", {"Build-Depends": "bc, xxd"}, {"build.sh": "xxd build.sh"})
        run("build", graph="broken", status=1)
        run("shell", "broken", "--failed", "--", "sh", "-c", "echo right > value", graph="broken")
    else:
        asked["prefix install"] = ["install", "demo"]
    documents = {name: json.loads(run(*words, "--json")) for name, words in asked.items()}
    (top / "documents.json").write_text(json.dumps(documents, indent=1))
    run("status", "--write")
    run("build", "--shared-cache", top / "shared", "--push")
    run("lock")
    (project.folder / "graphs/test.lock").rename(top / "test.lock")
    shutil.rmtree(top / "output")
    for area in set(os.listdir(cache)) - {*SHARED_AREAS, "digests", "scratch"}:
        shutil.copytree(cache / area, top / "cache" / area, symlinks=True)


def require_free_of(words, top):
    for path in (path for path in top.rglob("*") if path.is_file()):
        with zstandard.open(path) if path.suffix == ".blob" else path.open("rb") as stream:
            content = stream.read()
        assert not [word for word in words if word.encode() in content], path


def anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def documented_interface(code):
    """Of a type's attributes, only those that the API's page names were promised."""
    argv = [sys.executable, Path(__file__).with_name("describe.py")]
    facts = subprocess.check_output(argv, env=os.environ | {"PYTHONPATH": str(code)}, text=True)
    named = set(re.findall(r"`(\w+)(?:\(\))?`", (code / "docs/reference/api.md").read_text()))
    for fact in facts.splitlines(keepends=True):
        attribute = re.search(r"api\.(\w+)\.(\w+)", fact)
        if not attribute or attribute[2] in named or attribute[1] in _WHOLLY_DOCUMENTED:
            yield fact


def main(commit):
    warm = Path(os.environ.get("ROCSTACK_TEST_CACHE") or Path.home() / ".cache/rocstack-tests")
    with tempfile.TemporaryDirectory() as folder, empty_cache(warm) as cache:
        code, top = Path(folder, "code"), Path(folder, "top")
        code.mkdir()
        archive = subprocess.check_output(["git", "archive", commit], cwd=FIXTURES.parents[2])
        subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
        write_files_with(code, top, cache, RELEASES[commit])
        relocate(top, {str(cache): f"{NOWHERE}/cache", str(top): NOWHERE}, top, NOWHERE)
        bases = [json.loads(path.read_text()) for path in warm.glob("bases/*/record.json")]
        hosts = {urlsplit(url).hostname for base in bases for url, _ in base["sources"]}
        require_free_of([folder, str(warm), *hosts], top)
        with tarfile.open(FIXTURES / f"{commit}.tar.xz", "w:xz") as tar:
            for path in sorted(top.iterdir()):
                tar.add(path, path.name, filter=anonymous)
        if commit == max(RELEASES, key=RELEASES.get):
            (FIXTURES / "interface.txt").write_text("".join(documented_interface(code)))


if __name__ == "__main__":
    main(sys.argv[1])

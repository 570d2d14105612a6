"""One audit of a working tree, and all that a maintainer does with it."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.caches import empty_cache
from support.cli import rocstack, write_files
from support.source_packages import CHANGELOG

# One process, so that the audit is made once.
pytestmark = pytest.mark.xdist_group("audit")

CONTROL = """\
Source: demo
Maintainer: rocstack <rocstack@localhost>
Rules-Requires-Root: no
Build-Depends:
 architecture-is-64-bit,
# For the manual.
 bc,
 dpkg-dev (>= 1.19),
 make,
 numactl,
 perl,
Build-Depends-Indep: ed, xxd

Package: demo
Architecture: any
Description: A test
 A test.

Package: demo-doc
Architecture: all
Description: A test
 A test.
"""
MENDED = (
    CONTROL.replace(" bc,\n", "")
    .replace(" make,\n numactl,\n", " ed,\n")
    .replace("Indep: ed, xxd", "Indep: xxd, bc")
)
RULES = """\
#!/usr/bin/make -f
define package
\tmkdir -p debian/$1/DEBIAN && mv $2 debian/$1
\tdpkg-gencontrol -p$1 -Pdebian/$1
\tdpkg-deb --root-owner-group --build debian/$1 ..
endef
clean build build-arch build-indep:
binary: binary-arch binary-indep
binary-arch:
\ted --version > version
\t$(call package,demo,version)
binary-indep:
\techo 1 + 1 | bc > manual
\tif command -v xxd; then xxd -p data > data.hex; else cp data.hex.shipped data.hex; fi
\t$(call package,demo-doc,manual data.hex)
"""


@dataclass
class Audited:
    tree: Path
    cache: Path
    result: dict | None = None

    def run(self, *arguments, status=0):
        env = {"ROCSTACK_CACHE_DIR": self.cache}
        return rocstack(*arguments, env=env, cwd=self.tree.parent, status=status)

    def file(self, name):
        return self.tree.parent / name


@pytest.fixture(scope="module")
def audited(tmp_path_factory, warm_cache):
    files = {
        "data": "a\n",
        "data.hex.shipped": "610a\n",
        "debian/changelog": CHANGELOG,
        "debian/control": CONTROL,
        "debian/control.in": CONTROL,
        "debian/rules": RULES,
    }
    tree = write_files(tmp_path_factory.mktemp("work") / "tree", files)
    outputs = ("--patch", "demo.patch", "--bug-report", "mail", "--junit", "junit.xml")
    with empty_cache(warm_cache) as cache:
        audited = Audited(tree, cache)
        document = audited.run("audit", "tree", "--check", "--json", *outputs, status=1).json
        audited.result = document["components"]["demo"]
        yield audited


def test_an_audit_advises_as_policy_does(audited):
    result = audited.result
    assert {each["name"]: (each["verdict"], each["action"]) for each in result["entries"]} == {
        "architecture-is-64-bit": ("guard", "keep"),
        "bc": ("needed", "move"),
        "dpkg-dev": ("guard", "keep"),
        "ed": ("needed", "move"),
        "make": ("in-base", "remove"),
        "numactl": ("unused", "remove"),
        "perl": ("in-base", "keep"),
        "xxd": ("generator", "keep"),
    }
    assert (result["unused"], result["in_base"]) == (["numactl"], ["make", "perl"])
    assert result["build_depends"] == sorted(result["witnesses"]) == ["bc", "ed"]
    assert "data.hex.shipped" in result["left_alone"]["xxd"]
    builds = {build["kind"]["type"]: build["outcome"] for build in result["builds"]}
    assert builds == dict.fromkeys(("binary", "any", "all"), "confirmed")


def test_idle_work_for_the_manual_is_no_lack_of_the_arch_only_build(tmp_path, new_cache):
    control = re.sub(r"(?s)Build-Depends:.*xxd\n", "Build-Depends-Indep: bc\n", CONTROL)
    rules = RULES[: RULES.index("binary-arch:")] + (
        "manual:\n\tif test -x /usr/bin/bc; then mkdir $@ && cp logo notes $@/; fi\n"
        "binary-arch: manual\n\ttouch program\n\t$(call package,demo,program)\n"
        "binary-indep: manual\n\tcp manual/logo logo.gz\n\t$(call package,demo-doc,logo.gz)\n"
    )
    debian = {"debian/changelog": CHANGELOG, "debian/control": control, "debian/rules": rules}
    audited = Audited(
        write_files(tmp_path / "tree", {"logo": "1", "notes": "2", **debian}), new_cache()
    )
    result = audited.run("audit", "tree", "--check", "--json").json["components"]["demo"]
    assert [(each["name"], each["action"]) for each in result["entries"]] == [("bc", "keep")]


def test_an_audits_patch_mends_control_and_its_template(audited, tmp_path):
    tree = shutil.copytree(audited.tree, tmp_path / "tree")
    subprocess.run(["patch", "-p1", "-i", audited.file("demo.patch")], cwd=tree, check=True)
    assert [(tree / "debian" / n).read_text() for n in ("control", "control.in")] == [MENDED] * 2


def test_an_audit_writes_the_tree_that_it_was_given(audited):
    tree = shutil.copytree(audited.tree, audited.file("copy"))
    assert "Drop numactl" in audited.run("audit", "copy", "--write").stdout
    assert (tree / "debian/control").read_text() == MENDED
    assert audited.run("why", "copy", "bc", "--json").json["current"] is False


def test_a_bug_report_has_the_version_the_evidence_and_the_patch(audited):
    mail = audited.file("mail").read_text()
    assert mail.startswith("To: submit@bugs.debian.org\nSubject: demo: incomplete Build-Depends\n")
    assert "Source: demo\nVersion: 1.0\nSeverity: important\nTags: patch\n" in mail
    assert "without it in the arch-only build, the build fails" in " ".join(mail.split())
    assert mail.endswith(audited.file("demo.patch").read_text())
    assert str(audited.cache) not in mail


def test_junit_fails_each_entry_that_should_change(audited):
    top = ElementTree.parse(audited.file("junit.xml")).getroot()
    assert (top.get("tests"), top.get("failures")) == ("11", "4")
    assert "drop numactl" in [failure.get("message") for failure in top.iter("failure")]


def test_a_first_answer_is_unproved_and_does_not_hide_a_proof(audited):
    result = audited.run("audit", "tree", "--quick", "--json").json["components"]["demo"]
    assert (result["unused"], result["patch"], result["witnesses"]) == ([], "", {})
    assert [e["name"] for e in result["entries"] if e["verdict"] == "likely-unused"] == ["numactl"]
    assert [build["outcome"] for build in result["builds"]] == ["built", "not-tried", "not-tried"]
    answer = audited.run("why", "demo", "ed", "--json").json
    assert (answer["verdict"], answer["witness"]["kind"]) == ("needed", "fails")


def test_an_audit_of_one_entry_leaves_the_rest_undecided(audited):
    options = ("--only", "numactl", "--full-build-only", "--json")
    result = audited.run("audit", "tree", *options).json["components"]["demo"]
    assert [e["name"] for e in result["entries"] if e["action"] != "keep"] == ["numactl"]
    assert "bc" in result["undecided"]
    said = audited.run("audit", "tree", "--only", "perl", "--full-build-only").stdout
    assert "needs no change" not in said
    assert "not everything was tried" in said
    assert "mean 'numactl'" in audited.run("audit", "tree", "--only", "numact", status=2).stderr


def test_a_batch_of_audits_goes_on_after_a_failure(audited):
    shutil.copytree(audited.tree, audited.file("broken"))
    audited.file("broken/debian/changelog").write_text("")
    done = audited.run(
        "audit", "broken", "tree", "--patch", "patches", "--report", "page", status=2
    )
    assert "no version is given" in audited.file("page").read_text()
    assert done.stdout.splitlines()[-1].split()[:3] == ["demo", "1.0", "8"]
    assert "changelog:1: no version" in done.stderr
    assert [path.name for path in audited.file("patches").iterdir()] == ["demo.patch"]


def test_a_folder_of_mails_keeps_the_users_own_files(audited):
    own = write_files(audited.file("mails"), {"demo.txt": "my notes"})
    audited.run("audit", "tree", "--bug-report", own)
    assert sorted(path.name for path in own.iterdir()) == ["demo.1.txt", "demo.txt"]
    # With nothing to change, the earlier mail is out of date.
    audited.run("audit", "tree", "--only", "perl", "--full-build-only", "--bug-report", own)
    assert {path.name: path.read_text() for path in own.iterdir()} == {"demo.txt": "my notes"}


def test_derive_audits_a_folder_that_has_debian(audited):
    result = audited.run("derive", "./tree", "--json").json["components"]["demo"]
    assert result["entries"] == audited.result["entries"]


def test_a_shell_opens_in_an_audited_source(audited):
    done = audited.run("shell", "src:demo", "--", "sh", "-c", "xxd -p data; pwd")
    assert done.stdout.split() == ["610a", "/build/reproducible-path/demo-1.0"]

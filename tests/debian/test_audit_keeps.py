"""What an audit must not drop, although this build gives the same packages without it."""

from types import SimpleNamespace

import pytest
from support.cli import rocstack, write_files
from support.source_packages import PLAIN_RULES, source_package

from rocstack.debian.audit.branches import Branches, Mention
from rocstack.debian.audit.policy import tests_with_build_depends as builddeps_tests
from rocstack.debian.audit.upstream import conditional_lines
from rocstack.debian.build_root import BuildRoot
from rocstack.debian.control_file import ControlFile
from rocstack.debian.packaging_files import read_tree_packaging, rules_in
from rocstack.distro.inventory import Inventory, Usage

OUT = "debian/tmp/usr/share/demo"
OPTIONAL_HEADER = """\
#if __has_include(<numa.h>)
#include <numa.h>
#else
#include "vendor/compat.h"
#endif
int main(void) { return 0; }
"""


def verdicts(dsc, cache, *options):
    done = rocstack("audit", dsc, "--json", *options, env={"ROCSTACK_CACHE_DIR": cache})
    return {entry["name"]: entry for entry in done.json["components"]["demo"]["entries"]}


def test_entries_stay_for_other_builds_and_against_a_bundled_copy(tmp_path, new_cache):
    files = {
        "build.sh": f'test ! -e "$HOME"\ntest ! -e /usr/bin/fakeroot\ncc -o {OUT}/demo demo.c',
        "demo.c": OPTIONAL_HEADER,
        "vendor/compat.h": "int numa_available(void);\n",
        "debian/more.mk": "ifeq ($(DEB_HOST_ARCH),s390x)\nHEX := $(shell xxd demo.c)\nendif\n",
        "sub/CMakeLists.txt": 'if(CMAKE_SYSTEM_PROCESSOR MATCHES "^arm")\n'
        "  find_program(M4 m4 REQUIRED)\nendif()\nfind_program(EDITOR ed)\n",
    }
    rules = PLAIN_RULES.replace("clean:", "include debian/more.mk\n# No ed.\nclean:")
    fields = {"Build-Depends": "bc [!s390x] | pv [s390x], ed, libnuma-dev, m4, xxd"}
    found = verdicts(source_package(tmp_path, fields, files, rules=rules), new_cache())
    assert {name: entry["verdict"] for name, entry in found.items()} == {
        "bc": "for-other-builds",
        "ed": "unused",
        "libnuma-dev": "bundled",
        "m4": "for-other-builds",
        "xxd": "for-other-builds",
    }
    assert found["bc"]["advised"]["text"] == "bc [!s390x] | pv [s390x]"
    assert "is compiled: vendor/compat.h" in found["libnuma-dev"]["reason"]
    assert "names xxd in a branch" in found["xxd"]["reason"]


def test_entries_stay_for_an_owner_under_fakeroot_and_for_an_autopkgtest(tmp_path, new_cache):
    rules = PLAIN_RULES.replace("--root-owner-group ", "").replace(
        "\tdpkg-gencontrol", f"\t! command -v bc || chgrp games {OUT}\n\tdpkg-gencontrol"
    )
    files = {"debian/tests/control": "Test-Command: ed -V\nDepends: @, @builddeps@\n"}
    fields = {"Build-Depends": "bc, ed", "Rules-Requires-Root": "binary-targets"}
    found = verdicts(source_package(tmp_path, fields, files, rules=rules), new_cache())
    assert (found["bc"]["verdict"], found["ed"]["verdict"]) == ("needed", "for-tests")
    assert "DEBIAN/owners" in found["bc"]["reason"]


@pytest.mark.parametrize(
    ("rules", "mention"),
    [
        ("a:\n\tif [ $(DEB_HOST_ARCH) = arm64 ]; then tool; fi", Mention("tool", True)),
        (
            "ifeq ($(DEB_HOST_ARCH),amd64)\nelse\nA = /usr/bin/tool\nendif",
            Mention("/usr/bin/tool", True),
        ),
        (
            "ifneq ($(DEB_HOST_ARCH_OS),linux)\nA = -DWITH_DEMO=ON\nendif",
            Mention("WITH_DEMO", True),
        ),
        ("ifdef SELDOM\nA = $(shell pkgconf --libs \\\n  demo-2)\nendif", Mention("demo-2", False)),
        ("update:\n\thelper --all", Mention("helper", False)),
        ("a:\n\talias-name", Mention("alias-name", False)),
        ("ifdef DEB_HOST_ARCH\nendif\na:\n\tran", None),
        ("# tool\na:\n\tcommand -v tool || cp debian/tool my-tool $(tool_dir) # tool", None),
        ("A = -DWITH_DEMO=OFF\nb:\n\tstaying", None),
    ],
)
def test_a_package_is_found_by_each_kind_of_word_that_the_rules_have_for_it(rules, mention):
    programs = {"tool": "libdemo-dev", "ran": "libdemo-dev", "helper": "pulled", "staying": "kept"}
    owners = {f"/usr/bin/{name}": package for name, package in programs.items()}
    owners["/usr/lib/pkgconfig/demo-2.pc"] = "libdemo-dev"
    spec = SimpleNamespace(plan=SimpleNamespace(debs={}))
    reference = SimpleNamespace(spec=spec, usage=Usage({}, {}, [], [], {}))
    branches = Branches(None, reference, [rules], ["/usr/bin/ran"])
    branches._inventory = Inventory(
        {"/usr/bin/alias-name": "tool"},
        owners,
        {name: [name] for name in programs.values()},
        {"libdemo-dev": ["pulled", "kept"]},
    )
    assert branches.mention_of(["libdemo-dev"], ["kept"]) == mention


@pytest.mark.parametrize(
    "text",
    [
        "if(A)\nno\nelseif(CMAKE_SIZEOF_VOID_P EQUAL 4)\nif(B)\nendif()\nyes\nendif()\nno",
        "no\nif host_machine.cpu_family() == 'x86'\nelse\nyes\nendif\nno",
        "case $host_cpu in\n# no\narm*) yes;;\nesac\nno",
        'if test "$host_cpu" = arm; then yes; fi\nno',
        "ifeq ($(ARCH),arm)\nyes\nendif\nifdef B\nno\nendif",
    ],
)
def test_the_branches_on_the_architecture_in_upstreams_build_files_are_found(text):
    found = " ".join(conditional_lines(text))
    assert "yes" in found and "no" not in found.split()


def test_the_rules_are_read_with_what_they_include_and_run(tmp_path):
    files = {
        "debian/control": "",
        "debian/rules": "-include $(CURDIR)/debian/rules.$(ARCH)\n\tdebian/gen debian/postinst",
        "debian/rules.arm64": "include mk/upstream.mk",
        "debian/gen": "#!/bin/sh",
        "debian/postinst": "#!/bin/sh postinst",
        "mk/upstream.mk": "deep",
    }
    texts = rules_in(read_tree_packaging(write_files(tmp_path, files), "demo"))
    assert texts[1:] == ["include mk/upstream.mk", "#!/bin/sh", "deep"]


@pytest.mark.parametrize(
    ("field", "tests", "has"),
    [
        ("autopkgtest-pkg-perl", "", True),
        ("autopkgtest-pkg-python", "# @builddeps@\nDepends: @", False),
        ("autopkgtest", "Depends: @,\n @builddeps@", True),
    ],
)
def test_generated_autopkgtests_get_the_build_dependencies_too(field, tests, has):
    files = {"debian/control": f"Source: demo\nTestsuite: {field}", "debian/tests/control": tests}
    assert bool(builddeps_tests(files)) == has


@pytest.mark.parametrize(
    ("dpkg", "field", "fakeroot"),
    [
        ("1.22.22", "", False),
        ("1.22.22", "Rules-Requires-Root: binary-targets", True),
        ("1.22.22", "Rules-Requires-Root: dpkg/target-subcommand", True),
        ("1.22.12", "", True),
        ("1.22.6ubuntu6", "Rules-Requires-Root: no", True),
    ],
)
def test_fakeroot_is_added_where_sbuild_adds_it(dpkg, field, fakeroot):
    base = SimpleNamespace(packages={"dpkg": dpkg}, architecture="amd64")
    assert BuildRoot.of(None, ControlFile(f"Source: demo\n{field}"), base).fakeroot == fakeroot

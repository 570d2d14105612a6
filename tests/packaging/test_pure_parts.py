import itertools
from pathlib import Path

import pytest
from debian.debian_support import Version

from rocstack.model.layout import place
from rocstack.model.parts import Parts, split, with_folders
from rocstack.model.stack import Component, Container, DebianNames, GitSource, GpuSupport, Stack
from rocstack.packaging import versions
from rocstack.packaging.release import Release
from rocstack.packaging.sdk.check import _errors
from rocstack.prefixes.selection import applied, selecting
from rocstack.store.builds import StoredBuild
from rocstack.util.errors import InputError

FILE = "file 644 0"
LIBRARY = {"usr/lib/liba.so.1": FILE, "usr/lib/liba.so": "link liba.so.1", "usr/include/a.h": FILE}


def listing(entries):
    return dict.fromkeys(with_folders(entries), "dir") | entries


def release(commit, epoch, targets):
    component = Component("demo", "7.2", GitSource("url", commit), gpu=GpuSupport())
    stack = Stack("test", Container("c", "debian", "trixie"), {}, gpu=targets)
    build = StoredBuild(Path("key"), {"epoch": epoch, "digest": "d" * 32})
    return Release(component, stack, build, Parts(()), (), (), ())


def test_what_a_program_needs_to_run_stays_in_the_runtime_part():
    needed = {
        "usr/lib/libplugin.so": FILE,
        "usr/lib/libbare.so": "link libbare.so.3",
        "usr/lib/clang/17/include/stddef.h": FILE,
        "usr/lib/clang/17/lib/libclang_rt.a": FILE,
    }
    parts = split(listing(LIBRARY | needed), "/usr", ["libbare.so"], DebianNames())
    assert parts.dev == with_folders(["usr/lib/liba.so", "usr/include/a.h"])
    assert parts.runtime == with_folders(["usr/lib/liba.so.1", *needed])


def test_some_components_stay_whole():
    headers = {"usr/include/a.h": FILE, "usr/share/doc/a/LICENSE": FILE}
    assert not split(listing(headers), "/usr", [], DebianNames()).dev
    assert not split(listing(LIBRARY), "/usr", [], DebianNames(dev=("a-dev",))).dev


def test_a_version_carries_the_revision_and_the_targets():
    older = release("f" * 40, 86400, ("gfx90a:xnack-", "gfx942"))
    expected = "7.2+rocstack.git197001020000.ffffffff.gfx90a.xnackoff.gfx942.dddddddd"
    assert str(older.version) == expected
    assert Version(str(release("0" * 40, 90000, ()).version)) > Version(expected)


@pytest.mark.parametrize("label", ["99999999.0", "ffffffff.0", "git209901010000.ffffffff.0"])
def test_a_count_outranks_any_label_and_is_found_again(label, tmp_path):
    ninth = versions.Version("1.0", "00000000.0", 9)
    ordered = [
        versions.Version("1.0", label),
        ninth,
        ninth.following(),
        versions.Version("1.1", "0"),
    ]
    assert all(Version(str(a)) < Version(str(b)) for a, b in itertools.pairwise(ordered))
    (tmp_path / "old").mkdir()
    for each in ordered:
        (tmp_path / f"old/a_{each}_all.deb").touch()
        (tmp_path / f"a-{each.upstream}-{each.rpm_release}.noarch.rpm").touch()
    found = [ninth.highest_in(tmp_path, "a", kind)[0].count for kind in ("deb", "rpm", "tar")]
    assert found == [10, 10, 0]


def test_absolute_links_follow_their_targets_into_the_prefix():
    links = {"usr/bin/a": "link /usr/lib/liba.so.1", "usr/bin/b": "link /usr/bin/clang-17"}
    placed = place({"a": ("/usr", listing(LIBRARY | links))})
    assert placed["bin/a"].what == "link ../lib/liba.so.1"
    assert placed["bin/b"].what == "link /usr/bin/clang-17"


def test_no_component_writes_through_the_link_of_another():
    linked = listing({"usr/lib": "link /tmp"})
    with pytest.raises(InputError, match="both install lib"):
        place({"a": ("/usr", linked), "b": ("/usr", listing(LIBRARY))})


def test_selecting_a_prefix_takes_back_the_last_one():
    start = {"PATH": "/usr/bin", "PYTHONPATH": "/mine"}
    run_env = {"HIP_PLATFORM": "nvidia", "PYTHONPATH": "${PREFIX}/py"}
    first = applied(start, selecting("a", "/p/a", ["bin", "lib"], run_env, start, ["/p"]))
    assert first["LD_LIBRARY_PATH"] == "/p/a/lib"
    assert first["PYTHONPATH"] == "/p/a/py:/mine"
    second = applied(first, selecting("b", "/p/b", ["bin"], {}, first, ["/p"]))
    assert second == start | {"PATH": "/p/b/bin:/usr/bin", "ROCSTACK_PREFIX": "b"}


def test_cmakes_warnings_and_their_call_stacks_do_not_hide_its_error():
    warning = "CMake Warning at a.cmake:1 (set):\n  Old.\nCall Stack (most recent call first):\n"
    warning += "  b.cmake:2 (include)\nThis warning is for project developers.\n\n"
    error = ["CMake Error at c.cmake:3 (message):", "  Could NOT find OpenMP_CXX"]
    assert _errors(warning * 9 + "\n".join(error)) == error

"""Auditing source packages, with real roots and dpkg-buildpackage."""

import gzip
from pathlib import Path

import pytest
from support.cli import rocstack
from support.source_packages import DH_RULES, PLAIN_RULES, TESTING_RULES, source_package, write_deb

from rocstack.debian.dsc import find_in_index, read_dsc
from rocstack.diagnosis.harness_output import passed_tests, skip_notices
from rocstack.util.errors import InputError

OUT = "debian/tmp/usr/share/demo"


@pytest.fixture
def audit(tmp_path, new_cache):
    cache = new_cache()

    def run(*arguments, status=0):
        command = ("derive", *arguments, "--container", "debian-trixie")
        return rocstack(*command, env={"ROCSTACK_CACHE_DIR": cache}, status=status)

    def derive(fields, files=None, **options):
        dsc = source_package(tmp_path, fields, files, **options)
        return run(dsc, "--json").json["components"]["demo"]

    derive.run = run
    return derive


def test_entries_keep_their_form(audit):
    result = audit(
        {
            "Build-Depends": "no-such-tool | xxd (>= 2:8), ed, libnuma1, "
            "not-here [hurd-any], not-now <cross>",
            "Build-Depends-Indep": "numactl [linux-any]",
            "Build-Conflicts": "bc",
        },
        {
            "build.sh": f"""
            test -z "$DESTDIR$PREFIX"
            echo a | xxd > {OUT}/hex
            cp /usr/lib/*/libnuma.so.1 {OUT}/
            if [ -x /usr/bin/numactl ]; then touch {OUT}/numa; fi
            """
        },
        depends="dash (>= 0.5), sed | ed",
    )
    assert result["unused"] == ["ed"]
    assert result["witnesses"]["no-such-tool"]["kind"] == "fails"
    assert result["build_depends"] == ["no-such-tool", "numactl"]
    # numactl pulls libnuma1 in, but perhaps not on other architectures.
    assert result["implied"] == ["libnuma1"]
    assert result["control_fields"] == result["recommended"] == {"Build-Depends": result["control"]}
    assert result["control"] == (
        "no-such-tool | xxd (>= 2:8), libnuma1, not-here [hurd-any], not-now <cross>, "
        "numactl [linux-any]"
    )
    assert sorted(result["left_alone"]) == ["libnuma1", "not-here", "not-now"]
    assert [build["outcome"] for build in result["builds"]] == ["confirmed"] * 2 + ["not-tried"]
    assert result["depends"] == ["dash", "sed"]
    assert result["comparison"] == "bit-for-bit"
    assert "would not build on a daemon" in result["checks"][-1]["message"]


def test_a_conflict_decides_between_alternatives(audit):
    fields = {"Build-Depends": "bc | ed", "Build-Conflicts": "bc"}
    result = audit(fields, {"build.sh": "test ! -e /usr/bin/bc\ned --version"})
    assert result["control"] == "bc | ed"
    assert "ed" in result["versions"]


def test_only_the_first_alternative_is_installed_as_on_a_build_daemon(audit):
    # The base has sed, with which apt would be content.
    result = audit({"Build-Depends": "ed | sed, perl:any"}, {"build.sh": "ed --version"})
    assert ("ed" in result["versions"], result["added"], result["checks"]) == (True, [], [])


def test_tests_run_only_where_they_touch_what_is_absent_and_a_search_is_no_use(audit, tmp_path):
    fields = {"Build-Depends": "bc, libnuma-dev <!nocheck>, xxd <!nodoc>"}
    manual = f"ifeq (,$(filter nodoc,$(DEB_BUILD_OPTIONS)))\n\txxd build.sh > {OUT}/doc\nendif\n"
    files = {
        "build.sh": f"echo 1 | bc > {OUT}/sum",
        "check.sh": "test -e /usr/include/numa.h || true; echo ok 1 - the test",
    }
    result = audit(fields, files, rules=TESTING_RULES.replace("endif\n", f"endif\n{manual}"))
    assert result["unused"] == ["libnuma-dev"]
    assert "ok 1" not in Path(result["witnesses"]["bc"]["log"]).read_text()
    assert "its tests ran only in the full build" in result["builds"][-1]["detail"]


def test_a_tool_that_steadies_the_packages_stays_though_the_repeats_run_no_tests(audit):
    draw = "od -An -N1 -tu1 /dev/urandom | awk '{print $1 < 128}'"
    script = f"if command -v bc; then echo 1; else {draw}; fi | tail -n 1 > {OUT}/word"
    files = {"build.sh": script, "check.sh": "echo ok 1 - the test"}
    assert audit({"Build-Depends": "bc"}, files, rules=TESTING_RULES)["unused"] == []


def test_a_tool_that_steadies_only_the_arch_only_build_stays(audit):
    draw = "od -An -N1 -tu1 /dev/urandom | awk '{print $1 < 128}'"
    script = f"""
        if test -x /usr/bin/bc || test -x /usr/bin/ed; then echo 1; else {draw}; fi > {OUT}/word
        if test -x /usr/bin/bc; then echo 1 | bc; fi
    """
    fields = {"Build-Depends": "ed", "Build-Depends-Indep": "bc [linux-any]"}
    assert "ed" not in audit(fields, {"build.sh": script})["unused"]


def test_what_tests_skip_without_is_marked_nocheck(audit):
    result = audit(
        {"Build-Depends": "bc, ed, libnuma-dev, xxd, zlib1g-dev <!nocheck>"},
        {
            "build.sh": f"""
            echo a | xxd > {OUT}/hex
            # Built whether or not tests will run, and with nothing left to load.
            cc -o numa-test numa-test.c || true
            command -v ed || true
            """,
            "numa-test.c": "#include <numa.h>\nint main(void) { return 0; }\n",
            "check.sh": """
            if command -v bc; then test "$(echo 1 + 1 | bc)" = 2; fi
            if [ -x numa-test ]; then ./numa-test; fi
            """,
        },
        rules=TESTING_RULES,
    )
    assert result["control"] == "bc <!nocheck>, libnuma-dev <!nocheck>, xxd"
    assert result["profiles"] == {"nocheck": ["bc", "libnuma-dev"]}
    assert result["unused"] == ["ed", "zlib1g-dev"]
    assert "no longer use /usr/bin/bc" in result["witnesses"]["bc"]["evidence"]
    assert result["witnesses"]["bc"]["cause"] == "named"
    assert "not run: numa-test" in result["witnesses"]["libnuma-dev"]["evidence"]


def test_an_entry_for_tests_that_cannot_run_here_is_not_unused(audit):
    result = audit(
        {"Build-Depends": "bc <!nocheck>, ed"},
        {"check.sh": "if [ -e /dev/kfd ]; then echo 1 | bc; fi; echo ok 1 - on the CPU"},
        rules=TESTING_RULES,
    )
    assert (result["control"], result["unused"]) == ("bc <!nocheck>", ["ed"])
    assert [check["check"] for check in result["checks"]] == ["tests-skipped"]


def test_documentation_is_marked_nodoc_and_a_wrong_mark_goes(audit):
    manual = f"ifeq (,$(filter nodoc,$(DEB_BUILD_OPTIONS)))\n\techo 1 | bc > {OUT}/manual\nendif\n"
    result = audit(
        {"Build-Depends": "bc, xxd <!stage1 !nodoc>"},
        {"build.sh": f"xxd build.sh > {OUT}/hex"},
        rules=PLAIN_RULES.replace("build.sh\n", f"build.sh\n{manual}"),
    )
    assert result["control"] == "bc <!nodoc>, xxd"
    assert [entry["action"] for entry in result["entries"]] == ["mark", "unmark"]
    assert "under stage1, the build fails" in result["entries"][1]["why_changed"]


def test_an_entry_that_keeps_a_build_offline_stays_under_every_profile(audit):
    fetch = "bc -v || echo 'I/O error : Attempt to load network entity a.dtd'"
    files = {"build.sh": fetch, "check.sh": ""}
    result = audit({"Build-Depends": "bc"}, files, rules=TESTING_RULES)
    assert (result["control"], result["patch"]) == ("bc", "")
    assert "without it the build tries the network" in result["entries"][0]["reason"]
    assert not result["witnesses"]["bc"]["skips_tests"]


def test_profiles_variables_and_extra_packages_reach_every_build(tmp_path, new_cache):
    script = f'test "$DEB_BUILD_PROFILES $WORD" = "stage1 it\'s"\ncp /usr/share/marks/own {OUT}'
    fields = {"Build-Depends": "own, ed, no-such-package <!stage1>"}
    done = rocstack(
        *("audit", source_package(tmp_path, fields, {"build.sh": script}), "--json"),
        *("--profile", "stage1", "--env", "WORD=it's"),
        *("--extra-package", write_deb(tmp_path / "own.deb", "own", "1")),
        env={"ROCSTACK_CACHE_DIR": new_cache()},
    )
    result = done.json["components"]["demo"]
    assert "/usr/share/marks/own" in result["witnesses"]["own"]["evidence"]
    # A plain build may need it.
    assert (result["undecided"], result["unused"], result["patch"]) == (["ed"], [], "")


def test_debhelper_entries_act_by_being_named(audit):
    # One package, debhelper, provides the first three.
    entries = "debhelper-compat (= 11), dh-sequence-installinitramfs, debhelper, bc"
    result = audit(
        {"Build-Depends": entries},
        {
            "Makefile": "all:\n\ttouch hook\ncheck:\n\techo 1 | bc\n",
            "debian/install": "hook usr/share/initramfs-tools/hooks\n",
        },
        rules=DH_RULES,
    )
    assert result["control"] == entries.replace("debhelper, bc", "bc <!nocheck>")
    assert result["implied"] == ["debhelper"]
    assert "compat" in result["witnesses"]["debhelper-compat"]["evidence"]
    assert "/demo/DEBIAN/" in result["witnesses"]["dh-sequence-installinitramfs"]["evidence"]


def test_extra_and_missing_entries_are_added_but_not_optional_ones(audit, tmp_path):
    optional = f"pv --version > {OUT}/pv || true\n"
    dsc = source_package(tmp_path, {}, {"build.sh": optional + "echo 1 | bc\nxxd build.sh"})
    result = audit.run(dsc, "--candidates", "bc,ed", "--json").json["components"]["demo"]
    assert result["control_fields"] == {"Build-Depends": "bc, xxd"}
    assert (result["added"], result["unused"]) == (["xxd"], ["ed"])
    assert "+Build-Depends: bc, xxd\n" in result["patch"]
    assert len(result["builds"]) == 1


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("Source: demo", "Source: ../demo", 2, "Source field"),
        ("Version: 1.0", "Version: $(id)", 6, "Version field"),
        ("ed", "ed (> one)", 3, "not a package relation"),
        (" demo_1.0.tar.gz", " ../demo_1.0.tar.gz", 7, "plain file name"),
        ("Checksums-Sha256", "Checksums-Sha1", 1, "Checksums-Sha256"),
    ],
)
def test_a_bad_dsc_is_located(tmp_path, old, new, line, message):
    dsc = source_package(tmp_path, {"Build-Depends": "ed"})
    dsc.write_text(dsc.read_text().replace(old, new, 1))
    with pytest.raises(InputError) as raised:
        read_dsc(dsc)
    assert message in f"{raised.value.message} {raised.value.hint}"
    assert raised.value.location.line == line


def test_a_signed_dsc_reads_like_a_plain_one(tmp_path):
    plain = read_dsc(dsc := source_package(tmp_path, {"Build-Depends": "ed"}))
    head = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n"
    tail = "\n-----BEGIN PGP SIGNATURE-----\nVersion: 9\n\nabcd\n-----END PGP SIGNATURE-----\n"
    dsc.write_text(head + dsc.read_text() + tail, newline="\r\n")
    assert read_dsc(dsc) == plain


def test_damaged_missing_and_foreign_sources(audit, tmp_path):
    dsc = source_package(tmp_path, {"Architecture": "hurd-i386"})
    assert "does not build on" in audit.run(dsc, status=2).stderr
    (tmp_path / "demo_1.0.tar.gz").write_text("something else")
    result = audit.run(dsc, "--json", status=1).json
    assert result["components"]["demo"]["failure"]["kind"] == "checksum"
    (tmp_path / "demo_1.0.tar.gz").unlink()
    assert "demo_1.0.tar.gz is missing" in audit.run(dsc, status=2).stderr
    for content in (b"", bytes(range(256)), b"-----BEGIN PGP SIGNED MESSAGE-----\n"):
        dsc.write_bytes(content)
        assert "Source field" in audit.run(dsc, status=2).stderr


def test_the_newest_source_is_found_by_name(tmp_path):
    def stanza(name, version, more=""):
        return (
            f"Package: {name}\nBinary: lib{name}1\nVersion: {version}\nDirectory: pool/{name}\n"
            f"Checksums-Sha256:\n {'a' * 64} 1 {name}_{version}.dsc\n{more}"
        )

    stanzas = [stanza("demo", "1.9"), stanza("demo", "1.10"), stanza("demo2", "3")]
    stanzas.append(stanza("demo", "2", "Extra-Source-Only: yes\n"))
    (index := tmp_path / "Sources.gz").write_bytes(gzip.compress("\n".join(stanzas).encode()))
    assert find_in_index([index], "demo", "here") == ("pool/demo/demo_1.10.dsc", "a" * 64)
    for name, hint in {"libdemo1": "its source is 'demo'", "demmo": "mean 'demo'"}.items():
        with pytest.raises(InputError) as raised:
            find_in_index([index], name, "here")
        assert hint in raised.value.hint


@pytest.mark.parametrize(
    ("log", "passed", "skips"),
    [
        ("# TOTAL: 3\n# PASS:  3\n# SKIP:  0", 3, 0),
        ("# PASS:  2\n# SKIP:  1", 2, 1),
        ("1/2 Test #1: a ....   Passed    0.01 sec\n2/2 Test #2: b ...***Skipped   0.00 sec", 1, 1),
        ("Ok:                 4\nSkipped:            0", 4, 0),
        ("t/pod.t .. skipped: no Test::Pod\nFiles=2, Tests=7,  0 wallclock secs", 7, 1),
        ("Ran 5 tests in 0.1s\n\nOK (skipped=2)", 3, 1),
        ("===== 6 passed, 1 skipped in 0.1s =====", 6, 1),
        ("ok 1 - a\nok 2 # SKIP no bc\nnot ok 3", 1, 1),
    ],
)
def test_passed_and_skipped_tests_are_read_from_each_harness(log, passed, skips):
    lines = log.splitlines()
    assert (passed_tests(lines), len(skip_notices(lines))) == (passed, skips)

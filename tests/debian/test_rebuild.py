"""`rocstack rebuild`, on real roots with tiny source trees."""

import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from support.cli import rocstack, write_files
from support.needs import require_program
from support.source_packages import CHANGELOG, source_package, write_deb

from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.sandbox.protocol import Job, Mount
from rocstack.util.reporter import Reporter

RULES = """\
#!/usr/bin/make -f
clean:
binary:
\tmkdir -p debian/tmp/DEBIAN debian/tmp/usr/share/marks
\tsh -e build.sh > debian/tmp/usr/share/marks/{name}
\tdpkg-gencontrol
\tdpkg-deb --root-owner-group --build debian/tmp ..
"""


@pytest.fixture
def tree(tmp_path):
    """A source whose one binary holds the output of `script`, as /usr/share/marks/NAME."""

    def write(name, script, depends="", version="1.0", binary="Architecture: all"):
        files = {
            "build.sh": f"cd /usr/share/marks 2>/dev/null || true\n{script}\n",
            "debian/changelog": CHANGELOG.replace("demo (1.0)", f"{name} ({version})"),
            "debian/control": f"Source: {name}\nMaintainer: rocstack <rocstack@localhost>\n"
            f"Rules-Requires-Root: no\nBuild-Depends: {depends}\n\n"
            f"Package: {name}\n{binary}\nDescription: A test\n",
            "debian/source/format": "3.0 (native)\n",
            "debian/rules": RULES.format(name=name),
        }
        return write_files(tmp_path / name, files)

    return write


@pytest.fixture
def rebuild(tmp_path, new_cache, monkeypatch):
    monkeypatch.setenv("ROCSTACK_CACHE_DIR", str(cache := new_cache()))
    for variable in ("DEB_BUILD_OPTIONS", "DEB_BUILD_PROFILES"):
        monkeypatch.delenv(variable, raising=False)

    def run(*arguments, status=0):
        arguments += ("--output", tmp_path / "repo", "--json")
        return rocstack("rebuild", *arguments, status=status).json

    run.workspace = Workspace(Settings(cache_dir=cache), Reporter())
    return run


def statuses(found):
    return {name: each["status"] for name, each in found["components"].items()}


def test_a_chain_is_built_against_fresh_packages_and_installs_with_apt(
    rebuild, tree, tmp_path, trixie
):
    roots = rebuild.workspace.roots(trixie)
    targets = [
        tree("app", "cat bc hostname", "bc"),
        tree("after", "true", "broken"),
        tree("broken", 'echo it broke >&2; mkdir -p "$HOME/.cache"'),
        # The archive has a higher version of the one, and the base the same of the other.
        tree("bc", "echo fresh", version="0.1"),
    ]
    extra = write_deb(tmp_path / "debs/a.deb", "hostname", roots.base.packages["hostname"], "own")
    write_deb(tmp_path / "debs/older.deb", "hostname", "0.1")
    write_deb(tmp_path / "debs/foreign.deb", "hostname", "99", architecture="m68k")
    found = rebuild(*targets, "--extra-package", extra.parent, status=1)
    assert statuses(found) == {
        "bc": "built",
        "broken": "failed",
        "after": "skipped",
        "app": "built",
    }
    with open(found["components"]["broken"]["log"]) as log:
        assert "it broke" in log.read()
    assert "HOME does not exist" in found["components"]["broken"]["failure"]["notes"][-1]
    assert "it broke" in rocstack("shell", "broken", "--failed", "--", "cat", "build.sh").stdout
    repo, app = tmp_path / "repo", found["components"]["app"]
    assert found["packages"] == [f"{repo}/bc_0.1_all.deb", f"{repo}/app_1.0_all.deb"]
    assert app["against"] == ["bc", "hostname"]
    script = """
        cd /repo
        sed -n '/^Checksums-Sha256/,/^F/s/^ \\(.*\\) .* /\\1  /p' app_*.changes | sha256sum -c
        echo 'deb [trusted=yes] file:/repo ./' > /tmp/own.list
        apt="apt-get -qq -oDir::Etc::sourcelist=/tmp/own.list -oDir::Etc::sourceparts=-"
        $apt -oAPT::Sandbox::User=root update; $apt -oAPT::Sandbox::User=root install app
        cat /usr/share/marks/app"""
    with rebuild.workspace.sandbox.open(roots.base.root, [Mount(repo, "/repo")]) as session:
        outcome = session.run(Job(["sh", "-ec", script], admin=True))
    assert outcome.stdout.endswith("fresh\nown"), outcome.stderr
    assert ".buildinfo: OK" in outcome.stdout

    again = rebuild(targets[0], targets[3], "--extra-package", extra)
    assert statuses(again) == {"bc": "cached", "app": "cached"}
    # The version stays the same.
    tree("bc", "echo changed", version="0.1")
    changed = rebuild(targets[0], targets[3], "--extra-package", extra)
    assert statuses(changed) == {"bc": "built", "app": "built"}


def test_a_cycle_is_entered_by_a_profile_and_an_interrupted_run_goes_on(rebuild, tree, tmp_path):
    first = 'test "$DEB_BUILD_PROFILES" = stage1 && echo egg || cat hen'
    targets = [tree("egg", first, "hen <!stage1>"), tree("hen", "echo hen; cat egg", "egg")]
    refused = rebuild(*targets, "--break-cycles", "archive", status=1)["components"]["egg"]
    assert "the archive's binaries let none go first" in refused["failure"]["message"]
    command = [sys.executable, "-m", "rocstack", "rebuild", *targets, "-o", tmp_path / "repo"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        next(line for line in child.stderr if "egg" in line and "built in" in line)
        child.send_signal(signal.SIGINT)
        assert "Traceback" not in child.stderr.read()
    assert (child.returncode, (tmp_path / "repo").exists()) == (130, False)
    found = rebuild(*targets)
    assert statuses(found) == {"hen": "built", "egg": "built"}
    egg = found["components"]["egg"]
    assert (egg["first_stage"]["profiles"], egg["against"]) == (["stage1"], ["hen"])
    with open(egg["buildinfo"]) as buildinfo:
        assert " hen (= 1.0)" in (text := buildinfo.read())
    assert "stage1" not in text


def test_reverse_reports_only_what_the_new_package_breaks(rebuild, tree, tmp_path):
    new = write_deb(tmp_path / "new.deb", "bc", "0.1")
    among = [tree("uses", "command -v bc", "bc"), tree("rotten", "false", "bc, no-such-package")]
    among = [word for each in (*among, tree("other", "false")) for word in ("--among", each)]
    found = rebuild("--reverse", "--extra-package", new, *among, status=1)
    assert statuses(found) == {"uses": "failed", "rotten": "skipped"}
    assert (found["regressions"], found["broken_before"]) == (["uses"], ["rotten"])


def test_reverse_takes_in_what_needs_a_package_that_the_upload_drops(rebuild, tree):
    # The archive's bc builds dc too.
    among = [tree("builds", "", "dc"), tree("runs", "", binary="Architecture: all\nDepends: dc")]
    found = rebuild(tree("bc", ""), "--reverse", "--among", among[0], "--among", among[1], status=1)
    assert sorted(found["regressions"]) == ["builds", "runs"]
    for name in found["regressions"]:
        assert "dc, which bc no longer builds" in found["components"][name]["failure"]["message"]


def test_an_upload_has_its_version_source_log_and_checks(rebuild, tree, tmp_path):
    require_program("git")
    script = 'test "$WORD $ROCM_TARGET_ARCH_FIXED ${DEB_BUILD_OPTIONS#* }" = "a gfx90c terse"'
    own = write_files(tree("numactl", script), {".env": "secret", ".gitignore": ".env"})
    subprocess.run(["git", "init", "--quiet", own], check=True)
    found = rebuild(
        *(own, tree("foreign", "false", binary="Architecture: m68k"), "--suffix", "+own1"),
        *("--env", "WORD=a", "--gpu", "gfx90c", "--build-options", "terse parallel=99"),
        *("--lintian", "--compare"),
        status=1,
    )
    assert statuses(found) == {"numactl": "built", "foreign": "skipped"}
    upload, stem = found["components"]["numactl"], f"{tmp_path}/repo/numactl_1.0+own1"
    assert found["packages"] == [f"{stem}_all.deb"]
    assert (upload["dsc"], upload["source_changes"]) == (f"{stem}.dsc", f"{stem}_source.changes")
    assert "1.0+own1.tar.xz" in Path(upload["source_changes"]).read_text()
    assert "dpkg-buildpackage" in Path(upload["build_log"]).read_text()
    with tarfile.open(f"{stem}.tar.xz") as source:
        assert {Path(name).name for name in source.getnames()} & {".env", "rules"} == {"rules"}
    assert "E: numactl: no-copyright-file" in upload["lintian"]
    differences = upload["differences"]
    assert differences["files"]["added"] == ["numactl: /usr/share/marks/numactl"]
    assert differences["sonames"] == {"added": [], "removed": ["libnuma.so.1"]}
    assert any(s.startswith("libnuma: numa_available") for s in differences["symbols"]["removed"])
    assert "libnuma-dev: libnuma1 (= this version)" in differences["depends"]["removed"]


def test_a_dsc_is_passed_on_as_it_is_and_a_binnmu_has_no_source(rebuild, tmp_path):
    fields = {"Build-Conflicts": "dpkg:m68k", "Build-Conflicts-Indep": "dpkg"}
    dsc = source_package(tmp_path, fields)
    plain = rebuild(dsc, "--arch-only")["components"]["demo"]
    assert Path(plain["dsc"]).read_bytes() == dsc.read_bytes()
    assert "Architecture: source\n" in Path(plain["source_changes"]).read_text()
    again = rebuild(dsc, "--binnmu", "2")["components"]["demo"]
    assert (again["version"], again["dsc"]) == ("1.0+b2", None)
    assert "Source: demo (1.0)\n" in Path(again["changes"]).read_text()


def test_no_file_of_the_users_is_replaced(rebuild, tree, tmp_path):
    repo = write_files(tmp_path / "repo", {"Packages": "mine"})
    assert "not written by rocstack" in rebuild(tree("bc", ""), status=2)["error"]["message"]
    own = (repo / "Packages").rename(repo / "bc_1.0_all.deb")
    assert "would be replaced" in rebuild(tmp_path / "bc", status=2)["error"]["message"]
    assert (list(repo.iterdir()), own.read_text()) == ([own], "mine")


def test_bad_input_is_refused_before_anything_is_built(rebuild, tree, tmp_path):
    def refusal(*arguments):
        return rebuild(*arguments, status=2)["error"]["message"]

    good, deb = tree("good", "true"), write_deb(tmp_path / "a.deb", "aa", "1", architecture="m68k")
    assert "is for m68k" in refusal(good, "--extra-package", deb)
    deb.write_bytes(deb.read_bytes()[:-9])
    assert "cut short" in refusal(good, "--extra-package", deb)
    assert "--suffix cannot be" in refusal(good, "--suffix", "-1; id")
    assert "only 'Architecture: all' packages" in refusal(good, "--arch-only")
    copy = good.rename(tmp_path / "copy")
    assert "both the source package good" in refusal(copy, tree("good", "true"))
    assert not (tmp_path / "repo").exists()

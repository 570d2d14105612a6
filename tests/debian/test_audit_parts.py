"""The parts of an audit that need no root."""

import email
import subprocess
import tarfile
from types import SimpleNamespace

import pytest
from support.cli import rocstack, write_files
from support.needs import require
from support.source_packages import BINARY, CHANGELOG

from rocstack.debian import gpu_targets
from rocstack.debian.audit import source_watch
from rocstack.debian.audit.bug_report import bug_report
from rocstack.debian.audit.omissions import only_looked_for, telling, unmatched
from rocstack.debian.audit.patch import Line, diff, edited
from rocstack.debian.audit.trial_guide import VerdictsSoFar
from rocstack.debian.dsc import read_tree
from rocstack.debian.targets import open_source, parse_target
from rocstack.derive.experiment import Verdict
from rocstack.distro.inventory import Usage
from rocstack.model.audit import Audit, AuditChoices, AuditedEntry, Listing
from rocstack.model.derivation import Witness
from rocstack.model.relations import Relation, parse_relations
from rocstack.util.errors import InputError


def tree_with(folder, source="Source: demo\n", version="1.0"):
    control = f"{source}\n{BINARY.format(depends='dash')}"
    changelog = CHANGELOG.replace("(1.0)", f"({version})")
    return write_files(folder, {"debian/control": control, "debian/changelog": changelog})


def test_a_target_is_a_path_only_where_there_is_a_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tree_with(write_files(tmp_path, {"DEMO.DSC": "", "cjson/README": ""}) / "demo")
    assert parse_target("cjson") == "cjson"
    found = [parse_target(text).resolve() for text in ("DEMO.DSC", "demo", "demo/debian")]
    assert found == [tmp_path / name for name in ("DEMO.DSC", "demo", "demo")]
    for text, error in {"./cjson": "no debian/control", "a.dsc": "there is no"}.items():
        with pytest.raises(InputError, match=error):
            parse_target(text)


def test_a_tree_is_read_despite_a_byte_order_mark_and_spaces(tmp_path):
    dsc = read_tree(tree_with(tmp_path, "\ufeffSource: demo\nBuild-Depends : bc,\n# x\n ed,\n"))
    assert (dsc.name, dsc.version, dsc.architectures) == ("demo", "1.0", ("any",))
    assert dsc.relations["Build-Depends"] == parse_relations("bc, ed")


def test_a_checkout_of_debian_alone_takes_the_tarball_beside_it(tmp_path):
    tree = tree_with(tmp_path / "demo", version="1:2.0-1")
    with pytest.raises(InputError, match=r"no demo_2\.0\.orig\.tar"):
        open_source(None, None, tree, tmp_path / "first")
    tarfile.open(tmp_path / "demo_2.0.orig.tar.gz", "w:gz").close()
    source = open_source(None, None, tree, tmp_path / "second")
    names = ["demo_2.0-1.debian.tar.xz", "demo_2.0.orig.tar.gz", "package.dsc"]
    assert sorted(path.name for path in source.folder.iterdir()) == names


@pytest.mark.parametrize(
    ("rules", "narrowed"),
    [
        ('-DAMDGPU_TARGETS="gfx803;gfx90a:xnack-;gfx1100"', '-DAMDGPU_TARGETS="gfx90c;gfx942"'),
        ("ARCHS = gfx900 \\\n\tgfx906\n", "ARCHS = gfx90c gfx942\n"),
        (r"-DGPU_TARGETS=gfx900\;gfx906 -DX", r"-DGPU_TARGETS=gfx90c\;gfx942 -DX"),
        ("-DGPU_TARGETS=gfx900", r"-DGPU_TARGETS=gfx90c\;gfx942"),
        ("rm lib/gfx900.dat", "rm lib/gfx900.dat"),
    ],
)
def test_gpu_targets_replace_those_of_debian_rules(rules, narrowed):
    assert gpu_targets.rules_for(rules, ["gfx90c", "gfx942"]) == narrowed
    assert gpu_targets.takes_targets(rules) == (rules != narrowed)


@pytest.mark.parametrize(
    ("reference", "trial", "not_run"),
    [
        ("/tmp/go-build123/b001/a.test", "/tmp/go-build4567890/b001/a.test", ""),
        ("/tmp/tmp.Ab3", "/tmp/tmp.xYz12", ""),
        ("/tmp/go1/b1/a.test /tmp/go1/b2/b.test", "/tmp/go2/b1/b.test", "/tmp/go1/b1/a.test"),
        ("/build/t/check-a", "/tmp/tmp.abcdefg", "/build/t/check-a"),
    ],
)
def test_test_programs_are_matched_despite_temporary_names(reference, trial, not_run):
    assert unmatched({*reference.split()}, {*trial.split()}) == not_run.split()


@pytest.mark.tools
def test_files_that_a_build_makes_anew_are_told_from_those_it_copies(tmp_path):
    names = ["in-place", "twin", "staged-twin", "copied", "installed", "idle"]
    tree = write_files(tmp_path / "tree", {name: name for name in names})
    build = """
        sleep 0.1; mkdir -p obj debian/tmp
        printf in-place > in-place; printf twin > obj/a; printf staged-twin > debian/tmp/b
        sed '' copied > obj/c; sed '' installed > debian/tmp/d
    """
    script = f"{source_watch.BEFORE}{build}{source_watch.AFTER} > ../log"
    script = script.replace(source_watch.NOTES, "../notes")
    subprocess.run(["sh", "-ec", script], cwd=tree, check=True)
    require((tree / "copied").stat().st_atime, "a file system with access times")
    written = source_watch.written_files(tmp_path / "log")
    assert written == {"copied": "copied", **dict.fromkeys(names[:3], "made anew")}


def test_header_folders_and_python_metadata_show_no_use():
    files = ["/usr/include/c++/14", "/usr/lib/python3/x-1.dist-info/METADATA", "/usr/include/a.h"]
    assert telling(files) == ["/usr/include/a.h"]


def test_a_patch_covers_a_file_without_a_last_line_break():
    files = {"debian/control": "Source: demo\nBuild-Depends: aa, bb"}
    patch = diff(files, edited(files, [(Line("Build-Depends", Relation.on("bb")), None)]))
    assert patch.endswith("+Build-Depends: aa\n\\ No newline at end of file\n")


@pytest.mark.parametrize(
    ("marked", "unmarked"),
    [("aa <!p>", "aa"), ("aa <!p !q>", "aa <!q>"), ("aa <!p> <q> | bb <!q>", "aa | bb <!q>")],
)
def test_a_disproved_mark_goes_and_others_stay(marked, unmarked):
    assert str(parse_relations(marked)[0].despite_profile("p")) == unmarked


@pytest.mark.tools
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cjson --write", "needs a source tree"),
        ("cjson --quick --check", "proves nothing"),
        ("cjson at --patch -", "need a folder"),
    ],
)
def test_audit_refuses_options_that_cannot_work_before_it_builds(arguments, message):
    assert message in rocstack("audit", *arguments.split(), status=2).stderr


@pytest.mark.parametrize(
    ("advised", "subject", "severity"),
    [
        ([None], "please drop aa from Build-Depends", "minor"),
        (["aa <!nodoc>"], "please change aa to aa <!nodoc> in Build-Depends", "wishlist"),
        (["aa <!nodoc>"] * 2, "please add build profiles", "wishlist"),
        (["aa <!nodoc>", None], "please drop unused Build-Depends and add build profiles", "minor"),
    ],
)
def test_a_mail_has_the_subject_and_the_severity_of_its_changes(advised, subject, severity):
    old = Listing("Build-Depends", "aa")
    entries = [
        AuditedEntry("aa", "used", "", old, new and Listing(old.field, new)) for new in advised
    ]
    derivation = SimpleNamespace(container="debian-sid", witnesses={}, checks=[])
    audit = Audit("demo", "1", "amd64", "demo", AuditChoices(), derivation, entries, [], "")
    mail = email.message_from_string(bug_report(audit))
    assert (mail["To"], mail["Subject"]) == ("submit@bugs.debian.org", f"demo: {subject}")
    assert mail.get_payload().startswith(f"Source: demo\nVersion: 1\nSeverity: {severity}\n")


def test_an_unfinished_audit_tells_what_its_trials_have_shown():
    so_far = VerdictsSoFar(SimpleNamespace(candidates=dict.fromkeys(["aa", "bb", "cc", "dd"])))
    fails = Verdict(Witness("fails", "bb: not found"))
    for kept, verdict in [("cc", fails), ("bb cc dd", Verdict()), ("cc dd", fails)]:
        so_far.noted(frozenset(kept.split()), verdict)
    assert [line.partition(";")[0] for line in so_far.lines()] == [
        "so far: bb is needed: bb: not found",
        "so far: the build can do without aa",
        "not tried yet: cc, dd",
    ]


@pytest.mark.parametrize(
    ("files", "users", "is_idle"),
    [
        ("/usr/bin/idle /usr/lib/pkgconfig/a.pc /usr/include/a.h", "2", True),
        ("/usr/include/a.h", "3", False),
        ("/usr/bin/idle /usr/bin/ran", "2", False),
        ("/usr/share/a/data", "2", False),
    ],
)
def test_a_search_for_a_package_is_told_from_its_use(files, users, is_idle):
    usage = Usage({}, {"aa": users}, ["compile", "build"], [], {})
    reference = SimpleNamespace(usage=usage, programs={"build": ["/usr/bin/ran"]})
    assert only_looked_for(reference, ["aa"], files.split()) == is_idle

"""The schedule of a rebuild, with a stand-in for apt and for the builds."""

from pathlib import Path

import pytest

from rocstack.debian.control_file import ControlFile
from rocstack.debian.dsc import Dsc
from rocstack.debian.rebuild.chain import Chain, Upload
from rocstack.debian.rebuild.declared import declared_stanzas, laid_over
from rocstack.debian.rebuild.reverse import rebuild_dependents
from rocstack.distro.archive.source_packages import BuildMode
from rocstack.distro.archive.sources_index import source_graph
from rocstack.distro.plan import Unsatisfiable
from rocstack.model.extra_package import ExtraPackage
from rocstack.model.relations import parse_relations
from rocstack.util.errors import BuildError, InputError, MachineError, RocstackError


def package(name, version="1"):
    return ExtraPackage(name, version, Path(), "", "")


def declare(name, depends="", binary="", mode=None):
    dsc = Dsc(name, "1", ("any",), {}, {"Build-Depends": parse_relations(depends)})
    control = f"Source: {name}\n\nPackage: {name}\nArchitecture: any\n{binary}"
    return declared_stanzas(dsc, ControlFile(control), mode or BuildMode())


class Builds:
    """Each source builds the binary of its name, and `makes` more. `runs` has every build."""

    def __init__(self, sources, archive=(), fails=None, makes=None, pulls=None):
        declared = [declare(name, *each.split(";")) for name, each in sources.items()]
        binaries = laid_over({}, [binary for _, some in declared for binary in some])
        self.graph = source_graph([source for source, _ in declared], BuildMode(), binaries)
        self.archive, self.runs = set(archive), []
        self.fails, self.makes, self.pulls = fails or {}, makes or {}, pulls or {}

    def wanted(self, name, mode):
        graph = source_graph(self.graph.sources.values(), mode, self.graph.binaries)
        return graph.installed(name) | set(self.pulls.get(name, ()))

    def from_archive(self, name, mode, offered):
        left = self.wanted(name, mode) - {each.name for each in offered}
        if left - self.archive:
            raise Unsatisfiable(f"no {left - self.archive}")
        return left

    def build(self, name, mode, offered):
        fresh = sorted(self.wanted(name, mode) & {each.name for each in offered})
        self.runs.append(" ".join([name, *(f"<{p}>" for p in sorted(mode.profiles)), *fresh]))
        if error := self.fails.get(self.runs[-1]):
            raise error
        made = [package(each) for each in (name, *self.makes.get(name, ()))]
        return Upload("1", made, [], Path(), fresh, ran=True)

    def side_by_side(self, names, work):
        results = {}
        for name in names:
            try:
                results[name] = work(name)
            except RocstackError as error:
                results[name] = error
        return results

    def statuses(self, cycles="auto"):
        self.outcomes = Chain(self.graph, self, cycles).run()
        return {name: outcome.status for name, outcome in self.outcomes.items()}


def test_depends_and_provides_in_debian_control_order_sources_that_no_index_has():
    builds = Builds(
        {
            "aa": "api",
            "bb": ";Provides: api (= ${binary:Version})\nDepends: ${misc:Depends},\n# no\n cc",
            "cc": "",
        }
    )
    builds.statuses()
    assert builds.runs == ["bb", "cc", "aa bb cc"]


def test_a_source_waits_for_what_only_a_build_turns_out_to_offer():
    builds = Builds({"aa": "hidden", "bb": "cc", "cc": "", "dd": "never"}, makes={"bb": ["hidden"]})
    assert builds.statuses() == {"cc": "built", "bb": "built", "aa": "built", "dd": "failed"}
    assert builds.outcomes["dd"].failure.kind == "missing-dependency"


def test_the_archive_s_copy_of_a_target_is_not_taken_where_only_apt_sees_the_need():
    builds = Builds({"aa": "", "zz": ""}, archive=["zz"], pulls={"aa": ["zz"]})
    builds.statuses()
    assert builds.runs == ["zz", "aa zz"]


@pytest.mark.parametrize("broken", [{"fails": {"aa": BuildError("no")}}, {"pulls": {"aa": ["x"]}}])
def test_a_failure_skips_its_dependents_though_the_archive_has_its_binaries(broken):
    builds = Builds({"aa": "", "bb": "aa", "cc": "bb", "dd": ""}, archive=["aa", "bb"], **broken)
    assert builds.statuses() == {"aa": "failed", "dd": "built", "bb": "skipped", "cc": "skipped"}
    assert builds.outcomes["cc"].reason == "it needs bb, which did not build"


@pytest.mark.parametrize(
    ("entry", "archive", "cycles", "runs"),
    [
        ("aa <!stage1>", [], "auto", ["bb <stage1>", "aa bb", "bb aa"]),
        ("aa <!stage1>", ["aa", "bb"], "auto", ["bb <stage1>", "aa bb", "bb aa"]),
        ("aa <!stage1>", ["aa", "bb"], "archive", ["aa", "bb aa", "aa bb"]),
        ("aa", ["aa"], "auto", ["bb", "aa bb", "bb aa"]),
        ("aa", ["bb"], "auto", ["aa", "bb aa", "aa bb"]),
    ],
)
def test_a_cycle_is_entered_by_a_first_stage_that_is_built_again(entry, archive, cycles, runs):
    builds = Builds({"aa": "bb", "bb": entry, "after": "bb"}, archive)
    assert set(builds.statuses(cycles).values()) == {"built"}
    assert [run for run in builds.runs if run != "after bb"] == runs
    final = max(n for n, run in enumerate(builds.runs) if run.startswith("bb"))
    assert builds.runs.index("after bb") > final


@pytest.mark.parametrize(
    ("bb", "archive", "cycles"),
    [
        ("aa", [], "auto"),
        ("aa", ["aa"], "profile"),
        ("aa <!stage1>", [], "archive"),
        ("aa <!stage1>;Build-Profiles: <!stage1>", [], "auto"),
    ],
)
def test_a_cycle_with_no_way_in_fails_with_its_entries(bb, archive, cycles):
    builds = Builds({"aa": "bb", "bb": bb, "after": "bb"}, archive)
    assert builds.statuses(cycles) == {"aa": "failed", "bb": "failed", "after": "skipped"}
    assert "aa -> bb  Build-Depends: bb" in builds.outcomes["aa"].failure.evidence
    assert builds.runs == []


def test_a_source_that_needs_itself_takes_the_archive_s_copy_or_else_a_profile():
    for archive, runs in [(["aa"], ["aa"]), ([], ["aa <nocheck>", "aa aa"])]:
        builds = Builds({"aa": "aa <!nocheck>"}, archive)
        assert (builds.statuses(), builds.runs) == ({"aa": "built"}, runs)


def test_a_first_stage_is_never_the_result():
    builds = Builds({"aa": "bb", "bb": "aa <!stage1>"}, fails={"aa bb": BuildError("no")})
    assert builds.statuses() == {"aa": "failed", "bb": "skipped"}
    assert builds.outcomes["bb"].upload is None


def test_a_cycle_that_takes_two_first_stages():
    builds = Builds({"aa": "bb, cc", "bb": "aa, cc", "cc": "aa, bb"}, archive=["aa", "bb", "cc"])
    builds.statuses()
    assert builds.runs == ["aa", "bb aa", "cc aa bb", "aa bb cc", "bb aa cc"]


def test_only_what_built_before_and_fails_now_is_a_regression():
    no, away = BuildError("no"), MachineError("404", kind="network")
    builds = Builds(
        dict.fromkeys(["broken", "fine", "old", "slow", "unserved"], "new")
        | {"next": "new, broken"},
        archive=["new", "broken"],
        fails={"broken new": no, "old new": no, "old": no, "unserved new": away}
        | {"slow new": BuildError("late", kind="timeout")},
    )
    found = rebuild_dependents(builds.graph, builds, [package("new")], builds.graph.sources)
    assert (found.regressions, found.broken_before) == (["broken"], ["old"])
    assert found.untested == ["slow", "unserved"]
    assert [name for name, each in found.outcomes.items() if each.status == "failed"] == ["broken"]
    assert found.outcomes["next"].status == "built"


def test_a_source_with_nothing_to_build_is_bad_input():
    with pytest.raises(InputError, match="no binary package to build under nodoc"):
        declare("aa", "", "Build-Profiles: <!nodoc>", BuildMode(profiles=frozenset({"nodoc"})))

"""The rules that tell a cause from chance, on builds whose outcomes are scripted."""

import itertools
import random

import pytest
from support.cli import write_files

from rocstack.compare import Output
from rocstack.derive.experiment import Experiment, Sample
from rocstack.diagnosis.cause import cause_of
from rocstack.store.outputs import list_tree

REMOVED = {"bc": ["/usr/bin/bc"]}
RACE = "!make: *** [Makefile:7: race] Error 1"


class ScriptedBench:
    """Each outcome is the text of the one installed file, or after "!" the log of a failure."""

    def __init__(self, folder, trials, controls, cpu_seconds=0.1):
        self._folder, self._cpu_seconds = folder, cpu_seconds
        self._outcomes = {"trial": iter(trials), "control": iter(controls)}
        self.runs = []

    def trial(self):
        return self._sample("trial")

    def control(self):
        return self._sample("control")

    def output(self, text):
        tree = self._folder / text.encode().hex()
        if not tree.exists():
            write_files(tree, {"file": text})
        return Output(tree, list_tree(tree))

    def _sample(self, kind):
        self.runs.append(kind)
        outcome = next(self._outcomes[kind])
        if not outcome.startswith("!"):
            return Sample(self._cpu_seconds, "log", self.output(outcome))
        status = 127 if outcome.endswith("not found") else 2
        return Sample(self._cpu_seconds, "log", cause=cause_of([outcome[1:]], status, REMOVED))


@pytest.fixture
def judge(tmp_path):
    def run(trials, controls=None, **keys):
        bench = ScriptedBench(tmp_path, trials, controls or itertools.repeat("full"), **keys)
        return Experiment(bench, bench.output("full"), REMOVED, []).verdict(), bench.runs

    return run


def test_one_trial_with_the_same_output_settles_it(judge):
    verdict, runs = judge(["full"])
    assert verdict.suffices and runs == ["trial"]


def test_an_error_that_names_the_removed_program_needs_no_repeat(judge):
    verdict, runs = judge(["!sh: 1: bc: not found"])
    assert (verdict.witness.kind, verdict.witness.cause, runs) == ("fails", "named", ["trial"])


@pytest.mark.parametrize(("outcome", "kind"), [(RACE, "fails"), ("lesser", "changes-output")])
def test_a_nameless_effect_is_a_witness_once_it_has_repeated_beside_controls(judge, outcome, kind):
    verdict, runs = judge(itertools.repeat(outcome))
    assert (verdict.witness.kind, verdict.witness.cause) == (kind, "repeated")
    assert runs == ["trial", "control"] * 6


def test_a_costly_build_is_repeated_and_controlled_once(judge):
    verdict, runs = judge(itertools.repeat("lesser"), cpu_seconds=600)
    assert verdict.witness and runs == ["trial", "control", "trial"]


def test_a_failure_that_does_not_come_back_is_flakiness_and_no_witness(judge):
    verdict, _ = judge([RACE, RACE, RACE, "full"])
    assert verdict.suffices and "race" in verdict.flaky


def test_a_failure_that_controls_have_too_leaves_the_entry_undecided(judge):
    verdict, _ = judge(itertools.repeat(RACE), itertools.cycle(["full", RACE]))
    assert verdict.undecided and not verdict.witness and verdict.flaky


def test_a_costly_flaky_build_is_undecided_and_not_needed(judge):
    verdict, _ = judge(itertools.repeat("lesser"), itertools.repeat(RACE), cpu_seconds=600)
    assert verdict.undecided and not verdict.witness


def test_a_real_change_is_found_in_a_flaky_build(judge):
    verdict, _ = judge(itertools.cycle([RACE, "lesser"]), itertools.cycle(["full", "full", RACE]))
    assert verdict.witness.kind == "changes-output" and verdict.flaky


def test_an_output_that_a_control_gives_too_is_a_race_and_no_witness(judge):
    verdict, _ = judge(itertools.repeat("other"), ["full", "full", "full", "other"])
    assert verdict.suffices and list(verdict.varying) == ["/file"]


@pytest.mark.parametrize("other", ["other", RACE])
def test_a_coin_gives_no_witness_in_two_hundred_experiments(judge, other):
    coin = random.Random(1)
    tosses = iter(lambda: coin.choice(["full", other]), None)
    assert not any(judge(tosses, tosses)[0].witness for _ in range(200))

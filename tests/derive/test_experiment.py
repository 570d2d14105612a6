"""The rules that tell a cause from chance, on builds whose outcomes are scripted."""

import itertools
import random

import pytest
from support.cli import write_files

from rocstack.compare import Output
from rocstack.derive.experiment import Experiment, Question, Sample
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

    def trial(self, rerun):
        return self._sample("trial")

    def control(self, rerun):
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
            return Sample(self._cpu_seconds, "log", "anew", self.output(outcome))
        status = 127 if outcome.endswith("not found") else 2
        return Sample(
            self._cpu_seconds, "log", "anew", cause=cause_of([outcome[1:]], status, REMOVED)
        )


@pytest.fixture
def judge(tmp_path):
    def run(trials, controls=None, cpu_seconds=0.1, first="full", shared=(), **asked):
        bench = ScriptedBench(tmp_path, trials, controls or itertools.repeat(first), cpu_seconds)
        question = Question("demo", bench.output(first), REMOVED, **asked)
        return Experiment(bench, question, [*shared]).verdict(), bench.runs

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


def test_an_effect_that_was_proved_before_a_drop_needs_no_second_proof(judge):
    proved = [judge(itertools.repeat("lesser"))[0].effect]
    assert judge(["lesser"], proved=proved)[0].witness.cause == "repeated"
    assert len(judge(itertools.repeat(RACE), proved=proved)[1]) == 12


def test_a_slow_build_needs_as_many_samples_as_a_quick_one(judge):
    verdict, runs = judge(itertools.repeat("lesser"), cpu_seconds=50, allowance=600)
    assert verdict.witness and runs == ["trial", "control"] * 6


def test_a_build_that_is_too_slow_for_that_is_undecided_after_one_control(judge):
    verdict, runs = judge(itertools.repeat("lesser"), cpu_seconds=100, allowance=600)
    assert "differs: /file" in verdict.undecided and verdict.is_cut_short
    assert runs == ["trial", "control"]


@pytest.mark.parametrize(("rerun", "controls"), [("anew", 1), ("replayed", 6)])
def test_another_trials_control_counts_only_if_it_ran_the_same_anew(judge, rerun, controls):
    _, runs = judge(itertools.repeat(RACE), shared=[Sample(0.1, "log", rerun)] * 6)
    assert runs.count("control") == controls


def test_a_failure_that_comes_and_goes_with_the_entry_too_is_flakiness(judge):
    verdict, _ = judge([RACE, RACE, RACE, "full"], ["full"] * 9 + [RACE])
    assert verdict.suffices and "race" in verdict.flaky


@pytest.mark.parametrize("other", ["other", RACE])
def test_an_entry_that_makes_a_build_steady_stays(judge, other):
    verdict, _ = judge(["full"] * 11 + [other], agreeing=12)
    assert verdict.undecided.startswith("only without it do some builds go wrong")
    assert judge(["full"] * 12, agreeing=12)[0].suffices


@pytest.mark.parametrize(("base", "suffices"), [(100, True), (400, False), (100_000, False)])
def test_an_entry_that_moves_a_varying_number_stays(judge, base, suffices):
    dice = random.Random(1)

    def sizes(least):
        return iter(lambda: f"#define BUFFER {least + dice.randrange(256)}", None)

    for _ in range(10):
        verdict, _ = judge(sizes(base), sizes(100), first=next(sizes(100)), agreeing_if_varied=12)
        assert verdict.suffices == suffices and not verdict.witness


def test_a_failure_that_controls_have_too_leaves_the_entry_undecided(judge):
    verdict, _ = judge(itertools.repeat(RACE), itertools.cycle(["full", RACE]))
    assert verdict.undecided and not verdict.witness and verdict.flaky


def test_a_change_is_no_witness_while_no_control_passes(judge):
    verdict, _ = judge(itertools.repeat("lesser"), itertools.repeat(RACE))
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

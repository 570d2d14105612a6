from hypothesis import given
from hypothesis import strategies as st

from rocstack.derive.reduce import reduce

NAMES = list("abcdefg")
subsets = st.frozensets(st.sampled_from(NAMES))


@given(st.lists(subsets.filter(bool), max_size=5), subsets, subsets)
def test_result_meets_every_requirement_with_nothing_to_spare(requirements, guesses, late):
    def judge(kept):
        return next((need for need in requirements if not need & kept), None)

    witnesses = reduce(NAMES, judge, likely_unused=sorted(guesses), try_last=lambda *_: late)
    kept = frozenset(witnesses)
    assert judge(kept) is None
    assert all(witness == judge(kept - {name}) for name, witness in witnesses.items())
    assert None not in witnesses.values()


@given(st.frozensets(subsets, max_size=60), subsets)
def test_result_is_minimal_even_where_a_package_can_break_a_build(passing, guesses):
    passing |= {frozenset(NAMES)}
    kept = frozenset(
        reduce(NAMES, lambda s: None if s in passing else "no", likely_unused=sorted(guesses))
    )
    assert kept in passing
    assert not any(kept - {name} in passing for name in kept)


def test_a_good_guess_costs_one_trial_however_large():
    asked = set()

    def judge(kept):
        asked.add(kept)
        return None if "needed" in kept else "fails"

    spare = [f"spare{number}" for number in range(100)]
    assert reduce(["needed", *spare], judge, likely_unused=spare) == {"needed": "fails"}
    assert len(asked) == 2


def test_a_needed_entry_is_tried_again_only_when_no_other_can_go():
    asked = set()

    def judge(kept):
        asked.add(kept)
        return None if "needed" in kept else "fails"

    reduce(["needed", "early", "late"], judge, try_last=lambda kept, among: ["late"])
    assert {kept for kept in asked if "needed" not in kept} == {
        frozenset(["early", "late"]),
        frozenset(),
    }


def test_the_higher_score_goes_where_either_would_do():
    for loser, winner in ("ab", "ba"):
        result = reduce(
            "ab",
            lambda kept: None if kept else "fails",
            drop_first=lambda kept, name, loser=loser: name == loser,
        )
        assert list(result) == [winner]

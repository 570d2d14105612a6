from rocstack.derive.progress import TrialProgress
from rocstack.util.reporter import Reporter


def test_progress_names_the_entry_the_count_the_round_and_an_estimate():
    progress, shown = TrialProgress(Reporter(), "demo", 1, 30), []
    for entries, kept in [("abcd", "abc"), ("abc", "bc"), ("ab", "a")]:
        progress.start_round(entries)
        with progress.trial(frozenset(kept)) as (label, subject):
            shown.append(f"{subject}: {label}")
    assert shown[1] == "demo without a: trial 1 of 3, perhaps 30.0 s left"
    assert shown[2].startswith("demo without b: trial 1 of 2 in round 2, ")

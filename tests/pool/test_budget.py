import threading

from rocstack.pool.budget import Budget

GIB = 1 << 30


def test_builds_side_by_side_share_the_cores():
    budget = Budget(8, 64 * GIB)
    with (
        budget.building(),
        budget.building(),
        budget.claim(8, GIB) as first,
        budget.claim(8, GIB) as second,
    ):
        assert (first, second) == ((0, 1, 2, 3), (4, 5, 6, 7))
    with budget.building(), budget.claim(8, GIB) as alone:
        assert len(alone) == 8


def test_memory_limits_the_jobs_but_one_always_runs():
    with Budget(8, 6 * GIB).claim(8, 2 * GIB) as jobs:
        assert len(jobs) == 3
    with Budget(8, GIB).claim(8, 2 * GIB) as jobs:
        assert len(jobs) == 1


def test_claims_never_add_up_to_more_than_the_budget():
    budget, held, peaks = Budget(3, 64 * GIB), [], []

    def build():
        for _ in range(200):
            with budget.building(), budget.claim(2, GIB) as jobs:
                held.append(jobs)
                peaks.append([core for cores in list(held) for core in cores])
                held.remove(jobs)

    threads = [threading.Thread(target=build) for _ in range(5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(peaks) == 1000
    assert all(len(set(cores)) == len(cores) <= 3 for cores in peaks)

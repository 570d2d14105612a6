"""The pool's rules, with the tracer's messages written by hand and a clock that the test sets."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rocstack.pool.admission import Admission
from rocstack.pool.costs import Cost, Costs, Guess, identify
from rocstack.pool.pool import Pool
from rocstack.pool.share import Share, Shortage
from rocstack.store.cache import Cache

MIB = 1 << 20


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


class Step:
    """A traced step. `known` has the MiB that the command with each number took before."""

    def __init__(self, pool, cache, rank=0, known=(), guess=10):
        self.orders = []
        self.share = Share(rank, pool.cores, Guess(guess * MIB, 1))
        self.share.order = lambda word, number: self.orders.append((word, number))
        self.costs = Costs(cache, "demo", "trixie")
        for number, size in dict(known).items():
            self.costs.note(f"/src/{number}.o", Cost(size * MIB, 1))
        self._admission = Admission(pool, self.share, self.costs)
        pool.add(self.share)

    def say(self, *messages):
        self._admission.receive([message.encode() for message in messages])

    def ask(self, *numbers, kind="t", parent=0):
        self.say(*(f"A {n} {parent} {kind} /src\x1fcc\x1f{n}.c\x1f-o\x1f{n}.o" for n in numbers))

    def use(self, number, size, cpu=0):
        self.say(f"U {number} {size * MIB} {cpu * 10**6}")

    def end(self, *numbers):
        self.say(*(f"D {number} 0 0 0" for number in numbers))

    @property
    def running(self):
        return sorted(self.share.running)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def clock():
    return Clock()


def test_a_free_core_goes_to_the_longest_chain_at_once(cache, clock):
    pool = Pool(3, 9000 * MIB, clock)
    short, long = Step(pool, cache, rank=1), Step(pool, cache, rank=9)
    short.ask(1, 2, 3)
    long.ask(1, 2, 3)
    assert (short.running, long.running) == ([1, 2], [1])
    short.end(1, 2)
    assert (short.running, long.running) == ([], [1, 2, 3])
    clock.now = 5
    long.end(1)
    assert short.running == [3]
    assert (short.share.waited_seconds, long.share.core_seconds) == (5, 15)


def test_commands_are_admitted_by_what_they_took_and_a_large_one_is_not_starved(cache, clock):
    step = Step(Pool(8, 100 * MIB, clock), cache, known={1: 40, 2: 10, 3: 60, 4: 10})
    step.ask(1, 2, 3, 4)
    assert step.running == [1, 2]
    step.end(1)
    assert step.running == [2, 3, 4]


def test_unknown_commands_start_slowly_and_teach_the_guess(cache, clock):
    step = Step(Pool(64, 300 * MIB, clock), cache)
    step.ask(*range(1, 9))
    assert step.running == [1, 2, 3]
    step.use(1, 80)
    clock.now = 1
    step.say()
    assert (step.running, step.share.running[4].reserved) == ([1, 2, 3, 4], 80 * MIB)


def test_over_the_limit_the_youngest_runs_again_later(cache, clock):
    step = Step(Pool(8, 100 * MIB, clock), cache, known={1: 10, 2: 10, 3: 10})
    for number in (1, 2, 3):
        clock.now += 1
        step.ask(number)
        step.use(number, 40)
    assert step.orders[3:] == [("restart", 3)]
    step.say("X 3")
    assert step.orders[4:] == [("restart", 2)]
    step.say("E 2")
    assert (step.running, step.share.shortage) == ([1, 3], None)
    step.end(1)
    assert step.running == [2, 3]
    assert (step.share.restarts, step.costs.get("/src/1.o")) == (1, Cost(40 * MIB, 2))


def test_a_command_that_is_too_large_is_tried_and_named(cache, clock):
    step = Step(Pool(8, 100 * MIB, clock), cache, known={1: 500})
    step.ask(1)
    step.use(1, 120)
    assert step.share.shortage == Shortage("command", 120 * MIB, "cc 1.c")


def test_where_no_command_can_give_way_a_step_does(cache, clock):
    pool = Pool(8, 100 * MIB, clock)
    old = Step(pool, cache)
    clock.now = 1
    young = Step(pool, cache)
    young.use(0, 50)
    old.use(0, 70)
    assert (old.share.shortage, young.share.shortage.kind) == (None, "neighbours")
    old.use(0, 110)
    assert old.share.shortage.kind == "step"


def test_commands_that_wait_for_each_other_do_not_hang_one_core(cache, clock):
    step = Step(Pool(1, 9000 * MIB, clock), cache)
    step.ask(1, kind="g")
    step.ask(2, 3, parent=1)
    assert step.running == [1, 2]
    step.ask(4, kind="tp")
    assert step.running == [1, 2, 4]
    clock.now = 31
    step.say()
    assert step.running == [1, 2, 3, 4]
    step.end(1, 2, 3, 4)
    step.ask(5, 6, 7, kind="g")
    assert step.running == [5, 6]


def test_a_wrapper_leaves_its_core_and_its_memory_to_its_compile(cache, clock):
    step = Step(Pool(2, 1000 * MIB, clock), cache, guess=400)
    step.ask(1, 2, kind="g")
    step.ask(3, parent=1)
    step.ask(4, parent=2)
    assert step.running == [1, 2, 3, 4]


def test_a_pool_of_workers_counts_for_the_cores_that_it_keeps_busy(cache, clock):
    pool = Pool(4, 9000 * MIB, clock)
    workers, other = Step(pool, cache), Step(pool, cache)
    workers.ask(1, kind="g")
    clock.now = 1
    workers.use(1, 5, cpu=3)
    other.ask(1, 2)
    assert other.running == [1]


def test_steps_with_no_tracer_get_fair_shares_that_fit_the_memory():
    pool = Pool(8, 1000 * MIB)
    shares = [Share(0, 8, Guess(1, 1), memory_per_job=size * MIB) for size in (100, 300, 100)]
    with pool.building(), pool.building():
        for share in shares:
            pool.add(share)
        assert [share.cores(0) for share in shares] == [4, 2, 0]
        pool.remove(shares[0])
        assert shares[2].cores(0) == 4


def test_nonsense_from_a_build_is_ignored(cache, clock):
    step = Step(Pool(2, 9000 * MIB, clock), cache)
    step.say("", "A", "A 1 0 t /src", "U 9 1 1", "D 9 0 0 0", "E x", f"U 0 1 {10**400}")
    step.ask(1)
    assert step.running == [1]


def test_costs_outlast_a_run_and_a_change_of_flags(tmp_path):
    first = identify("/obj", ["/usr/bin/cc", "-O1", "-c", "../a.c", "-o", "x/../a.o"])
    assert first == identify("/obj", ["cc", "-O3", "-c", "../a.c", "-o", "/obj/a.o"])
    assert identify("/obj", ["cc", "conftest.c", "-o", "conftest"]).key is None
    runs = [Costs(Cache(tmp_path), "demo", "trixie") for _ in range(2)]
    for costs, key in zip(runs, "ab", strict=True):
        costs.note(key, Cost(7, 1))
        costs.save()
    later = Costs(Cache(tmp_path), "demo", "trixie")
    assert later.get("a") == later.get("b") == Cost(7, 1)


BUILDS = st.lists(st.lists(st.integers(1, 80), max_size=8), max_size=4)


@given(st.integers(1, 5), BUILDS, st.randoms())
def test_all_known_work_ends_within_the_cores_and_the_memory(cache, cores, builds, chance):
    pool, left = Pool(cores, 100 * MIB, Clock()), {}
    for sizes in builds:
        known = dict(enumerate(sizes, 1))
        left[Step(pool, cache, chance.randrange(3), known)] = known
    unasked = set(left)
    while left:
        for step in [step for step in left if step.share.started is not None]:
            if step in unasked:
                unasked.remove(step)
                step.ask(*left[step])
        running = [(step, number) for step in left for number in step.running]
        assert len(running) <= cores
        assert sum(left[step][number] for step, number in running) <= 100
        done = [step for step in left if not left[step] and step not in unasked]
        assert running or done or any(step.share.started is not None for step in unasked)
        if running:
            step, number = chance.choice(running)
            del left[step][number]
            step.end(number)
        for step in done:
            del left[step]
            pool.remove(step.share)

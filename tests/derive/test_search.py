"""The search against an executor that builds nothing, so it needs no root."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest
from support.cli import write_files

from rocstack.derive.reference import Reference
from rocstack.derive.search import Search
from rocstack.derive.subject import Subject, package_candidate
from rocstack.derive.trials import Trials
from rocstack.distro.inventory import Usage
from rocstack.distro.plan import Deb, Plan
from rocstack.execution.executor import Activity, Attempt, StepFailure
from rocstack.execution.spec import BuildSpec
from rocstack.model.recipe import Recipe, shell_step
from rocstack.model.relations import Relation
from rocstack.model.requirements import Requirements
from rocstack.store.cache import Cache
from rocstack.store.outputs import list_tree
from rocstack.store.results import Measures
from rocstack.tracing.reuse import NO_REUSE
from rocstack.util.errors import BuildError, disk_full
from rocstack.util.reporter import Reporter

RECIPE = Recipe(None, (shell_step("step 1", "./configure"), shell_step("step 2", "make")), {})


@dataclass(frozen=True)
class Demo:
    name: str = "demo"
    requirements: Requirements = Requirements()  # noqa: RUF009

    def requiring(self, requirements):
        return replace(self, requirements=requirements)


def spec_of(buildable):
    names = sorted(relation.name for relation in buildable.requirements.relations)
    plan = Plan({name: Deb(name, "1", name, 1, name) for name in names}, {})
    return BuildSpec("demo", "1", RECIPE, (), None, plan, {"package": dict.fromkeys(names, "1")})


class Imaginary:
    """An executor in which `outcome` maps the installed packages to an output or an error."""

    def __init__(self, outcome, chance=("/usr/bin/shuf",)):
        self.outcome, self.chance = outcome, chance
        self.requests = []

    def run(self, request, output, log):
        self.requests.append(request)
        log.write_text("")
        outcome = self.outcome(set(request.spec.plan.debs))
        if isinstance(outcome, BuildError):
            failure = StepFailure(outcome, 0, 127, [outcome.message])
            return Attempt(Measures(0), failure, activity=Activity(ran=frozenset(["a probe"])))
        listing = list_tree(write_files(output / "tree", {"file": outcome}))
        replayed = frozenset() if request.reuse == NO_REUSE else frozenset(["a compile"])
        activity = Activity(replayed=replayed, chance=self.chance)
        return Attempt(Measures(0), listing=listing, activity=activity)


@pytest.fixture
def search(tmp_path):
    def run(executor, declared, used, **keys):
        candidates = {name: package_candidate(Relation.on(name)) for name in declared}
        subject = Subject(Demo(), candidates, frozenset(declared))
        tree = write_files(tmp_path / "reference/tree", {"file": executor.outcome(set(declared))})
        files = {name: [f"/usr/bin/{name}"] for name in used}
        usage = Usage(files, {}, [], [], {name: [name] for name in declared})
        spec = spec_of(subject.keeping(declared))
        reference = Reference(spec, None, tree.parent, list_tree(tree), usage, True, {}, 1.0)
        trials = Trials(
            executor,
            Cache(tmp_path / "cache"),
            reference,
            (),
            lambda plan: False,
            tmp_path,
        )
        with ThreadPoolExecutor(2) as pool:
            return Search(subject, trials, spec_of, Reporter(), pool, 2).minimal(**keys)

    return run


def needs_m4_and_likes_bc(installed):
    if "m4" not in installed:
        return BuildError("sh: 1: m4: not found")
    return "with tables" if "bc" in installed else "plain"


def test_the_search_keeps_what_fails_or_changes_and_drops_the_rest(search):
    minimal = search(
        Imaginary(needs_m4_and_likes_bc), ["bc", "ed", "m4", "xxd"], ["bc", "ed", "m4"]
    )
    kinds = {name: witness.kind for name, witness in minimal.witnesses.items()}
    assert kinds == {"bc": "changes-output", "m4": "fails"}
    assert (minimal.confirmation, sorted(minimal.spec.plan.debs)) == ("replayed", ["bc", "m4"])


def test_tools_that_make_nothing_go_in_one_trial(search):
    executor = Imaginary(lambda installed: "the same", chance=())
    assert not search(executor, ["bc", "ed", "m4"], ["bc", "ed", "m4"]).kept
    assert [request.spec.plan.debs for request in executor.requests] == [{}, {}]


def test_a_wrong_guess_costs_one_build(search):
    executor = Imaginary(needs_m4_and_likes_bc)
    search(executor, ["bc", "ed", "m4"], ["bc", "ed", "m4"])
    assert [request.spec.plan.debs for request in executor.requests].count({}) == 1


def test_a_second_search_builds_nothing(search):
    first, second = Imaginary(needs_m4_and_likes_bc), Imaginary(needs_m4_and_likes_bc)
    found = [search(executor, ["ed", "m4"], ["ed", "m4"]) for executor in (first, second)]
    assert found[0] == found[1] and first.requests and not second.requests


def test_a_use_that_the_trace_missed_is_caught_by_the_confirmation(search):
    minimal = search(Imaginary(needs_m4_and_likes_bc), ["bc", "m4"], used=["m4"])
    assert set(minimal.witnesses) == {"bc", "m4"}


@pytest.mark.parametrize(("rebuild", "confirmation"), [(False, "none"), (True, "rebuilt")])
def test_a_list_that_loses_nothing_is_confirmed_only_on_request(search, rebuild, confirmation):
    minimal = search(Imaginary(needs_m4_and_likes_bc), ["m4"], ["m4"], rebuild=rebuild)
    assert minimal.confirmation == confirmation


@pytest.mark.parametrize(("chance", "builds"), [(["/usr/bin/shuf"], 12), ([], 1)])
def test_the_loss_of_a_tool_takes_twelve_builds_to_confirm_if_chance_had_a_say(
    search, chance, builds
):
    executor = Imaginary(needs_m4_and_likes_bc, chance)
    search(executor, ["ed", "m4", "xxd"], used=["ed", "m4"])
    fresh = [request for request in executor.requests if not request.purged_from]
    assert [sorted(request.spec.plan.debs) for request in fresh] == [["m4"]] * builds


def test_a_control_for_a_failure_runs_what_the_trial_ran_and_stops_after_that_step(search):
    executor = Imaginary(lambda installed: "whole" if installed else BuildError("it gave up"))
    assert search(executor, ["m4"], ["m4"]).witnesses["m4"].cause == "repeated"
    controls = [request for request in executor.requests if request.spec.plan.debs]
    assert [request.spec.recipe.steps for request in controls] == [RECIPE.steps[:1]] * 6
    assert {request.reuse.never for request in executor.requests[1:]} == {frozenset(["a probe"])}


def test_a_full_disk_ends_the_search_and_leaves_no_verdict(search, tmp_path):
    executor = Imaginary(lambda installed: "whole" if installed else disk_full())
    with pytest.raises(BuildError, match="disk is full"):
        search(executor, ["m4"], ["m4"])
    assert not list(tmp_path.glob("reference/trials/*.json"))

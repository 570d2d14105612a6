from rocstack.building.estimates import Estimate, RunEstimate, expectations, run_estimate
from rocstack.pool.pool import Pool

EDGES = {"compiler": [], "small": [], "library": ["compiler"], "new": ["small"]}
ESTIMATES = {
    "compiler": Estimate("measured", 30, 100, peak_memory=60, disk=500, output_bytes=100),
    "small": Estimate("measured", 5, 20, peak_memory=10, disk=50, output_bytes=10),
    "library": Estimate("manifest", 20, 80, peak_memory=40, disk=400),
    "new": Estimate("none"),
}


def test_a_chain_is_a_build_and_the_longest_that_waits_for_it():
    chains = {name: each.chain_seconds for name, each in expectations(EDGES, ESTIMATES, 4).items()}
    assert chains == {"compiler": 56, "library": 23, "small": 26, "new": 18}


def test_a_large_build_that_nothing_waits_for_leaves_the_cores_to_a_chain_of_small_ones():
    edges = {"large": [], "leaf": [], "head": [], "tail": ["head"]}
    estimates = dict.fromkeys(edges, Estimate("manifest", 1, 4))
    expected = expectations(edges, estimates | {"large": Estimate("manifest", 100, 400)}, 4)
    assert expected["head"].rank(4) > expected["leaf"].rank(4) > expected["large"].rank(4)


def test_a_run_takes_its_longest_chain_or_its_work_over_the_cores():
    assert run_estimate(EDGES, ESTIMATES, Pool(8, 1000)) == RunEstimate(50, 70, 620, ["new"])
    assert run_estimate(EDGES, ESTIMATES, Pool(2, 65)) == RunEstimate(100, 65, 620, ["new"])

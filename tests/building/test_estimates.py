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
    assert chains == {"compiler": 50, "library": 20, "small": 20, "new": 15}


def test_a_run_takes_its_longest_chain_or_its_work_over_the_cores():
    assert run_estimate(EDGES, ESTIMATES, Pool(8, 1000)) == RunEstimate(50, 70, 620, ["new"])
    assert run_estimate(EDGES, ESTIMATES, Pool(2, 65)) == RunEstimate(100, 65, 620, ["new"])

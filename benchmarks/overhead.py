"""What a build with nothing to do costs, beside Python's start-up."""

import argparse
import statistics
import sys
from subprocess import DEVNULL

from measuring import measure


def cached_build(component: str) -> None:
    def median(*arguments: str) -> float:
        runs = [
            measure([sys.executable, *arguments], stdout=DEVNULL, check=True) for _ in range(11)
        ]
        return statistics.median(cost.wall for _, cost in runs)

    build, python = median("-m", "rocstack", "build", component), median("-c", "pass")
    print(f"cached build of {component}: {build:.2f} s ({build / python:.0f} x Python's start-up)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--component", default="rocr-runtime")
    options = parser.parse_args()
    cached_build(options.component)


if __name__ == "__main__":
    main()

import itertools
import os
import subprocess

import pytest

from rocstack.compare import Output
from rocstack.store.outputs import list_tree


@pytest.fixture
def build(tmp_path):
    """Run a script that installs into $OUT. $WHEN is another time in each run."""
    numbers = itertools.count()

    def run(script, **variables):
        number = next(numbers)
        work, tree = tmp_path / f"work{number}", tmp_path / f"out{number}"
        work.mkdir()
        tree.mkdir()
        env = {"PATH": os.environ["PATH"], "OUT": str(tree), "WHEN": f"@{1.7e9 + 100 * number:.0f}"}
        subprocess.run(["bash", "-ec", script], cwd=work, env=env | variables, check=True)
        return Output(tree, list_tree(tree))

    return run

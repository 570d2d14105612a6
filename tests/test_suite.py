"""The test suite itself: every test is collected, and none skips under CI."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.cli import write_files

pytestmark = pytest.mark.tools
CHECKOUT = Path(__file__).parent.parent


def run_pytest(folder, *arguments, **variables):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    env = os.environ | {"PYTEST_ADDOPTS": ""} | variables
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True).stdout


def not_collected(folder):
    listed = {line.partition("::")[0] for line in run_pytest(folder, "--collect-only").splitlines()}
    return {
        str(file.relative_to(folder))
        for file in (folder / "tests").rglob("*.py")
        if re.search(r"(?m)^ *def test_", file.read_text())
    } - listed


def test_every_file_with_tests_is_collected():
    assert not_collected(CHECKOUT) == set()


def test_a_file_that_pytest_passes_over_would_be_noticed(tmp_path):
    names = ("tests/test_seen.py", "tests/build/test_hidden.py", "tests/misnamed.py")
    write_files(tmp_path, dict.fromkeys(names, "def test_one(): pass\n"))
    assert not_collected(tmp_path) == set(names[1:])


def test_a_skip_is_a_failure_under_ci(tmp_path):
    write_files(tmp_path, {"test_skips.py": "import pytest\ndef test_one(): pytest.skip('no')\n"})
    shutil.copy(CHECKOUT / "tests/conftest.py", tmp_path)
    path = os.pathsep.join(map(str, (CHECKOUT, CHECKOUT / "tests")))
    assert "1 failed" in run_pytest(tmp_path, CI="true", PYTHONPATH=path)

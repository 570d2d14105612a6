"""Every command, flag, JSON field and part of the API that the first release had is still there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import rocstack

pytestmark = [pytest.mark.tools, pytest.mark.xdist_group("released")]
# Their keys are the names of packages, which belong to the distribution.
_BY_PACKAGE = ("versions",)


def described(checkout):
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("describe.py")],
        env=os.environ | {"PYTHONPATH": str(checkout)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return set(done.stdout.splitlines())


def fields(value, path=""):
    """Each path in a JSON document, and the type of each value that is not null."""
    yield path
    if value is not None:
        yield f"{path}: {type(value).__name__}"
    if isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(_BY_PACKAGE):
        for key, item in value.items():
            yield from fields(item, f"{path}.{key}")


def test_every_released_command_flag_and_api_name_is_still_there(release):
    then, now = described(release.folder), described(Path(rocstack.__file__).parents[1])
    assert "api.BuildResult.built.build.digest" in then
    assert "command rocstack derive --confirm (value)" in now - then
    assert sorted(fact for fact in then - now if not fact.startswith("required: ")) == []
    callables = {fact.rpartition("(")[0] for fact in then if fact.endswith(")")}
    required = (fact.removeprefix("required: ") for fact in now - then if "required: " in fact)
    assert sorted(fact for fact in required if fact.rpartition("(")[0] in callables) == []


def test_every_released_json_field_is_still_there(left, remade):
    lost = {
        command: sorted(set(fields(then)) - set(fields(remade.results[command].json)))
        for command, then in left.documents.items()
    }
    assert lost == {command: [] for command in remade.results}

"""Every documented command, flag, JSON field and part of the API of the last release is there."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.released import FIXTURES

pytestmark = [pytest.mark.tools, pytest.mark.xdist_group("released")]
_RECIPE = "--source|--gpu|--prefix|-D|--define"
_BUILDS = "-j|--jobs|--memory|--timeout|--no-reuse|--scheduler"
_SHARING = "--shared-cache|--push|--no-push"
_CHOICES = f"--on|--build|--provide|{_RECIPE}"
# What a command accepted and ignored, or knew by an old name.
_DROPPED_FLAGS = {
    "affected": "--gpu|--prefix|-D|--define",
    "audit": "--on|--build|--provide|--source|--prefix|-D|--define",
    "bump": "--source|-D|--define",
    "check|patch|export dockerfile": f"{_BUILDS}|{_SHARING}",
    "deps|rdeps|graph|why": "--tests",
    "deps|graph": "--container",
    "deps|rdeps|graph|order": _RECIPE,
    "derive": "--source-dir|--source-package",
    "doctor|update": f"{_CHOICES}|{_BUILDS}|{_SHARING}|--unlocked",
    "fetch|lock|status": _BUILDS,
    "new": "--on|--source-dir",
    "shell": "--scheduler",
    "status": "--push|--no-push",
    "update": "--offline|--online",
}
# Each has an upgrade step in CHANGELOG.md.
BREAKS = (
    *(f"command rocstack ({names}) ({flags}) .*" for names, flags in _DROPPED_FLAGS.items()),
    r"command rocstack (install|uninstall|prefixes|rollback|env|run|which)( .*)?",
    r"api\.CheckFinding\.kind",
    r"api\.Derivation\.from_json.*",
    r"audit\.components\.demo\.checks\[\]\.kind.*",
)
# Their keys are the names of packages, which belong to the distribution.
_BY_PACKAGE = ("versions",)


def unannounced(lost):
    return sorted(fact for fact in lost if not re.fullmatch("|".join(BREAKS), fact))


def fields(value, path):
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


def test_every_released_command_flag_field_and_api_name_is_still_there():
    then = set((FIXTURES / "interface.txt").read_text().splitlines())
    argv = [sys.executable, Path(__file__).with_name("describe.py")]
    now = set(subprocess.check_output(argv, text=True).splitlines())
    assert {"api.StoredBuild.digest", "command rocstack derive --confirm (value)"} <= then
    assert unannounced(fact for fact in then - now if not fact.startswith("required: ")) == []
    callables = {fact.rpartition("(")[0] for fact in then if fact.endswith(")")}
    required = (fact.removeprefix("required: ") for fact in now - then if "required: " in fact)
    assert sorted(fact for fact in required if fact.rpartition("(")[0] in callables) == []


def test_every_field_that_a_release_printed_is_still_there(remade):
    then = {fact for name, old in remade.documents.items() for fact in fields(old, name)}
    now = {fact for name, new in remade.results.items() for fact in fields(new.json, name)}
    # `Result.json` checks the document's version, and leaves it out.
    assert unannounced(fact for fact in then - now if ".schema" not in fact) == []

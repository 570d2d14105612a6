"""The pages and schemas that come from the program."""

import json
import runpy
import subprocess
from pathlib import Path

import click
import jsonschema
import pytest
from support.cli import rocstack
from support.needs import require_program

from rocstack.cli import json_fields, main

CHECKOUT = Path(__file__).parents[2]


def test_the_reference_and_the_man_page_are_todays():
    pages = runpy.run_path(str(CHECKOUT / "scripts/write_reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text() != text]
    assert not stale, "run 'python scripts/write_reference.py'"


def test_every_command_with_json_has_a_valid_schema():
    def with_json(command, name):
        if any("--json" in option.opts for option in command.params):
            yield name
        for inner in command.list_commands(None) if isinstance(command, click.Group) else ():
            yield from with_json(command.get_command(None, inner), f"{name} {inner}".strip())

    names = set(with_json(main.cli, "")) - {"", "ci", "schema"}
    assert names == set(json_fields.commands())
    for name in ("derive", "prefix list"):
        jsonschema.Draft7Validator.check_schema(json_fields.schema_of(name))


@pytest.mark.tools
def test_the_printed_schema_takes_a_result_or_an_error_and_refuses_others():
    schema = jsonschema.Draft7Validator(rocstack("schema", "--of", "order").json)
    result = json.loads(rocstack("order", "--json").stdout)
    assert schema.is_valid(result)
    assert schema.is_valid(json.loads(rocstack("order", "none", "--json", status=2).stdout))
    for wrong in (result | {"schema": 2}, result | {"waves": ["flat"]}, {"schema": 1}):
        assert not schema.is_valid(wrong)


@pytest.mark.tools
def test_the_wheel_installs_a_man_page_that_groff_reads_without_complaint(wheel_venv):
    require_program("groff")
    [page] = wheel_venv.rglob("share/man/man1/rocstack.1")
    done = subprocess.run(
        ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", page], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "rocstack prefix rollback" in done.stdout

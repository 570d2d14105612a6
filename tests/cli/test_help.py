"""What `--help` shows, and what it leaves out though it still works."""

import click
import pytest

from rocstack.cli import main, old_names
from rocstack.cli.subjects import SUBJECTS


@pytest.fixture
def help_of(capsys):
    def shown(*words):
        assert main.run([*words, "--help"]) == 0
        return capsys.readouterr().out

    return shown


def flags_of(name):
    return {flag for option in main.cli.get_command(None, name).params for flag in option.opts}


def test_every_command_has_one_subject_or_is_an_old_name():
    listed = [name for names in SUBJECTS.values() for name in names]
    known = main.cli.list_commands(None)
    assert sorted(set(known) - set(old_names.COMMANDS)) == sorted(n for n in listed if n in known)


def test_the_help_starts_with_the_few_commands_of_a_newcomer(help_of):
    first = help_of().partition("Start here:\n")[2].partition("\n\n")[0]
    names = [line.split()[0] for line in first.splitlines() if line[2] != " "]
    assert {"build", "derive"} <= set(names) and len(names) <= 5


def test_no_command_at_all_shows_the_same_help_and_fails(help_of, capsys):
    shown = help_of()
    assert main.run([]) == 2
    assert capsys.readouterr().err == shown


def test_an_old_command_is_not_listed_and_names_its_successor(help_of):
    assert "\n  rollback " not in help_of()
    assert "'rocstack prefix rollback'" in help_of("rollback")


def test_rare_options_stand_apart(help_of):
    common, _, rare = help_of("build").partition("Rarely needed:")
    assert "--jobs" in common and "--scheduler" not in common
    assert "--scheduler" in rare


@pytest.mark.parametrize("name", old_names.UNUSED)
def test_an_option_with_no_effect_is_accepted_and_not_shown(name, help_of):
    accepted = set(old_names.UNUSED[name]) & flags_of(name)
    options = help_of(name).partition("Options:")[2]
    shown = {word.rstrip(",") for line in options.splitlines() for word in line[:24].split()}
    assert accepted and not accepted & shown


def test_old_flags_work_and_are_not_shown(help_of):
    for name, old in (("deps", "--tests"), ("derive", "--source-dir")):
        assert old in flags_of(name) and old not in help_of(name)
        assert old_names.FLAGS[old] in help_of(name)
    assert "--source-package" not in help_of("derive").partition("Options:")[2]


def test_every_option_that_is_shown_says_what_it_does():
    for name in main.cli.list_commands(None):
        for option in main.cli.get_command(None, name).params:
            if isinstance(option, click.Option) and not option.hidden:
                assert option.help, (name, option.opts)

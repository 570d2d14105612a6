"""What `--help` shows."""

import click
import pytest

from rocstack.cli import main


@pytest.fixture
def help_of(capsys):
    def shown(*words):
        assert main.run([*words, "--help"]) == 0
        return capsys.readouterr().out

    return shown


def test_every_command_is_listed_once(help_of):
    listed = help_of().partition("Start here:")[2].partition("Options:")[0]
    names = [line.split()[0] for line in listed.splitlines() if line[:2] == "  " and line[2] != " "]
    assert sorted(names) == main.cli.list_commands(None)


def test_the_help_starts_with_the_few_commands_of_a_newcomer(help_of):
    first = help_of().partition("Start here:\n")[2].partition("\n\n")[0]
    names = [line.split()[0] for line in first.splitlines() if line[2] != " "]
    assert {"build", "derive"} <= set(names) and len(names) <= 5


def test_no_command_at_all_shows_the_same_help_and_fails(help_of, capsys):
    shown = help_of()
    assert main.run([]) == 2
    assert capsys.readouterr().err == shown


def test_rare_options_stand_apart(help_of):
    common, _, rare = help_of("build").partition("Rarely needed:")
    assert "--jobs" in common and "--scheduler" not in common
    assert "--scheduler" in rare


@pytest.mark.parametrize(
    "words",
    [
        "new demo . --on /opt/rocm",
        "order --gpu gfx90a",
        "doctor --jobs 2",
        "update --offline",
        "audit at -D A=1",
    ],
)
def test_an_option_that_a_command_has_no_use_for_is_refused(words, capsys):
    assert main.run(words.split()) == 2
    assert "No such option" in capsys.readouterr().err


def test_every_option_that_is_shown_says_what_it_does():
    for name in main.cli.list_commands(None):
        for option in main.cli.get_command(None, name).params:
            if isinstance(option, click.Option) and not option.hidden:
                assert option.help, (name, option.opts)

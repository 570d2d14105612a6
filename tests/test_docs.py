"""The manual: its links lead somewhere, and its command lines are today's."""

import re
import shlex

import click
import pytest

from rocstack.catalog.files import SHIPPED
from rocstack.cli import main
from rocstack.util.errors import InputError

PAGES = sorted([*SHIPPED.glob("*.md"), *SHIPPED.glob("docs/**/*.md")])
FENCED = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(SHIPPED)))


def prose_of(page):
    return FENCED.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Each link as written, with its file and its anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield link, (page.parent / path).resolve() if path else page, anchor


def commands_in(text):
    """The arguments of each call of rocstack in shell blocks and in running text."""
    lines = [span.replace("\n", " ") for span in re.findall(r"`([^`]+)`", FENCED.sub("", text))]
    for language, block in FENCED.findall(text):
        joined = block.replace("\\\n", " ")
        if language == "console":
            lines += re.findall(r"(?m)^ *\$ (.*)", joined)
        elif language == "sh":
            lines += joined.splitlines()
    call = r"(?:^ *|[;&|(] *|=\S+ )(?:rocstack|scripts/run) ((?:\"[^\"]*\"|'[^']*'|[^#;&|<>)])*)"
    calls = (words for line in lines for words in re.findall(call, line))
    # A synopsis is no command line.
    return [shlex.split(words) for words in calls if "[OPTIONS]" not in words]


def parse(arguments, command=main.cli):
    """As click does, but no file has to exist. A word in capitals stands for any value."""
    context = click.Context(command, help_option_names=["-h", "--help"])
    values, rest, _ = command.make_parser(context).parse_args(list(arguments))
    for option in command.params:
        value = values.get(option.name)
        if isinstance(option.type, click.Choice) and isinstance(value, str) and not value.isupper():
            option.type.convert(value, option, context)
    if rest and isinstance(command, click.Group):
        if not rest[0].isupper():
            _, below, rest = command.resolve_command(context, rest)
            parse(rest, below)
    elif rest:
        raise click.UsageError(f"too many arguments: {rest}")


def faults_in(text):
    for arguments in commands_in(text):
        try:
            parse(arguments)
        except (click.UsageError, InputError) as error:
            yield f"rocstack {shlex.join(arguments)}: {error}"


@each_page
def test_each_link_in_the_manual_leads_to_a_file_and_a_heading(page):
    assert [
        link
        for link, file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ] == []


def test_each_page_of_the_manual_can_be_reached_from_the_readme():
    reached = [SHIPPED / "README.md"]
    for page in reached:
        reached += {file for _, file, _ in links_of(page) if file in PAGES} - set(reached)
    assert set(PAGES) - set(reached) == set()


def test_each_page_that_the_code_names_exists():
    folders = ("rocstack", "benchmarks", "components", "graphs", "containers", "scripts")
    files = [file for folder in folders for file in (SHIPPED / folder).rglob("*")]
    assert [
        f"{file.relative_to(SHIPPED)}: {page}"
        for file in files
        if file.is_file() and file.suffix in ("", ".py", ".c", ".h", ".yaml")
        for page in re.findall(r"\bdocs/[\w./-]+\.md", file.read_text(errors="replace"))
        if not (SHIPPED / page).exists()
    ] == []


@each_page
def test_each_command_line_in_the_manual_parses(page):
    assert list(faults_in(page.read_text())) == []


@pytest.mark.parametrize(
    "text",
    [
        "Run `rocstack biuld`.",
        "Run `rocstack cache\nprune --gone`.",
        "```sh\nA=b rocstack build \\\n  --gone  # why\n```",
        '```sh\neval "$(rocstack completion csh)"\n```',
        "```console\n$ rocstack show one two\nrocstack says nothing\n```",
        "```sh\nrocstack lock && rocstack build --jobs\n```",
    ],
)
def test_a_wrong_command_line_in_the_manual_would_be_noticed(text):
    assert len(list(faults_in(text))) == 1

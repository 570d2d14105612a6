"""Write the pages that come from the program itself: its commands, its JSON and its man page."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from rocstack import __version__
from rocstack.cli import json_fields
from rocstack.cli.help import Rows, option_sections, subcommands
from rocstack.cli.main import cli
from rocstack.cli.options.shared_option import SECTIONS
from rocstack.cli.terminal.output import JSON_VERSION

CHECKOUT = Path(__file__).resolve().parent.parent
NOTICE = "Written by scripts/write_reference.py; change the program, and run that again."

EXIT_STATUSES = [
    ("0", "Done."),
    ("1", "A build or a check failed."),
    ("2", "Bad usage or input."),
    ("3", "This machine cannot do it: no sandbox, no engine, or no mirror."),
    ("130", "Interrupted. Finished work is kept."),
    ("141", "The reader of the output went away."),
]
VARIABLES = [
    ("ROCSTACK_CACHE_DIR", "All that can be made again; by default ~/.cache/rocstack."),
    ("ROCSTACK_CACHE_LIMIT", "The size under which the cache keeps itself, or none."),
    ("ROCSTACK_REMEDY_SECONDS", "How long remedies for a failure are tried; 0 tries none."),
    ("ROCSTACK_MIRROR", "The distribution's mirror."),
    ("ROCSTACK_SNAPSHOT", "The address of Debian's snapshot service, for old locks."),
    ("ROCSTACK_BACKEND", "The default of --backend."),
    ("ROCSTACK_SHARED_CACHE", "The default of --shared-cache."),
    ("ROCSTACK_CACHE_TOKEN", "The bearer token for a shared cache on HTTP."),
    ("ROCSTACK_PREFIXES_DIR", "The installed prefixes; by default in ~/.local/share/rocstack."),
    ("XDG_DATA_HOME", "Takes the place of ~/.local/share."),
    ("DOCKER_HOST", "The engine of the Docker back end."),
    ("NO_COLOR", "Print no colours."),
]
FILES = [
    ("components/, graphs/, containers/", "A project's manifests, graphs and distributions."),
    ("rocstack.yaml", "A project's defaults for options."),
    ("~/.config/rocstack/settings.yaml", "Your own defaults, which the project's override."),
]


@dataclass
class Entry:
    """One command, as its `--help` describes it."""

    name: str
    usage: str
    paragraphs: list[str]
    examples: list[str]
    own: Rows
    shared: Rows


def describe(ctx: click.Context) -> Entry:
    text, _, examples = inspect.cleandoc(ctx.command.help or "").partition("\b\nExamples:\n")
    sections = option_sections(ctx)
    return Entry(
        ctx.command_path,
        " ".join([ctx.command_path, *ctx.command.collect_usage_pieces(ctx)]),
        [" ".join(part.strip("\b").split()) for part in text.split("\n\n") if part.strip()],
        [line.strip() for line in examples.splitlines() if line.strip()],
        sections.get("Options", []),
        [row for title in SECTIONS for row in sections.get(title, [])],
    )


def entries(parent: click.Context, commands: dict[str, click.Command]) -> Iterator[Entry]:
    for name, command in commands.items():
        ctx = click.Context(command, parent, name)
        yield describe(ctx)
        for inner in subcommands(ctx).values():
            yield from entries(ctx, inner)


@dataclass
class Manual:
    """All commands by subject. A shared option is explained once, and only named elsewhere."""

    program: Entry
    subjects: dict[str, list[Entry]]

    @classmethod
    def of_program(cls) -> "Manual":
        root = click.Context(cli, info_name="rocstack")
        listed = subcommands(root).items()
        return cls(describe(root), {title: list(entries(root, each)) for title, each in listed})

    @property
    def shared(self) -> Rows:
        rows = (row for listed in self.subjects.values() for each in listed for row in each.shared)
        return sorted(dict(rows).items(), key=lambda row: long_flag(row[0]))

    def tables(self) -> dict[str, Rows]:
        return {
            "Shared options": self.shared,
            "Exit status": EXIT_STATUSES,
            "Environment": VARIABLES,
            "Files": FILES,
        }


def long_flag(flags: str) -> str:
    return max(re.findall(r"(?<!\S)-[\w-]+", flags.partition(" / ")[0]), key=len)


def markdown_text(text: str) -> str:
    return re.sub(r"([<*|])", r"\\\1", " ".join(text.split()))


def markdown_table(rows: Rows) -> list[str]:
    cells = [(name.replace("|", r"\|"), markdown_text(text)) for name, text in rows]
    return ["| | |", "| --- | --- |", *(f"| `{name}` | {text} |" for name, text in cells), ""]


def markdown_entry(entry: Entry) -> Iterator[str]:
    yield from (f"`{entry.usage}`", "")
    for paragraph in entry.paragraphs:
        yield from (markdown_text(paragraph), "")
    yield from ("```sh", *entry.examples, "```", "")
    if entry.own:
        yield from markdown_table(entry.own)
    if entry.shared:
        flags = " ".join(f"`{long_flag(flags)}`" for flags, _ in entry.shared)
        yield from (f"[Shared options](#shared-options): {flags}", "")


def commands_page(manual: Manual) -> str:
    lines = [f"<!-- {NOTICE} -->", "# Commands", "", *markdown_entry(manual.program)]
    for title, listed in manual.subjects.items():
        lines += [f"## {title}", ""]
        for entry in listed:
            lines += [f"### {entry.name.removeprefix('rocstack ')}", "", *markdown_entry(entry)]
    for title, rows in manual.tables().items():
        lines += [f"## {title}", "", *markdown_table(rows)]
    return "\n".join(lines)


def json_page() -> str:
    lines = [
        f"<!-- {NOTICE} -->",
        "# JSON",
        "",
        "With `--json` a command prints exactly one document on standard output, also when it",
        f'fails. Every document has `"schema": {JSON_VERSION}`. Under one version, fields are added'
        " but never removed",
        "or changed. A failure with no result has `error`, an [ERROR](#error), in place of the",
        "fields below. `rocstack schema --of COMMAND` prints a command's JSON Schema.",
        "`ci` and `schema` print documents in other programs' formats, which have no such version.",
        "",
        "A field marked ? may be absent. A map is an object whose keys are names.",
        "",
    ]
    for heading, objects in (
        ("Documents", json_fields.documents()),
        ("Parts", json_fields.parts()),
    ):
        lines += [f"## {heading}", ""]
        for title, fields in objects.items():
            lines += [f"### {title}", "", "| field | type | meaning |", "| --- | --- | --- |"]
            for field in fields:
                kind = re.sub(r"[A-Z_]{3,}", lambda m: f"[{m[0]}](#{m[0].lower()})", field.type)
                lines.append(
                    f"| `{field.name}`{'?' * field.is_optional} | {kind} | {field.meaning} |"
                )
            lines.append("")
    return "\n".join(lines)


def roff(text: str) -> str:
    text = " ".join(text.split()).replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + text if text.startswith(".") else text


def roff_table(rows: Rows) -> Iterator[str]:
    for name, text in rows:
        yield from (".TP", rf"\fB{roff(name)}\fP", roff(text))


def roff_entry(entry: Entry) -> Iterator[str]:
    for paragraph in entry.paragraphs:
        yield from (".PP", roff(paragraph))
    yield from (".IP", ".EX", *map(roff, entry.examples), ".EE")
    yield from roff_table(entry.own)
    if entry.shared:
        flags = ", ".join(long_flag(flags) for flags, _ in entry.shared)
        yield from (".PP", roff(f"Shared options: {flags}"))


def man_page(manual: Manual) -> str:
    lines = [
        rf".\" {NOTICE}",
        f'.TH ROCSTACK 1 "" "rocstack {__version__}"',
        ".nh",
        ".ad l",
        ".SH NAME",
        r"rocstack \- build ROCm in isolated roots and derive minimal Build\-Depends",
        ".SH SYNOPSIS",
        roff(manual.program.usage),
        ".SH DESCRIPTION",
        *list(roff_entry(manual.program))[1:],
    ]
    for title, listed in manual.subjects.items():
        lines.append(f'.SH "{title.upper()}"')
        for entry in listed:
            lines += [f'.SS "{roff(entry.usage)}"', *list(roff_entry(entry))[1:]]
    for title, rows in manual.tables().items():
        lines += [f'.SH "{title.upper()}"', *roff_table(rows)]
    return "\n".join([*lines, '.SH "SEE ALSO"', "sbuild(1), mmdebstrap(1), bwrap(1)", ""])


def pages() -> dict[Path, str]:
    manual = Manual.of_program()
    return {
        CHECKOUT / "docs/reference/commands.md": commands_page(manual),
        CHECKOUT / "docs/reference/json.md": json_page(),
        CHECKOUT / "man/rocstack.1": man_page(manual),
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)

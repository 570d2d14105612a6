"""The options of every command, and the layout of `--help` by subject and section."""

from collections.abc import Iterator

import click

from rocstack.cli import subjects
from rocstack.cli.options.shared_option import RARE, SECTIONS, SharedOption

Rows = list[tuple[str, str]]
_WITHOUT_JSON = ("completion", "export", "prefix", "run", "shell")

json_option = click.option(
    "--json", is_flag=True, expose_value=False, help="Print one JSON document."
)


def with_usual_options(command: click.Command) -> click.Command:
    """Give a command, and those below it, --json and this --help."""
    if command.add_help_option:
        command.add_help_option = False
        help_option(command if command.name in _WITHOUT_JSON else json_option(command))
        for inner in getattr(command, "commands", {}).values():
            with_usual_options(inner)
    return command


def _show_help(ctx: click.Context, param: click.Parameter, given: bool) -> None:
    if given and not ctx.resilient_parsing:
        click.echo(help_text(ctx))
        ctx.exit()


help_option = click.option(
    "-h",
    "--help",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_help,
    hidden=True,
)


def help_text(ctx: click.Context) -> str:
    formatter = ctx.make_formatter()
    ctx.command.format_usage(ctx, formatter)
    ctx.command.format_help_text(ctx, formatter)
    for title, rows in (command_sections(ctx) | option_sections(ctx)).items():
        with formatter.section(title):
            formatter.write_dl(rows)
    ctx.command.format_epilog(ctx, formatter)
    return formatter.getvalue().rstrip("\n")


def subcommands(ctx: click.Context) -> dict[str, dict[str, click.Command]]:
    """The commands of a group under their headings."""
    group = ctx.command
    if not isinstance(group, click.Group):
        return {}
    headings = {"Commands": tuple(group.commands)} if ctx.parent else subjects.headings()
    return {
        title: {n: found for n in names if (found := group.get_command(ctx, n))}
        for title, names in headings.items()
    }


def command_sections(ctx: click.Context) -> dict[str, Rows]:
    return {
        title: [(name, command.get_short_help_str(200)) for name, command in commands.items()]
        for title, commands in subcommands(ctx).items()
    }


def option_sections(ctx: click.Context) -> dict[str, Rows]:
    sections: dict[str, Rows] = {title: [] for title in ("Options", *SECTIONS)}
    for option in shown_options(ctx):
        if record := option.get_help_record(ctx):
            sections[section_of(option)].append(record)
    return {title: rows for title, rows in sections.items() if rows}


def section_of(option: click.Option) -> str:
    if isinstance(option, SharedOption):
        return option.section
    return RARE if option.name == "verbose" else "Options"


def shown_options(ctx: click.Context) -> Iterator[click.Option]:
    return (
        each for each in ctx.command.params if isinstance(each, click.Option) and not each.hidden
    )

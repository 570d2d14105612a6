import os
from pathlib import Path

import click

from rocstack.api.deriving import derive_components, derive_source
from rocstack.cli.options.bare import bare_options, surroundings
from rocstack.cli.options.common import (
    catalog_files,
    complete_component,
    repeated_options,
    stack_options,
)
from rocstack.cli.options.deriving import derive_options
from rocstack.cli.options.settings import keep_going_option, settings_options, show_failures
from rocstack.cli.options.without import refuse
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.cli.views.derivations import derived_json, show_derivation
from rocstack.derive.bare import BareChoices
from rocstack.derive.deriver import DeriveOptions
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError


@click.command("derive")
@click.argument(
    "names", metavar="[COMPONENT... | PATH]", nargs=-1, shell_complete=complete_component
)
@click.option("--write", is_flag=True, help="Store the result in the manifests.")
@click.option(
    "--from-order", is_flag=True, help="Take all components listed earlier as candidates."
)
@click.option(
    "--deps/--no-deps",
    default=None,
    help="Derive the dependencies too.  [default: those that have to be built anyway]",
)
@bare_options
@derive_options
@keep_going_option
@stack_options
@settings_options
def command(
    stack: Stack,
    settings: Settings,
    bare: BareChoices,
    options: DeriveOptions,
    names: tuple[str, ...],
    write: bool,
    from_order: bool,
    deps: bool | None,
    keep_going: bool,
) -> None:
    """Find the minimal Build-Depends, with a witness for every entry.

    PATH is a source folder, a tarball or a .dsc. Write ./NAME for a folder that has the name of
    a component. A .dsc, or a folder with debian/, goes to 'rocstack audit'.

    \b
    Examples:
      rocstack derive rocr-runtime
      rocstack derive --from-order --write
      rocstack derive ./zlib-1.3.1.tar.gz --container debian-sid
      rocstack derive rocrand_5.7.1.orig.tar.gz --gpu gfx1030
      rocstack derive rocr-runtime_6.1.2-3.dsc
    """
    target = _outside_target(stack, names)
    if target and (write or from_order):
        raise InputError(
            "--write and --from-order are for components",
            kind="usage",
            hint="'rocstack new NAME PATH' writes a manifest",
        )
    if target:
        refuse("--deps", because="a PATH is derived alone")
    if write and repeated_options("define"):
        raise InputError(
            "--write would store lists that hold only with -D",
            kind="usage",
            hint="put the option into the manifest or the graph, or leave out --write",
        )
    if not target and (bare.candidates or bare.source_dir is not None):
        raise InputError(
            "--candidates and --subdir are for a PATH",
            kind="usage",
            hint="a component's manifest holds these; write ./NAME to mean a folder",
        )
    if target and _is_source_package(target, bare):
        _audit(target)
        return
    with reporting() as reporter:
        if target:
            run = derive_source(surroundings(stack), target, bare, options, settings, reporter)
        else:
            run = derive_components(
                stack,
                names,
                options,
                settings,
                reporter,
                from_order=from_order,
                deps=deps,
                keep_going=keep_going,
                write_to=catalog_files() if write else None,
            )
    for name, derivation in run.derivations.items():
        show_derivation(name, derivation)
    for path in run.written:
        output.note(f"wrote {path}")
    document = derived_json(run.results) | {"warnings": run.warnings}
    if refused := {name: error.to_json() for name, error in run.not_written.items()}:
        document |= {"error": next(iter(refused.values())), "not_written": refused}
    output.document(document)
    output.finish(show_failures([*run.failures.items(), *run.not_written.items()]))


def _outside_target(stack: Stack, names: tuple[str, ...]) -> Path | None:
    """The path that is asked for in place of components, if one is."""
    paths = [Path(name).expanduser() for name in names if _is_path(stack, name)]
    if not paths:
        return None
    if len(names) > 1:
        raise InputError("a path is derived alone", kind="usage", hint="give one at a time")
    if not os.path.exists(paths[0]):
        raise InputError(f"there is no {paths[0]}", hint="give a folder, a tarball or a .dsc")
    return paths[0]


def _is_path(stack: Stack, name: str) -> bool:
    if "/" in name or name.lower().endswith(".dsc"):
        return True
    try:
        stack.canonical(name)
    except InputError:
        return os.path.lexists(name) or ".tar" in name
    return False


def _is_source_package(target: Path, bare: BareChoices) -> bool:
    """A folder is one if it has Debian's packaging, and no option asks for a plain build."""
    if target.suffix.lower() == ".dsc" and not target.is_dir():
        return True
    if not (packaging := target / "debian").is_dir():
        return False
    if lacking := [n for n in ("control", "changelog", "rules") if not (packaging / n).is_file()]:
        output.note(f"{packaging} is ignored: it has no file named {lacking[0]}")
    elif bare.source_dir is not None or bare.options:
        output.note(f"{packaging} is ignored, since --subdir or -D is given")
    else:
        output.note(f"{packaging} makes this an audit; add '--subdir .' to go without it")
        return True
    return False


def _audit(target: Path) -> None:
    from rocstack.cli.commands.debian.audit import command as audit

    context, known = click.get_current_context(), {option.name for option in audit.params}
    # An audit keeps going, and reads no lock, in any case.
    fitting = {*known, "json", "keep_going", "unlocked"}
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name not in fitting and source == click.core.ParameterSource.COMMANDLINE:
            raise InputError(f"{option.opts[0]} does not apply to a source package", kind="usage")
    given = {name: value for name, value in context.params.items() if name in known}
    context.invoke(audit, **given | {"names": (str(target),)})

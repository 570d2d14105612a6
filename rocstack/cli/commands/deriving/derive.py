import os
from pathlib import Path

import click

from rocstack.catalog.edit import write_derived
from rocstack.cli.options.bare import bare_options, surroundings
from rocstack.cli.options.common import (
    catalog_files,
    complete_component,
    json_option,
    repeated_options,
    selected,
    stack_options,
)
from rocstack.cli.options.deriving import derive_options
from rocstack.cli.options.settings import (
    keep_going_option,
    open_workspace,
    settings_options,
    show_failures,
)
from rocstack.cli.terminal import output
from rocstack.cli.views.derivations import derived_json, show_derivation
from rocstack.derive.bare import BareChoices, bare_source, derive_bare, name_and_version
from rocstack.derive.derive_run import Derived, StackDeriver
from rocstack.derive.deriver import DeriveOptions
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.model.derivation import Derivation
from rocstack.model.stack import LocalSource, Stack
from rocstack.util.errors import InputError, RocstackError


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
@json_option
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
    a component. A .dsc, or a folder with debian/, is audited as by 'rocstack audit'.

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
        _audit(stack, settings, target, bare, options)
        return
    wanted = [] if target else selected(stack, names)
    with open_workspace(settings) as workspace:
        if target:
            results = _derive_bare(workspace, stack, target, bare, options)
        else:
            deriver = StackDeriver(workspace, stack, options, from_order=from_order)
            results = deriver.derive_all(wanted, deps=deps, keep_going=keep_going)
    derived = {name: each for name, each in results.items() if isinstance(each, Derivation)}
    for name, derivation in derived.items():
        show_derivation(name, derivation)
    refused = _write(stack, derived) if write else {}
    document = derived_json(results) | {"warnings": workspace.warnings_json()}
    if refused:
        document["error"] = next(iter(refused.values())).to_json()
        document["not_written"] = {name: error.to_json() for name, error in refused.items()}
    output.document(document)
    failures = [
        (name, error) for name, error in results.items() if isinstance(error, RocstackError)
    ]
    output.finish(show_failures([*failures, *refused.items()]))


def _write(stack: Stack, derived: dict[str, Derivation]) -> dict[str, InputError]:
    """Why each manifest that was left alone was; it keeps no other from being written."""
    refused = {}
    for name, derivation in derived.items():
        try:
            if path := write_derived(catalog_files(), stack, name, derivation):
                output.note(f"wrote {path}")
        except InputError as error:
            refused[name] = error
    return refused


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
        if bare.source_dir or bare.options:
            raise InputError("--subdir and -D do not apply to a source package", kind="usage")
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


def _audit(
    stack: Stack, settings: Settings, target: Path, bare: BareChoices, options: DeriveOptions
) -> None:
    from rocstack.cli.views.audits import audited_json, show_audit
    from rocstack.debian.audit.batch import audit_all
    from rocstack.model.audit import AuditChoices

    choices = AuditChoices(
        candidates=tuple(map(str, bare.candidates)),
        gpu=stack.gpu if repeated_options("gpu") else (),
    )
    with open_workspace(settings) as workspace:
        results = audit_all(workspace, stack.container, [target], choices, options)
    output.document(audited_json(results) | {"warnings": workspace.warnings_json()})
    for name, result in results.items():
        if isinstance(result, RocstackError):
            output.finish(show_failures([(name, result)]))
        else:
            show_audit(result)


def _derive_bare(
    workspace: Workspace, stack: Stack, path: Path, bare: BareChoices, options: DeriveOptions
) -> Derived:
    name, version = name_and_version(Path(os.path.abspath(path)).name)
    source = LocalSource(path.resolve())
    buildable = bare_source(workspace, surroundings(stack), name, version, source, bare)
    return {name: derive_bare(workspace, buildable, options)}

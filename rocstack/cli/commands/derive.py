import click

from rocstack.catalog.edit import write_derived
from rocstack.cli import output
from rocstack.cli.derivations import derived_json, show_derivation
from rocstack.cli.options import (
    catalog_files,
    components_argument,
    json_option,
    selected,
    stack_options,
)
from rocstack.cli.session import keep_going_option, open_workspace, settings_options, show_failures
from rocstack.core.derivation import Derivation
from rocstack.core.errors import RocstackError
from rocstack.core.model import Stack
from rocstack.workflows.derive.stack import Deriver
from rocstack.workflows.workspace import Settings


@click.command("derive")
@components_argument
@click.option("--write", is_flag=True, help="Store the result in the manifests.")
@click.option(
    "--from-order", is_flag=True, help="Take all components listed earlier as candidates."
)
@click.option(
    "--deps/--no-deps",
    default=None,
    help="Derive the dependencies too.  [default: those that have to be built anyway]",
)
@keep_going_option
@stack_options
@settings_options
@json_option
def command(
    stack: Stack,
    settings: Settings,
    names: tuple[str, ...],
    write: bool,
    from_order: bool,
    deps: bool | None,
    keep_going: bool,
) -> None:
    """Find the minimal Build-Depends, with a witness for every entry.

    \b
    Examples:
      rocstack derive rocr-runtime
      rocstack derive --from-order --write
    """
    wanted = selected(stack, names)
    with open_workspace(settings) as workspace:
        deriver = Deriver(workspace, stack, from_order=from_order)
        results = deriver.derive_all(wanted, deps=deps, keep_going=keep_going)
    for name, result in results.items():
        if isinstance(result, Derivation):
            show_derivation(name, result)
            if write and (path := write_derived(catalog_files(), stack, name, result)):
                output.note(f"wrote {path}")
    output.document(derived_json(results))
    failures = [
        (name, error) for name, error in results.items() if isinstance(error, RocstackError)
    ]
    output.finish(show_failures(failures))

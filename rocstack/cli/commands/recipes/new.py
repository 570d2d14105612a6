import os
import re
from pathlib import Path

import click

from rocstack.catalog.new import place_for, write_graph, write_manifest
from rocstack.catalog.schema import NAME_PATTERN
from rocstack.catalog.versions import require_version
from rocstack.cli.options.bare import bare_options, surroundings
from rocstack.cli.options.common import catalog_files, json_option, stack_options
from rocstack.cli.options.settings import open_workspace, settings_options, show_failures
from rocstack.cli.options.without import without
from rocstack.cli.terminal import output
from rocstack.cli.views.derivations import derived_json, show_derivation
from rocstack.derive.bare import (
    BareChoices,
    archive_at,
    bare_source,
    derive_bare,
    name_and_version,
)
from rocstack.execution.machine import Settings
from rocstack.model.derivation import Derivation
from rocstack.model.stack import LocalSource, Source, Stack
from rocstack.util.errors import InputError
from rocstack.util.urls import file_name


@click.command("new")
@click.argument("name")
@click.argument("place", metavar="PATH|URL")
@click.option("--version", metavar="VERSION", help="[default: from the file's name, or dev]")
@bare_options
@without("--on")
@stack_options
@settings_options
@json_option
def command(
    stack: Stack, settings: Settings, bare: BareChoices, name: str, place: str, version: str | None
) -> None:
    """Derive a source folder or a tarball, and write its manifest and a graph.

    With --graph it is derived against that graph's components, and added to it.

    \b
    Examples:
      rocstack new demo ../demo
      rocstack new demo https://example.org/demo-1.0.tar.gz -D BUILD_SHARED_LIBS=ON
      rocstack new demo ../demo --graph trixie
      rocstack new kernels ../kernels --gpu gfx1030
    """
    if not re.fullmatch(NAME_PATTERN, name := name.lower()):
        raise InputError(f"{name!r} cannot be a name", hint="use letters, digits and '+._-'")
    if version is not None:
        require_version(version)
    manifest = place_for(catalog_files(), name)
    is_url, path = "://" in place, Path(os.path.abspath(os.path.expanduser(place)))
    if not is_url and not os.path.exists(path):
        raise InputError(f"there is no {place}", hint="give a folder, a tarball or a tarball's URL")
    version = version or name_and_version(file_name(place) if is_url else path.name)[1]
    stack = surroundings(stack)
    with open_workspace(settings) as workspace:
        source: Source = archive_at(workspace, place) if is_url else LocalSource(path.resolve())
        buildable = bare_source(workspace, stack, name, version, source, bare)
        result = derive_bare(workspace, buildable)
    if not isinstance(result, Derivation):
        output.document(derived_json({name: result}))
        output.finish(show_failures([(name, result)]))
        return
    component = buildable.choosing(result.chosen).as_component()
    write_manifest(manifest, component, result)
    show_derivation(name, result)
    output.note(f"wrote {manifest}")
    graph, path = write_graph(catalog_files(), stack, component, chosen=stack.location is not None)
    output.document({**derived_json({name: result}), "manifest": manifest, "graph": path})
    output.note(f"wrote {path}")
    targets = " --gpu TARGETS" if component.gpu and not stack.gpu else ""
    output.note(f"to build it, run 'rocstack build {name} --graph {graph}{targets}'")

from pathlib import Path
from typing import Any

import click

from rocstack.api import debian as api
from rocstack.catalog.resolve import DEFAULT_GRAPH, load_container, load_stack, split_words
from rocstack.catalog.targets import expand_targets
from rocstack.cli.options.common import catalog_files, extra_package_option
from rocstack.cli.options.settings import lockless_settings_options
from rocstack.cli.options.shared_option import STACK, shared_option
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import check_writable, folder_option
from rocstack.cli.terminal.progress import reporting
from rocstack.cli.views.rebuilds import show_rebuild
from rocstack.debian.source_build import parse_variables
from rocstack.model.relations import parse_profiles
from rocstack.util.errors import InputError


@click.command("rebuild")
@click.argument("targets", metavar="TARGET...", nargs=-1)
@folder_option(
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="The apt repository to fill, with sources, .changes and logs.  [required]",
)
@extra_package_option
@click.option(
    "--reverse",
    is_flag=True,
    help="Then build what build-depends on the targets, or with none on the extra packages, "
    "and what depends on a package that they drop. "
    "Only what builds without the new packages, and fails with them, counts as failed.",
)
@click.option(
    "--among",
    metavar="TARGET",
    multiple=True,
    help="With --reverse, look at this source package in place of the whole suite.",
)
@click.option(
    "--maintainer",
    "maintainers",
    metavar="TEXT",
    multiple=True,
    help="With --reverse, look at the sources that have this text in Maintainer or Uploaders.",
)
@click.option(
    "--break-cycles",
    "cycles",
    type=click.Choice(["auto", "profile", "archive"]),
    default="auto",
    show_default=True,
    help="Enter a cycle by a build profile or by the archive's older binaries. "
    "auto prefers a profile.",
)
@click.option(
    "--profiles",
    metavar="LIST",
    envvar="DEB_BUILD_PROFILES",
    show_envvar=True,
    help="Build profiles for every build, such as nocheck,nodoc.",
)
@click.option(
    "--build-options",
    metavar="WORDS",
    envvar="DEB_BUILD_OPTIONS",
    show_envvar=True,
    help="Build options for every build, such as noautodbgsym. --jobs sets parallel=.",
)
@click.option("--env", metavar="NAME=VALUE", multiple=True, help="A variable for every build.")
@click.option("--gpu", metavar="TARGETS", help="Build for these GPU targets only, such as gfx1030.")
@click.option(
    "--binnmu",
    metavar="N",
    type=click.IntRange(1),
    help="Make binNMUs, with +bN after each version. This implies --arch-only.",
)
@click.option("--suffix", metavar="TEXT", help="Add this to each version, such as +local1.")
@click.option("--lintian", is_flag=True, help="Run lintian on each build; an error exits with 1.")
@click.option(
    "--compare",
    is_flag=True,
    help="Show how files, Depends, sonames, symbols and GPU targets differ from the archive's.",
)
@click.option("--arch-only", is_flag=True, help="Build no Architecture: all packages.")
@click.option("-n", "--dry-run", is_flag=True, help="List the sources in order, and build none.")
@shared_option(
    STACK,
    "--container",
    callback=output.remember,
    metavar="NAME",
    help="The distribution to build in.  [default: the graph's]",
)
@lockless_settings_options
def command(
    container: str | None,
    folder: Path | None,
    profiles: str | None,
    build_options: str | None,
    env: tuple[str, ...],
    gpu: str | None,
    **options: Any,
) -> None:
    """Build Debian source packages in order, each against the fresh .debs of the others.

    A TARGET is a .dsc, a source tree, or the name of a source package in the container's suite.
    A fresh package is used even where the suite has the same or a higher version. After a failure,
    all that does not need it is still built. What was built before, from the same source in the
    same root, is taken from the cache.

    \b
    Examples:
      rocstack rebuild rocm-cmake rocprim hipcub --container debian-sid --output repo
      rocstack rebuild rocr-runtime_6.1.2-3.dsc --reverse --maintainer 'ROCm Team' --output repo
      rocstack rebuild rocprim --reverse --suffix +local1 --lintian --compare --output repo
    """
    if folder:
        check_writable(folder)
    elif not options["dry_run"]:
        raise InputError("say where the packages go", kind="usage", hint="add --output DIR")
    if container:
        distribution = load_container(catalog_files(), container)
    else:
        graph = click.get_current_context().find_root().params["graph"] or DEFAULT_GRAPH
        distribution = load_stack(catalog_files(), graph).container
    with reporting() as reporter:
        result = api.rebuild(
            output=folder or "/",
            container=distribution,
            profiles=parse_profiles([profiles or ""]),
            build_options=(build_options or "").split(),
            env=parse_variables(env),
            gpu=expand_targets(split_words(gpu or "")),
            reporter=reporter,
            **options,
        )
    output.finish(show_rebuild(result))

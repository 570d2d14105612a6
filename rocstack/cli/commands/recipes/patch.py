from typing import Any

import click

from rocstack.api.mending import last_failure, patch
from rocstack.cli.options.common import complete_component, stack_options
from rocstack.cli.options.settings import settings_options
from rocstack.cli.options.without import BUILDS, SHARING, refuse, without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.progress import reporting
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError


@click.command("patch")
@click.argument("name", metavar="COMPONENT", shell_complete=complete_component)
@click.argument("title", metavar="[NAME]", required=False)
@click.option("-m", "--message", metavar="TEXT", help="Say at the top of the patch what it is for.")
@click.option("--exclude", metavar="PATTERN", multiple=True, help="Leave these files out.")
@click.option("-n", "--dry-run", is_flag=True, help="Print the patch, and write nothing.")
@without(*BUILDS, *SHARING)
@stack_options
@settings_options
def command(stack: Stack, settings: Settings, name: str, title: str | None, **options: Any) -> None:
    """Keep the edits from `shell --failed` as a patch, and add it to the manifest.

    It is written to components/COMPONENT/NAME.patch. A shipped manifest is extended by one in
    the project. If it was a patch that failed, the new one takes its place.

    \b
    Examples:
      rocstack patch rocr-runtime --dry-run
      rocstack patch rocr-runtime gcc-15 -m "GCC 15 needs cstdint"
    """
    if options["dry_run"] and title:
        raise InputError("--dry-run writes no file that could have a name", kind="usage")
    if (backend := last_failure(stack, name, settings).backend) != settings.backend:
        refuse("--backend", because=f"the build failed on the back end '{backend}'")
    with reporting() as reporter:
        made = patch(stack, name, title, settings=settings, reporter=reporter, **options)
    document = {"files": made.files, "left_out": made.left_out}
    if made.component is None:
        output.document({**document, "diff": made.text.decode(errors="replace")})
        if not output.wants_json():
            click.echo(made.text, nl=False)
        return
    manifest, old = made.manifest, made.replaces
    output.document({**document, "patch": made.path, "manifest": manifest, "replaces": old})
    output.say("\n  ".join([f"wrote {made.path}", *made.files]))
    placed = f"put it in place of {old.name} in" if old else "added it to"
    output.say(f"{placed} version {made.component.version} in {manifest}")
    output.note(f"to finish, run 'rocstack build {made.component.name}'")

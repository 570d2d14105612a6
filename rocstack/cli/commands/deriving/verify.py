from pathlib import Path

import click

from rocstack.api.deriving import verify
from rocstack.catalog.resolve import DEFAULT_GRAPH
from rocstack.cli.options.common import (
    catalog_files,
    components_argument,
    graph_choices,
    repeated_options,
    stack_options,
)
from rocstack.cli.options.deriving import derive_options
from rocstack.cli.options.settings import keep_going_option, settings_options, show_failures
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import check_writable, deliver
from rocstack.cli.terminal.progress import reporting
from rocstack.cli.views.derivations import result_json
from rocstack.cli.views.findings import show_findings
from rocstack.derive.deriver import DeriveOptions
from rocstack.execution.machine import Settings
from rocstack.model.stack import Component, Stack
from rocstack.verify import formats
from rocstack.verify.findings import Wording
from rocstack.verify.touched import touched_since
from rocstack.verify.verify_run import Verification

_FILE = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)


@click.command("verify")
@components_argument
@click.option(
    "--changed-since", "since", metavar="REV", help="Check only what differs from this git commit."
)
@click.option("--reproducible", is_flag=True, help="Build a second time, and compare the files.")
@click.option("--junit", metavar="FILE", type=_FILE, help="Write the results as JUnit XML.")
@click.option("--markdown", metavar="FILE", type=_FILE, help="Write a summary in Markdown.")
@derive_options
@keep_going_option
@stack_options
@settings_options
def command(
    stack: Stack,
    settings: Settings,
    options: DeriveOptions,
    names: tuple[str, ...],
    since: str | None,
    reproducible: bool,
    junit: Path | None,
    markdown: Path | None,
    keep_going: bool,
) -> None:
    """Fail where a declared list lacks something, or has something unused.

    \b
    Examples:
      rocstack verify rocr-runtime --reproducible
      rocstack verify --changed-since origin/main --junit verify.xml
    """
    for destination in filter(None, (junit, markdown)):
        check_writable(destination)
    wanted = [name for name in stack.select(names) if isinstance(stack.nodes[name], Component)]
    reasons = {} if since is None else _touched(stack, since, wanted)
    checked = wanted if since is None else list(reasons)
    verdicts: dict[str, Verification] = {}
    if checked:
        with reporting() as reporter:
            verdicts = verify(
                stack,
                checked,
                settings=settings,
                reporter=reporter,
                keep_going=keep_going,
                reproducible=reproducible,
                confirm=options.confirm,
                redo=options.redo,
            )
    untouched = {name: f"unchanged since {since}" for name in wanted if name not in verdicts}
    wording = _wording(stack)
    findings = list(wording.findings(verdicts, untouched, reproducible=reproducible))
    status = show_failures((name, verdict.failure) for name, verdict in verdicts.items())
    show_findings(findings)
    if junit:
        deliver(formats.junit(stack.name, findings), junit)
    if markdown:
        deliver(formats.markdown(stack.name, findings), markdown)
    components = {name: _entry(verdict, wording) for name, verdict in verdicts.items()}
    scope = {} if since is None else {"changed": reasons, "unchanged": list(untouched)}
    output.document({"components": components} | scope)
    output.finish(status or int(any(finding.is_bad for finding in findings)))


def _touched(stack: Stack, since: str, wanted: list[str]) -> dict[str, str]:
    touched = touched_since(catalog_files(), stack, graph_choices(), since)
    reasons = {name: why for name, why in touched.items() if name in wanted}
    for name, why in reasons.items():
        output.note(f"checking {name} ({why})")
    return reasons


def _wording(stack: Stack) -> Wording:
    project = click.get_current_context().find_root().params["project"]
    after = [] if stack.name == DEFAULT_GRAPH else ["--graph", stack.name]
    after += repeated_options("container", "gpu", "prefix", "build", "provide", "source", "define")
    after += repeated_options("on")
    return Wording(stack, [] if project == Path() else ["-C", str(project)], after)


def _entry(verdict: Verification, wording: Wording) -> dict[str, object]:
    name, failure = verdict.component.name, verdict.failure
    entry = result_json(verdict.derivation or failure)
    entry |= {"verdict": verdict.outcome, "manifest": wording.manifest(name)}
    if failure:
        entry |= {"failure": failure.to_json(), "log": failure.log}
    if verdict.list_is_wrong:
        entry["remedy"] = wording.remedy(name)
    if verdict.rebuilt is not None:
        entry |= {"reproducible": not verdict.rebuilt, "differs": verdict.rebuilt}
    return entry

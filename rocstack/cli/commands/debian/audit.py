import os
from collections.abc import Callable
from pathlib import Path

import click

from rocstack.api import debian as api
from rocstack.api.reporting import on_audits
from rocstack.cli.options.common import extra_package_option, stack_options
from rocstack.cli.options.deriving import derive_options
from rocstack.cli.options.settings import lockless_settings_options, show_failures
from rocstack.cli.options.without import without
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import check_writable, deliver
from rocstack.cli.terminal.progress import reporting
from rocstack.cli.views.audits import show_audit, show_summary
from rocstack.cli.views.derivations import derived_json
from rocstack.debian.audit.batch import Audited
from rocstack.debian.audit.bug_report import bug_report
from rocstack.debian.audit.junit import junit as junit_xml
from rocstack.debian.audit.writing import save_in_folder, write_advice
from rocstack.debian.source_build import parse_variables
from rocstack.debian.targets import Target, parse_target
from rocstack.derive.deriver import DeriveOptions
from rocstack.execution.machine import Settings
from rocstack.model.audit import Audit, AuditChoices
from rocstack.model.relations import parse_profiles, parse_relations
from rocstack.model.stack import Stack
from rocstack.util.errors import InputError, RocstackError

_PATH = click.Path(path_type=Path, allow_dash=True)


@click.command("audit")
@click.argument("names", metavar="TARGET...", nargs=-1, required=True)
@click.option("--check", is_flag=True, help="Exit with 1 if debian/control should change.")
@click.option("--write", is_flag=True, help="Edit debian/control in the tree.")
@click.option("--patch", metavar="FILE", type=_PATH, help="Write the changes as a patch.")
@click.option(
    "--bug-report", "mail", metavar="FILE", type=_PATH, help="Write a mail with the evidence."
)
@click.option("--junit", metavar="FILE", type=_PATH, help="Write the results as JUnit XML.")
@click.option("--report", metavar="FILE", type=_PATH, help="Write an HTML page on these audits.")
@click.option("--quick", is_flag=True, help="Build once, and answer from the trace, unproved.")
@click.option("--only", metavar="ENTRY", multiple=True, help="Try this entry, and no other.")
@click.option("--candidates", metavar="A,B,C", multiple=True, help="Try these entries too.")
@click.option(
    "--full-build-only", is_flag=True, help="Try no arch-only, indep-only or profile build."
)
@click.option("--profile", metavar="NAME", multiple=True, help="A profile for every build.")
@click.option("--env", metavar="NAME=VALUE", multiple=True, help="A variable for every build.")
@extra_package_option
@derive_options
@without("--on", "--build", "--provide", "--source", "--prefix", "-D")
@stack_options
@lockless_settings_options
def command(
    stack: Stack,
    settings: Settings,
    options: DeriveOptions,
    names: tuple[str, ...],
    check: bool,
    write: bool,
    patch: Path | None,
    mail: Path | None,
    junit: Path | None,
    report: Path | None,
    quick: bool,
    only: tuple[str, ...],
    candidates: tuple[str, ...],
    full_build_only: bool,
    profile: tuple[str, ...],
    env: tuple[str, ...],
    extra_packages: tuple[Path, ...],
) -> None:
    """Audit the Build-Depends of Debian source packages, and mend debian/control.

    A TARGET is a .dsc, a source tree as it is now, or the name of a source package. With several,
    --patch and --bug-report name a folder, which gets a file for each that should change.

    \b
    Examples:
      rocstack audit jansson --patch jansson.patch --bug-report jansson.txt
      rocstack audit rocr-runtime_6.1.2-3.dsc --only libmlir-17-dev
      rocstack audit half amdsmi --check --junit audit.xml
      rocstack audit hipsolver --quick --profile nocheck --gpu gfx1030
    """
    targets = list(dict.fromkeys(map(parse_target, names)))
    choices = AuditChoices(
        tuple(entry.name for entry in parse_relations(",".join(only))),
        quick,
        full_build_only,
        parse_profiles(profile),
        parse_variables(env),
        stack.gpu if click.get_current_context().params["gpu"] else (),
        tuple(map(str, parse_relations(",".join(candidates)))),
        tuple(map(os.path.abspath, extra_packages)),
    )
    if quick and (check or write or patch or mail):
        message = "--quick proves nothing, so it has no advice to check or to write"
        raise InputError(message, kind="usage", hint="bound the cost with --only ENTRY instead")
    if write:
        _require_trees(targets)
    for destination in filter(None, (patch, mail)):
        _check_destination(destination, is_folder=len(targets) > 1)
    for destination in filter(None, (junit, report)):
        _check_destination(destination, is_folder=False, may_be_folder=False)
    with reporting() as reporter:
        results = api.audit(
            names,
            container=stack.container,
            choices=choices,
            options=options,
            settings=settings,
            reporter=reporter,
        )
    audits = {name: each for name, each in results.items() if isinstance(each, Audit)}
    # Standard output is the file's, if one goes there.
    if "-" not in map(str, (patch, mail, junit, report)):
        for audit in audits.values():
            show_audit(audit)
        if len(results) > 1:
            show_summary(results)
    if patch:
        _save(results, patch, ".patch", lambda audit: audit.patch)
    if mail:
        _save(results, mail, ".txt", bug_report)
    if junit:
        deliver(junit_xml(results), junit)
    if report:
        suggestions = click.get_current_context().ensure_object(output.Printer).suggestions
        deliver(on_audits(results, suggestions.complete), report)
    failures = [(name, each) for name, each in results.items() if isinstance(each, RocstackError)]
    failures += _write(audits) if write else []
    output.document(derived_json(results) | {"warnings": []})
    should_change = check and any(audit.changes for audit in audits.values())
    output.finish(show_failures(failures) or int(should_change))


def _require_trees(targets: list[Target]) -> None:
    for target in targets:
        if not (isinstance(target, Path) and target.is_dir()):
            hint = "use --patch FILE, or unpack it with 'dpkg-source -x' or 'apt source'"
            raise InputError(f"--write needs a source tree, not {target}", kind="usage", hint=hint)


def _check_destination(path: Path, *, is_folder: bool, may_be_folder: bool = True) -> None:
    if is_folder and (str(path) == "-" or (path.exists() and not path.is_dir())):
        message = f"several targets need a folder for their files, and {path} is none"
        raise InputError(message, kind="usage", hint="name a folder, which is made if need be")
    if path.is_dir() and not may_be_folder:
        raise InputError(f"{path} is a folder", kind="usage", hint="name a file")
    check_writable(path)


def _save(results: Audited, path: Path, suffix: str, text_of: Callable[[Audit], str]) -> None:
    """A file that was named is written even if it is empty, and a folder gets no empty ones."""
    for name, audit in results.items():
        if not isinstance(audit, Audit):
            continue
        if len(results) == 1 and not path.is_dir():
            deliver(text_of(audit), path)
            continue
        wanted, earlier = path / f"{name}{suffix}", api.stored_audits(audit.source)
        if file := save_in_folder(audit, wanted, text_of, earlier):
            output.note(f"wrote {file}" + (f", since {wanted} is yours" if file != wanted else ""))


def _write(audits: dict[str, Audit]) -> list[tuple[str, RocstackError]]:
    refused: list[tuple[str, RocstackError]] = []
    for name, audit in audits.items():
        try:
            for path in write_advice(audit, Path(audit.target)):
                output.note(f"wrote {os.path.relpath(path)}")
        except InputError as error:
            refused.append((name, error))
    return refused

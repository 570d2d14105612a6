"""The HTML page on the audits of one run."""

from collections.abc import Mapping
from pathlib import Path

import click

from rocstack.api.reporting import on_audits
from rocstack.cli.terminal import output
from rocstack.cli.terminal.destination import deliver
from rocstack.model.audit import Audit
from rocstack.util.errors import RocstackError


def report_audits(results: Mapping[str, Audit | RocstackError], destination: Path) -> None:
    suggestions = click.get_current_context().ensure_object(output.Printer).suggestions
    deliver(on_audits(results, suggestions.complete), destination)

"""The results of `verify` on the terminal."""

from collections.abc import Sequence

from rocstack.cli.terminal import output
from rocstack.verify.findings import Finding, tally

_COLOURS = {"passed": "green", "failed": "red", "error": "red", "skipped": None}


_DIFF_COLOURS = {"+ ": "green", "- ": "red"}


def show_findings(findings: Sequence[Finding]) -> None:
    """A failed build's evidence is left to the error on standard error."""
    for finding in findings:
        line = f"{finding.outcome:<7}  {finding.component}: {finding.summary}"
        output.say(line, colour=_COLOURS[finding.outcome], bold=finding.is_bad)
        if finding.confirmation:
            output.say(f"{'':9}{finding.confirmation}")
        for warning in finding.warnings:
            output.say(f"{'':9}warning: {warning}", colour="yellow")
        if finding.remedy or finding.kind == "unreproducible":
            output.say()
            for line in finding.detail:
                output.say(line, colour=_DIFF_COLOURS.get(line[:2]))
            if finding.remedy:
                output.say(f"\nTo mend it: {finding.remedy}")
            output.say()
    output.say(tally(findings), bold=True)

"""Findings as JUnit XML and as Markdown."""

import re
from collections.abc import Sequence

from rocstack.util.junit import Case, Result, junit_xml
from rocstack.util.markup import printable
from rocstack.verify.findings import Finding, tally

_RESULTS: dict[str, Result] = {"failed": "failure", "error": "error", "skipped": "skipped"}


def junit(graph: str, findings: Sequence[Finding], command: str = "verify") -> str:
    return junit_xml(f"rocstack {command}", {graph: (_case(graph, f) for f in findings)})


def markdown(graph: str, findings: Sequence[Finding]) -> str:
    lines = [f"## rocstack verify: {_span(graph)}", "", f"**{tally(findings)}**", ""]
    if findings:
        lines += ["| component | check | result | |", "| --- | --- | --- | --- |"]
    for finding in sorted(findings, key=lambda f: (not f.is_bad, f.outcome == "skipped")):
        outcome = f"**{finding.outcome}**" if finding.is_bad else finding.outcome
        cells = (_span(finding.component), finding.check, outcome, _escaped(finding.summary))
        lines.append(f"| {' | '.join(cells)} |")
    for finding in (finding for finding in findings if finding.is_bad):
        lines += ["", f"### {_span(finding.component)}: {finding.check}", ""]
        lines += _fenced(finding.detail or [finding.summary], "diff" if finding.remedy else "text")
        if finding.remedy:
            lines += ["", "To mend it:", "", *_fenced([finding.remedy], "sh")]
    if notes := [f"- {_span(f.component)}: {_escaped(n)}" for f in findings for n in f.notes]:
        lines += ["", "### Notes", "", *notes]
    return "\n".join([*lines, ""])


def _case(graph: str, finding: Finding) -> Case:
    remedy = ["", f"To mend it: {finding.remedy}"] if finding.remedy else []
    return Case(
        f"{graph}.{finding.component}",
        finding.check,
        finding.manifest,
        _RESULTS.get(finding.outcome),
        message=finding.summary,
        kind=finding.kind or None,
        detail="\n".join([*finding.detail, *remedy]),
        output="\n".join(finding.notes),
    )


def _span(name: str) -> str:
    """The catalog allows no backtick or bar in a name."""
    return f"`{name}`"


def _escaped(text: str) -> str:
    """On one line, and with nothing that starts markup, a link or a mention."""
    line = " ".join(printable(text).split())
    return re.sub(r"[\\`*_\[\]<>|&~#@$!]|:(?=\S)|(?<=www)\.", r"\\\g<0>", line)


def _fenced(lines: Sequence[str], language: str) -> list[str]:
    text = printable("\n".join(lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [fence + language, text, fence]

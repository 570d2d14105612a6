"""Findings as JUnit XML and as Markdown."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, indent, tostring

from rocstack.util.markup import el, printable
from rocstack.verify.findings import Finding, tally

_JUNIT_TAGS = {"failed": "failure", "error": "error", "skipped": "skipped"}


def junit(graph: str, findings: Sequence[Finding], command: str = "verify") -> str:
    outcomes = [finding.outcome for finding in findings]
    counts = {
        "tests": len(outcomes),
        "failures": outcomes.count("failed"),
        "errors": outcomes.count("error"),
        "skipped": outcomes.count("skipped"),
    }
    suite = el("testsuite", (_test_case(graph, f) for f in findings), name=graph, **counts)
    top = el("testsuites", suite, name=f"rocstack {command}", **counts)
    indent(top)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(top, encoding="unicode")}\n'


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


def _test_case(graph: str, finding: Finding) -> Element:
    result = None
    if tag := _JUNIT_TAGS.get(finding.outcome):
        remedy = ["", f"To mend it: {finding.remedy}"] if finding.remedy else []
        text = "\n".join([*finding.detail, *remedy])
        result = el(tag, text, message=finding.summary, type=finding.kind or None)
    return el(
        "testcase",
        result,
        el("system-out", "\n".join(finding.notes)) if finding.notes else None,
        classname=f"{graph}.{finding.component}",
        name=finding.check,
        file=finding.manifest,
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

"""Audits as JUnit XML: a suite for each source package, and a case for each entry and build."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, indent, tostring

from rocstack.model.audit import Audit
from rocstack.util.errors import RocstackError
from rocstack.util.markup import el

_UNPROVED = ("undecided", "likely-unused", "for-tests", "for-other-builds")


def junit(results: Mapping[str, Audit | RocstackError]) -> str:
    suites = [el("testsuite", _cases(name, each), name=name) for name, each in results.items()]
    top = el("testsuites", suites, name="rocstack audit")
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (top, *suites):
        for count, tag in tags.items():
            element.set(count, str(len([*element.iter(tag)])))
    indent(top)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(top, encoding="unicode")}\n'


def _cases(name: str, result: Audit | RocstackError) -> Iterator[Element]:
    def case(title: str, outcome: Element) -> Element:
        return el("testcase", outcome, classname=name, name=title, file="debian/control")

    if isinstance(result, RocstackError):
        text = "\n".join([*result.evidence, *filter(None, [result.hint])])
        yield case("audit", el("error", text, message=str(result), type=result.kind))
        return
    for entry in result.entries:
        listing = entry.declared or entry.advised
        if entry.action != "keep":
            reason = entry.why_changed or entry.reason
            outcome = el("failure", reason, message=entry.change, type=entry.action)
        elif entry.verdict in _UNPROVED:
            outcome = el("skipped", message=entry.reason)
        else:
            outcome = el("system-out", entry.reason)
        yield case(f"{listing.field}: {listing.text}" if listing else entry.name, outcome)
    for build in result.builds:
        passed = build.outcome in ("confirmed", "built")
        outcome = (
            el("system-out", build.detail)
            if passed
            else el("skipped", message=f"{build.outcome}: {build.detail}")
        )
        yield case(str(build.kind), outcome)

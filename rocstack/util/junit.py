"""Results as JUnit XML, which CI services show as tests."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, indent, tostring

from rocstack.util.markup import el

Result = Literal["failure", "error", "skipped"]
_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


@dataclass(frozen=True)
class Case:
    """One test. Without a `result` it has passed; `message`, `kind` and `detail` explain one."""

    group: str
    name: str
    file: str | None = None
    result: Result | None = None
    message: str = ""
    kind: str | None = None
    detail: str = ""
    output: str = ""


def junit_xml(title: str, suites: Mapping[str, Iterable[Case]]) -> str:
    parts = [el("testsuite", map(_element, cases), name=name) for name, cases in suites.items()]
    top = el("testsuites", parts, name=title)
    for element in (top, *parts):
        for count, tag in _COUNTS.items():
            element.set(count, str(len([*element.iter(tag)])))
    indent(top)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(top, encoding="unicode")}\n'


def _element(case: Case) -> Element:
    return el(
        "testcase",
        el(case.result, case.detail, message=case.message, type=case.kind) if case.result else None,
        el("system-out", case.output) if case.output else None,
        classname=case.group,
        name=case.name,
        file=case.file,
    )

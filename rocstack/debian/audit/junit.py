"""Audits as JUnit XML: a suite for each source package, and a case for each entry and build."""

from collections.abc import Iterator, Mapping
from functools import partial

from rocstack.model.audit import Audit
from rocstack.util.errors import RocstackError
from rocstack.util.junit import Case, junit_xml

_UNPROVED = ("undecided", "likely-unused", "for-tests", "for-other-builds")


def junit(results: Mapping[str, Audit | RocstackError]) -> str:
    return junit_xml("rocstack audit", {name: _cases(name, each) for name, each in results.items()})


def _cases(name: str, result: Audit | RocstackError) -> Iterator[Case]:
    case = partial(Case, name, file="debian/control")
    if isinstance(result, RocstackError):
        text = "\n".join([*result.evidence, *filter(None, [result.hint])])
        yield case("audit", result="error", message=str(result), kind=result.kind, detail=text)
        return
    for entry in result.entries:
        listing = entry.declared or entry.advised
        title = f"{listing.field}: {listing.text}" if listing else entry.name
        if entry.action != "keep":
            why = entry.why_changed or entry.reason
            yield case(title, result="failure", message=entry.change, kind=entry.action, detail=why)
        elif entry.verdict in _UNPROVED:
            yield case(title, result="skipped", message=entry.reason)
        else:
            yield case(title, output=entry.reason)
    for build in result.builds:
        if build.outcome in ("confirmed", "built"):
            yield case(str(build.kind), output=build.detail)
        else:
            message = f"{build.outcome}: {build.detail}"
            yield case(str(build.kind), result="skipped", message=message)

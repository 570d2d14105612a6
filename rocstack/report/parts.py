"""Small pieces that several parts of the page use."""

import time
from collections.abc import Callable, Iterable
from xml.etree.ElementTree import Element

from rocstack.report.gather import Status
from rocstack.store.results import Failure, Measures
from rocstack.util.errors import RocstackError
from rocstack.util.markup import Child, el
from rocstack.util.units import format_size

# Adds the options in use, such as --graph, to each 'rocstack ...' in a text.
Completer = Callable[[str], str]

# Each status has a shape of its own, so that colour is never the only cue.
STATUSES: dict[Status, tuple[str, str]] = {
    "failed": ("failed", "M-2.5-2.5l5 5m0-5l-5 5"),
    "mismatch": ("list differs", "M0-3.2v3.4m0 2.8v.2"),
    "blocked": ("blocked", "M-3 0h6"),
    "verified": ("verified", "M-3 .3l2 2.2l4-4.7"),
    "built": ("built", "M-1.2-1.2h2.4v2.4h-2.4z"),
    "older": ("older method", "M0-3v3h2.5"),
    "unbuilt": ("not built", ""),
    "provided": ("provided", "M0-3v5.5m-2.5-2.3l2.5 2.5l2.5-2.5"),
}


def mark(status: Status, x: float = 8, y: float = 8) -> Element:
    shapes = [el("circle", r=7), el("path", d=STATUSES[status][1] or None)]
    return el(f"g.mark.{status}", shapes, transform=f"translate({x:.1f} {y:.1f})")


def icon(status: Status) -> Element:
    return el("svg.icon", mark(status), viewBox="0 0 16 16", aria_hidden="true")


def badge(status: Status, words: str | None = None) -> Element:
    return el(f"span.badge.{status}", icon(status), words or STATUSES[status][0])


def anchor(name: str, *below: str) -> str:
    """The id of a component's section, or of something in it. Names cannot hold a slash."""
    return "/" + "/".join((name, *below))


def link(name: str, *children: Child) -> Element:
    return el("a", children or name, href=f"#{anchor(name)}")


def command(words: str, complete: Completer) -> Element:
    return el("code", complete(f"'rocstack {words}'")[1:-1])


def view(name: str, version: str | None, status: Element, *content: Child) -> Element:
    """The section on one component or source package."""
    title = el("h2", name, [" ", el("span.version", version)] if version else None, tabindex=-1)
    top = [el("a.back", "← Overview", href="#overview"), el("div.title", title, status)]
    return el("section.view", top, content, id=anchor(name), data_name=name)


def caution(title: str, words: str) -> Element:
    return el("p.notice.caution", el("strong", f"{title}: "), words)


def failure_notice(failure: Failure | RocstackError, complete: Completer) -> Element:
    return el(
        "div.notice.bad",
        el("p", el("strong", failure.message), " ", el("span.tag", failure.kind)),
        el("p.quiet", f"It failed at {moment(failure.time)}.")
        if isinstance(failure, Failure)
        else None,
        el("pre", "\n".join(failure.evidence)) if failure.evidence else None,
        (el("p.note", note) for note in failure.notes),
        el("p", "Hint: ", complete(failure.hint)) if failure.hint else None,
    )


def checklist(items: Iterable[tuple[Status, Child]]) -> Element:
    return el("ul.checks", (el("li", icon(status), el("div", words)) for status, words in items))


def joined(items: Iterable[Child], separator: str = ", ") -> list[Child]:
    return [part for item in items for part in (separator, item)][1:]


def figures(values: Iterable[tuple[str, str]]) -> Element:
    return el("dl.figures", (el("div", el("dt", name), el("dd", text)) for name, text in values))


def memory_of(measures: Measures) -> str:
    """A build may end before its memory is first looked at."""
    return format_size(measures.peak_memory) if measures.peak_memory else "not measured"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(seconds))

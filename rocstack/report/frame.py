"""A page's frame, with its style and script inside and a policy that allows nothing else."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from importlib import resources
from xml.etree.ElementTree import Element, tostring

from rocstack import __version__
from rocstack.report.gather import Status
from rocstack.report.parts import STATUSES, icon, joined, link
from rocstack.store.results import Failure
from rocstack.util.errors import RocstackError
from rocstack.util.markup import Child, el

_MOST_ALERTS = 3
_KEYS = {"/": "find", "j k": "next, previous", "↑ ↓ ← →": "move in this pane", "Esc": "overview"}


def page(title: str, top: Child, side: Element, views: Child) -> str:
    style, of_style = _asset("style", "page.css")
    script, of_script = _asset("script", "page.js")
    policy = (
        f"default-src 'none'; style-src {of_style}; script-src {of_script}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    head = el(
        "head",
        el("meta", charset="utf-8"),
        el("meta", http_equiv="Content-Security-Policy", content=policy),
        el("meta", name="viewport", content="width=device-width, initial-scale=1"),
        el("meta", name="generator", content=f"rocstack {__version__}"),
        el("title", f"{title} · rocstack report"),
        style,
    )
    body = el("body", top, side, el("main", views), script)
    text = tostring(el("html", head, body, lang="en"), encoding="unicode", method="html")
    return f"<!doctype html>\n{text}\n"


def header(
    title: str,
    about: Iterable[str | None],
    statuses: Iterable[Status],
    names: Mapping[Status, str] | None = None,
) -> Element:
    """`names` are this page's own words for statuses."""
    counts = Counter(statuses)
    filters = [
        el(
            "button",
            icon(status),
            f"{counts[status]} {(names or {}).get(status, words)}",
            data_status=status,
            aria_pressed="false",
            title="Highlight these",
        )
        for status, (words, _) in STATUSES.items()
        if counts[status]
    ]
    return el(
        "header",
        el(
            "div",
            el("h1", el("a", el("span", "rocstack / "), title, href="#overview")),
            el("p.quiet", " · ".join(filter(None, about))),
        ),
        el("div.tools", filters, el("button", "Theme", id="theme", title="Light or dark")),
    )


def alert(failures: Mapping[str, Failure | RocstackError]) -> Element | None:
    """For a narrow screen, on which the navigation comes before the overview."""
    lines = [
        el("p", icon("failed"), el("span", link(name), f": {failure.message}"))
        for name, failure in list(failures.items())[:_MOST_ALERTS]
    ]
    more = len(failures) - _MOST_ALERTS
    lines += [el("a", f"and {more} more", href="#overview")] if more > 0 else []
    return el("aside.notice.bad", lines, aria_label="Failures") if lines else None


def navigation(nodes: Element, noun: str, label: str) -> Element:
    """`nodes` has the id `graph`, and a link of the class `node` for each view."""
    words = f"Find a {noun}"
    keys = [el("span", [el("kbd", k) for k in key.split()], " ", use) for key, use in _KEYS.items()]
    return el(
        "nav",
        el("input", type="search", id="find", placeholder=words, aria_label=words),
        el("p", id="found", role="status", data_noun=noun),
        # Firefox would make a box that scrolls a tab stop.
        el("div.canvas", nodes, tabindex=-1),
        el("p.keys", joined(keys, " ")),
        aria_label=label,
    )


def _asset(tag: str, name: str) -> tuple[Element, str]:
    """A file of this package as an element, and the words by which the policy allows it."""
    element = Element(tag)
    element.text = resources.files("rocstack.report").joinpath(name).read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(element.text.encode()).digest()).decode()
    return element, f"'sha256-{digest}'"

"""The whole page, with its style and script inside and a policy that allows nothing else."""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping
from importlib import resources
from xml.etree.ElementTree import Element, tostring

from rocstack import __version__
from rocstack.graph.ordering import restrict, reverse
from rocstack.graph.paths import critical_path
from rocstack.model.stack import Stack
from rocstack.report.component import component_view
from rocstack.report.gather import ComponentReport
from rocstack.report.graph import Drawing
from rocstack.report.overview import overview
from rocstack.report.parts import STATUSES, icon, joined, moment
from rocstack.util.markup import el

_KEYS = {"/": "find", "j k": "next, previous", "↑ ↓ ← →": "move in the graph", "Esc": "overview"}


def render(stack: Stack, records: Mapping[str, ComponentReport], written: float) -> str:
    edges = restrict(stack.edges(), records)
    users = reverse(edges)
    own = restrict(edges, [name for name in records if records[name].status != "provided"])
    seconds = {name: r.measures.seconds for name, r in records.items() if r.measures}
    path = critical_path(own, seconds)
    views = [
        component_view(
            record, [records[n] for n in edges[name]], [records[n] for n in users[name]], stack.name
        )
        for name, record in records.items()
    ]
    style, script = _asset("style", "page.css"), _asset("script", "page.js")
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    head = el(
        "head",
        el("meta", charset="utf-8"),
        el("meta", http_equiv="Content-Security-Policy", content=policy),
        el("meta", name="viewport", content="width=device-width, initial-scale=1"),
        el("meta", name="generator", content=f"rocstack {__version__}"),
        el("title", f"{stack.name} · rocstack report"),
        style,
    )
    body = el(
        "body",
        _header(stack, records, written),
        _navigation(Drawing(records, edges).svg(path.names if seconds else ())),
        el("main", overview(records, edges, path), views),
        script,
    )
    page = tostring(el("html", head, body, lang="en"), encoding="unicode", method="html")
    return f"<!doctype html>\n{page}\n"


def _header(stack: Stack, records: Mapping[str, ComponentReport], written: float) -> Element:
    counts = Counter(record.status for record in records.values())
    filters = [
        el(
            "button",
            icon(status),
            f"{counts[status]} {words}",
            data_status=status,
            aria_pressed="false",
            title="Pick these out in the graph",
        )
        for status, (words, _) in STATUSES.items()
        if counts[status]
    ]
    about = [stack.summary, stack.container.name, ", ".join(stack.gpu), moment(written)]
    return el(
        "header",
        el(
            "div",
            el("h1", el("a", el("span", "rocstack / "), stack.name, href="#overview")),
            el("p.quiet", " · ".join(filter(None, about))),
        ),
        el("div.tools", filters, el("button", "Theme", id="theme", title="Light or dark")),
    )


def _navigation(graph: Element) -> Element:
    words = "Find a component"
    keys = [el("span", [el("kbd", k) for k in key.split()], " ", use) for key, use in _KEYS.items()]
    return el(
        "nav",
        el("input", type="search", id="find", placeholder=words, aria_label=words),
        el("div.canvas", graph),
        el("p.keys", joined(keys, " ")),
        aria_label="Dependency graph: each component lies below what it needs",
    )


def _asset(tag: str, name: str) -> Element:
    element = Element(tag)
    element.text = resources.files("rocstack.report").joinpath(name).read_text(encoding="utf-8")
    return element


def _digest(asset: Element) -> str:
    digest = hashlib.sha256((asset.text or "").encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"

"""The dependency graph as SVG, which is also the page's navigation."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from xml.etree.ElementTree import Element

from rocstack.graph.ordering import Edges
from rocstack.graph.paths import transitive_reduction
from rocstack.model.stack import Component
from rocstack.report.gather import ComponentReport
from rocstack.report.layout import lay_out
from rocstack.report.parts import STATUSES, anchor, mark
from rocstack.util.markup import el
from rocstack.util.units import format_duration

_LONGEST_LABEL = 28
_FEW = 16
_MARGIN = 6


class Drawing:
    """A graph of few components has larger boxes, with a second line."""

    def __init__(self, records: Mapping[str, ComponentReport], edges: Edges) -> None:
        self._records = records
        self._edges = edges
        self.roomy = len(records) <= _FEW
        self._height, self._pitch, room = (48, 92, 420) if self.roomy else (26, 54, 540)
        self._widths = {name: self._width_of(record) for name, record in records.items()}
        self._drawn = transitive_reduction(edges)
        self._layout = lay_out(self._drawn, self._widths, room)

    def svg(self, critical: Collection[str]) -> Element:
        layout = self._layout
        width = round(layout.width) + 2 * _MARGIN
        height = max(len(layout.rows) - 1, 0) * self._pitch + self._height + 2 * _MARGIN
        slowest = set(pairwise(critical))
        pairs = [(need, user) for user, needs in self._drawn.items() for need in needs]
        edges = [
            self._edge(need, user, (need, user) in slowest)
            for need, user in sorted(pairs, key=lambda pair: (pair in slowest, pair))
        ]
        return el(
            "svg.roomy" if self.roomy else "svg",
            el("g", edges, aria_hidden="true"),
            (self._node(name) for row in layout.rows for name in row),
            id="graph",
            viewBox=f"{-_MARGIN} {-_MARGIN} {width} {height}",
            width=width,
            height=height,
        )

    def _width_of(self, record: ComponentReport) -> float:
        label = _ems(_shortened(record.node.name))
        if self.roomy:
            return max(label * 13.5, _ems(_caption(record)) * 11) + 46
        return label * 11.5 + 34

    def _edge(self, need: str, user: str, critical: bool) -> Element:
        top = self._layout.row_of[need] * self._pitch
        route = self._layout.route(need, user)
        steps = [f"M{route[0]:.1f} {top + self._height}"]
        for start, end in pairwise(route):
            bottom, top = top + self._height, top + self._pitch
            middle = (bottom + top) / 2
            steps.append(f"V{bottom}C{start:.1f} {middle} {end:.1f} {middle} {end:.1f} {top}")
        tag = "path.edge.critical" if critical else "path.edge"
        return el(tag, d="".join(steps), data_need=need, data_user=user)

    def _node(self, name: str) -> Element:
        record, width, height = self._records[name], self._widths[name], self._height
        row = self._layout.row_of[name]
        left, top = self._layout.x[name, row] - width / 2, row * self._pitch
        inset = 18 if self.roomy else 14
        text_x, middle = f"{left + 2 * inset - 3:.1f}", top + height / 2
        stand_in = isinstance(record.node, Component) and record.node.stand_in
        words = f"{name}: {STATUSES[record.status][0]}" + (", a stand-in" if stand_in else "")
        return el(
            f"a.node.{record.status}" + (".stand-in" if stand_in else ""),
            el("title", words),
            el("rect", x=f"{left:.1f}", y=top, width=f"{width:.1f}", height=height, rx=7),
            mark(record.status, left + inset, middle),
            el("text", _shortened(name), x=text_x, y=middle + (-3 if self.roomy else 4)),
            el("text.caption", _caption(record), x=text_x, y=middle + 14) if self.roomy else None,
            el("path.corner", d=f"M{left + width - 12:.1f} {top}h5q7 0 7 7v5z")
            if stand_in
            else None,
            href=f"#{anchor(name)}",
            aria_label=words,
            data_name=name,
            data_row=row,
            data_aliases=" ".join(record.node.aliases),
            data_needs=" ".join(self._edges[name]),
        )


def _caption(record: ComponentReport) -> str:
    if not isinstance(record.node, Component):
        return "from the distribution"
    took = f" · {format_duration(record.measures.seconds)}" if record.measures else ""
    return _shortened(record.node.version, 16) + took


def _ems(text: str) -> float:
    """About how wide a text is, since only the reader's browser knows the font."""
    return sum(0.38 if c in "fijlrt.- " else 0.95 if c in "mwMW…" else 0.63 for c in text)


def _shortened(text: str, most: int = _LONGEST_LABEL) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"

"""A graph as DOT, Mermaid or JSON. An arrow points from a component to what it needs."""

import re

from rocstack.graph.ordering import Edges, order
from rocstack.model.stack import Component, Provided, Stack


def to_json(stack: Stack, edges: Edges) -> dict[str, object]:
    nodes = [stack.nodes[name] for name in order(edges).order]
    return {
        "graph": stack.name,
        "nodes": [
            {
                "name": node.name,
                "version": node.version if isinstance(node, Component) else None,
                "provided": isinstance(node, Provided),
                "summary": node.summary,
            }
            for node in nodes
        ],
        "edges": [
            {"from": name, "to": need, "kind": edge_kind(stack, name, need)}
            for name, need in _pairs(edges)
        ],
    }


def to_dot(stack: Stack, edges: Edges) -> str:
    lines = [
        f"digraph {_dot_text(stack.name)} {{",
        '  graph [rankdir="RL", bgcolor="white", ranksep=0.6, nodesep=0.2];',
        '  node [shape="box", style="rounded,filled", fillcolor="#dbe9f6", color="#3d6a94",'
        ' fontname="Helvetica", fontsize=11];',
        '  edge [color="#66707a", arrowsize=0.7];',
    ]
    for name in order(edges).order:
        node = stack.nodes[name]
        look = ', style="dashed", color="#66707a"' if isinstance(node, Provided) else ""
        label = _dot_text(f"{name}\n{_caption(node)}")
        # Graphviz takes the backslashes out of a tooltip twice.
        tooltip = _dot_text((node.summary or name).replace("\\", "\\\\"))
        lines.append(f"  {_dot_text(name)} [label={label}, tooltip={tooltip}{look}];")
    for name, need in _pairs(edges):
        look = ' [style="dotted"]' if edge_kind(stack, name, need) == "test-needs" else ""
        lines.append(f"  {_dot_text(name)} -> {_dot_text(need)}{look};")
    return "\n".join([*lines, "}", ""])


def to_mermaid(stack: Stack, edges: Edges) -> str:
    # Numbered, because a name such as `end` or `a--b` means something to Mermaid.
    ids = {name: f"n{number}" for number, name in enumerate(order(edges).order)}
    lines = ["flowchart RL", "  classDef provided fill:none,stroke-dasharray:4 3"]
    for name, node_id in ids.items():
        node = stack.nodes[name]
        look = ":::provided" if isinstance(node, Provided) else ""
        label = f"{_mermaid_text(name)}<br>{_mermaid_text(_caption(node))}"
        lines.append(f'  {node_id}["{label}"]{look}')
    for name, need in _pairs(edges):
        arrow = "-.->" if edge_kind(stack, name, need) == "test-needs" else "-->"
        lines.append(f"  {ids[name]} {arrow} {ids[need]}")
    return "\n".join([*lines, ""])


def edge_kind(stack: Stack, name: str, need: str) -> str:
    """The key of the manifest that makes an edge."""
    node = stack.nodes[name]
    if isinstance(node, Provided) or need in node.needs:
        return "needs"
    return "runtime-needs" if need in node.runtime_needs else "test-needs"


def _pairs(edges: Edges) -> list[tuple[str, str]]:
    return sorted((name, need) for name, needs in edges.items() for need in needs)


def _caption(node: Component | Provided) -> str:
    return node.version if isinstance(node, Component) else f"from {node.origin}"


def _dot_text(text: str) -> str:
    text = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    text = text.replace("\n", "\\n")
    # XML has no way to write control characters.
    return '"' + "".join(letter if letter.isprintable() else " " for letter in text) + '"'


def _mermaid_text(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9 .+-]", lambda match: f"#{ord(match[0])};", text)

"""The page on a stack: its graph, the overview, and a view of each component."""

from collections.abc import Mapping

from rocstack.graph.ordering import restrict, reverse
from rocstack.graph.paths import critical_path
from rocstack.model.stack import Stack
from rocstack.report.component import component_view
from rocstack.report.frame import alert, header, navigation, page
from rocstack.report.gather import ComponentReport
from rocstack.report.graph import Drawing
from rocstack.report.overview import overview
from rocstack.report.parts import Completer, moment


def render(
    stack: Stack, records: Mapping[str, ComponentReport], written: float, complete: Completer
) -> str:
    edges = restrict(stack.edges(), records)
    users = reverse(edges)
    own = restrict(edges, [name for name in records if records[name].status != "provided"])
    seconds = {n: m.seconds - m.waited_seconds for n, r in records.items() if (m := r.measures)}
    path = critical_path(own, seconds)
    views = [
        component_view(
            record, [records[n] for n in edges[name]], [records[n] for n in users[name]], complete
        )
        for name, record in records.items()
    ]
    about = [stack.summary, stack.container.name, ", ".join(stack.gpu), moment(written)]
    graph = Drawing(records, edges).svg(path.names if seconds else ())
    failed = {name: r.failure for name, r in records.items() if r.failure and r.status == "failed"}
    return page(
        stack.name,
        [header(stack.name, about, (record.status for record in records.values())), alert(failed)],
        navigation(graph, "component", "Dependency graph: each component lies below what it needs"),
        [overview(records, edges, path, complete), views],
    )

"""Questions about the source packages of a Debian archive."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.debian.source_cycles import SourceOrder, in_build_order, order_sources
from rocstack.debian.source_relatives import Relatives, Step, explain, needs_of, users_of
from rocstack.debian.transition import Transition, plan_transition
from rocstack.distro.archive.packages_index import read_binaries
from rocstack.distro.archive.source_graph import SourceGraph
from rocstack.distro.archive.source_packages import BuildMode
from rocstack.distro.archive.sources_index import load_source_graph
from rocstack.model.relations import checked_word
from rocstack.model.stack import Container
from rocstack.util.errors import InputError
from rocstack.util.reporter import Reporter


@dataclass(frozen=True)
class Archive:
    """Source packages, and those of them that `--maintainer` has chosen."""

    graph: SourceGraph
    chosen: list[str]

    def order(self, names: Sequence[str], *, with_needs: bool) -> SourceOrder:
        named = dict.fromkeys([*map(self.graph.canonical, names), *self.chosen])
        return order_sources(self.graph, list(named), with_needs=with_needs)

    def relatives(
        self, names: Sequence[str], *, users: bool, direct: bool
    ) -> tuple[list[str], Relatives]:
        """The names as the index has them, and what they need or what needs them."""
        graph = self.graph
        named = [*map(graph.source_or_binary if users else graph.canonical, names)]
        if not users:
            return named, needs_of(graph, named, direct=direct, within=self.chosen)
        binaries = set[str]().union(*map(graph.binaries_meant, named))
        return named, users_of(graph, binaries, direct=direct, within=self.chosen)

    def affected(
        self, names: Sequence[str], packages: Sequence[str], *, direct: bool
    ) -> tuple[dict[str, str], Relatives]:
        """Each source to rebuild with the reason, in build order."""
        graph = self.graph
        changed = list(map(graph.canonical, names))
        causes = {f"needs {name}": graph.binaries_of(name) for name in changed}
        causes |= {f"uses {name}": graph.binaries_called(name) for name in packages}
        binaries = set[str]().union(*causes.values())
        found = users_of(graph, binaries, direct=direct, within=self.chosen)
        reasons = {name: f"needs {before}" for name, before in found.reached_from.items()}
        for cause, its_binaries in reversed(causes.items()):
            reasons |= dict.fromkeys(found.direct.intersection(graph.users(its_binaries)), cause)
        reasons |= dict.fromkeys(changed, "changed")
        order = in_build_order(graph, reasons) if changed else found.order
        return {name: reasons[name] for name in order}, found

    def transition(self, library: str) -> Transition:
        return plan_transition(self.graph, library, self.chosen)

    def why(self, name: str, needed: str) -> tuple[str, str, list[Step]]:
        """Both names as the index has them, and a short way from the one to the other."""
        if self.chosen:
            raise InputError(
                "--maintainer chooses among many sources, and this is two", kind="usage"
            )
        graph = self.graph
        name, needed = graph.canonical(name), graph.source_or_binary(needed)
        return name, needed, explain(graph, name, needed, graph.binaries_meant(needed))


def read_archive(
    sources: Sequence[Path],
    packages: Sequence[Path],
    mode: BuildMode,
    maintainers: Sequence[str] = (),
    fetched: tuple[Sequence[Path], Sequence[Path]] = ((), ()),
) -> Archive:
    """`fetched` are further indexes of both kinds, from `fetch_indexes`."""
    # An index makes a million objects and no garbage, so looking for some only costs time.
    gc.disable()
    binaries = read_binaries([*fetched[1], *packages], mode.architecture, fetched[1])
    graph = load_source_graph([*sources, *fetched[0]], mode, binaries, fetched[0])
    # Nor need Python free them one by one when it exits.
    gc.freeze()
    return Archive(graph, graph.maintained_by(maintainers) if maintainers else [])


def fetch_indexes(
    container: Container, suites: Sequence[str], architecture: str, reporter: Reporter
) -> tuple[list[Path], list[Path]]:
    """The Sources and the Packages of these suites, from the container's mirror."""
    from rocstack.execution.machine import Settings
    from rocstack.session import open_session

    suites = [checked_word("--suite", suite, "sid or trixie-backports") for suite in suites]
    with open_session(Settings(), reporter) as workspace:
        index = workspace.roots(container).index_file
        sources = [path for suite in suites for path in index("Sources", suite)]
        packages = [path for suite in suites for path in index("Packages", suite, architecture)]
    if not (sources and packages):
        raise InputError(
            f"the mirror has no {architecture if sources else 'source'} packages "
            f"in {', '.join(suites)}",
            hint="check --suite and --arch",
        )
    return sources, packages

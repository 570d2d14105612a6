"""A component's build as a Dockerfile, with a stage for each component that has to be built."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from rocstack.graph import ordering
from rocstack.model import recipe as layout
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Provided, Source, Stack
from rocstack.sandbox.protocol import BASE_ENV

BASE_FOLDER = "base"
_BASE_INSIDE = "/.rocstack/base"
_DEPENDS = "/build/depends"
# What the libraries of a stage's result link to, for the stages that take it in.
_FIND_DEPENDS = (
    f"cd {layout.BUILD_DIR} && mkdir -p debian && touch debian/control \\\n"
    "    && find destdir -type f -print0 | xargs -0r dpkg-shlibdeps -O --ignore-missing-info \\\n"
    "        --warnings=0 $(find destdir -name '*.so*' -printf '-l%h\\n' | sort -u) > shlibs \\\n"
    f"    && cut -d= -f2- shlibs > {_DEPENDS}"
)


def stages(stack: Stack, name: str) -> list[Component]:
    """The built components that `name` takes, in build order, and last itself."""
    edges = ordering.closure(stack.edges(), [name])
    ordering.require_acyclic(edges)
    nodes = (stack.nodes[member] for member in ordering.order(edges).order)
    return [node for node in nodes if isinstance(node, Component)]


def source_places(component: Component) -> dict[str, tuple[Source, str]]:
    """By folder in the build context, each source and where the build expects it."""
    places = {f"components/{component.name}/src": (component.source, layout.SOURCE_DIR)}
    for name, source in component.extra_sources.items():
        inside = f"{layout.EXTRA_SOURCES_DIR}/{name}"
        places[f"components/{component.name}/sources/{name}"] = source, inside
    return places


def dockerfile(stack: Stack, name: str, epochs: Mapping[str, int]) -> str:
    container = stack.container
    lines = [
        f"# Builds {name} of the graph {stack.name} on {container.name}.",
        f"# The installed files end up in {layout.DESTDIR}.",
        f"ARG BASE={container.image or ''}".rstrip("="),
        "FROM $BASE AS base",
        "ARG MIRROR",
        "ARG SECURITY_MIRROR",
        f"COPY {BASE_FOLDER} {_BASE_INSIDE}",
        f"RUN sh -e {_BASE_INSIDE}/prepare.sh \\",
        f"    && install -d -o builder -g builder {layout.BUILD_DIR} {layout.DESTDIR}",
        _env({variable: _quoted(value) for variable, value in BASE_ENV.items()}),
    ]
    for component in stages(stack, name):
        lines += ["", f"FROM base AS {_stage(component)}", *_root(stack, component)]
        lines += _build(stack, component, epochs[component.name])
        if component.name != name:
            lines.append(f"RUN {_FIND_DEPENDS}")
    return "\n".join(lines) + "\n"


def _root(stack: Stack, component: Component) -> Iterator[str]:
    wanted = [*component.build_depends, *_provided(stack, component.needs)]
    # As in a root of rocstack's, a component brings what it needs at run time, and no more.
    runtime = {
        name: node.runtime_needs if isinstance(node, Component) else ()
        for name, node in stack.nodes.items()
    }
    nodes = (stack.nodes[name] for name in sorted(ordering.closure(runtime, component.needs)))
    beside = [node for node in nodes if isinstance(node, Component)]
    for other in beside:
        wanted += [*other.depends, *_provided(stack, other.runtime_needs)]
        yield f"COPY --from={_stage(other)} {_DEPENDS} /.rocstack/depends/{_stage(other)}"
    rename = stack.container.rename
    terms = sorted({str(relation.renamed(rename)) for relation in wanted})
    terms += [f"Conflicts: {relation.renamed(rename)}" for relation in component.build_conflicts]
    # apt refuses an empty list.
    linked = ' "$(echo dpkg | cat - /.rocstack/depends/* | paste -sd,)"' if beside else ""
    if terms or beside:
        yield "RUN apt-get update && DEBIAN_FRONTEND=noninteractive \\"
        yield "    apt-get satisfy --yes --no-install-recommends \\"
        yield f"    {shlex.join(' '.join(term.split()) for term in terms)}{linked}"
    for other in beside:
        yield f"COPY --from={_stage(other)} --chown=0:0 {layout.DESTDIR} /"
    if beside:
        yield "RUN ldconfig"


def _build(stack: Stack, component: Component, epoch: int) -> Iterator[str]:
    copies = {folder: inside for folder, (_, inside) in source_places(component).items()}
    if component.patches:
        copies[f"components/{component.name}/patches"] = layout.PATCHES_DIR
    if component.wheels:
        copies[f"components/{component.name}/wheels"] = layout.WHEELS_DIR
    for folder, inside in copies.items():
        yield f"COPY --chown=builder:builder {folder} {inside}"
    yield "USER builder"
    yield "ARG JOBS=2"
    recipe = layout.with_jobs(layout.standalone_recipe(component, stack), 1)
    env = {"SOURCE_DATE_EPOCH": str(epoch), **recipe.env}
    # ENV cannot hold a line break.
    awkward = [f"{variable}={value}" for variable, value in env.items() if not value.isprintable()]
    plain = {variable: _quoted(value) for variable, value in env.items() if value.isprintable()}
    yield _env(dict.fromkeys(layout.parallelism_env(1), "$JOBS") | plain)
    folder = ""
    for step in recipe.steps:
        if step.cwd != folder:
            yield f"WORKDIR {(folder := step.cwd)}"
        settings = awkward + ([f"DESTDIR={layout.DESTDIR}"] if step.installs else [])
        yield _run([*(["env", *settings] if settings else []), *step.argv])


def _provided(stack: Stack, names: Sequence[str]) -> list[Relation]:
    nodes = (stack.nodes[name] for name in names)
    return [relation for node in nodes if isinstance(node, Provided) for relation in node.packages]


def _run(argv: Sequence[str]) -> str:
    """The shell form reads better, but ends at a line break, and takes << for a here-document."""
    line = shlex.join(argv)
    return f"RUN {line if line.isprintable() and '<<' not in line else json.dumps(list(argv))}"


def _env(values: Mapping[str, str]) -> str:
    return "ENV " + " \\\n    ".join(f"{variable}={value}" for variable, value in values.items())


def _quoted(value: str) -> str:
    return '"' + re.sub(r'[\\"$]', r"\\\g<0>", value) + '"'


def _stage(component: Component) -> str:
    return "build-" + component.name.replace("+", ".plus")

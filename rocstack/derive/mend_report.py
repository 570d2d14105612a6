"""The one file that tells a recipe's maintainers what `build --mend` changed, and what failed."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from rocstack import __version__
from rocstack.building.builder import Builder
from rocstack.building.results import BuildResult, BuildResults
from rocstack.derive.mend_run import Mend
from rocstack.model.stack import Component, Stack
from rocstack.store.areas import Area
from rocstack.util.errors import RocstackError
from rocstack.util.files import write_atomically
from rocstack.util.urls import without_secrets

_FORMAT = 1
_SECRET_NAME = re.compile("token|secret|pass|key|credential|auth|cookie", re.IGNORECASE)
# Anything shorter is a switch, such as ON.
_SHORTEST_SECRET = 6


def write_report(builder: Builder, results: BuildResults, mends: Mapping[str, Mend]) -> Path:
    """It has no log, no variable and no option: only names, versions and the lines of errors."""
    stack = builder.stack
    secrets = sorted(_secrets(stack), key=len, reverse=True)

    def public(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "[secret]")
        return without_secrets(text).replace(f"{Path.home()}/", "~/")

    components: dict[str, object] = {}
    for name, result in results.items():
        entry: dict[str, object] = {"status": result.status}
        if isinstance(node := stack.nodes[name], Component):
            entry["version"] = node.version
        if mend := mends.get(name):
            entry["build-depends"] = {n: public(why) for n, why in mend.build_depends.items()}
            entry["needs"] = {n: public(why) for n, why in mend.needs.items()}
        if error := result.failure:
            lines = [public(line) for line in (error.message, *error.evidence)]
            entry["failure"] = {"kind": error.kind, "lines": lines}
        if mend or error:
            entry["packages"] = _packages(builder, node, result)
        components[name] = entry
    report = {
        "format": _FORMAT,
        "rocstack": __version__,
        "graph": stack.name,
        "container": stack.container.name,
        "gpu": stack.gpu,
        "components": components,
    }
    path = builder.workspace.cache.path(Area.LOGS, f"{stack.name}-mend-report.json")
    write_atomically(path, json.dumps(report, indent=2) + "\n")
    return path


def _packages(builder: Builder, node: object, result: BuildResult) -> Mapping[str, str]:
    """The versions in its root. A failed build's are those of its declared lists."""
    if result.built:
        return dict(result.built.build.record["inputs"]["package"])
    with suppress(RocstackError):
        if isinstance(node, Component):
            return dict(builder.spec(node).inputs["package"])
    return {}


def _secrets(stack: Stack) -> Iterator[str]:
    """A build sees no variable of the host, so only these can be in its output."""
    settings = [*stack.build_env.items()]
    for node in stack.nodes.values():
        if isinstance(node, Component):
            settings += [*node.env.items(), *(node.cmake.options.items() if node.cmake else ())]
    for name, value in settings:
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET:
            yield value

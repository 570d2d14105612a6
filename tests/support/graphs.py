"""Projects that are nothing but a graph, for questions that build nothing."""

import json

from support.cli import write_files


def write_graph(folder, components, name="demo", provided=(), **settings):
    """`components` maps each name to its needs, or to the keys of its manifest."""
    manifests = {
        member: {"schema": 1, "steps": ["true"], "versions": {"1": {"source": {"path": "../src"}}}}
        | (keys if isinstance(keys, dict) else {"needs": keys})
        for member, keys in components.items()
    }
    listed = dict.fromkeys(components, "1")
    listed |= {member: {"from": "distro", "packages": [f"lib{member}-dev"]} for member in provided}
    graph = {"schema": 1, "container": "debian-trixie", "components": listed} | settings
    files = {f"components/{member}.yaml": json.dumps(keys) for member, keys in manifests.items()}
    return write_files(folder, files | {f"graphs/{name}.yaml": json.dumps(graph), "src/file": ""})

"""A cache that remembers builds which never ran, for tests of what only reads the cache."""

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.stack import load_stack
from rocstack.model.derivation import Derivation, Witness
from rocstack.store import history
from rocstack.store.builds import BuildStore
from rocstack.store.cache import Cache
from rocstack.util.keys import key_of


class Records:
    def __init__(self, cache, project, graph):
        self.cache = Cache(cache)
        self.stack = load_stack(CatalogFiles(project), graph)

    def remember(self, name, **facts):
        history.remember(self.cache, self.stack, name, **facts)

    def built(self, name, started=1e9, seconds=60.0, log="$ make\n", version=None):
        key = key_of([name])
        measures = {"started": started, "seconds": seconds, "cpu_seconds": seconds * 1.5}
        measures["peak_memory"] = 1 << 28
        facts = {"version": version or self.stack.nodes[name].version, "inputs": {"source": key}}
        with self.cache.scratch() as folder:
            (folder / "tree").mkdir()
            (folder / "log").write_bytes(log.encode(errors="surrogateescape"))
            BuildStore(self.cache).add(key, folder / "tree", folder / "log", facts | measures)
        self.remember(name, key=key, failure=None, **measures)

    def failed(self, name, message, log):
        path = self.cache.path("logs", f"{name}.log")
        path.parent.mkdir(exist_ok=True)
        path.write_text(log)
        failure = {"kind": "compile", "message": message, "evidence": log.splitlines()[-2:]}
        self.remember(name, failure=failure | {"log": str(path), "hint": message})

    def derived(self, name, evidence="not found", added=(), unused=(), implied=(), **fields):
        """Every declared entry is needed, but for those named."""
        node = self.stack.nodes[name]
        declared = [*node.needs, *(relation.name for relation in node.build_depends)]
        kept = sorted({*declared, *added} - {*unused, *implied})
        derivation = Derivation(
            build_depends=[entry for entry in kept if entry not in node.needs],
            needs=[entry for entry in kept if entry in node.needs],
            implied=list(implied),
            unused=list(unused),
            added=list(added),
            witnesses={e: Witness("fails", evidence, {e: [f"/usr/include/{e}.h"]}) for e in kept},
            depends=["libc6"],
            control=", ".join(kept),
            declared=declared,
            stand_ins={},
            implied_files={entry: [f"/usr/bin/{entry}"] for entry in implied},
            comparison="bit-for-bit",
            unreproducible=[],
            container=self.stack.container.name,
            versions={},
            **fields,
        )
        self.remember(name, derivation=derivation.to_json())

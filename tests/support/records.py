"""A cache that remembers builds which never ran, for tests of what only reads the cache."""

from dataclasses import asdict, replace
from types import SimpleNamespace

from rocstack.building.journal import Journal
from rocstack.building.snapshots import Snapshots
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.lock import with_lock
from rocstack.catalog.resolve import load_stack
from rocstack.execution.machine import Machine, Settings
from rocstack.model.derivation import Derivation, Witness
from rocstack.store.results import Measures, latest_key
from rocstack.util.errors import BuildError
from rocstack.util.keys import METHOD, key_of
from rocstack.util.reporter import Reporter


class Records:
    """Writes through the journal, as runs do. Make a new one after editing the project."""

    def __init__(self, cache, project, graph):
        files = CatalogFiles(project)
        self.stack = with_lock(files, load_stack(files, graph))
        self.machine = Machine(Settings(cache_dir=cache), Reporter())
        self.cache = self.machine.cache
        self.snapshots = Snapshots(self.machine.sources(self.stack.container), copy=False)
        self.journal = Journal(self.cache, self.stack, self.snapshots)
        self.builds = {}

    def timed(self, name, seconds):
        measures = Measures(1e9, seconds)
        key = latest_key(self.stack, name)
        self.journal.results.update_latest(key, lambda latest: replace(latest, measures=measures))

    def built(
        self,
        name,
        started=1e9,
        seconds=60.0,
        log="$ make\n",
        output="",
        packages=None,
        peak_memory=1 << 28,
    ):
        node = self.stack.nodes[name]
        below = {need: self.builds[need].digest for need in node.needs if need in self.builds}
        inputs = {"recipe": self.journal.recipe_key(name), "lists": str(node.build_depends)}
        inputs |= {"method": METHOD, "package": packages or {}, "component": below}
        spec = SimpleNamespace(key=key_of(inputs), version=node.version, inputs=inputs)
        facts = {"inputs": inputs, **asdict(Measures(started, seconds, seconds * 1.5, peak_memory))}
        with self.cache.scratch() as folder:
            (folder / "tree").mkdir()
            (folder / "log").write_bytes(log.encode(errors="surrogateescape"))
            listing = {name: f"link {output}"}
            self.builds[name] = self.machine.builds.add(
                spec.key, folder, listing, folder / "log", facts
            )
        self.journal.note_build(node, spec)

    def failed(self, name, message, log, path=None):
        if path is None:
            path = self.cache.path("logs", f"{name}.log")
            path.parent.mkdir(exist_ok=True)
            path.write_text(log)
        error = BuildError(message, kind="compile", hint=message, evidence=log.splitlines()[-2:])
        error.log = str(path)
        self.journal.note_failure(self.stack.nodes[name], error)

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
            witnesses={
                entry: Witness(
                    "fails", evidence, {entry: [f"/usr/include/{entry}.h"]}, cause="named"
                )
                for entry in kept
                if entry not in fields.get("undecided", ())
            },
            depends=["libc6"],
            control=", ".join(kept),
            declared=declared,
            stand_ins={},
            implied_files={entry: [f"/usr/bin/{entry}"] for entry in implied},
            comparison="bit-for-bit",
            unreproducible=[],
            container=self.stack.container.name,
            versions={},
            confirmation="replayed",
        )
        derivation = replace(derivation, **fields)
        self.journal.note_derivation(node, derivation, self.builds[name].key)
        return derivation

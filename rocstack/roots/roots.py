"""From relations to a root that holds the base, their closure, and nothing else."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from rocstack.distro import index, mirrors, pinned
from rocstack.distro.bases.base import Base
from rocstack.distro.mirrors import AptSource, chosen_mirror
from rocstack.distro.overrides import Overrides
from rocstack.distro.plan import (
    ANY_VERSION,
    LOCAL_INDEX,
    LOCAL_PINS,
    Deb,
    LocalPackage,
    Plan,
    Unsatisfiable,
    local_index,
    local_pins,
    parse_uris,
    resolver_failure,
    satisfy_command,
)
from rocstack.distro.queries import stanzas_of
from rocstack.model.relations import Relation, architecture_matcher, is_overlay
from rocstack.roots.bases import Bases
from rocstack.roots.context import Context
from rocstack.roots.downloads import Downloads
from rocstack.roots.folder_packages import FolderPackages
from rocstack.roots.folder_views import folder_mounts
from rocstack.roots.layers import LayeredRoot, Layers
from rocstack.sandbox.protocol import Mount, Outcome, Root
from rocstack.store.areas import Area
from rocstack.store.cache import mark_used
from rocstack.store.records import read_record, write_record
from rocstack.util.files import sha256_of
from rocstack.util.keys import key_of

# A package this large gets a layer with its own closure, which other roots can stand on.
_HEAVY_BYTES = 10 << 20
_MOST_HEAVY_LAYERS = 8


class Roots:
    """The roots of one container on one back end. Nothing is fetched before it is needed."""

    def __init__(self, context: Context) -> None:
        self._context, self._cache = context, context.cache
        self.container, self.sandbox = context.container, context.sandbox
        self._guard = threading.RLock()
        self._base: Base | None = None
        self._index: tuple[Path, dict[str, Any]] | None = None
        self._bases = Bases(context)
        self.downloads = Downloads(context, self._bases.sources)
        self.folders = FolderPackages(context, self.apt, lambda: self._current_index()[0])
        # A lock of format 1 needs the distribution's index to find its base's files.
        self._unlocked = self
        if self.container.lock:
            plain = replace(self.container, lock=None)
            self._unlocked = Roots(context._replace(container=plain))

    @property
    def base(self) -> Base:
        with self._guard:
            self._base = self._base or self._bases.load(self.downloads, self._unlocked.stanzas)
            return self._base

    def mirror(self) -> str:
        return chosen_mirror(self.container) or self._bases.sources()[0][0]

    def has_base(self) -> bool:
        return self._bases.stored() is not None

    def known_mirror(self) -> str | None:
        """The mirror, unless it would take a new base to learn it."""
        return chosen_mirror(self.container) or (self.mirror() if self.has_base() else None)

    def is_ready(self) -> bool:
        """Whether `resolve` can answer without the network."""
        return self.has_base() and self._stored_index() is not None

    def resolve(
        self,
        relations: Iterable[Relation],
        local: Iterable[LocalPackage] = (),
        conflicts: Iterable[Relation] = (),
    ) -> Plan:
        """What apt would install for `relations`. It may draw on `local`, but need not."""
        available = {package.name: package for package in sorted(local, key=lambda p: p.name)}
        conflicts = tuple(conflicts)
        overrides = Overrides(available.values(), self.base.packages)
        wanted, barred = self._native([*relations, *overrides.relations()]), self._native(conflicts)
        folder, record = self._current_index()
        offered = [package.sha256 + package.overrides for package in available.values()]
        stored = folder / "plans" / f"{key_of([wanted, barred, offered])}.json"
        if (plan := read_record(stored)) is None:
            # Siblings in a graph ask the same question at the same moment.
            with self._cache.lock(f"plan-{stored.name[:2]}"):
                if (plan := read_record(stored)) is None:
                    debs = self._ask_apt(wanted, barred, available, overrides, record["mirror"])
                    write_record(stored, plan := {"debs": [astuple(deb) for deb in debs]})
        debs = [Deb(*row) for row in plan["debs"]]
        if lock := self.container.lock:
            debs = pinned.placed(debs, lock)
        used = {deb.name: available[deb.name] for deb in debs if deb.place is None}
        return Plan({deb.name: deb for deb in debs}, used, conflicts)

    def versions(self, plan: Plan) -> dict[str, str]:
        """Every distribution package in the plan's root, and each that takes the place of one."""
        own = {name for name, package in plan.local.items() if not package.overrides}
        added = {name: deb.version for name, deb in plan.debs.items() if name not in own}
        return {**self.base.packages, **added}

    def download(self, plan: Plan) -> dict[str, Path]:
        remote = {key: deb for key, deb in plan.debs.items() if deb.place is not None}
        files = self.downloads.debs(remote)
        self.downloads.share(remote.values())
        return {key: files.get(key) or plan.local[deb.name].path for key, deb in plan.debs.items()}

    def has_root(self, plan: Plan) -> bool:
        """Whether `root` has nothing to install."""
        return Layers(self._cache, self.sandbox, self.base).find(plan.digests) is not None

    def root(self, plan: Plan) -> Root:
        """A root in which exactly the plan has been installed, and nothing ever removed."""
        mounts = folder_mounts(self._cache, self.sandbox, self.base.root, plan)
        return replace(self._installed(plan), mounts=mounts)

    def _installed(self, plan: Plan) -> Root:
        layers = Layers(self._cache, self.sandbox, self.base)
        self.downloads.share(deb for deb in plan.debs.values() if deb.place is not None)
        if found := layers.find(plan.digests):
            return found.root
        sizes = {name: deb.size for name, deb in plan.debs.items()}

        def install(digests: Mapping[str, str], on: LayeredRoot) -> LayeredRoot:
            missing = {name: plan.debs[name] for name in digests if name not in on.digests}
            return layers.extend(on, digests, self.download(replace(plan, debs=missing)))

        stacked = layers.largest_within(plan.digests, sizes)
        heavy = [deb for deb in plan.debs.values() if deb.size > _HEAVY_BYTES]
        heavy.sort(key=lambda deb: (deb.place is None, -deb.size))
        for deb in heavy[:_MOST_HEAVY_LAYERS]:
            if deb.name not in stacked.digests:
                # Another root may be installing it at this moment, and then that layer serves.
                with self._cache.lock(f"install-{self.base.layer.name}-{deb.sha256}"):
                    stacked = layers.largest_within(plan.digests, sizes)
                    if deb.name not in stacked.digests and (own := self._closure_in(plan, deb)):
                        # On its own closure it serves every root, which pays if it is the larger.
                        beside = sum(sizes[name] for name in stacked.digests if name not in own)
                        below = layers.largest_within(own, sizes) if deb.size > beside else stacked
                        stacked = install(own, below)
        return install(plan.digests, stacked).root

    def apt(self, argv: Sequence[str], mounts: Sequence[Mount] = ()) -> Outcome:
        """Run apt-get or apt-cache on the container's index, offline."""
        return index.run_apt(self.sandbox, self.base, self._current_index()[0], argv, mounts)

    def stanzas(self, packages: Sequence[str]) -> list[Mapping[str, str]]:
        """The index's entries for each NAME or NAME=VERSION, where it has a file for them."""
        return stanzas_of(self.apt, packages)

    def index_file(
        self, kind: str, suite: str | None = None, architecture: str | None = None
    ) -> list[Path]:
        """A suite's verified, "Sources", "Packages" or "Contents" files, kept until `update`.

        With no `suite`, they are those of the container's own, its updates included.
        """
        if kind == "Packages" and suite is None:
            return sorted((self._current_index()[0] / "lists").glob("*_Packages*"))

        def fetch(folder: Path) -> None:
            with self._context.online(f"{kind} of {suite or self.container.suite}", "fetching"):
                sources = [(self.mirror(), suite)] if suite else self._pockets()
                self._fetch(folder).other(sources, kind, architecture)

        key = key_of([self._current_index()[0].name, kind, suite, *filter(None, [architecture])])
        return sorted((self._cache.ensure(Area.INDEXES, key, fetch) / "lists").glob(f"*_{kind}*"))

    def update(self) -> bool:
        """Fetch the index anew, and say whether it changed. Running builds keep their own."""
        with (
            self._context.online(self.container.name, "fetching the package index"),
            self._cache.scratch() as fresh,
        ):
            self._fetch(fresh).packages(self._pockets())
            record = read_record(fresh / "record.json") or {}
            key = key_of([self._index_name(), record["state"]])
            is_new = _index_record(self._cache.path(Area.INDEXES, key)) is None
            self._cache.obtain(Area.INDEXES, key, _index_record, fresh.rename)
        write_record(self._index_pointer(), {"index": key, "base": self.base.layer.name})
        self._index = None
        return is_new

    def _fetch(self, folder: Path) -> index.IndexFetch:
        return index.IndexFetch(self.sandbox, self.base, self.container, folder)

    def _ask_apt(
        self,
        wanted: Sequence[str],
        barred: Sequence[str],
        available: Mapping[str, LocalPackage],
        overrides: Overrides,
        mirror: str,
    ) -> list[Deb]:
        with self._cache.scratch() as scratch:
            (scratch / "Packages").write_text(local_index(list(available.values())))
            (scratch / "pins").write_text(overrides.pins() + local_pins(list(available.values())))
            program, *arguments = satisfy_command(wanted, barred, bool(available))
            mounts = [Mount(scratch / "Packages", LOCAL_INDEX), Mount(scratch / "pins", LOCAL_PINS)]
            outcome = self.apt([program, *overrides.options(), *arguments], mounts)
            if not outcome.ok and any(is_overlay(r.suite) for r in self.container.repositories):
                wider = self.apt([program, *ANY_VERSION, *overrides.options(), *arguments], mounts)
                outcome = wider if wider.ok else outcome
        if not outcome.ok:
            lock = self.container.lock
            offering = lock.path.name if lock else self.container.name
            raise resolver_failure(offering, outcome.stdout + outcome.stderr)
        return overrides.applied(parse_uris(outcome.stdout, mirror, available))

    def _closure_in(self, plan: Plan, deb: Deb) -> dict[str, str]:
        """What `deb` needs on its own; nothing where apt would then leave the plan."""
        try:
            own = self.resolve([Relation.on(deb.name)], plan.local.values(), plan.conflicts).digests
        except Unsatisfiable:
            return {}
        return own if own.items() <= plan.digests.items() else {}

    def _native(self, relations: Iterable[Relation]) -> list[str]:
        matches = architecture_matcher(self.base.architecture)
        reduced = (
            relation.renamed(self.container.rename).reduced(matches) for relation in relations
        )
        return sorted({str(relation) for relation in reduced if relation})

    def _pockets(self) -> Sequence[AptSource]:
        if not (mirror := chosen_mirror(self.container)):
            return self.base.sources
        sources = mirrors.pockets(self.container, mirror, self.base.sources)
        if sources[-1][1].endswith("-updates"):
            self._context.reporter.warning(
                f"the mirror has no security updates for {self.container.suite}; "
                "set ROCSTACK_SECURITY_MIRROR to get them"
            )
        return sources

    def _index_name(self) -> str:
        container = self.container
        extras = [
            [more.url, more.suite, more.areas, more.key and sha256_of(more.key), more.priority]
            for more in container.repositories
        ]
        return key_of([self.base.layer.name, self.base.packages, container.areas, extras])

    def _index_pointer(self) -> Path:
        return self._cache.path(Area.CURRENT, f"{self._index_name()}.json")

    def _stored_index(self) -> tuple[Path, dict[str, Any]] | None:
        if self.container.lock:
            return pinned.pinned_index(self._cache, self.base, self.container.lock)
        pointer = read_record(self._index_pointer())
        folder = self._cache.path(Area.INDEXES, pointer["index"]) if pointer else None
        record = read_record(folder / "record.json") if folder else None
        return (folder, record) if folder and record else None

    def _current_index(self) -> tuple[Path, dict[str, Any]]:
        with self._guard:
            while self._index is None:
                with self._cache.lock(f"update-{self._index_name()}"):
                    self._index = self._stored_index()
                    if self._index is None:
                        self.update()
            mark_used(self._index[0], self._index_pointer())
            return self._index


def _index_record(folder: Path) -> dict[str, Any] | None:
    return read_record(folder / "record.json")

"""Stored audits of source packages."""

import glob
from dataclasses import asdict, dataclass

from rocstack.model.audit import Audit
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_typed, write_record
from rocstack.util.keys import METHOD, key_of


@dataclass(frozen=True)
class AuditRecord:
    """An audit, with the key of its reference in the build store and the seconds that it took."""

    audit: Audit
    build: str
    time: float
    seconds: float
    # The digest of the user's tree, where that was the target.
    tree: str | None = None
    method: int = METHOD


class Audits:
    """The records in `audits/`, one for each reference build and set of choices.

    A damaged record counts as absent.
    """

    def __init__(self, cache: Cache) -> None:
        self._folder = cache.folder / Area.AUDITS

    def add(self, record: AuditRecord) -> None:
        audit = record.audit
        key = key_of([record.build, audit.container, asdict(audit.choices)])
        write_record(self._folder / f"{audit.source}_{key}.json", asdict(record), durable=True)

    def of(self, source: str | None = None, container: str | None = None) -> list[AuditRecord]:
        """Those of one source package, or of all; the newest first."""
        paths = self._folder.glob(f"{glob.escape(source)}_*.json" if source else "*.json")
        records = (read_typed(path, AuditRecord) for path in paths)
        found = (each for each in records if each and container in (None, each.audit.container))
        return sorted(found, key=lambda record: -record.time)

    def latest(self, container: str | None = None) -> dict[str, AuditRecord]:
        """The newest audit of each source package, by name."""
        newest = {record.audit.source: record for record in reversed(self.of(None, container))}
        return dict(sorted(newest.items()))

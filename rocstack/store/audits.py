"""Stored audits of source packages."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from rocstack.model.audit import Audit
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.legacy import upgraded_audit
from rocstack.store.records import read_record, write_record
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
        paths = self._folder.glob("*.json")
        records = (_read(path) for path in paths if source in (None, path.name.partition("_")[0]))
        found = (each for each in records if each and container in (None, each.audit.container))
        return sorted(found, key=lambda record: -record.time)

    def latest(self, container: str | None = None) -> dict[str, AuditRecord]:
        """The newest audit of each source package, by name."""
        newest = {record.audit.source: record for record in reversed(self.of(None, container))}
        return dict(sorted(newest.items()))


def _read(path: Path) -> AuditRecord | None:
    try:
        stored = read_record(path)
        if stored is None:
            return None
        return replace(
            AuditRecord(**stored), audit=Audit.from_stored(upgraded_audit(stored["audit"]))
        )
    except (AttributeError, IsADirectoryError, KeyError, TypeError):
        return None

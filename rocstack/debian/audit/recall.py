"""Finding stored audits by what a user calls the source package."""

import os
from pathlib import Path

from rocstack.sources.folder_digest import digest_in, tree_digest
from rocstack.store import legacy
from rocstack.store.audits import AuditRecord, Audits
from rocstack.store.cache import Cache

# Debian's way of saying that a name is a source package's, here and not a component's.
PREFIX = "src:"


def find_audits(cache: Cache, text: str, container: str | None = None) -> list[AuditRecord]:
    """Those of a name, or of the path that was audited; the newest first."""
    audits = Audits(cache)
    if named := audits.of(text.lower().removeprefix(PREFIX), container):
        return named
    path = os.path.realpath(os.path.expanduser(text))
    of_paths = (each for each in audits.of(None, container) if os.path.isabs(each.audit.target))
    return [each for each in of_paths if os.path.realpath(each.audit.target) == path]


def why_outdated(cache: Cache, record: AuditRecord) -> str | None:
    if origin := legacy.why_outdated(record.method):
        return f"it comes from {origin}"
    tree = Path(record.audit.target)
    if not (record.tree and tree.is_dir()):
        return None
    is_same = tree_digest(tree, without=cache.folder) == digest_in(record.tree)
    return None if is_same else f"{tree} has changed since"

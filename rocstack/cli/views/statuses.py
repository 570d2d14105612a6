"""Recorded statuses, as `list` and `show` print them."""

from collections.abc import Sequence

from rocstack.catalog.status import NOT_BUILT, PROVIDED, OtherBuild, Status


def status_words(status: Status, others: Sequence[OtherBuild]) -> str:
    if not others:
        return str(status)
    current = [other for other in others if other.status.is_current]
    versions = ", ".join(dict.fromkeys(other.version for other in current or others))
    return f"{status} (built at {versions}{'' if current else ' by an older method'})"


def status_fields(status: Status, others: Sequence[OtherBuild]) -> dict[str, object]:
    return {
        "status": str(status),
        "method": None if status.level in (NOT_BUILT, PROVIDED) else status.method,
        "built_at": [
            {"version": other.version, "graph": other.graph, "status": str(other.status)}
            for other in others
        ],
    }

"""Recorded statuses, as `list` and `show` print them."""

from collections.abc import Mapping
from typing import Any

from rocstack.catalog.status import BUILT, DERIVED


def status_words(component: Mapping[str, Any]) -> str:
    if not (others := component["built_at"]):
        return str(component["status"])
    current = [other for other in others if other["status"] in (BUILT, DERIVED)]
    versions = ", ".join(dict.fromkeys(other["version"] for other in current or others))
    return f"{component['status']} (built at {versions}{'' if current else ' by an older method'})"

"""What may be said of an audit that has found nothing to change."""

from rocstack.model.audit import Audit


def is_partial(audit: Audit) -> bool:
    """Whether an entry or a kind of build was left untried or undecided."""
    lacks_builds = audit.choices.full_build_only and len(audit.builds) > 1
    is_undecided = any(entry.verdict == "undecided" for entry in audit.entries)
    return lacks_builds or is_undecided or audit.choices.quick


def without_changes(audit: Audit) -> str:
    if is_partial(audit):
        return "No change was found, but not everything was tried or decided."
    return "debian/control needs no change."

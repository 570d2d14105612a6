"""Packages that a build gets by accident, through a provided component's unused package."""

from rocstack.build.builder import Builder
from rocstack.derive.reference import Reference
from rocstack.derive.search import files_used
from rocstack.derive.subject import Subject, package_candidate
from rocstack.model.relations import Relation


def with_carried(builder: Builder, subject: Subject, reference: Reference) -> Subject:
    """Make them candidates, or liblld-dev would stay in a list only to pull in zlib1g-dev."""
    candidates = subject.candidates
    used = {key for key in candidates if files_used(reference, candidates[key])}
    in_use = {candidates[key].component for key in used} - {None}
    carriers = {key for key in candidates.keys() - used if candidates[key].component in in_use}
    if not carriers:
        return subject
    without = subject.keyed(builder, candidates.keys() - carriers).plan.debs
    carried = (reference.keyed.plan.debs.keys() - without.keys()) & reference.usage.files.keys()
    return subject.adding(
        package_candidate(Relation.on(name)) for name in sorted(carried) if name.endswith("-dev")
    )

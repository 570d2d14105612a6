"""Packages that a build gets by accident, through a provided component's unused package."""

from rocstack.building.planner import Planner
from rocstack.derive.reference import Reference
from rocstack.derive.search import packages_of
from rocstack.derive.subject import Subject, package_candidate
from rocstack.model.relations import Relation


def with_transitive(planner: Planner, subject: Subject, reference: Reference) -> Subject:
    """Make them candidates, or liblld-dev would stay in a list only to pull in zlib1g-dev."""
    candidates, usage = subject.candidates, reference.usage
    used = {key for key in candidates if usage.files.keys() & packages_of(usage, candidates[key])}
    in_use = {candidates[key].component for key in used} - {None}
    carriers = {key for key in candidates.keys() - used if candidates[key].component in in_use}
    if not carriers:
        return subject
    without = planner.plan(subject.keeping(candidates.keys() - carriers).requirements).debs
    carried = (reference.spec.plan.debs.keys() - without.keys()) & usage.files.keys()
    return subject.adding(
        package_candidate(Relation.on(name)) for name in sorted(carried) if name.endswith("-dev")
    )

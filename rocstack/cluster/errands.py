"""Builds, references and trials, sent to a worker. Each pair is the caller's half and its own."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rocstack.build.builder import Builder, Keyed
from rocstack.build.packager import Built
from rocstack.cluster.parcels import Errand
from rocstack.cluster.worker import logs_of
from rocstack.derive.reference import Reference, ReferenceFailed, reference_for
from rocstack.model.derivation import Witness
from rocstack.store import history
from rocstack.util.errors import BuildError
from rocstack.util.files import write_atomically

# The area, key and blob of each entry that a worker has put into the shared cache.
Delivery = list[tuple[str, str, str]]
Verdict = tuple[Witness | None, set[str]]
_MEASURES = ("started", "seconds", "cpu_seconds", "peak_memory", "jobs")


def build(builder: Builder, keyed: Keyed, built: Built | None, test: bool) -> Built:
    delivery = _send(builder, keyed, partial(_build, builder, keyed, test, built is None))
    return _collect(builder, keyed, built, delivery)


def _build(builder: Builder, keyed: Keyed, test: bool, is_wanted: bool) -> Delivery:
    with builder.locked(keyed):
        built = builder.find(keyed)
        if test or not built:
            built = builder.make(keyed, built, test=test)
        return _deliver(builder, keyed, built.entries if is_wanted else {})


def test(builder: Builder, keyed: Keyed) -> None:
    _send(builder, keyed, partial(_test, builder, keyed))


def _test(builder: Builder, keyed: Keyed) -> None:
    with builder.locked(keyed):
        builder.run_tests(keyed)


def trace(builder: Builder, keyed: Keyed, phases: Mapping[str, str], built: Built | None) -> Built:
    outcome = _send(builder, keyed, partial(_trace, builder, keyed, dict(phases), built is None))
    if isinstance(outcome, list):
        return _collect(builder, keyed, built, outcome)
    attempt, usage, logs = outcome
    attempt.log = builder.log_path(keyed)
    write_atomically(attempt.log, b"".join(logs.values()))
    raise ReferenceFailed(builder.failed(keyed.component, attempt), attempt, usage)


def _trace(builder: Builder, keyed: Keyed, phases: Mapping[str, str], is_wanted: bool) -> object:
    try:
        reference = reference_for(builder, keyed, phases)
    except ReferenceFailed as failed:
        return failed.attempt, failed.usage, logs_of(failed.attempt.log)
    entries = reference.built.entries if is_wanted else {}
    return _deliver(builder, keyed, {**entries, "references": keyed.key})


def trial(
    builder: Builder, reference: Reference, keyed: Keyed, log: Path, decide: Callable[[], Verdict]
) -> Verdict:
    assert builder.workspace.cluster
    errand = Errand(decide, [keyed, reference.keyed], [reference.folder], log)
    witness, unstable = builder.workspace.cluster.run(builder, errand, is_trial=True)
    return witness and replace(witness, log=str(log)), unstable


def _send(builder: Builder, keyed: Keyed, call: Callable[[], object]) -> Any:
    workspace, name = builder.workspace, keyed.component.name
    assert workspace.cluster
    try:
        return workspace.cluster.run(builder, Errand(call, [keyed]))
    except BuildError as error:
        failure = error.to_json() | {"log": error.log}
        history.remember(workspace.cache, builder.stack, name, failure=failure)
        raise


def _deliver(builder: Builder, keyed: Keyed, entries: Mapping[str, str]) -> Delivery:
    shared, name = builder.workspace.shared, keyed.component.name
    assert shared
    # The caller has looked there and found nothing that it could use.
    return [(a, key, shared.offer(a, key, name, replacing=True)) for a, key in entries.items()]


def _collect(builder: Builder, keyed: Keyed, built: Built | None, delivery: Delivery) -> Built:
    workspace = builder.workspace
    assert workspace.shared
    for entry in delivery:
        workspace.shared.take_blob(*entry)
    if built is None:
        built = builder.find(keyed)
        assert built
        measures = {name: built.build.record[name] for name in _MEASURES}
        history.remember(workspace.cache, builder.stack, keyed.component.name, **measures)
    return built

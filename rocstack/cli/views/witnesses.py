"""The evidence for one entry of a component's derivation."""

from collections.abc import Mapping
from dataclasses import asdict

from rocstack.api.explaining import stored_results
from rocstack.cli.terminal import output
from rocstack.derive.recall import Known
from rocstack.model.declared import standing_of
from rocstack.model.derivation import Derivation, Witness, confirmation_words
from rocstack.model.stack import Stack
from rocstack.model.wording import EFFECTS, cause_words, undecided_words, unused_words
from rocstack.util.errors import InputError, MachineError, did_you_mean
from rocstack.util.keys import METHOD


def explain_package(
    stack: Stack, name: str, package: str, unknown: InputError
) -> dict[str, object]:
    """Print the explanation and return it. `unknown` says that no component has this name."""
    known = _known(stack, name)
    derivation = _derivation(known)
    if derivation is None:
        advice = f"for a package, first run 'rocstack derive {name}'"
        if known.outdated:
            advice += f"; the last result is outdated: {known.outdated}"
        unknown.hint = f"{unknown.hint} ({advice})" if unknown.hint else advice
        raise unknown
    is_found = standing_of(package, derivation) != "untried" or package in derivation.versions
    if not is_found:
        raise InputError(
            f"'{package}' is neither a component nor a package in the root of {name}",
            kind="unknown-name",
            hint=did_you_mean(package, [*derivation.witnesses, *derivation.declared, *stack.nodes]),
        )
    return {"component": name, "needed": package} | _explain(name, package, known, derivation)


def explain_edge(stack: Stack, name: str, needed: str) -> dict[str, object]:
    """What the derivation says of a direct edge, where there is one."""
    known = _known(stack, name)
    derivation = _derivation(known)
    if derivation is None and known.outdated:
        output.note(f"The last result for {name} is outdated: {known.outdated}.")
    if derivation is None or standing_of(needed, derivation) == "untried":
        return {}
    return _explain(name, needed, known, derivation)


def _known(stack: Stack, name: str) -> Known:
    try:
        known = stored_results(stack, name)
    except (MachineError, OSError) as error:
        output.note(f"warning: stored results are left out: {error}", colour="yellow")
        return Known()
    if known.is_damaged:
        output.note(f"warning: the cache's record of {name} is damaged", colour="yellow")
    return known


def _derivation(known: Known) -> Derivation | None:
    return known.derivation or (known.older.derivation if known.older else None)


def _explain(name: str, entry: str, known: Known, derivation: Derivation) -> dict[str, object]:
    if older := known.older:
        output.say(
            f"This comes from {older.origin}. Run 'rocstack derive {name}' before you rely on it.",
            colour="yellow",
        )
    answer = _verdict(name, entry, derivation)
    if not older:
        output.say(confirmation_words(derivation))
    if derivation.source_stand_in:
        output.say(f"The source is a stand-in: {derivation.source_stand_in}.", colour="yellow")
    for check in derivation.checks:
        output.say(f"warning: {check['message']}", colour="yellow")
    return {
        "witness": None,
        "files": [],
        **answer,
        "current": not older,
        "method": older.method if older else METHOD,
        "outdated": older and f"it comes from {older.origin}",
        "confirmation": derivation.confirmation,
        "checks": derivation.checks,
    }


def _verdict(name: str, entry: str, derivation: Derivation) -> dict[str, object]:
    standing = standing_of(entry, derivation)
    if witness := derivation.witnesses.get(entry):
        _show_witness(name, entry, witness)
        files = [path for paths in witness.files.values() for path in paths]
        return {"verdict": "needed", "witness": asdict(witness), "files": files}
    if standing == "undecided":
        reason = undecided_words(entry, derivation)
        output.say(f"Whether {name} needs {entry} is undecided, so it stays: {reason}")
        return {"verdict": "undecided", "reason": reason}
    if standing == "implied":
        files = derivation.implied_files.get(entry, [])
        output.say(f"{name} uses {entry} directly, but another entry pulls it in.")
        _show_files({entry: files} if files else {})
        return {"verdict": "implied", "files": files}
    if standing in ("unused", "test-only"):
        output.say(f"{name} does not need {entry} listed: {unused_words(entry, derivation)}.")
        if standing == "test-only":
            output.say("Its tests use it, so it belongs in test-depends or test-needs.")
        return {"verdict": "unused", "test_only": standing == "test-only"}
    output.say(f"{entry} is not listed; it comes with the base or with another entry.")
    return {"verdict": "indirect"}


def _show_witness(name: str, entry: str, witness: Witness) -> None:
    output.say(f"{name} needs {entry}. Without it {EFFECTS[witness.kind]}:")
    for line in witness.evidence.splitlines():
        output.say(f"  | {line}")
    output.say(f"  {cause_words(witness)}")
    if witness.log:
        output.say(f"  log: {witness.log}")
    _show_files(witness.files)


def _show_files(files: Mapping[str, list[str]]) -> None:
    for package, paths in files.items():
        output.say("\n  ".join([f"Files used, of {package}:", *paths]))

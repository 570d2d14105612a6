"""The evidence for one entry of a component's last derivation."""

from collections.abc import Mapping
from dataclasses import asdict

from rocstack.cli import output
from rocstack.model.derivation import Derivation, Witness
from rocstack.model.stack import Stack
from rocstack.store import legacy
from rocstack.store.cache import Cache
from rocstack.util.errors import InputError, MachineError, did_you_mean

_EFFECT = {"fails": "the build fails", "changes-output": "the output changes"}


def explain_package(
    stack: Stack, name: str, package: str, unknown: InputError
) -> dict[str, object]:
    """Print the explanation and return it. `unknown` says that no component has this name."""
    derivation = _last_derivation(stack, name)
    if derivation is None:
        unknown.hint = f"{unknown.hint}  For a package, first run 'rocstack derive {name}'"
        raise unknown
    answer: dict[str, object] = {"component": name, "needed": package, "witness": None, "files": []}
    if witness := derivation.witnesses.get(package):
        _show_witness(name, package, witness)
        files = [path for paths in witness.files.values() for path in paths]
        return answer | {"verdict": "needed", "witness": asdict(witness), "files": files}
    if files := derivation.implied_files.get(package, []):
        output.say(f"{name} uses {package} directly, but another entry pulls it in.")
        _show_files({package: files})
        return answer | {"verdict": "implied", "files": files}
    if package in derivation.unused:
        output.say(f"{name} does not need {package} listed: the output is the same without it.")
        return answer | {"verdict": "unused"}
    if package in derivation.versions:
        output.say(f"{package} is not listed; it comes with the base or with another entry.")
        return answer | {"verdict": "indirect"}
    raise InputError(
        f"'{package}' is neither a component nor a package in the root of {name}",
        kind="unknown-name",
        hint=did_you_mean(package, [*derivation.witnesses, *derivation.declared, *stack.nodes]),
    )


def explain_edge(stack: Stack, name: str, needed: str) -> dict[str, object]:
    """The witness of a direct edge, where there is one."""
    derivation = _last_derivation(stack, name)
    if derivation is None or needed not in derivation.witnesses:
        return {}
    _show_witness(name, needed, derivation.witnesses[needed])
    return {"witness": asdict(derivation.witnesses[needed])}


def _last_derivation(stack: Stack, name: str) -> Derivation | None:
    try:
        stored = legacy.recall(Cache(), stack, name).get("derivation")
    except MachineError:
        return None
    return Derivation.from_json(stored) if stored else None


def _show_witness(name: str, entry: str, witness: Witness) -> None:
    output.say(f"{name} needs {entry}. Without it {_EFFECT[witness.kind]}:")
    for line in witness.evidence.splitlines():
        output.say(f"  | {line}")
    if witness.log:
        output.say(f"  log: {witness.log}")
    _show_files(witness.files)


def _show_files(files: Mapping[str, list[str]]) -> None:
    for package, paths in files.items():
        output.say("\n  ".join([f"Files used, of {package}:", *paths]))

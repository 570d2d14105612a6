"""Derivations, as people read them."""

import textwrap
from collections.abc import Mapping

from rocstack.cli.terminal import output
from rocstack.model.audit import Audit
from rocstack.model.derivation import Derivation, confirmation_words, headline
from rocstack.model.wording import UNTESTED, choice_words
from rocstack.util.errors import RocstackError

Result = Derivation | Audit | RocstackError | None
_EFFECT = {"fails": "fails", "changes-output": "changes"}


def derived_json(results: Mapping[str, Result]) -> dict[str, object]:
    return {"components": {name: result_json(result) for name, result in results.items()}}


def result_json(result: Result) -> dict[str, object]:
    if isinstance(result, Derivation | Audit):
        return {"status": "derived", **result.to_json()}
    if result is None:
        return {"status": "skipped"}
    return {"status": "failed", "failure": result.to_json(), "log": result.log}


def show_derivation(name: str, derivation: Derivation) -> None:
    output.say(f"{name} on {derivation.container}", bold=True)
    rows = [
        (entry, _verdict(entry, derivation), _EFFECT[witness.kind], headline(witness))
        for entry, witness in derivation.witnesses.items()
        if entry not in derivation.stand_ins or entry in derivation.build_depends
    ]
    rows += [
        (entry, "implied", "", f"uses {files[0]}")
        for entry, files in derivation.implied_files.items()
    ]
    rows += [(entry, "undecided", "", why) for entry, why in derivation.undecided_because.items()]
    rows += [
        (
            entry,
            "for tests only" if entry in derivation.test_only else "unused",
            "the same",
            UNTESTED if entry in derivation.untested else "",
        )
        for entry in derivation.unused
    ]
    if rows:
        output.wrapped_table(("entry", "verdict", "without it", "evidence"), rows, indent="  ")
    output.say()
    _field("Build-Depends", derivation.control)
    if derivation.needs:
        _field("Components", ", ".join(derivation.needs))
    _field("Depends", ", ".join(derivation.depends) or "nothing")
    for choice in derivation.chosen:
        output.say(f"  {choice_words(choice)}")
    output.say(f"  {confirmation_words(derivation)}")
    if derivation.source_stand_in:
        output.say(f"  The source is a stand-in: {derivation.source_stand_in}.", colour="yellow")
    for check in derivation.checks:
        output.say(f"  warning: {check['message']}", colour="yellow")
    if derivation.hints:
        _field("Looked for, not found", ", ".join(derivation.hints))
    output.say()


def _verdict(entry: str, derivation: Derivation) -> str:
    for component, packages in derivation.stand_ins.items():
        if entry in packages:
            return f"for {component}"
    kind = "added" if entry in derivation.added else "needed"
    return kind + (" component" if entry in derivation.needs else "")


def _field(name: str, value: str) -> None:
    output.say(textwrap.indent(f"{name}: {value}".rstrip(), "  "))

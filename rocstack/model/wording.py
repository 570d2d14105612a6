"""The words in which every command says what a derivation showed, and no more than that."""

from rocstack.model.derivation import Choice, Derivation, Witness

EFFECTS = {"fails": "the build fails", "changes-output": "the output changes"}
UNTESTED = "only --write tries the tests without it"
_CAUSES = {
    "named": "This names something that was taken away, so it did not happen by chance.",
    "repeated": "This happened in every repeat, while builds with the entry passed.",
    None: "Whether the entry caused this was not checked.",
}


def cause_words(witness: Witness) -> str:
    return _CAUSES[witness.cause]


def unused_words(name: str, derivation: Derivation) -> str:
    """Why an entry can go. Outputs were compared only if the root is another without it."""
    if derivation.confirmation == "none" or name in derivation.versions:
        return "it is installed anyway, with the base system or another entry"
    varying = ", but for what varies between builds" if derivation.unreproducible else ""
    tests = f"; {UNTESTED}" if name in derivation.untested else ""
    return f"the output is the same without it{varying}{tests}"


def undecided_words(name: str, derivation: Derivation) -> str:
    return derivation.undecided_because.get(name, "it was shown neither needed nor unused")


def setting_of(choice: Choice) -> str:
    """As the user would have given it."""
    return f"{'' if choice['kind'] == 'variable' else '-D '}{choice['name']}={choice['value']}"


def choice_words(choice: Choice) -> str:
    if choice["kind"] == "targets" and not choice["value"]:
        return f"Built for the source's default GPU targets; --gpu would set {choice['name']}."
    return f"Chose {setting_of(choice)}: {choice['reason']}."

"""A symbol that the linker cannot find, looked up in the installed libraries."""

import posixpath

from rocstack.diagnosis.failed_step import Diagnosis, FailedStep, group_of

UNDEFINED = (
    r"undefined reference to (?:symbol )?'([^'@]+)"
    r"|undefined (?:hidden |protected )?symbol: ([^@\n]+)"
    r"|undefined reference(?: due to [\w-]+)?: ([^@\n]+)"
)


def undefined_symbol(step: FailedStep) -> Diagnosis | None:
    if not (found := step.says(UNDEFINED)):
        return None
    symbol, installed = group_of(found).strip(), step.facts.installed
    user = step.goes_on(r"(/\S+\.(?:so[.\d]*|a))(?:\(\S+\))?: (?:undefined ref|in function)")
    user = user or step.goes_on(r"^>>> referenced by (/\S+\.so[.\d]*)")
    if user and (owner := installed.owner(user[1])):
        message = (
            f"{posixpath.basename(user[1])} of {owner} uses {symbol}, "
            "but the linker finds no library that defines it"
        )
        return Diagnosis("link", message)
    for library in installed.defining(symbol)[:1]:
        return Diagnosis("link", f"{symbol} is in {library}, which is not linked")
    return None

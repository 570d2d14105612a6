"""Telling what apt has to say about packages from trouble with the machine."""

import re

from rocstack.sandbox.protocol import Outcome
from rocstack.util.errors import MachineError, disk_full

_APT_ERROR = 100
# What apt and dpkg print when one of their own processes has died.
_DEATH = re.compile(
    r"killed by signal|received (?:signal \d+|a segmentation fault)|(?:died|exited) unexpectedly"
    r"|Cannot allocate memory|returned error exit status 1(?:37|43)\b|^Killed$",
    re.MULTILINE,
)


def require_answer(outcome: Outcome, doing: str) -> None:
    """Raise unless apt ran to its end, well or with an error of its own. `doing` is a gerund."""
    if outcome.ok:
        return
    log = outcome.stdout + outcome.stderr
    if "No space left on device" in log:
        raise disk_full()
    spoke = outcome.status == _APT_ERROR and re.search(r"(?m)^(?:E|Error): ", log)
    if outcome.stopped or not spoke or _DEATH.search(log):
        raise cut_short("apt", doing, outcome)


def weak_key(container: str, log: str) -> MachineError | None:
    """apt 3 calls a key whose own signatures use SHA-1 "not bound"."""
    if not (found := re.search(r"Signing key on (\w+) is not bound(?s:.*)SHA1", log)):
        return None
    return MachineError(
        f"apt refuses the key {found[1]} of a repository of {container}, since it relies on SHA-1",
        kind="keyring",
        hint="get the renewed key from the repository's owner, and name it as the repository's "
        "'key' or the container's 'keyring'",
    )


def cut_short(program: str, doing: str, outcome: Outcome) -> MachineError:
    return MachineError(
        f"{program} was cut short while {doing} (exit status {outcome.status})",
        hint="this says nothing about the packages; check the machine's memory, and run it again",
        evidence=(outcome.stderr or outcome.stdout).splitlines()[-4:],
    )


def was_killed(outcome: Outcome) -> bool:
    """For a program other than apt. A shell reports a signal as 128 plus its number."""
    by_signal = 128 < outcome.status <= 128 + 64
    return bool(by_signal or outcome.stopped or _DEATH.search(outcome.stdout + outcome.stderr))

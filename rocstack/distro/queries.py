"""Questions to apt about a package index, other than what to install."""

from collections.abc import Callable, Mapping, Sequence

from rocstack.distro.plan import Deb, parse_uris
from rocstack.sandbox.protocol import Outcome
from rocstack.util.errors import MachineError

# Runs one of apt's commands on the index.
Apt = Callable[[Sequence[str]], Outcome]


def package_names(apt: Apt) -> frozenset[str]:
    return frozenset(apt(["apt-cache", "pkgnames"]).stdout.split())


def stanzas_of(apt: Apt, packages: Sequence[str]) -> list[Mapping[str, str]]:
    """The index's entries for each NAME or NAME=VERSION, where it has a file for them."""
    from debian.deb822 import Deb822

    outcome = apt(["apt-cache", "show", "--", *packages])
    if packages and not outcome.ok:
        raise MachineError("cannot read the package index", evidence=outcome.stderr.splitlines())
    stanzas = Deb822.iter_paragraphs(outcome.stdout.split("\n"), use_apt_pkg=False)
    return [{k: " ".join(v.split()) for k, v in s.items()} for s in stanzas if "SHA256" in s]


def upgrades_of(apt: Apt, packages: Sequence[str]) -> list[Deb]:
    """What takes installed packages to the index's versions; nothing where apt cannot."""
    options = ("--only-upgrade", "--no-remove", "--print-uris", "--yes", "--quiet")
    outcome = apt(["apt-get", "install", *options, "--", *packages])
    return parse_uris(outcome.stdout, "", {}) if outcome.ok else []

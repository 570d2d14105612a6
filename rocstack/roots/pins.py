"""A lock's pins for packages, from a container's index."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rocstack.distro import pinned
from rocstack.distro.plan import Deb
from rocstack.distro.queries import upgrades_of
from rocstack.roots.roots import Roots
from rocstack.util.urls import without_secrets

Pins = dict[str, dict[str, str]]

# The base is installed whole, so nothing has to be resolved against its pins.
_BASE_FIELDS = ("Version", "SHA256", "Size", "Filename")


def base_pins(roots: Roots) -> Pins:
    """The base's packages. One that has left the index moves on to the version that is there.

    Where apt cannot do that, the pin has a version and nothing else.
    """
    installed = roots.base.packages
    pins = {name: {"Version": version} for name, version in installed.items()}
    for stanza in roots.stanzas([f"{name}={version}" for name, version in installed.items()]):
        pins[stanza["Package"]] = {key: stanza[key] for key in _BASE_FIELDS}
    if gone := [name for name, pin in pins.items() if "SHA256" not in pin]:
        pins |= _pins(roots, upgrades_of(roots.apt, gone), _BASE_FIELDS)
    return pins


def package_pins(roots: Roots, debs: Sequence[Deb], base: Mapping[str, Mapping[str, str]]) -> Pins:
    """A package that is pinned in two versions goes by NAME=VERSION."""
    in_base = {pin.get("SHA256") for pin in base.values()}
    return _pins(roots, [deb for deb in debs if deb.sha256 not in in_base], pinned.FIELDS)


def _pins(roots: Roots, debs: Sequence[Deb], fields: Sequence[str]) -> Pins:
    stanzas = {s["SHA256"]: s for s in roots.stanzas([f"{d.name}={d.version}" for d in debs])}
    versions = Counter(deb.name for deb in debs)
    pins = {}
    for deb in debs:
        stanza = stanzas[deb.sha256]
        pin = {key: stanza[key] for key in fields if key in stanza}
        if number := _repository_of(roots, deb):
            pin["Repository"] = str(number)
        pins[deb.name if versions[deb.name] == 1 else f"{deb.name}={deb.version}"] = pin
    return pins


def _repository_of(roots: Roots, deb: Deb) -> int | None:
    """Its position among the container's repositories. Two of them may have one suite."""
    place = deb.place or ""
    url = without_secrets(place if ":/" in place else f"{roots.mirror()}/{place}")
    fitting = [
        (len(extra.url), -number)
        for number, extra in enumerate(roots.container.repositories, 1)
        if extra.url and url.startswith(without_secrets(extra.url).rstrip("/") + "/")
    ]
    return -max(fitting)[1] if fitting else None

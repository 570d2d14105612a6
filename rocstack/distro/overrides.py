"""Making apt take a local .deb in place of the archive's, even of an equal or higher version."""

import re
from collections.abc import Collection, Iterable

from rocstack.distro.plan import Deb, LocalPackage
from rocstack.model.relations import Relation, parse_relations

# apt's name for an index that --with-source gives it.
_LOCAL_COMPONENT = "volatile-packages-file"
_DEPENDS = re.compile(r"(?im)^(?:Pre-)?Depends:(.*(?:\n[ \t].*)*)")


class Overrides:
    """Those of the `local` packages that override. One that the `base` has is always installed."""

    def __init__(self, local: Iterable[LocalPackage], base: Collection[str]) -> None:
        self._packages = {package.name: package for package in local if package.overrides}
        self._in_base = [package for name, package in self._packages.items() if name in base]

    def relations(self) -> list[Relation]:
        """What to ask for besides. apt takes an equal version for installed, whatever it needs."""
        texts = [f"{package.name} (= {package.overrides})" for package in self._in_base]
        texts += [text for package in self._in_base for text in _DEPENDS.findall(package.control)]
        return list(parse_relations(",".join(texts)))

    def pins(self) -> str:
        """For each version, the first pin that fits it counts."""
        return "".join(
            f"Package: {name}\nPin: release c={_LOCAL_COMPONENT}\nPin-Priority: 1001\n\n"
            f"Package: {name}\nPin: version *\nPin-Priority: -1\n\n"
            for name in self._packages
        )

    def options(self) -> list[str]:
        return ["--allow-downgrades"] if self._packages else []

    def applied(self, debs: Iterable[Deb]) -> list[Deb]:
        """apt's answer with the local files, where it has merged a package with the archive's."""
        by_name = {deb.name: deb for deb in debs}
        taken = [package for name, package in self._packages.items() if name in by_name]
        for package in (*taken, *self._in_base):
            size = package.path.stat().st_size
            by_name[package.name] = Deb(package.name, package.overrides, package.sha256, size, None)
        return [by_name[name] for name in sorted(by_name)]

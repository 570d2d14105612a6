"""What goes into a root: asking apt to resolve relations, and reading its answer."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from rocstack.distro.mirrors import url_from_apt
from rocstack.model.folder import FolderContents
from rocstack.model.relations import Relation, parse_relations
from rocstack.util.errors import BuildError, MachineError

LOCAL_INDEX = "/.rocstack/local/Packages"
# In a folder of parts, so that the container's own preferences still hold.
LOCAL_PINS = "/.rocstack/local/preferences.d/components"
# With these, apt 3 takes a version that is not its candidate, but only where it has to.
ANY_VERSION = ("--solver=3.0", "--no-strict-pinning")
_ABOUT_RELATIONS = re.compile(
    r"unmet dependencies|Unable to (?:correct problems|satisfy|locate)|need to be removed"
    r"|were (?:downgraded|removed|changed)|pkgProblemResolver|parsing dependency|Failed to process"
    r"|no installation candidate|[Bb]roken packages"
)
_URI_LINE = re.compile(
    r"^'(?P<url>[^']*)' (?P<name>[^_ ]+)_(?P<version>[^_ ]+)_\S+ (?P<size>\d+) "
    r"SHA256:(?P<sha256>[0-9a-f]{64})$",
    re.MULTILINE,
)


class Unsatisfiable(BuildError):
    """The error that apt cannot install these relations together."""

    default_kind = "missing-dependency"


@dataclass(frozen=True)
class LocalPackage:
    """The .deb of a built component, with its control stanza, or that of an installed `folder`."""

    name: str
    path: Path
    sha256: str
    control: str
    folder: FolderContents | None = None
    # Its version, if it is to be taken in place of any that the distribution has of its name.
    overrides: str = ""


@dataclass(frozen=True)
class Deb:
    """A package to install. `place` is a URL, or a path under the mirror; a local one has none."""

    name: str
    version: str
    sha256: str
    size: int
    place: str | None


@dataclass(frozen=True)
class Plan:
    """The packages that a root holds beyond the base, by name."""

    debs: Mapping[str, Deb]
    local: Mapping[str, LocalPackage]
    conflicts: tuple[Relation, ...] = ()

    @property
    def folders(self) -> list[FolderContents]:
        """The installed folders that the root shows."""
        return [package.folder for _, package in sorted(self.local.items()) if package.folder]

    @property
    def digests(self) -> dict[str, str]:
        return {name: deb.sha256 for name, deb in self.debs.items()}


def local_index(packages: Sequence[LocalPackage]) -> str:
    """apt takes no size of 0, which a package that is only promised has."""
    return "".join(
        f"{package.control.rstrip()}\nFilename: ./{package.name}.deb\n"
        f"Size: {package.path.stat().st_size or 1}\nSHA256: {package.sha256}\n\n"
        for package in packages
    )


def local_pins(packages: Sequence[LocalPackage]) -> str:
    """Rule out what `packages` replace: apt prefers a real package to one that provides it."""
    controls = (package.control for package in packages if not package.overrides)
    lines = (line for control in controls for line in re.findall(r"(?m)^Replaces: (.*)", control))
    return "".join(
        f"Package: {relation.name}\nPin: version *\nPin-Priority: -1\n\n"
        for line in lines
        for relation in parse_relations(line)
    )


def satisfy_command(wanted: Sequence[str], conflicts: Sequence[str], local: bool) -> list[str]:
    pins = posixpath.dirname(LOCAL_PINS)
    with_local = [f"--with-source={LOCAL_INDEX}", f"-oDir::Etc::preferencesparts={pins}"]
    return [
        *("apt-get", "satisfy", "--print-uris", "--yes", "--quiet", "--no-remove"),
        *(with_local if local else []),
        "--",
        ", ".join(wanted) or "dpkg",
        *([f"Conflicts: {', '.join(conflicts)}"] if conflicts else []),
    ]


def parse_uris(output: str, mirror: str, local: Mapping[str, LocalPackage]) -> list[Deb]:
    debs = []
    for line in output.splitlines():
        if not line.startswith("'"):
            continue
        if not (match := _URI_LINE.match(line)):
            raise BuildError(f"apt knows no SHA-256 for {line.split()[1]}", kind="checksum")
        url = url_from_apt(match["url"])
        place = None if match["name"] in local else url.removeprefix(f"{mirror}/")
        version = unquote(match["version"])
        debs.append(Deb(match["name"], version, match["sha256"], int(match["size"]), place))
    return sorted(debs, key=lambda deb: deb.name)


def resolver_failure(container: str, output: str) -> Unsatisfiable | MachineError:
    """Only an error about the relations is evidence. A damaged index, for one, is none."""
    if not _ABOUT_RELATIONS.search(output):
        return MachineError(
            f"apt cannot resolve packages on {container}",
            hint="fetch the index anew with 'rocstack update'",
            evidence=[line for line in output.splitlines() if line.startswith("E:")][:8],
        )
    _, _, unmet = output.partition("The following packages have unmet dependencies:\n")
    lines = [
        line.replace("satisfy:command-line :", "").strip()
        for line in unmet.splitlines()
        if line.startswith(" ")
    ] or [line for line in output.splitlines() if line.startswith("E:")]
    absent = dict.fromkeys(re.findall(r"Depends: (\S+) but it is not installable", output))
    return Unsatisfiable(
        f"{container} has no package {', '.join(absent)}"
        if absent
        else f"the declared packages cannot be installed together on {container}",
        hint="check the names and versions in build-depends and build-conflicts",
        evidence=lines[:8],
    )

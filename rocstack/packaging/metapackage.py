"""A package with no files that installs, and upgrades, all the others of a run."""

from collections.abc import Sequence
from pathlib import Path

from rocstack.distro.component_deb import write_control
from rocstack.distro.control import MAINTAINER, described, stanza
from rocstack.packaging.deb import BUILD_DEB, deb_name
from rocstack.packaging.release import Release, Tools, package_word
from rocstack.packaging.rpm import build_rpm, rpm_name
from rocstack.packaging.versions import Version
from rocstack.util.keys import key_of

_DESCRIPTION = "It holds no files, and depends on each component with its development files."


def metapackage_name(releases: Sequence[Release]) -> str:
    return f"rocstack-{package_word(releases[0].stack.name)}-all{releases[0].suffix}"


def metapackage_version(
    releases: Sequence[Release], kind: str, output: Path, signed_by: str | None
) -> tuple[Version, list[Path]]:
    """Its version in `output`, and its file there if it has one already."""
    members = sorted((release.package, str(release.version)) for release in releases)
    version = Version("1", key_of([members, signed_by])[:8])
    highest, files = version.highest_in(output, metapackage_name(releases), kind)
    same = [path for path in files if version.label in path.name and path.suffix == f".{kind}"]
    return highest if same else highest.following(), [p for p in same if p.parent == output]


def make_metapackage(
    tools: Tools, releases: Sequence[Release], kind: str, version: Version, work: Path
) -> Path:
    name, epoch = metapackage_name(releases), max(release.epoch for release in releases)
    summary = f"All components of the graph {package_word(releases[0].stack.name)}"
    # A development part brings its runtime part.
    members = [(release, "dev" if release.split.dev else "runtime") for release in releases]
    if kind == "rpm":
        spec = [
            f"Name: {name}",
            f"Version: {version.upstream}",
            f"Release: {version.rpm_release}",
            f"Summary: {summary}",
            "License: LicenseRef-none",
            "BuildArch: noarch",
            *(
                f"Requires: {rpm_name(r, role)} >= {r.version.upstream}-{r.version.rpm_release}"
                for r, role in members
            ),
            *("%description", _DESCRIPTION, "%files"),
        ]
        return build_rpm(tools, spec, work, epoch)
    fields = {
        "Package": name,
        "Version": str(version),
        "Architecture": "all",
        "Maintainer": MAINTAINER,
        "Depends": ", ".join(f"{deb_name(r, role)} (>= {r.version})" for r, role in members),
        "Section": "metapackages",
        "Priority": "optional",
    }
    write_control(work / "control", stanza(fields) + described(summary, _DESCRIPTION), (), "")
    tools.run(BUILD_DEB, work, epoch)
    return (work / "package.deb").rename(work / f"{name}_{version}_all.deb")

"""A release as RPM packages. rpmbuild reads the libraries' symbol versions from the files."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from rocstack.packaging.release import PRINT_ARCHIVE, WORK, Part, Release, Tools

_ENDINGS = {"runtime": "", "dev": "-devel", "debug": "-debuginfo"}
_MACROS = {
    "_topdir": f"{WORK}/rpm",
    "_rpmdir": f"{WORK}/made",
    "_tmppath": "/tmp",
    "_dbpath": "/tmp/rpmdb",
    "_build_name_fmt": "%%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm",
    "_binary_payload": "w3.xzdio",
    # The same bytes at any time and on any machine.
    "_buildhost": "rocstack",
    "use_source_date_epoch_as_buildtime": "1",
    "clamp_mtime_to_source_date_epoch": "1",
    "source_date_epoch_from_changelog": "0",
    # The files stay as they were built.
    "__os_install_post": "%{nil}",
    "__arch_install_post": "%{nil}",
    "debug_package": "%{nil}",
    "_build_id_links": "none",
    # Debian's libraries are not executable, and have to be read all the same.
    "__elf_flags": "%{nil}",
}
# These belong to the system, with other modes than Debian's.
_SYSTEM_FOLDER = re.compile(
    r"(usr/lib/debug/)?(usr|etc|var|opt|lib|lib64|bin|sbin|usr/(s?bin|lib(64)?|local|lib/debug))"
)
_BUILD = "rpmbuild -bb --quiet " + " ".join(
    f"--define '{name} {value}'" for name, value in _MACROS.items()
)


def make_rpms(tools: Tools, release: Release, scratch: Path) -> Iterator[Path]:
    for part in release.parts():
        (work := scratch / rpm_name(release, part.role)).mkdir()
        folders = [] if release.suffix else _folders_unknown_to_the_loader(release, part)
        (work / "loader.conf").write_text("".join(f"{folder}\n" for folder in folders))
        spec = _spec(release, part, bool(folders))
        yield build_rpm(tools, spec, work, release.epoch, release.tree, part.paths)


def build_rpm(
    tools: Tools,
    spec: Sequence[str],
    work: Path,
    epoch: int,
    tree: Path | None = None,
    paths: Sequence[str] = (),
) -> Path:
    (work / "package.spec").write_text("\n".join(spec) + "\n", encoding="utf-8")
    tools.run(f"{_BUILD} package.spec", work, epoch, tree, paths)
    (made,) = (work / "made").glob("*.rpm")
    return made.rename(work / made.name)


def rpm_name(release: Release, role: str) -> str:
    return release.package + _ENDINGS[role]


def _folders_unknown_to_the_loader(release: Release, part: Part) -> list[str]:
    """Other distributions search neither Debian's multiarch folder nor another prefix."""
    return [f for f in release.library_folders(part) if f not in ("/usr/lib", "/usr/lib64")]


def _spec(release: Release, part: Part, configures_loader: bool) -> list[str]:
    component, name = release.component, rpm_name(release, part.role)
    is_runtime = part.role == "runtime"
    requires = [] if is_runtime else [f"{release.package} = %{{version}}-%{{release}}"]
    ours = {other.component.package: other for other in release.beside}
    requires += [
        f"{ours[relation.name].package} >= {ours[relation.name].version.upstream}"
        for relation in part.depends
        if relation.name in ours
    ]
    requires += [rpm_name(other, "dev") for other in part.dev_of]
    container = release.stack.container
    linked_on = f"{container.distribution.capitalize()} {container.suite}"
    description = (
        f"{release.origin} Its binaries were linked on {linked_on}, not on an RPM distribution:"
        " they need the libraries and symbol versions that this package requires."
    )
    if theirs := [str(relation) for relation in part.depends if relation.name not in ours]:
        description += f" On {linked_on} it depends on {', '.join(theirs)}."
    lines = [
        f"Name: {name}",
        f"Version: {release.version.upstream}",
        f"Release: {release.version.rpm_release}",
        f"Summary: {_literal(release.summary(part))}",
        f"License: {_literal(component.license or 'LicenseRef-unknown')}",
        f"Distribution: linked on {_literal(linked_on)}",
        *([f"URL: {_literal(component.homepage)}"] if component.homepage else []),
        *(["BuildArch: noarch"] if component.architecture == "all" else []),
        *(f"Requires: {entry}" for entry in requires),
        *([f"Provides: {component.package}{_ENDINGS[part.role]}"] if release.suffix else []),
        *(["AutoReqProv: no"] if part.role == "debug" else []),
        "%description",
        # No word of it may begin a section, a directive or a comment.
        re.sub(
            r"\n(?=[%#])", " ", textwrap.fill(_literal(description), 78, break_long_words=False)
        ),
        "%install",
        "mkdir -p %{buildroot}",
        f"{PRINT_ARCHIVE} | tar --extract --preserve-permissions --directory=%{{buildroot}}",
    ]
    paths = set(part.paths)
    if configures_loader:
        target = f"%{{buildroot}}/etc/ld.so.conf.d/{name}.conf"
        lines.append(f"install -D -m 644 {WORK}/loader.conf {target}")
        paths.add("etc")
    if release.sonames and is_runtime:
        lines += ["%post -p /sbin/ldconfig", "%postun -p /sbin/ldconfig"]
    # A pattern spares quoting file names, which each version of rpm does in its own way.
    lines += ["%files", "%defattr(-,root,root,-)", *(["/*"] if paths else [])]
    lines += [f"%exclude %dir /{path}" for path in sorted(paths) if _SYSTEM_FOLDER.fullmatch(path)]
    return lines


def _literal(text: str) -> str:
    """On one line, and with no macro in it."""
    return " ".join(text.split()).replace("%", "%%")

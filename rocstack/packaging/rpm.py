"""A release as RPM packages. rpmbuild reads the libraries' symbol versions from the files."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from rocstack.packaging.release import PRINT_ARCHIVE, WORK, Part, Release, run_on_files
from rocstack.sandbox.protocol import Root, Sandbox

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
_SYSTEM_FOLDER = re.compile(r"(usr|etc|var|opt|lib|lib64|bin|sbin)|usr/(s?bin|lib(64)?|local)")
_BUILD = "rpmbuild -bb --quiet " + " ".join(
    f"--define '{name} {value}'" for name, value in _MACROS.items()
)


def make_rpms(sandbox: Sandbox, root: Root, release: Release, scratch: Path) -> Iterator[Path]:
    for part in release.parts():
        (work := scratch / _name(release, part.is_dev)).mkdir()
        folders = _folders_unknown_to_the_loader(release, part)
        (work / "loader.conf").write_text("".join(f"{folder}\n" for folder in folders))
        (work / "package.spec").write_text(_spec(release, part, bool(folders)))
        run_on_files(sandbox, root, release, part.paths, work, f"{_BUILD} package.spec")
        yield from (work / "made").glob("*.rpm")


def _name(release: Release, is_dev: bool) -> str:
    return release.component.package + ("-devel" if is_dev else "")


def _folders_unknown_to_the_loader(release: Release, part: Part) -> list[str]:
    """Other distributions search neither Debian's multiarch folder nor another prefix."""
    return [f for f in release.library_folders(part) if f not in ("/usr/lib", "/usr/lib64")]


def _spec(release: Release, part: Part, configures_loader: bool) -> str:
    component, name = release.component, _name(release, part.is_dev)
    requires = [f"{component.package} = %{{version}}-%{{release}}"] if part.is_dev else []
    ours = {other.component.package: other for other in release.beside}
    requires += [
        f"{relation.name} >= {ours[relation.name].upstream_version}"
        for relation in part.depends
        if relation.name in ours
    ]
    requires += [_name(other, True) for other in part.dev_of]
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
        f"Version: {release.upstream_version}",
        f"Release: rocstack.{release.label}",
        f"Summary: {_literal(release.summary(part))}",
        f"License: {_literal(component.license or 'LicenseRef-unknown')}",
        f"Distribution: linked on {_literal(linked_on)}",
        *([f"URL: {_literal(component.homepage)}"] if component.homepage else []),
        *(["BuildArch: noarch"] if component.architecture == "all" else []),
        *(f"Requires: {entry}" for entry in requires),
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
    if release.sonames and not part.is_dev:
        lines += ["%post -p /sbin/ldconfig", "%postun -p /sbin/ldconfig"]
    # A pattern spares quoting file names, which each version of rpm does in its own way.
    lines += ["%files", "%defattr(-,root,root,-)", *(["/*"] if paths else [])]
    lines += [f"%exclude %dir /{path}" for path in sorted(paths) if _SYSTEM_FOLDER.fullmatch(path)]
    return "\n".join(lines) + "\n"


def _literal(text: str) -> str:
    """On one line, and with no macro in it."""
    return " ".join(text.split()).replace("%", "%%")

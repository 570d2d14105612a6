"""The .deb in which a built component reaches the roots of its dependents."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rocstack.distro.apt_errors import cut_short, was_killed
from rocstack.distro.control import stanza
from rocstack.model.relations import Relation, format_relations, parse_relations
from rocstack.sandbox.protocol import Job, Mount, Outcome, Root, Sandbox, Session
from rocstack.store.builds import StoredBuild
from rocstack.store.outputs import regular_files
from rocstack.util.errors import BuildError

_WORK = "/.rocstack/packaging"
_TREE = "/.rocstack/tree"
_VERSIONED_SONAME = re.compile(r"([\w+.-]+)\.so\.([\w.]+)|([\w+.-]+)-(\d[\w.]*)\.so")
_ARCHIVE = (
    f"rm -rf {_TREE}/DEBIAN && cp -r control {_TREE}/DEBIAN && chmod 755 {_TREE} &&"
    f" dpkg-deb --root-owner-group -Zgzip -z1 --build {_TREE} package.deb"
)


@dataclass(frozen=True)
class Linkage:
    """The programs and libraries of a tree, the libraries that it offers, and those it needs."""

    binaries: tuple[str, ...]
    offered: tuple[str, ...]
    needed: tuple[str, ...]


def is_binary(tree: Path, path: str) -> bool:
    """Whether a path in a tree is a program or a library, and not its debug symbols."""
    from rocstack.binaries.elf import elf_kind

    return "/lib/debug/" not in f"/{path}" and elf_kind(tree / path) in ("shared", "executable")


def linkage_of(tree: Path, files: Sequence[str]) -> Linkage:
    from rocstack.binaries.elf import summarise

    binaries = [path for path in files if is_binary(tree, path)]
    summaries = [summary for path in binaries if (summary := summarise(tree / path))]
    offered = {name for summary in summaries for name in summary["soname"]}
    needed = {name for summary in summaries for name in summary["needed"]} - offered
    return Linkage(tuple(binaries), tuple(sorted(offered)), tuple(sorted(needed)))


def _library_depends(
    session: Session, work: Path, binaries: Sequence[str], prefix: str, also: Sequence[str]
) -> tuple[Relation, ...]:
    """Ask dpkg-shlibdeps. The session has the folder `work` at _WORK, and the files at _TREE."""
    if not binaries:
        return ()
    (work / "debian").mkdir(exist_ok=True)
    (work / "debian/control").write_text("Source: tree\n\nPackage: tree\nArchitecture: any\n")
    own = {f"{_TREE}/{PurePosixPath(path).parent}" for path in binaries if ".so" in path}
    argv = ["dpkg-shlibdeps", "-O", "--ignore-missing-info", "--warnings=0"]
    argv += [f"-l{folder}" for folder in (*sorted(own), *also, *_library_folders(session, prefix))]
    argv += [f"-e{_TREE}/{path}" for path in binaries]
    outcome = checked(session.run(Job(argv, cwd=_WORK)), "dpkg-shlibdeps")
    return parse_relations(outcome.stdout.strip().removeprefix("shlibs:Depends="))


def _library_folders(session: Session, prefix: str) -> list[str]:
    """Where other components keep their libraries. dpkg-shlibdeps knows only the loader's."""
    folders = [f"{prefix}/lib", f"{prefix}/lib64"]
    if prefix != "/usr":
        listed = session.run(Job(["sh", "-c", 'ls -d "$0"/lib/*-linux-gnu*/', prefix]))
        folders += [folder.rstrip("/") for folder in listed.stdout.splitlines()]
    return folders


def make_component_deb(
    sandbox: Sandbox,
    root: Root,
    build: StoredBuild,
    fields: Mapping[str, str],
    declared: Sequence[Relation],
    offered_by: Mapping[str, str],
    prefix: str,
    work: Path,
    library_paths: Sequence[str] = (),
) -> tuple[str, tuple[Relation, ...], tuple[str, ...]]:
    """Write `work/package.deb`; return its stanza, its Depends and the sonames that it offers.

    `offered_by` maps the sonames of other components to their packages, because dpkg-shlibdeps
    passes over a library whose soname has no version.
    """
    linkage = linkage_of(build.tree, regular_files(build.listing()))
    mounts = [Mount(work, _WORK, writable=True), Mount(build.tree, _TREE, changes=work / "changes")]
    with sandbox.open(root, mounts) as session:
        found = _library_depends(session, work, linkage.binaries, prefix, library_paths)
        linked = {offered_by[soname] for soname in linkage.needed if soname in offered_by}
        unversioned = map(Relation.on, linked - {relation.name for relation in found})
        depends = tuple(sorted({*found, *unversioned, *declared}, key=str))
        control = stanza({**fields, "Depends": format_relations(depends)})
        write_control(work / "control", control, linkage.offered, shlibs(linkage.offered, fields))
        env = {"SOURCE_DATE_EPOCH": str(build.record["epoch"])}
        checked(session.run(Job(["sh", "-c", _ARCHIVE], env, _WORK)), "dpkg-deb")
    if (work / "package.deb").is_symlink():
        raise BuildError("dpkg-deb left a link in place of the package", kind="output")
    return control, depends, linkage.offered


def write_control(folder: Path, control: str, sonames: Sequence[str], shlibs_text: str) -> None:
    """What becomes a package's DEBIAN folder."""
    folder.mkdir()
    folder.chmod(0o755)
    triggers = "activate-noawait ldconfig\n" if sonames else ""
    for name, text in {"control": control, "shlibs": shlibs_text, "triggers": triggers}.items():
        if text:
            (folder / name).write_text(text)
            (folder / name).chmod(0o644)


def shlibs(sonames: Sequence[str], fields: Mapping[str, str]) -> str:
    matches = (match for soname in sonames if (match := _VERSIONED_SONAME.fullmatch(soname)))
    return "".join(
        f"{m[1] or m[3]} {m[2] or m[4]} {fields['Package']} (>= {fields['Version']})\n"
        for m in matches
    )


def checked(outcome: Outcome, program: str) -> Outcome:
    if not outcome.ok and was_killed(outcome):
        raise cut_short(program, "packaging a build", outcome)
    if not outcome.ok:
        kind = "disk-full" if "No space left on device" in outcome.stderr else "output"
        lines = outcome.stderr.splitlines()
        errors = [line for line in lines if ": warning: " not in line]
        raise BuildError(f"{program} failed", kind=kind, evidence=(errors or lines)[-8:])
    return outcome

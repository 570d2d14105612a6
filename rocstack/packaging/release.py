"""A built component as it is shipped: its parts, its version and what each part needs."""

import os
import posixpath
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.distro.component_deb import checked
from rocstack.model.folder import Folder
from rocstack.model.parts import LIBRARY_FOLDER, Parts
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, GitSource, Stack
from rocstack.packaging.versions import Version
from rocstack.sandbox.protocol import Job, Mount, Root, Sandbox
from rocstack.store.builds import StoredBuild

WORK = "/.rocstack/packaging"
TREE = "/.rocstack/tree"
_MOST_NAMED_TARGETS = 6
# With these, an archive has nothing of the build's time or user.
NEUTRAL_TAR = '--format=gnu --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH"'
# Prints an archive of the `paths` that `Tools.run` was given.
PRINT_ARCHIVE = (
    f"tar --create --directory={TREE} --null --no-recursion --files-from={WORK}/paths {NEUTRAL_TAR}"
)


@dataclass(frozen=True)
class Tools:
    """The root with the programs that write packages."""

    sandbox: Sandbox
    root: Root

    def run(
        self,
        script: str,
        work: Path,
        epoch: int,
        tree: Path | None = None,
        paths: Iterable[str] = (),
    ) -> None:
        """Run bash in the folder `work`, where `PRINT_ARCHIVE` gives it `paths` out of `tree`."""
        (work / "paths").write_bytes(b"".join(os.fsencode(path) + b"\0" for path in paths))
        (work / "script").write_bytes(os.fsencode(script))
        mounts = [Mount(work, WORK, writable=True), Mount(tree or work, TREE)]
        job = Job(
            ["bash", "-e", "-o", "pipefail", "script"], {"SOURCE_DATE_EPOCH": str(epoch)}, WORK
        )
        try:
            with self.sandbox.open(self.root, mounts) as session:
                checked(session.run(job), "packaging")
        finally:
            for name in ("paths", "script"):
                (work / name).unlink()


@dataclass(frozen=True)
class Part:
    """One package, whose `role` is runtime, dev or debug.

    `dev_of` names the components whose development parts it needs as well.
    """

    role: str
    paths: Sequence[str]
    depends: Sequence[Relation] = ()
    dev_of: Sequence["Release"] = ()
    stands_in_for: Sequence[str] = ()


@dataclass(frozen=True)
class Release:
    """A built component as it is shipped.

    `beside` are the releases of the components that `depends` names.
    """

    component: Component
    stack: Stack
    build: StoredBuild
    split: Parts
    depends: Sequence[Relation]
    sonames: Sequence[str]
    beside: Sequence["Release"]
    # The installed folders that it runs on. `depends` has what their graph says in their place.
    folders: Sequence[Folder] = ()
    # What follows the name of a package that installs beside other releases of it.
    suffix: str = ""
    # As in a `Version`.
    count: int = 1
    # A copy of the build's files with the changes for shipping, and the paths that those added.
    changed_tree: Path | None = None
    debug_files: Sequence[str] = ()

    @property
    def package(self) -> str:
        return self.component.package + self.suffix

    @property
    def tree(self) -> Path:
        return self.changed_tree or self.build.tree

    @property
    def epoch(self) -> int:
        return int(self.build.record["epoch"])

    @property
    def build_architecture(self) -> str:
        return str(self.build.record["inputs"]["architecture"])

    @property
    def architecture(self) -> str:
        return "all" if self.component.architecture == "all" else self.build_architecture

    @property
    def targets(self) -> tuple[str, ...]:
        return self.stack.targets(self.component.gpu)

    @property
    def revision(self) -> str:
        """The commit, or else the digest of the source."""
        source = self.component.source
        commit = source.commit if isinstance(source, GitSource) else None
        return commit or str(self.build.record["inputs"]["source"])

    @property
    def version(self) -> Version:
        """Its label has the revision, the GPU targets and the digest of the files."""
        words = [self.revision[:8], *target_words(self.targets), self.build.digest[:8]]
        if isinstance(self.component.source, GitSource):
            # A later commit has to sort higher in another output folder too.
            words.insert(0, time.strftime("git%Y%m%d%H%M", time.gmtime(self.epoch)))
        return Version(self.component.version, ".".join(words), self.count)

    @property
    def origin(self) -> str:
        """A few sentences for the package's description."""
        component, container = self.component, self.stack.container
        text = (
            f"Built by rocstack from {component.name} {component.version} ({self.revision[:12]})"
            f" on {container.distribution.capitalize()} {container.suite}"
            + (f" for {', '.join(self.targets)}." if self.targets else ".")
        )
        for folder in self.folders:
            text += f" It needs the installation in {folder.path}, on which it was built."
        if component.stand_in:
            text += f" Its source is a stand-in: {component.stand_in}"
        return text

    def summary(self, part: Part) -> str:
        endings = {"runtime": "", "dev": " (development files)", "debug": " (debug symbols)"}
        return (self.component.summary or self.component.name) + endings[part.role]

    def library_folders(self, part: Part) -> list[str]:
        """The prefix's library folders in which the part has a library, such as `/opt/rocm/lib`.

        Deeper folders are private: LLVM's libraries must not displace the system's.
        """
        pattern = f"{re.escape(self.stack.prefix.rstrip('/'))}/{LIBRARY_FOLDER}"
        libraries = (f"/{path}" for path in part.paths if posixpath.basename(path) in self.sonames)
        folders = set(map(posixpath.dirname, libraries))
        return sorted(folder for folder in folders if re.fullmatch(pattern, folder))

    def parts(self) -> list[Part]:
        debug = [Part("debug", self.debug_files)] if self.debug_files else []
        debian = self.component.debian
        # Under another prefix the files neither clash with Debian's nor serve in their place.
        runtime, dev = (debian.runtime, debian.dev) if self.stack.prefix == "/usr" else ((), ())
        split_too = [other for other in self.beside if other.split.dev]
        if not self.split.dev:
            # A library or a tool runs without headers; a compiler's driver or a header does not.
            named = self.component.runtime_needs
            dev_of = [other for other in split_too if other.component.name in named]
            whole = Part("runtime", self.split.runtime, self.depends, dev_of, (*runtime, *dev))
            return [whole, *debug]
        for_dev = [relation for relation in self.depends if relation.name.endswith("-dev")]
        to_run = [relation for relation in self.depends if relation not in for_dev]
        return [
            Part("runtime", self.split.runtime, to_run, (), runtime),
            Part("dev", self.split.dev, for_dev, split_too, dev),
            *debug,
        ]


def folder_warnings(release: Release) -> Iterator[str]:
    """What whoever installs a package has to know, where it was built on an installed folder."""
    name, listing = release.component.name, release.build.listing()
    for folder in release.folders:
        if not folder.depends:
            yield (
                f"{name} needs {folder.path}, but its package cannot say so; name the packages "
                "that install that folder under 'depends' in its entry in the graph"
            )
        inside = tuple(f"{place[1:]}/" for place in folder.own_places)
        files = (path for path, what in listing.items() if not what.startswith("dir"))
        if taken := [p for p in files if p.startswith(inside) and os.path.lexists(f"/{p}")]:
            yield (
                f"{name} has files that {folder.path} has too, such as /{taken[0]}; remove the "
                "package that owns them first, or choose another --prefix"
            )


def package_word(text: str) -> str:
    """In the letters that a package's name may have."""
    return re.sub(r"[^a-z0-9.+]+", "-", text.lower()).strip("-")


def target_words(targets: Sequence[str]) -> list[str]:
    """In the letters that a version may have."""
    is_many = len(targets) > _MOST_NAMED_TARGETS
    return [f"{len(targets)}targets"] if is_many else list(map(_spelled, targets))


def _spelled(target: str) -> str:
    """`gfx90a:xnack-` as `gfx90a.xnackoff`."""
    named = re.sub(r":(\w+)([+-])", lambda m: f".{m[1]}{'on' if m[2] == '+' else 'off'}", target)
    return re.sub(r"[^a-z0-9.]", ".", named)

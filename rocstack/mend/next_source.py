"""The source of a component's next version, from what a maintainer types."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rocstack.catalog.overrides import asks_git, source_at
from rocstack.execution.machine import Machine
from rocstack.model.stack import Archive, Component, Container, GitSource, LocalSource, Source
from rocstack.sources.download import NotFound, offline_error
from rocstack.sources.folder_digest import tree_digest
from rocstack.sources.git import is_local
from rocstack.sources.revisions import RevisionChoice, remote_tags, revision_choice
from rocstack.util.errors import InputError
from rocstack.util.urls import file_name

_NUMBER = re.compile(r"(?:^|[-_/])v?(\d+(?:\.\d+)+(?:[-~.]?(?:rc|alpha|beta)\d*)?)(?![.\d]*\d)")
_ARCHIVE_SUFFIX = re.compile(r"\.(tar(\.\w+)?|t[gbx]z2?|zip)$")


@dataclass(frozen=True)
class NextSource:
    """A fetched source. `version` is None where nothing tells what to call it."""

    version: str | None
    source: Source
    git_describe: str | None = None
    # It lies where the old source does, under another version.
    is_alike: bool = False


def is_version(target: str) -> bool:
    """As opposed to a place, or to a commit's hash."""
    is_hash = re.fullmatch(r"(?=.*[a-f])[0-9a-f]{7,64}", target)
    return not (re.search(r"[/@]|^[.~]", target) or _ARCHIVE_SUFFIX.search(target) or is_hash)


def next_source(
    machine: Machine, container: Container, old: Component, target: str, version: str | None
) -> NextSource:
    """`target` is a version, a URL, a path or REPO@REV. `version` is a name for it."""
    finder = _Finder(machine, container, old)
    found = finder.by_version(target) if is_version(target) else finder.by_place(target)
    found = replace(found, version=version or found.version)
    if found.version and old.git_describe and not isinstance(found.source, GitSource):
        described = _renumbered(old.git_describe, old.version, found.version)
        tag = described and re.sub(r"-\d+-g[0-9a-f]+$", "", described)
        found = replace(found, git_describe=tag)
    tree = machine.sources(container).tree(found.source).path
    if isinstance(old.source, Archive) and old.source.tree and isinstance(found.source, Archive):
        return replace(found, source=replace(found.source, tree=tree_digest(tree)))
    return found


@dataclass(frozen=True)
class _Finder:
    """The search for a source that follows the one of `old`."""

    machine: Machine
    container: Container
    old: Component

    def by_version(self, version: str) -> NextSource:
        old, source = self.old, self.old.source
        if isinstance(source, GitSource):
            tag = self._tag(source, version)
            found = self._at(RevisionChoice("", tag or version))
            return replace(found, version=version if tag else found.version, is_alike=True)
        if isinstance(source, Archive):
            if archive := self._renumbered_archive(source, version):
                return NextSource(version, archive, is_alike=True)
        elif path := _renumbered_path(source.path, old.version, version):
            return NextSource(version, self._local(path), is_alike=True)
        raise InputError(
            f"cannot tell where {old.name} {version} is: its source is not named after "
            f"its version, {old.version}",
            hint=f"name the source, as in 'rocstack bump {old.name} URL --version {version}'",
            location=old.location,
        )

    def by_place(self, place: str) -> NextSource:
        if re.fullmatch("[0-9a-f]+", place):
            place = f"@{place}"
        if choice := None if _ARCHIVE_SUFFIX.search(place) else revision_choice(place):
            return self._at(choice)
        if place.rstrip("/").endswith(".git"):
            raise InputError(f"{place} needs a revision", hint="add @COMMIT, @TAG or @BRANCH")
        is_remote = re.match("(https?|file)://|pool/", place) and not os.path.exists(place)
        source = self._download([place]) if is_remote else self._local(place)
        return NextSource(_number_in(file_name(place)), source)

    def _at(self, choice: RevisionChoice) -> NextSource:
        old, offline = self.old, self.machine.settings.offline
        self.machine.reporter.working(old.name, "asking for its commit")
        source, described = source_at(
            old.name, old.source, choice, describe=asks_git(old), offline=offline
        )
        self.machine.reporter.finished(old.name)
        snapshot = f"{old.version.partition('+git.')[0]}+git.{str(source.commit)[:7]}"
        is_release = re.fullmatch(r"[\w/-]*\d+(\.\d+)+", choice.revision)
        number = _number_in(choice.revision) if is_release else None
        return NextSource(number or snapshot, source, described)

    def _tag(self, source: GitSource, version: str) -> str | None:
        if self.machine.settings.offline and not is_local(source.url):
            raise offline_error(f"the tags of {source.url}")
        ending = rf"(^|[-_/])v?{re.escape(version)}$"
        tags = [tag for tag in remote_tags(source.url) if re.search(ending, tag)]
        alike = _renumbered(source.ref or self.old.git_describe or "", self.old.version, version)
        for tag in (alike, version, f"v{version}", f"rocm-{version}"):
            if tag in tags:
                return tag
        if len(tags) > 1:
            raise InputError(
                f"several tags end in {version}: {', '.join(tags[:5])}", hint="name one, as @TAG"
            )
        return tags[0] if tags else None

    def _renumbered_archive(self, source: Archive, version: str) -> Archive | None:
        """The version may stand in a folder's name too, or a folder may only look like it."""

        def places(kept: str) -> list[str]:
            parts = (re.split(f"({kept})", place, maxsplit=1)[1:] for place in source.places)
            tails = ((head, _renumbered(tail, self.old.version, version)) for head, tail in parts)
            return [head + tail for head, tail in tails if tail]

        everywhere, in_name = places(r"^\w+://[^/]*|^pool"), places(r"^.*/")
        try:
            return self._download(everywhere) if everywhere else None
        except NotFound as error:
            if in_name and in_name != everywhere:
                with suppress(NotFound):
                    return self._download(in_name)
            error.hint = (
                f"if {version} lies elsewhere, give its URL or REPO@REV with --version {version}, "
                "or start from another version with --like"
            )
            raise

    def _download(self, places: list[str]) -> Archive:
        pool = self.machine.roots(self.container).downloads.debian_urls
        urls = (
            url for place in places for url in (pool(place) if place[:5] == "pool/" else [place])
        )
        unknown = hashlib.sha256(places[0].encode()).hexdigest()
        name = file_name(places[0])
        path = self.machine.downloader.fetch(urls, unknown, name=name, salvage=lambda _: True)
        return Archive(tuple(places), path.name)

    def _local(self, place: Path | str) -> LocalSource:
        if not os.path.exists(path := Path(os.path.expanduser(place))):
            raise InputError(
                f"there is no {place}",
                hint="give a version, a tarball's URL, a folder, a tarball or REPO@REV",
            )
        return LocalSource(path.resolve())


def _renumbered(text: str, old: str, new: str) -> str | None:
    """None if `text` does not hold the old version."""
    number = re.escape(old.partition("+git.")[0])
    changed, count = re.subn(
        rf"(?<![\w.])(v?)(?:{number})(?!\.?\d)|(?<=_){number}(?!\.?\d)",
        lambda match: (match[1] or "") + new,
        text,
    )
    return changed if count else None


def _renumbered_path(path: Path, old: str, new: str) -> Path | None:
    name = _renumbered(path.name, old, new)
    return path.with_name(name) if name else None


def _number_in(name: str) -> str | None:
    found = _NUMBER.findall(name)
    return found[-1] if found else None

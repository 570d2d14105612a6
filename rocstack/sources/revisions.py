"""From `REPO@REV`, as a user types it, to a commit and what `git describe` says of it."""

import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import unquote

from rocstack.sources.download import offline_error
from rocstack.sources.git import checked_url, is_local, listed_ref, run_git
from rocstack.store.areas import Area
from rocstack.store.cache import Cache, mark_used
from rocstack.store.records import read_record, write_record
from rocstack.util.errors import InputError, RocstackError
from rocstack.util.keys import key_of

_HASH = re.compile(r"[0-9a-fA-F]{4,64}")
# An @ before the first slash belongs to the login.
_REMOTE = re.compile(r"(\w+://[^/]*/[^@]*|\w[\w.-]*@\w[\w.-]*:[^@]*)(?:@(.*))?")
_BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


@dataclass(frozen=True)
class RevisionChoice:
    """A revision in a repository. An empty `repository` stands for the manifest's own."""

    repository: str
    revision: str


@dataclass(frozen=True)
class Commit:
    """A full hash, and what `git describe --tags --always` prints there, if that was asked."""

    hash: str
    described: str | None = None


def revision_choice(text: str) -> RevisionChoice | None:
    """None for a plain path or URL. A file that is there wins, whatever its name holds."""
    if os.path.exists(text := os.path.expanduser(text)):
        return None
    if remote := _REMOTE.fullmatch(text):
        repository, revision = remote.groups()
    else:
        splits = [(text[: at.start()], text[at.end() :]) for at in re.finditer("@", text)]
        found = [split for split in splits if not split[0] or os.path.isdir(split[0])]
        if splits and not found:
            raise InputError(
                f"there is no {text}, and no folder {splits[-1][0]}",
                hint="write PATH, or REPO@REV with a checkout's folder or a repository's URL",
            )
        repository, revision = found[-1] if found else (text, None)
        repository = repository and os.path.realpath(repository)
    if revision is None:
        return None
    if not re.fullmatch(r"[^-\s]\S*", revision) or not revision.isprintable():
        raise InputError(
            f"{revision!r} cannot be a revision",
            kind="usage",
            hint="put a commit, a branch or a tag after the @",
        )
    return RevisionChoice(repository, revision)


def find_commit(url: str, revision: str, *, describe: bool, offline: bool) -> Commit:
    """A hash is looked up once. A branch or a tag may move, and is asked for unless `offline`."""
    if is_local(url):
        return _in_checkout(url, revision, describe)
    cache = Cache()
    memo = cache.path(Area.REVISIONS, f"{key_of([checked_url(url), revision, describe])}.json")
    known = read_record(memo)
    if known and (offline or known["hash"].startswith(revision.lower())):
        mark_used(memo)
        return Commit(**known)
    if offline:
        if _is_full(revision) and not describe:
            return Commit(revision.lower())
        raise offline_error(f"'{revision}' of {url}")
    found = _on_server(cache, url, revision, describe, Commit(**known) if known else None)
    write_record(memo, asdict(found))
    return found


def remote_tags(url: str) -> list[str]:
    listing = run_git(url, "ls-remote", "--tags", "--refs", "--", checked_url(url))
    return re.findall(r"\trefs/tags/(.+)", listing)


def _is_full(revision: str) -> bool:
    return bool(_HASH.fullmatch(revision)) and len(revision) in (40, 64)


def _in_checkout(url: str, revision: str, describe: bool) -> Commit:
    folder = Path(unquote(re.sub(r"^file:(//)?", "", url)) if url.startswith("file:") else url)
    try:
        below_top = run_git(url, "-C", str(folder), "rev-parse", "--show-cdup").strip()
    except RocstackError as error:
        if error.kind != "network":
            raise
        raise InputError(
            f"{folder} is not a git repository",
            hint="leave out @REV to take the folder as it is",
            evidence=error.evidence,
        ) from None
    if below_top:
        raise InputError(
            f"{folder} is only a folder of the repository {os.path.normpath(folder / below_top)}",
            hint="name the repository's top folder",
        )
    return _in_history(url, folder, revision, describe)


def _on_server(
    cache: Cache, url: str, revision: str, describe: bool, known: Commit | None
) -> Commit:
    """History is fetched only where the server's list of names cannot answer."""
    commit = revision.lower() if _is_full(revision) else None
    if not commit:
        if found := listed_ref(url, revision):
            name, commit = found
            if name.startswith("refs/tags/") and describe:
                return Commit(commit, name.removeprefix("refs/tags/"))
        elif not _HASH.fullmatch(revision) and not re.search(r"[~^]|-g[0-9a-f]+$", revision):
            raise _unknown(url, revision)
    if commit and not describe:
        return Commit(commit)
    if known and known.hash == commit:
        return known
    history = cache.path(Area.REVISIONS, key := key_of(url))
    with cache.lock("in-use", shared=True), cache.entry_lock(Area.REVISIONS, key):
        history.mkdir(parents=True, exist_ok=True)
        mark_used(history)
        run_git(url, "-C", str(history), "init", "-q", "--bare", "--template=")
        # The address is not stored: it may hold a password, and git would fetch behind our back.
        fetch = ("-C", str(history), "-c", f"remote.origin.url={url}", "fetch", "-q", "--prune")
        run_git(url, *fetch, "--filter=tree:0", "origin", *_BRANCHES_AND_TAGS)
        try:
            return _in_history(url, history, commit or revision, describe)
        except InputError:
            if not commit:
                raise
        # A pull request's commit is on no branch.
        run_git(url, *fetch, "--filter=tree:0", "origin", commit)
        return _in_history(url, history, commit, describe)


def _in_history(url: str, folder: Path, revision: str, describe: bool) -> Commit:
    def git(*arguments: str) -> str:
        return run_git(url, "-C", str(folder), *arguments).strip()

    try:
        commit = git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except RocstackError as error:
        if "ambiguous" in " ".join(error.evidence):
            raise InputError(
                f"several commits of {url} start with '{revision}'",
                hint="give more digits",
            ) from None
        raise _unknown(url, revision) from None
    if not describe:
        return Commit(commit)
    # Of several tags on one commit, the one that was asked for.
    if git("tag", "--list", "--", revision) == revision:
        return Commit(commit, revision)
    return Commit(commit, git("describe", "--tags", "--always", "--abbrev=7", commit))


def _unknown(url: str, revision: str) -> InputError:
    return InputError(
        f"{url} has no commit, branch or tag '{revision}'",
        kind="unknown-name",
        hint="check the spelling" + (", or run 'git fetch' there" if is_local(url) else ""),
    )

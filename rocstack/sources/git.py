"""One commit of a git repository, fetched shallowly and with nothing of the repository's run."""

import hashlib
import os
import posixpath
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from rocstack.model.stack import GitSource
from rocstack.sources.download import NotFound, offline_error
from rocstack.util.errors import InputError, MachineError, RocstackError
from rocstack.util.tree_writer import limit_error
from rocstack.util.urls import without_secrets

MAX_SUBMODULE_DEPTH = 8
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.autocrlf=false",
    "core.symlinks=true",
    "core.attributesFile=/dev/null",
    "credential.interactive=false",
    "fetch.recurseSubmodules=false",
    "submodule.recurse=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "http.lowSpeedLimit=100",
    "http.lowSpeedTime=300",
)
# Files come out as committed: no filter program (LFS among them), no conversion.
_ATTRIBUTES = "* -filter -text -eol -ident -working-tree-encoding\n"
# Inherited from a hook or an alias, these would point git at the caller's repository.
_REPOSITORY_VARIABLES = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|SHALLOW_FILE|\w*OBJECT_DIRECTOR\w+)"
)
_WANTS_A_LOGIN = re.compile(
    r"could not read (Username|Password)|Authentication failed|unable to get password|error: 401"
)
_ABSENT = re.compile(
    r"not our ref|couldn't find remote ref|unadvertised object|not found|error: 40[34]"
    r"|does not appear to be a git repository|not a tree|unable to read tree|bad object"
    r"|not a commit"
)


def identity(source: GitSource) -> str:
    name = f"git-{_pinned(source)}" + ("-submodules" if source.submodules else "")
    if not (folders := _sparse_folders(source)):
        return name
    return f"{name}-{hashlib.sha256(os.fsencode(chr(0).join(folders))).hexdigest()[:32]}"


def is_local(url: str) -> bool:
    return url.startswith(("/", "file:"))


def check_out(source: GitSource, folder: Path, *, offline: bool = False, depth: int = 0) -> int:
    """Make the empty `folder` a checkout, and return the commit's time.

    `sparse` names folders. As in git's cone mode, the files beside their parents come too.
    """
    commit, sparse, url = _pinned(source), _sparse_folders(source), checked_url(source.url)
    if offline and not is_local(url):
        raise offline_error(url)

    def git(*arguments: str, lines: str = "") -> str:
        return run_git(url, "-C", str(folder), *arguments, lines=lines)

    git("init", "-q", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
    (folder / ".git/info").mkdir(exist_ok=True)
    (folder / ".git/info/attributes").write_text(_ATTRIBUTES)
    git("remote", "add", "origin", url)
    if sparse:
        # Before 2.35, `set` takes its options for patterns. On standard input any name will do.
        git("sparse-checkout", "init", "--cone")
        quoted = (re.sub(r'["\\]', r"\\\g<0>", name) for name in sparse)
        git("sparse-checkout", "set", "--stdin", lines="".join(f'"{name}"\n' for name in quoted))
    fetch = ["fetch", "-q", "--no-tags", *(["--filter=blob:none"] if sparse else [])]
    try:
        git(*fetch, "--depth=1", "origin", commit)
    except RocstackError as error:
        # Old and static servers hand out only whole branches.
        if not re.search("unadvertised object|dumb http", " ".join(error.evidence)):
            raise
        git(*fetch, "origin", "+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
    git("checkout", "-q", "--detach", commit)
    for name in sparse:
        if not os.path.lexists(folder / name):
            raise InputError(
                f"{url} has no folder '{name}' at {commit[:12]}",
                hint="correct `sparse` in the manifest",
            )
    for path, inner in _submodules(url, folder, sparse) if source.submodules else ():
        if depth == MAX_SUBMODULE_DEPTH:
            raise limit_error(url, f"{MAX_SUBMODULE_DEPTH} nested submodules")
        check_out(inner, path, offline=offline, depth=depth + 1)
    return int(git("log", "-1", "--no-show-signature", "--format=%ct"))


def resolve_ref(url: str, ref: str) -> str:
    """The commit that a tag or branch names now. As in git, a tag wins over a branch."""
    if _COMMIT.fullmatch(ref.lower()):
        return ref.lower()
    if found := listed_ref(url, ref):
        return found[1]
    raise NotFound(f"{url} has no tag or branch '{ref}'")


def listed_ref(url: str, ref: str) -> tuple[str, str] | None:
    """The full name and the commit of `ref` in the server's list."""
    names = [
        f"{kind}{ref}{end}" for kind in ("", "refs/tags/", "refs/heads/") for end in ("^{}", "")
    ]
    listing = run_git(url, "ls-remote", "--", checked_url(url), *names)
    commits = {name: commit for commit, name in re.findall(r"(\w+)\t(.+)", listing)}
    return next(
        ((name.removesuffix("^{}"), commits[name]) for name in names if name in commits), None
    )


def _submodules(url: str, folder: Path, sparse: list[str]) -> Iterator[tuple[Path, GitSource]]:
    """The empty folder and the source of each submodule, at the commit that the parent records."""
    listing = run_git(url, "-C", str(folder), "ls-files", "--stage", "-z")
    links = re.findall(r"(?:^|\0)160000 (\w+) 0\t([^\0]+)", listing)
    if not links or not os.path.lexists(folder / ".gitmodules"):
        return
    text = run_git(url, "-C", str(folder), "config", "--blob", "HEAD:.gitmodules", "--list", "-z")
    settings = dict(entry.partition("\n")[::2] for entry in text.split("\0"))
    sections = {v: k.removesuffix(".path") for k, v in settings.items() if k.endswith(".path")}
    for commit, name in links:
        address = settings.get(f"{sections.get(name)}.url")
        wanted = not sparse or any(f"{name}/".startswith(f"{top}/") for top in sparse)
        if not wanted or not address or settings.get(f"{sections[name]}.update") == "none":
            continue
        address = _beside(url, address)
        path = folder / name
        if is_local(address) and not is_local(url):
            raise InputError(f"the submodule {name!r} of {url} names a folder of this machine")
        if path.resolve() != folder.resolve() / name or not path.is_dir() or any(path.iterdir()):
            raise InputError(f"the submodule {name!r} of {url} has no own folder")
        yield path, GitSource(address, commit, submodules=True)


def _beside(parent: str, address: str) -> str:
    """A submodule's address may be relative to its parent's, and then stays on that host."""
    if not address.startswith(("./", "../")):
        return address
    host = re.match(r"\w+://[^/]*|[^/]*:|", parent)
    assert host
    return host[0] + posixpath.normpath(f"{parent[host.end() :]}/{address}")


def _pinned(source: GitSource) -> str:
    if not source.commit:
        raise InputError(
            f"{source.url} is not pinned to a commit"
            + (f": '{source.ref}' can move" if source.ref else ""),
            hint="run `rocstack lock` to pin it, or give `commit`",
        )
    if not _COMMIT.fullmatch(source.commit.lower()):
        raise InputError(f"{source.commit!r} is not a commit", hint="give all 40 digits")
    return source.commit.lower()


def _sparse_folders(source: GitSource) -> list[str]:
    folders = sorted({os.path.normpath(name.strip("/")) for name in source.sparse})
    for name in folders:
        if ".." in name.split("/") or not name.isprintable():
            raise InputError(f"{name!r} in `sparse` is not a folder of the repository")
    return [] if "." in folders else folders


def checked_url(url: str) -> str:
    if not url.isprintable() or not re.match(
        r"(https?|ssh|git|file)://|/|\w[\w.-]*@\w[\w.-]*:", url
    ):
        raise InputError(
            f"{without_secrets(url)!r} is not the address of a git repository",
            hint="use https, http, ssh, git or file, or an absolute path",
        )
    return url


def run_git(url: str, *arguments: str, lines: str = "") -> str:
    """Run git with the user's proxies and credentials, but with no way to ask a question."""
    environment = {k: v for k, v in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(k)}
    environment |= {
        "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "GCM_INTERACTIVE": "never",
        "LC_ALL": "C",
    }
    if "GIT_SSH" not in environment:
        environment.setdefault("GIT_SSH_COMMAND", "ssh -o BatchMode=yes")
    try:
        done = subprocess.run(
            ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments],
            env=environment,
            input=lines,
            capture_output=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise MachineError("git is not installed", hint="run `apt-get install git`") from None
    if done.returncode == 0:
        return done.stdout
    message = f"cannot fetch from {url}"
    evidence = [line for line in without_secrets(done.stderr).splitlines() if line][-6:]
    if _ABSENT.search(done.stderr):
        raise NotFound(message, hint="check the address and the commit", evidence=evidence)
    if _WANTS_A_LOGIN.search(done.stderr):
        hint = (
            "the server asks for a login, as GitHub also does for a repository that does not "
            "exist; check the address, or give git a credential helper or ~/.netrc"
        )
        raise MachineError(message, kind="network", hint=hint, evidence=evidence)
    kind = "disk-full" if "No space left" in done.stderr else "network"
    raise MachineError(message, kind=kind, evidence=evidence)

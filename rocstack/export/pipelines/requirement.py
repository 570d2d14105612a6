"""What a job's pip has to install, to get the rocstack that is running now."""

import json
import re
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rocstack.util.errors import InputError
from rocstack.util.urls import without_secrets

_RUNNING = Path(__file__).resolve().parents[3]


def requirement_for(checkout: Path) -> str:
    """Never the bare name: on an index, that may be a stranger's package."""
    origin = _installed_from()
    url = str(origin.get("url", ""))
    source = _RUNNING if _is_source(_RUNNING) else Path(unquote(url.removeprefix("file://")))
    found = (
        _in_checkout(checkout, source)
        or _published(origin)
        or (_pushed_commit(source) if source.is_absolute() and _is_source(source) else None)
    )
    if not found:
        where = source if source.is_absolute() else "ROCSTACK_CHECKOUT"
        raise InputError(
            "the jobs could not install rocstack: it is neither in this checkout, nor from an "
            "address that they can reach",
            kind="usage",
            hint=f"commit a wheel of it (pip wheel --no-deps --wheel-dir ci {where}), or name a "
            "git+https URL with --install",
        )
    return found


def _in_checkout(checkout: Path, source: Path) -> str | None:
    if _is_source(checkout):
        return "."
    if source.is_relative_to(checkout) and _git(checkout, "ls-files", "--", str(source)):
        return f"./{source.relative_to(checkout)}"
    unignored = ("--cached", "--others", "--exclude-standard", "-z")
    listed = _git(checkout, "ls-files", *unignored, "--", ":(glob)**/rocstack-*.whl").split("\0")
    wheels = [name for name in listed if (checkout / name).is_file()]
    if len(wheels) > 1:
        message = f"the checkout has several wheels of rocstack: {', '.join(wheels)}"
        raise InputError(message, kind="usage", hint="name one with --install")
    return f"./{wheels[0]}" if wheels else None


def _published(origin: dict[str, Any]) -> str | None:
    if not (url := _reachable(str(origin.get("url", "")))):
        return None
    if vcs := origin.get("vcs_info"):
        inner = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
        return f"{vcs['vcs']}+{url}@{vcs['commit_id']}{inner}"
    sha256 = origin.get("archive_info", {}).get("hashes", {}).get("sha256")
    return f"{url}#sha256={sha256}" if sha256 else url


def _pushed_commit(source: Path) -> str | None:
    if not (source / ".git").exists():
        return None
    for remote in _git(source, "remote").split():
        url = _reachable(_git(source, "remote", "get-url", "--", remote))
        if url and _git(source, "for-each-ref", "--contains=HEAD", f"refs/remotes/{remote}/"):
            return f"git+{url}@{_git(source, 'rev-parse', 'HEAD')}"
    return None


def _reachable(url: str) -> str | None:
    """A job has no ssh key, and a login would be committed with the pipeline."""
    return url if re.match("https?://", url) and without_secrets(url) == url else None


def _installed_from() -> dict[str, Any]:
    """What pip has recorded in direct_url.json."""
    try:
        return dict(
            json.loads(metadata.distribution("rocstack").read_text("direct_url.json") or "")
        )
    except (metadata.PackageNotFoundError, ValueError):
        return {}


def _is_source(folder: Path) -> bool:
    return (folder / "rocstack/__init__.py").is_file() and (folder / "pyproject.toml").is_file()


def _git(folder: Path, *arguments: str) -> str:
    """What git prints; nothing where it fails, or is not there."""
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True)
    except FileNotFoundError:
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""

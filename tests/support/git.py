"""Small git repositories."""

import subprocess

from support.cli import write_files
from support.needs import require_program


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


def commit(folder, files, submodules=()):
    """Commit `files`, and `submodules` as (path, address, commit). Returns the new commit."""
    require_program("git")
    sections = (f'[submodule "{p}"]\npath = {p}\nurl = {url}\n' for p, url, _ in submodules)
    write_files(folder, files | ({".gitmodules": "".join(sections)} if submodules else {}))
    git(folder, "init", "-qb", "main")
    git(folder, "add", ".")
    for path, _, recorded in submodules:
        git(folder, "update-index", "--add", "--cacheinfo", f"160000,{recorded},{path}")
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "HEAD")

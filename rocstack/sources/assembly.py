"""A source tree with extra sources in its folders, and a repository for `git describe`."""

import os
import re
import shutil
from pathlib import Path

from rocstack.model.recipe import Recipe
from rocstack.model.stack import GitSource
from rocstack.sources.folder_digest import tree_digest
from rocstack.sources.trees import Sources
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import write_record
from rocstack.util.errors import InputError
from rocstack.util.files import link_or_copy, remove_tree
from rocstack.util.keys import key_of

_AFTER_TAG = re.compile(r"(?P<tag>.+)-(?P<distance>\d{1,6})-g(?P<hash>[0-9a-f]{4,40})")
# Written whole, so that neither the host's git nor its file system shows through.
_CONFIG = "[core]\nrepositoryformatversion = 0\nbare = false\nabbrev = {abbrev}\n"


def assembled_tree(cache: Cache, sources: Sources, recipe: Recipe) -> Path:
    """What a build finds in its source folder, before the patches. Files are hard links."""
    main = sources.tree(recipe.source)
    if not recipe.placed and not recipe.git_describe:
        return main.path
    placed = {folder: recipe.extra_sources[name] for name, folder in recipe.placed.items()}
    identities = {folder: sources.identity(source) for folder, source in placed.items()}
    trees = {folder: sources.tree(source).path for folder, source in placed.items()}
    key = key_of([sources.identity(recipe.source), identities, recipe.git_describe])

    def make(entry: Path) -> None:
        tree = entry / "tree"
        _link_tree(main.path, tree)
        for folder in sorted(trees):
            _place(trees[folder], tree, folder, main.epoch)
        if recipe.git_describe:
            commit = recipe.source.commit if isinstance(recipe.source, GitSource) else None
            remove_tree(tree / ".git")
            _write_repository(tree / ".git", recipe.git_describe, commit, main.epoch)
        os.utime(tree, (main.epoch, main.epoch))
        record = {"epoch": main.epoch, "name": "assembled source", "digest": tree_digest(tree)}
        write_record(entry / "record.json", record)

    return cache.ensure(Area.SOURCES, f"assembled-{key}", make) / "tree"


def _link_tree(source: Path, target: Path) -> None:
    shutil.copytree(source, target, symlinks=True, copy_function=link_or_copy)


def _place(extra: Path, tree: Path, folder: str, epoch: int) -> None:
    """What the folder held gives way. No link is followed, since it could lead out of the tree."""
    target = tree / folder
    parents = [tree / parent for parent in reversed(Path(folder).parents)]
    for path in (*parents, target):
        if path.is_symlink() or path.is_file():
            raise InputError(
                f"an extra source cannot go into '{folder}': the source has a "
                f"{'link' if path.is_symlink() else 'file'} '{path.relative_to(tree)}'",
                hint="name a folder with 'into'",
            )
    for parent in parents:
        if not parent.exists():
            parent.mkdir()
            parent.chmod(0o755)
    remove_tree(target)
    _link_tree(extra, target)
    for parent in parents:
        os.utime(parent, (epoch, epoch))


def _write_repository(folder: Path, described: str, commit: str | None, epoch: int) -> None:
    """Empty commits after a tag: the root's own git then answers any form of the question.

    No file is tracked, so nothing is ever dirty. HEAD gets its real hash from a replacement ref.
    """
    from rocstack.sources.git import run_git

    def git(*arguments: str, lines: str = "") -> str:
        return run_git(described, f"--git-dir={folder}", *arguments, lines=lines).strip()

    tag, distance, short = _parts(described, commit)
    is_real = commit and len(commit) == 40 and commit.startswith(short)
    for name in ("objects", "refs/replace", "refs/tags"):
        (folder / name).mkdir(parents=True)
    (folder / "HEAD").write_text("ref: refs/heads/main\n")
    (folder / "config").write_text(_CONFIG.format(abbrev=len(short) or 7))
    author = f"rocstack <rocstack@localhost> {epoch} +0000"
    commits = f"commit refs/heads/main\ncommitter {author}\ndata 0\n\n" * (distance + 1)
    git("fast-import", "--quiet", lines=commits)
    first, last = git("rev-parse", f"main~{distance}", "main").split()
    head = str(commit) if is_real else short + last[len(short) :]
    if tag:
        text = f"object {first if distance else head}\ntype commit\ntag {tag}\ntagger {author}\n\n"
        made = git("hash-object", "-t", "tag", "-w", "--literally", "--stdin", lines=text)
        (folder / "refs/tags" / tag).parent.mkdir(parents=True, exist_ok=True)
        (folder / "refs/tags" / tag).write_text(f"{made}\n")
    if head != last:
        (folder / "refs/replace" / head).write_text(f"{last}\n")
    (folder / "HEAD").write_text(f"{head}\n")
    remove_tree(folder / "refs/heads/main")
    remove_tree(folder / "logs")
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
        os.utime(path, (epoch, epoch))


def _parts(described: str, commit: str | None) -> tuple[str | None, int, str]:
    """The tag, the number of commits since, and the start of the hash."""
    if match := _AFTER_TAG.fullmatch(described):
        return match["tag"], int(match["distance"]), match["hash"]
    if commit and len(described) >= 7 and commit.startswith(described):
        return None, 0, described
    return described, 0, ""

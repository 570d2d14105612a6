"""What a build installed, read and compared with none of rocstack's code."""

import io
import os
import stat
import tarfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple


class Node(NamedTuple):
    """A file, a folder or a symbolic link. A link's content is its target."""

    kind: Literal["file", "folder", "link"]
    mode: int = 0
    content: bytes = b""
    # How many names the file has in the output.
    names: int = 1


Output = dict[str, Node]


class Normaliser(NamedTuple):
    """A function that takes out of the files under `folder` what a construct makes vary."""

    folder: str
    function: Callable[[Output], Output]


def read_folder(top: Path) -> Output:
    output, inodes = {}, {}
    for folder, folders, files in os.walk(top):
        for path in (Path(folder, name) for name in (*folders, *files)):
            mode = stat.S_IMODE(path.lstat().st_mode)
            if path.is_symlink():
                node = Node("link", content=os.fsencode(os.readlink(path)))
            else:
                node = (
                    Node("folder", mode) if path.is_dir() else Node("file", mode, path.read_bytes())
                )
            output[name := str(path.relative_to(top))] = node
            inodes[name] = path.lstat().st_ino
    return _with_names(output, inodes)


def read_tar(archive: bytes) -> Output:
    output, files = {}, {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        for member in members:
            if member.issym():
                node = Node("link", content=os.fsencode(member.linkname))
            elif content := members.extractfile(member):
                node = Node("file", member.mode, content.read())
            else:
                node = Node("folder", member.mode)
            output[name := str(PurePosixPath(member.name))] = node
            files[name] = member.linkname if member.islnk() else member.name
    output.pop(".", None)
    return _with_names(output, files)


def _with_names(output: Output, identities: Mapping[str, object]) -> Output:
    names = Counter(identities.values())
    return {path: node._replace(names=names[identities[path]]) for path, node in output.items()}


def normalised(output: Output, normalisers: Iterable[Normaliser]) -> Output:
    for folder, function in normalisers:
        inside = {path: node for path, node in output.items() if path.startswith(f"{folder}/")}
        output = {path: output[path] for path in output.keys() - inside.keys()} | function(inside)
    return output


def with_open_folders(output: Output) -> Output:
    """As the store promises it: whoever owns the cache can change, and so remove, every folder."""
    return {
        path: node._replace(mode=node.mode | stat.S_IRWXU) if node.kind == "folder" else node
        for path, node in output.items()
    }


def differing_paths(one: Output, other: Output) -> list[str]:
    return sorted(path for path in one.keys() | other.keys() if one.get(path) != other.get(path))

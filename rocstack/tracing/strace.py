"""Reading strace's output as a stream. Memory grows with distinct paths, not with lines."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

_COMPILE_MARK = b"/.rocstack/control/compile/"
# What no package owns.
_PRIVATE = (b"/build/", b"/tmp/", b"/proc/", b"/dev/", b"/sys/", b"/.rocstack/")
_FORKS = (b"clone", b"clone3", b"fork", b"vfork")
_EXITS = (b"exit", b"exit_group")
_CALL = re.compile(
    rb"(\d+) +(?:<\.\.\. )?(\w+)"  # pid and call
    rb"(?:\((?:(AT_FDCWD|\d+)(?:<([^>]*)>)?(?:, )?)?"  # a descriptor, with its folder
    rb'(?:"([^"\\]*(?:\\.[^"\\]*)*)")?)?'  # a path
)
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|x([0-9a-f]{2})|(.))", re.DOTALL)
_ESCAPED = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"f": b"\f", b"v": b"\v"}


class _Process:
    __slots__ = ("cwd", "exited", "is_first", "labels", "parent", "paths", "programs")

    def __init__(self) -> None:
        self.parent: _Process | None = None
        self.cwd: bytes | None = None
        self.labels = 0
        self.is_first = False
        self.exited = False
        # A set that keeps its order.
        self.paths: dict[bytes, None] = {}
        self.programs: list[bytes] = []

    def lineage(self) -> Iterator["_Process"]:
        process: _Process | None = self
        while process:
            yield process
            process = process.parent


@dataclass
class Trace:
    """The paths that a build asked for, whether or not they were there.

    A label marks a process and all its descendants: one for each compile, and one for each
    phase. `phases` maps the base name of a program to the label of the phase that it starts.
    Labels are bits, numbered by `labels`. `paths` ends with those that were first seen last.
    """

    phases: Mapping[str, str] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    _paths: dict[bytes, int] = field(default_factory=dict)
    _programs: dict[bytes, int] = field(default_factory=dict)
    # Ended processes, under the ancestor whose own parent, and so whose labels, are not yet known.
    _waiting: dict[_Process, list[_Process]] = field(default_factory=dict)

    def paths(self) -> Iterator[tuple[str, int]]:
        return ((_decoded(path), labels) for path, labels in self._paths.items())

    def programs(self, label: str) -> set[str]:
        """What was run in a phase, the build's own programs included."""
        bit = 1 << self.labels[label] if label in self.labels else 0
        return {_decoded(path) for path, labels in self._programs.items() if labels & bit}

    def read(self, lines: Iterable[bytes], cwd: str) -> None:
        """Take in the trace of one step, which started in `cwd`."""
        live: dict[bytes, _Process] = {}
        for line in lines:
            if not (match := _CALL.match(line)):
                continue
            pid, call, descriptor, folder, path = match.groups()
            process = live.get(pid)
            if process is None:
                process = live[pid] = _Process()
                if len(live) == 1:
                    process.cwd, process.is_first = cwd.encode(), True
            if folder and (descriptor == b"AT_FDCWD" or call == b"fchdir"):
                process.cwd = folder
            if path:
                if path[0] != 47:  # not "/"
                    folder = folder or next((p.cwd for p in process.lineage() if p.cwd), b"/build")
                    path = folder.rstrip(b"/") + b"/" + path
                self._note(process, call, path, line)
            elif call in _FORKS:
                self._fork(process, line.rpartition(b" = ")[2].strip(), live)
            elif call in _EXITS:
                process.exited = True
                if process.parent:
                    self._retire(live.pop(pid))
        for process in chain(*self._waiting.values(), live.values()):
            self._merge(process)
        self._waiting.clear()

    def _note(self, process: _Process, call: bytes, path: bytes, line: bytes) -> None:
        if not path.startswith(_PRIVATE) or b"/../usr/" in path:
            process.paths[path] = None
        elif path.startswith(_COMPILE_MARK):
            if re.fullmatch(rb"[0-9a-f]{16}", name := path[len(_COMPILE_MARK) :]):
                process.labels |= self._bit(f"compile {name.decode()}")
        elif line.endswith(b">\n"):
            # A link in the source may lead out of it; the opened file's real path tells.
            opened = line[line.rfind(b"<") + 1 : -2]
            if opened.startswith(b"/") and not opened.startswith(_PRIVATE):
                process.paths[opened] = None
        if call == b"execve" and self.phases:
            if b" = -1 " not in line:
                process.programs.append(path)
            if phase := self.phases.get(_decoded(path.rpartition(b"/")[2])):
                process.labels |= self._bit(phase)
        elif call == b"chdir" and b" = -1 " not in line:
            process.cwd = path

    def _fork(self, parent: _Process, pid: bytes, live: dict[bytes, _Process]) -> None:
        """A child's lines may come before the one in which its parent learns of it."""
        if not pid.isdigit():
            return
        child = live.get(pid)
        if child and (child.parent or child in parent.lineage()):
            # The number is in use again after its last owner was killed.
            self._retire(child)
            child = None
        child = live[pid] = child or _Process()
        child.parent = parent
        child.cwd = child.cwd or parent.cwd
        for ended in self._waiting.pop(child, ()):
            self._retire(ended)
        if child.exited:
            self._retire(live.pop(pid))

    def _retire(self, process: _Process) -> None:
        *_, eldest = process.lineage()
        if eldest.is_first:
            self._merge(process)
        else:
            self._waiting.setdefault(eldest, []).append(process)

    def _merge(self, process: _Process) -> None:
        labels = 0
        for ancestor in process.lineage():
            labels |= ancestor.labels
        for own, merged in ((process.paths, self._paths), (process.programs, self._programs)):
            for path in own:
                merged[path] = merged.get(path, 0) | labels
        process.paths, process.programs = {}, []

    def _bit(self, label: str) -> int:
        return 1 << self.labels.setdefault(label, len(self.labels))


def _decoded(path: bytes) -> str:
    def unescape(match: re.Match[bytes]) -> bytes:
        if match[3]:
            return _ESCAPED.get(match[3], match[3])
        return bytes([int(match[1], 8) if match[1] else int(match[2], 16)])

    return _ESCAPE.sub(unescape, path).decode(errors="surrogateescape")

"""The standard streams of a command in a container, and joining rocstack's own to them."""

import os
import select
import socket
import termios
import time
import tty
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from rocstack.sandbox.docker_engine import Engine, Refused
from rocstack.sandbox.supervisor import POLL_SECONDS

_CHUNK = 1 << 16


class Channel:
    """A container's standard streams, attached. Output comes in frames that name their stream."""

    def __init__(self, attached: Any) -> None:
        self._attached = attached
        self.socket: socket.socket = getattr(attached, "_sock", attached)

    def frame(self) -> tuple[int, bytes] | None:
        """The next stream number and data, or None at the end."""
        from docker.utils.socket import SocketError, next_frame_header, read_exactly

        with suppress(SocketError, ConnectionError):
            stream, size = next_frame_header(self.socket)
            if size >= 0:
                return stream, read_exactly(self.socket, size)
        return None

    def send(self, data: bytes) -> None:
        # Reading notices a container that has gone.
        with suppress(OSError):
            self.socket.sendall(data)

    def close(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self._attached.close()
        self.socket.close()


def interact(
    engine: Engine,
    container: str,
    argv: Sequence[str],
    attached: Callable[[], None],
    go_on: Callable[[], bool],
) -> int | None:
    """Run `argv` and return its status, or None once `go_on` says no."""
    terminal = os.isatty(0) and os.isatty(1)
    size = os.terminal_size((0, 0))

    def keep_up() -> bool:
        nonlocal size
        if terminal and size != (size := os.get_terminal_size(1)):
            with suppress(Refused), engine.asking("resize a terminal") as client:
                client.exec_resize(process, size.lines, size.columns)
        return go_on()

    with engine.asking("start a shell") as client:
        process = client.exec_create(container, list(argv), stdin=True, tty=terminal)["Id"]
        channel = Channel(client.exec_start(process, tty=terminal, socket=True))
    with closing(channel), _raw(terminal):
        keep_up()
        attached()
        if not _relay(channel, terminal, keep_up):
            return None
    while go_on():
        with engine.asking("get a shell's status") as client:
            state = client.exec_inspect(process)
        if not state["Running"]:
            return int(state["ExitCode"])
        time.sleep(0.02)
    return None


def _relay(channel: Channel, terminal: bool, go_on: Callable[[], bool]) -> bool:
    """Copy both ways, and say whether the command's output came to its end."""
    peer = channel.socket
    peer.setblocking(False)
    typing, typed = True, b""
    while go_on():
        # Input waits here while the command is not reading, so that its output keeps flowing.
        sources = [peer.fileno(), *([0] if typing and not typed else [])]
        readable, writable, _ = select.select(sources, [peer] if typed else [], [], POLL_SECONDS)
        if peer.fileno() in readable:
            frame = (1, peer.recv(_CHUNK)) if terminal else channel.frame()
            if frame is None or (terminal and not frame[1]):
                return True
            with open(frame[0], "wb", closefd=False) as stream:
                stream.write(frame[1])
        try:
            if writable:
                typed = typed[peer.send(typed) :]
            elif 0 in readable and not (typed := os.read(0, _CHUNK)):
                typing = False
                peer.shutdown(socket.SHUT_WR)
        except OSError:
            typing, typed = False, b""
    return False


@contextmanager
def _raw(terminal: bool) -> Iterator[None]:
    """Pass every key on, Ctrl-C included: the container's terminal interprets them."""
    before = termios.tcgetattr(0) if terminal else None
    try:
        if before:
            tty.setraw(0, termios.TCSADRAIN)
        yield
    finally:
        if before:
            termios.tcsetattr(0, termios.TCSADRAIN, before)

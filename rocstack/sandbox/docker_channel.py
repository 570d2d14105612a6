"""The stream between rocstack and a process in a container."""

import socket
from contextlib import suppress
from typing import Any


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

"""The conversation with a step's tracer, which holds each command until the pool admits it.

tracing/native/admission.c is the other end. Messages end in a zero byte. The tracer sends

    H                           once, when it has connected
    A ID PARENT KIND WORDS      a command asks to run; WORDS are its folder and its arguments
    U ID BYTES MICROSECONDS     its memory and CPU time; ID 0 is the rest of the step
    D ID STATUS PEAK CPU        it has ended
    E ID, or X ID               it is held again after a K, or cannot be run again

and the pool sends `G ID` to start a command, and `K ID` to end it and run it again later.
"""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rocstack.pool.costs import Cost, Costs, identify
from rocstack.pool.pool import Pool
from rocstack.pool.share import Command, Share

# Where a root has the folder with the socket.
POOL_DIR = "/.rocstack/pool"
# Some of the pool's rules depend on time alone.
_POLL_SECONDS = 0.05
_LONGEST_MESSAGE = 1 << 16


class Admission:
    """The pool's side of the conversation, for one step."""

    def __init__(self, pool: Pool, share: Share, costs: Costs) -> None:
        # Whether the tracer measures the step's memory.
        self.is_measured = False
        self._pool = pool
        self._share = share
        self._costs = costs
        self._commands: dict[int, Command] = {}
        self._step_has_ended = False

    @contextmanager
    def listening(self, listener: socket.socket) -> Iterator[None]:
        thread = threading.Thread(target=self._serve, args=[listener], daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._step_has_ended = True
            # This ends a wait for a tracer that never came.
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()

    def note_memory(self, memory: int) -> None:
        """That of the whole step, where no tracer measures it."""
        with self._pool.changing() as now:
            self._share.rest.update(memory, None, now)

    def receive(self, messages: list[bytes]) -> None:
        with self._pool.changing() as now:
            for message in messages:
                # The build itself can write to the socket.
                with suppress(ValueError, LookupError, OverflowError):
                    self._act(message.decode(errors="replace"), now)

    def _serve(self, listener: socket.socket) -> None:
        with suppress(OSError), listener.accept()[0] as tracer:

            def order(word: str, number: int) -> None:
                with suppress(OSError):
                    tracer.sendall(b"%s %d\0" % (b"G" if word == "go" else b"K", number))

            self._share.order, rest = order, b""
            tracer.settimeout(_POLL_SECONDS)
            while True:
                try:
                    if not (data := tracer.recv(_LONGEST_MESSAGE)):
                        break
                except TimeoutError:
                    if self._step_has_ended:
                        break
                    data = b""
                *messages, rest = (rest[:_LONGEST_MESSAGE] + data).split(b"\0")
                if messages or self._share.waiting:
                    self.receive(messages)
        self.is_measured = False
        with self._pool.changing() as now:
            self._share.waiting.clear()
            for command in list(self._commands.values()):
                self._end(command, False, 0, now)

    def _act(self, message: str, now: float) -> None:
        share = self._share
        match message.split(" ", 4):
            case ["H"]:
                self.is_measured = True
            case ["A", number, parent, kind, words] if int(number) not in self._commands:
                self._ask(int(number), int(parent), kind, words.split("\x1f"))
            case ["U", number, memory, cpu]:
                meter = share.running[int(number)].meter if int(number) else share.rest
                meter.update(int(memory), int(cpu) / 1e6, now)
            case ["D", number, status, peak, _]:
                self._end(self._commands[int(number)], status == "0", int(peak), now)
            case ["E", number]:
                command = share.running.pop(int(number))
                # It was still growing, for all we know.
                command.at_least = max(command.at_least, command.meter.peak * 3 // 2)
                command.is_ending = False
                share.guess.learn(command.meter.peak)
                share.restarts += 1
                self._pool.enqueue(share, command)
            case ["X", number]:
                command = share.running[int(number)]
                command.is_ending = command.can_restart = False

    def _ask(self, number: int, parent: int, kind: str, words: list[str]) -> None:
        identity, is_generator = identify(words[0], words[1:]), "g" in kind
        command = Command(number, identity, is_generator, self._costs.get(identity.key))
        command.can_restart = not is_generator
        if outer := self._commands.get(parent):
            command.parent = outer
            outer.children += 1
        self._commands[number] = command
        # What feeds its pipe may hold the last core.
        self._pool.enqueue(self._share, command, at_once="p" in kind)

    def _end(self, command: Command, passed: bool, peak: int, now: float) -> None:
        share, key = self._share, command.identity.key
        del self._commands[command.number]
        if command.parent:
            command.parent.children -= 1
            command.parent.meter.last_worked = now
        if command in share.waiting:
            share.waiting.remove(command)
        if share.running.pop(command.number, None) and key:
            peak = max(peak, command.meter.peak)
            if passed and not command.is_generator:
                share.guess.learn(peak)
            # One that was cut short would have taken at least this much.
            if passed or (command.known and peak > command.known.memory):
                self._costs.note(key, Cost(peak, round(now - command.started, 2)))


@contextmanager
def listener_in(folder: Path) -> Iterator[socket.socket | None]:
    """A socket for the tracer, or None if the folder's file system cannot hold one."""
    with socket.socket(socket.AF_UNIX) as listener:
        descriptor = os.open(folder, os.O_PATH)
        try:
            # A socket's path may have only 107 bytes.
            listener.bind(f"/proc/self/fd/{descriptor}/socket")
            # Under Docker the build runs as another user.
            (folder / "socket").chmod(0o666)
            listener.listen(1)
            is_bound = True
        except OSError:
            is_bound = False
        finally:
            os.close(descriptor)
        try:
            yield listener if is_bound else None
        finally:
            (folder / "socket").unlink(missing_ok=True)

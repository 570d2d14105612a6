"""One step's share of the pool: its commands, and what they hold. The pool's lock guards it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from rocstack.pool.costs import Cost, Guess, Identity

# A command that takes no CPU time for this long may be waiting for one that is held.
_IDLE_SECONDS = 30
# What a new program can take before the pool has seen it and stopped it, and in what time.
_BURST_BYTES = 128 << 20
_BURST_SECONDS = 0.15
_PROBE_BYTES = 64 << 20


@dataclass
class Meter:
    """The latest measure of some processes."""

    memory: int = 0
    peak: int = 0
    # How many cores they kept busy in the last second or so.
    busy: int = 0
    cpu_seconds: float = 0.0
    cpu_measured: float = 0.0
    last_worked: float = 0.0

    def update(self, memory: int, cpu_seconds: float | None, now: float) -> None:
        self.memory, self.peak = memory, max(self.peak, memory)
        if cpu_seconds is None or (elapsed := now - self.cpu_measured) < 0.9:
            return
        self.busy = max(int((cpu_seconds - self.cpu_seconds) / elapsed + 0.25), 0)
        if cpu_seconds != self.cpu_seconds:
            self.last_worked = now
        self.cpu_seconds, self.cpu_measured = cpu_seconds, now


@dataclass(eq=False)
class Command:
    """A compiler, a linker or a generator, from the moment when it asks to run."""

    number: int
    identity: Identity
    is_generator: bool
    known: Cost | None
    # The generator that has started it.
    parent: "Command | None" = None
    children: int = 0
    started: float = 0.0
    reserved: int = 0
    # Learnt when it was ended for lack of memory.
    at_least: int = 0
    can_restart: bool = True
    is_ending: bool = False
    meter: Meter = field(default_factory=Meter)

    def is_active(self, now: float) -> bool:
        """Whether it will end without the help of a command that has yet to start."""
        return not self.children and now - self.meter.last_worked < _IDLE_SECONDS

    def charge(self, now: float) -> int:
        if self.children and not self.known:
            # The guess was for a compile, and that one asks for itself.
            return self.meter.memory
        may_burst = not self.known and now - self.started < _BURST_SECONDS
        return max(self.reserved, self.meter.memory + (_BURST_BYTES if may_burst else 0))


@dataclass(frozen=True)
class Shortage:
    """Why the pool wants a whole step stopped. `memory` is what the culprit took."""

    # One compile or link does not fit; the step does not; it does not beside other steps.
    kind: Literal["command", "step", "neighbours"]
    memory: int
    title: str = ""


@dataclass(eq=False)
class Share:
    """A step in the pool. Steps of a higher `rank` are served first."""

    rank: float
    # The most that it runs at once.
    jobs: int
    guess: Guess
    # Held for the step as a whole. Its commands draw on it.
    reserved: int = 0
    # Not zero if its commands do not ask. It then keeps `jobs` cores, each with this much memory.
    memory_per_job: int = 0
    # Tells the tracer to start or to restart the command with that number.
    order: Callable[[Literal["go", "restart"], int], None] = lambda word, number: None
    started: float | None = None
    # The next to start comes first.
    waiting: list[Command] = field(default_factory=list)
    running: dict[int, Command] = field(default_factory=dict)
    # The processes that belong to no command.
    rest: Meter = field(default_factory=Meter)
    shortage: Shortage | None = None
    peak_memory: int = 0
    restarts: int = 0
    core_seconds: float = 0.0
    # While it had nothing running, for lack of a core or of memory.
    waited_seconds: float = 0.0
    # The time for which it left cores unused, because it had no more to run.
    serial_seconds: float = 0.0

    @property
    def memory(self) -> int:
        return self.rest.memory + sum(each.meter.memory for each in self.running.values())

    def cores(self, now: float) -> int:
        if self.started is None:
            return 0
        if self.memory_per_job:
            return self.jobs
        commands = (max(each.meter.busy, each.is_active(now)) for each in self.running.values())
        # Between its commands, a step keeps one core.
        return max(sum(commands) + self.rest.busy, not self.waiting)

    def is_active(self, now: float) -> bool:
        if self.started is None:
            return False
        return not self.waiting or any(each.is_active(now) for each in self.running.values())

    def charge(self, now: float) -> int:
        """The memory that others must leave to it."""
        return 0 if self.started is None else max(self.reserved, self.own_charge(now))

    def own_charge(self, now: float) -> int:
        return self.rest.memory + sum(each.charge(now) for each in self.running.values())

    def expects(self, command: Command) -> int:
        if command.known:
            return max(command.known.memory * 21 // 20, command.at_least)
        guess = self.guess.beside(each.meter.peak for each in self.running.values())
        return max(guess if command.identity.key else min(guess, _PROBE_BYTES), command.at_least)

"""The pool, which decides what runs when. docs/reference/pool.md gives its rules."""

import bisect
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rocstack.pool.capacity import machine_cores, machine_memory
from rocstack.pool.share import Command, Meter, Share, Shortage

_POLL_SECONDS = 0.1


class Pool:
    """The cores and the memory that all builds and trials of one process share.

    Change a share only within `changing`, at whose end the pool acts on the new state.
    """

    def __init__(
        self,
        cores: int | None = None,
        memory: int | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.cores = cores or machine_cores()
        self.memory = memory or machine_memory() * 9 // 10
        self.peak_memory = 0
        self._clock = clock
        self._changed = threading.Condition()
        self._shares: list[Share] = []
        self._builds = 0
        self._counted = clock()

    @contextmanager
    def building(self) -> Iterator[None]:
        """Announce a build, so that a step with a fixed share leaves it some cores."""
        with self._changed:
            self._builds += 1
        try:
            yield
        finally:
            with self._changed:
                self._builds -= 1

    @contextmanager
    def serving(self, share: Share, check: Callable[[], None]) -> Iterator[None]:
        """Wait until the step may start; meanwhile `check` may raise. All is given back after."""
        self.add(share)
        try:
            with self._changed:
                while not self._changed.wait_for(lambda: share.started is not None, _POLL_SECONDS):
                    check()
            yield
        finally:
            self.remove(share)

    def add(self, share: Share) -> None:
        with self.changing():
            bisect.insort(self._shares, share, key=lambda each: -each.rank)

    def remove(self, share: Share) -> None:
        with self.changing():
            self._shares.remove(share)

    @contextmanager
    def changing(self) -> Iterator[float]:
        """Yields the time."""
        with self._changed:
            self._count_time(now := self._clock())
            yield now
            self._keep_within_memory()
            self._admit(now)

    def enqueue(self, share: Share, command: Command, *, at_once: bool = False) -> None:
        """Within a step, the command that took longest goes first."""
        if at_once:
            self._start(share, command, self._clock())
        else:
            bisect.insort(share.waiting, command, key=lambda c: -c.known.seconds if c.known else 0)

    def _count_time(self, now: float) -> None:
        then, self._counted = self._counted, now
        for share in self._shares:
            share.core_seconds += (cores := share.cores(then)) * (now - then)
            if not share.is_active(then):
                share.waited_seconds += now - then
            elif not share.waiting:
                share.serial_seconds += (now - then) * max(1 - cores / self.cores, 0)

    def _admit(self, now: float) -> None:
        """By rank. None takes memory ahead of one that waits for it, which could starve."""
        free_cores = self.cores - sum(share.cores(now) for share in self._shares)
        free_memory = self.memory - sum(share.charge(now) for share in self._shares)
        for share in self._shares:
            while (share.started is None or share.waiting) and not share.shortage:
                need = self._need(share, now)
                fits = free_cores > 0 and need <= max(free_memory, 0)
                if not fits and not self._is_stuck(share, now):
                    if need > free_memory:
                        free_memory = 0
                    break
                cores, charge = share.cores(now), share.charge(now)
                if share.started is None:
                    self._start_step(share, free_memory, now)
                else:
                    self._start(share, share.waiting.pop(0), now)
                free_cores -= share.cores(now) - cores
                free_memory -= share.charge(now) - charge

    def _need(self, share: Share, now: float) -> int:
        """The memory that the next start in this step adds."""
        if share.started is None:
            return self._capped(max(share.reserved, share.memory_per_job))
        need = self._capped(share.expects(share.waiting[0]))
        return max(need - max(share.reserved - share.own_charge(now), 0), 0)

    def _capped(self, memory: int) -> int:
        """An estimate proves nothing, so even the largest gets its try."""
        return min(memory, self.memory * 9 // 10)

    def _is_stuck(self, share: Share, now: float) -> bool:
        """Whether nothing may ever end, unless this step starts one more command."""
        if any(other.is_active(now) for other in self._shares if other is not share):
            return False
        active = [each for each in share.running.values() if each.is_active(now)]
        # The generators of one job may wait for each other, as a server and its client do.
        together = [*active, *share.waiting[:1]]
        return not active or (len(active) == self.cores and all(c.is_generator for c in together))

    def _start_step(self, share: Share, free_memory: int, now: float) -> None:
        if share.memory_per_job:
            fixed = sum(each.cores(now) for each in self._shares if each.memory_per_job)
            fair = math.ceil(self.cores / max(self._builds, 1))
            fitting = free_memory // share.memory_per_job
            share.jobs = max(min(share.jobs, fair, self.cores - fixed, fitting), 1)
        share.reserved = self._capped(max(share.reserved, share.jobs * share.memory_per_job))
        share.started = share.rest.cpu_measured = now
        self._changed.notify_all()

    def _start(self, share: Share, command: Command, now: float) -> None:
        command.reserved = self._capped(share.expects(command))
        command.started, command.meter = now, Meter(cpu_measured=now, last_worked=now)
        share.running[command.number] = command
        share.order("go", command.number)

    def _keep_within_memory(self) -> None:
        total = 0
        for share in self._shares:
            total += (memory := share.memory)
            share.peak_memory = max(share.peak_memory, memory)
        self.peak_memory = max(self.peak_memory, total)
        if total <= self.memory:
            return
        for share in self._shares:
            for command in share.running.values():
                memory = command.meter.memory
                if memory > self.memory and not command.is_generator and not share.shortage:
                    share.shortage = Shortage("command", memory, command.identity.title)
                    # This ends it sooner than the stop of its step does.
                    share.order("restart", command.number)
        staying = {share: _staying(share) for share in self._shares if not share.shortage}
        total = sum(staying.values())
        if total > self.memory and not self._restart_commands(total):
            self._stop_a_step(staying)

    def _restart_commands(self, total: int) -> bool:
        """End the youngest, to run again later. The oldest stays, so that one always finishes."""
        running = [
            (share, command)
            for share in self._shares
            if not share.shortage
            for command in share.running.values()
            if not command.is_ending and not command.children
        ]
        running.sort(key=lambda pair: pair[1].started)
        ended = False
        for share, command in reversed(running[1:]):
            # A little more than is needed, since those that stay are growing.
            if total > self.memory * 9 // 10 and command.can_restart and command.meter.memory:
                command.is_ending = ended = True
                total -= command.meter.memory
                share.order("restart", command.number)
        return ended

    def _stop_a_step(self, memory: dict[Share, int]) -> None:
        """One that does not fit by itself, or else a neighbour of the oldest large one."""
        largest = max(memory, key=memory.__getitem__)
        if memory[largest] > self.memory:
            commands = [each for each in largest.running.values() if not each.is_ending]
            largest.shortage = Shortage("step", memory[largest])
            if len(commands) == 1 and _is_to_blame(commands[0], largest):
                largest.shortage = Shortage("command", memory[largest], commands[0].identity.title)
        # Starting a step again costs too much for a small excess.
        elif sum(memory.values()) > self.memory * 21 // 20:
            by_size = sorted(memory, key=memory.__getitem__, reverse=True)
            large = [share for share in by_size if memory[share] > memory[largest] // 4]
            share = max(large, key=lambda each: each.started or 0) if large[1:] else by_size[1]
            share.shortage = Shortage("neighbours", memory[share])


def _staying(share: Share) -> int:
    return share.memory - sum(c.meter.memory for c in share.running.values() if c.is_ending)


def _is_to_blame(command: Command, share: Share) -> bool:
    return not command.is_generator and command.meter.memory > 4 * share.rest.memory

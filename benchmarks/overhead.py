"""rocstack's own costs: a build with nothing to do, and reading a very long trace.

The first is set beside Python's start-up, and the second beside a plain read of the same lines.
"""

import argparse
import resource
import statistics
import sys
import time
from collections.abc import Iterator
from subprocess import DEVNULL

from measuring import measure

from rocstack.distro.inventory import Inventory, Usage
from rocstack.tracing.strace import Trace

HEADERS, HEADERS_A_COMPILE = 20_000, 1_000


def trace_lines(count: int) -> Iterator[bytes]:
    """As a large C++ build makes them: most look-ups miss before one finds the header."""
    for pid in range(2, 2 + count // HEADERS_A_COMPILE):
        yield b"1 vfork() = %d\n" % pid
        yield b'%d access("/.rocstack/control/compile/%016x", F_OK) = -1 ENOENT\n' % (pid, pid)
        for number in range(HEADERS_A_COMPILE - 3):
            header = (pid * 131 + number // 3 * 17) % HEADERS
            folder = (b"/build/src/include", b"/usr/local/include", b"/usr/include")[number % 3]
            call = b'%d openat(AT_FDCWD</build/obj>, "%s/lib/h%d.h", O_RDONLY) = -1 ENOENT\n'
            yield call % (pid, folder, header)
        yield b"%d exit_group(0) = ?\n" % pid


def long_trace(count: int) -> None:
    began = time.process_time()
    sum(1 for _ in trace_lines(count))
    plain = time.process_time() - began
    inventory = Inventory.parse(
        f"file\tp{n % 50}.list\t/usr/include/lib/h{n}.h" for n in range(HEADERS)
    )
    began = time.process_time()
    trace = Trace()
    trace.read(trace_lines(count), "/build/obj")
    usage = Usage.of(trace.paths(), trace.labels, inventory)
    seconds = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(
        f"{count:,} lines, {len(usage.labels):,} compiles: {seconds:.0f} s CPU "
        f"({seconds / plain:.1f} x making the lines), peak {peak} MB"
    )


def cached_build(component: str) -> None:
    def median(*arguments: str) -> float:
        runs = [
            measure([sys.executable, *arguments], stdout=DEVNULL, check=True) for _ in range(11)
        ]
        return statistics.median(cost.wall for _, cost in runs)

    build, python = median("-m", "rocstack", "build", component), median("-c", "pass")
    print(f"cached build of {component}: {build:.2f} s ({build / python:.0f} x Python's start-up)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--component", default="rocr-runtime")
    parser.add_argument("--lines", type=int, default=10_000_000)
    options = parser.parse_args()
    cached_build(options.component)
    if options.lines:
        long_trace(options.lines)


if __name__ == "__main__":
    main()

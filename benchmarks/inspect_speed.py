"""Time `rocstack inspect` on a large library, and compare its answer with clang-offload-bundler's.

    python benchmarks/inspect_speed.py [FILE...]

Without a file, it links a 1 GB library of 2,000 bundles, half of them compressed. It needs
clang-tools-19, binutils and a C compiler. It exits 1 if the two tools disagree, or if a file takes
more than 2 s of CPU or 200 MB.
"""

import json
import mmap
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUNDLER = "clang-offload-bundler-19"
RUNS = 5
MAX_SECONDS, MAX_MEGABYTES = 2, 200
ALIGNMENT = 4096
MAGICS = (b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")


def make_library(folder: Path) -> Path:
    code, bundle = folder / "code", folder / "bundle"
    code.write_bytes(os.urandom(1 << 19))
    ids = "host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+"
    command = [BUNDLER, "--type=o", f"--targets={ids}", f"--output={bundle}"]
    with open(folder / "fatbin", "wb") as section:
        for flags in ([], ["--compress"]):
            subprocess.run([*command, *flags, "--input=/dev/null", f"--input={code}"], check=True)
            data = bundle.read_bytes()
            for _ in range(1000):
                section.write(data + bytes(-len(data) % ALIGNMENT))
    for step in (
        "cc -shared -x c /dev/null -o empty.so",
        "objcopy --add-section .hip_fatbin=fatbin empty.so libgenerated.so",
    ):
        subprocess.run(step.split(), cwd=folder, check=True)
    return folder / "libgenerated.so"


def measure(command: list[str]) -> tuple[float, ...]:
    """The medians of wall seconds, CPU seconds and peak megabytes."""
    runs = []
    for _ in range(RUNS):
        start = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            sys.exit(f"failed: {' '.join(command)}")
        cpu = usage.ru_utime + usage.ru_stime
        runs.append((time.monotonic() - start, cpu, usage.ru_maxrss * 1024 / 1e6))
    return tuple(map(statistics.median, zip(*runs, strict=True)))


def bundler_targets(path: Path, folder: Path) -> tuple[set[str], int]:
    """The bundler reads one bundle at a time, so cut at each aligned magic number."""
    piece, targets, seen = folder / "piece", set(), set()
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        first, end = section_span(path) or (0, len(data))
        starts = [
            at for at in range(first, end, ALIGNMENT) if data[at : at + 24].startswith(MAGICS)
        ]
        if not starts:
            sys.exit(f"{path} holds no offload bundle")
        for start, stop in zip(starts, [*starts[1:], end], strict=True):
            if data[start : start + 6] == b"CCOB\2\0":  # It takes padding for compressed data.
                stop = start + int.from_bytes(data[start + 8 : start + 12], "little")
            if (digest := hash(data[start:stop])) in seen:
                continue
            seen.add(digest)
            piece.write_bytes(data[start:stop])
            listing = output_of([BUNDLER, "--list", "--type=o", f"--input={piece}"])
            targets.update(re.findall(r"gfx\S+", listing))
    return targets, len(starts)


def section_span(path: Path) -> tuple[int, int] | None:
    table = subprocess.run(["readelf", "-SW", path], capture_output=True, text=True).stdout
    match = re.search(r"\.hip_fatbin +PROGBITS +\w+ (\w+) (\w+)", table)
    return (int(match[1], 16), int(match[1], 16) + int(match[2], 16)) if match else None


def output_of(command: list[str]) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def main() -> int:
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        paths = list(map(Path, sys.argv[1:])) or [make_library(Path(scratch))]
        commands = [[sys.executable, "-m", "rocstack", "inspect", "--json", str(p)] for p in paths]
        # A child's peak memory starts at its parent's, so measure before mapping any file.
        figures = [
            (measure(command), measure(["cat", str(path)]))
            for path, command in zip(paths, commands, strict=True)
        ]
        for path, command, (ours, plain) in zip(paths, commands, figures, strict=True):
            targets, count = bundler_targets(path, Path(scratch))
            agrees = targets == set(json.loads(output_of(command))["files"][0]["targets"])
            passed &= agrees and ours[1] < MAX_SECONDS and ours[2] < MAX_MEGABYTES
            print(f"{path.name}: {path.stat().st_size / 1e6:.0f} MB, {count} bundles")
            print("  inspect     {:.2f} s wall, {:.2f} s CPU, {:.0f} MB".format(*ours))
            print("  plain read  {:.2f} s wall, {:.2f} s CPU".format(*plain))
            print(f"  CPU ratio   {ours[1] / plain[1]:.2f}")
            print(f"  bundler     {'agrees on' if agrees else 'DIFFERS:'} {len(targets)} targets")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

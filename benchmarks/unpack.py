"""Time rocstack's unpacking beside GNU tar's, and check that both give the same tree.

Usage: python benchmarks/unpack.py TARBALL   (one with a single top folder)
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rocstack.sources.folder_digest import tree_digest
from rocstack.util.unpack import unpack


def main(archive: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "theirs")
        theirs.mkdir()
        start = time.monotonic()
        unpack(archive, ours, archive.name)
        own_time = time.monotonic() - start
        subprocess.run(["tar", "-xf", archive, "-C", theirs, "--strip-components=1"], check=True)
        tar_time = time.monotonic() - start - own_time
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(f"rocstack {own_time:.1f} s and {peak} MiB, tar {tar_time:.1f} s")
        print(f"ratio {own_time / tar_time:.2f}")
        if tree_digest(ours) != tree_digest(theirs):
            sys.exit("the trees differ")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)

"""A release as one tarball, with the paths that it has once installed."""

from collections.abc import Iterator
from pathlib import Path

from rocstack.packaging.release import PRINT_ARCHIVE, Release, run_on_files
from rocstack.sandbox.protocol import Root, Sandbox


def make_tarball(sandbox: Sandbox, root: Root, release: Release, scratch: Path) -> Iterator[Path]:
    script = f"{PRINT_ARCHIVE} | gzip --no-name > package.tar.gz"
    run_on_files(sandbox, root, release, sorted(release.build.listing()), scratch, script)
    name = f"{release.component.package}_{release.version}_{release.architecture}.tar.gz"
    yield (scratch / "package.tar.gz").rename(scratch / name)

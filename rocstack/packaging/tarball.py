"""A release as one tarball, with the paths that it has once installed."""

from collections.abc import Iterator
from pathlib import Path

from rocstack.packaging.release import PRINT_ARCHIVE, Release, Tools


def make_tarball(tools: Tools, release: Release, scratch: Path) -> Iterator[Path]:
    script = f"{PRINT_ARCHIVE} | gzip --no-name > package.tar.gz"
    tools.run(script, scratch, release.epoch, release.tree, sorted(release.build.listing()))
    name = f"{release.package}_{release.version}_{release.architecture}.tar.gz"
    yield (scratch / "package.tar.gz").rename(scratch / name)

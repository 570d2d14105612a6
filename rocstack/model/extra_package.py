"""A binary package from outside the distribution."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ExtraPackage:
    """A .deb in the cache, which roots take in place of any other package of its name."""

    name: str
    version: str
    path: Path
    sha256: str
    control: str

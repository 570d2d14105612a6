"""The jobs that put packages into a root, and take them out of it."""

from collections.abc import Iterable

from rocstack.distro.apt_errors import require_answer
from rocstack.sandbox.protocol import Job, Outcome
from rocstack.util.errors import BuildError

_ENV = {"DEBIAN_FRONTEND": "noninteractive"}
# With no sources, apt only puts the given files in an order that honours Pre-Depends.
_INSTALL = (
    "apt-get install --yes --quiet --no-install-recommends --no-remove --allow-downgrades"
    # A rebuilt package of the base may have the version that is installed.
    " --reinstall"
    " -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts=- -o APT::Sandbox::User=root"
    ' -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= -o Dpkg::Use-Pty=0 "$0"/*.deb'
)


def install_job(folder: str) -> Job:
    """Install every .deb in `folder`, a path inside the root."""
    return Job(["sh", "-c", _INSTALL, folder], _ENV, admin=True)


def purge_job(packages: Iterable[str]) -> Job:
    return Job(["dpkg", "--purge", "--force-depends", *sorted(packages)], _ENV, admin=True)


def require_installed(outcome: Outcome) -> None:
    require_answer(outcome, "installing packages")
    if outcome.ok:
        return
    log = outcome.stdout + outcome.stderr
    lines = log.splitlines()
    first = next((n for n, line in enumerate(lines) if "dpkg: error" in line), len(lines) - 6)
    raise BuildError(
        "installing the packages failed",
        kind="install",
        hint="name the package under 'debian' in the component's manifest"
        if "trying to overwrite" in log
        else None,
        evidence=lines[max(first - 2, 0) : first + 6],
    )

"""Rebuild a chain with rocstack and with sbuild, compare the packages, and install them with apt.

    python benchmarks/rebuild_against_sbuild.py WORK [--user NAME]

The chain is libinih and liburi-perl from trixie, and a package of our own that needs both. It
exits 1 unless every .deb is the same, byte for byte, and the installed program runs. sbuild's
user needs subordinate ids and must reach WORK, where finished parts are kept.
"""

import argparse
import json
import os
import pwd
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from measuring import measure

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import load_container
from rocstack.debian.targets import DSC_NAME, open_source
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import workspace
from rocstack.sandbox.host import acquire_settings
from rocstack.sandbox.protocol import Job, Mount
from rocstack.util.files import sha256_of

SUITE, REAL, OWN = "trixie", ("libinih", "liburi-perl"), "ini-host"
MAINTAINER = "rocstack <rocstack@localhost>"
OWN_FILES = {
    "main.c": """#include <ini.h>
#include <stdio.h>
static int show(void *u, const char *s, const char *n, const char *v) { return puts(v) >= 0; }
int main(void) { return ini_parse_string("host = " HOST, show, 0); }
""",
    "Makefile": """HOST = $(shell perl -MURI -e 'print URI->new("https://example.org/a")->host')
ini-host: main.c
\t$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -DHOST='"$(HOST)"' -o $@ $< -linih
""",
    "debian/install": "ini-host usr/bin\n",
    "debian/rules": "#!/usr/bin/make -f\n%:\n\tdh $@\n",
    "debian/source/format": "3.0 (native)\n",
    "debian/changelog": f"""{OWN} (1.0) unstable; urgency=low

  * A benchmark.

 -- {MAINTAINER}  Mon, 01 Jan 2024 00:00:00 +0000
""",
    "debian/control": f"""Source: {OWN}
Section: misc
Priority: optional
Maintainer: {MAINTAINER}
Build-Depends: debhelper-compat (= 13), libinih-dev, liburi-perl

Package: {OWN}
Architecture: any
Depends: ${{shlibs:Depends}}
Description: Prints a host's name
""",
}
INSTALL = f"""\
echo 'deb [trusted=yes] file:/repository ./' > /tmp/repository.list
apt="apt-get -o Dir::Etc::sourcelist=/tmp/repository.list -o Dir::Etc::sourceparts=- -qq"
$apt -o APT::Sandbox::User=root update
$apt -o APT::Sandbox::User=root install {OWN} libinih-dev liburi-perl
{OWN}"""


def gather(work: Path) -> list[Path]:
    """Each source in a folder of its own, in build order."""
    container = load_container(CatalogFiles(work), f"debian-{SUITE}")
    for name in (name for name in REAL if not (work / name).exists()):
        with workspace(Settings()) as opened, opened.cache.scratch() as scratch:
            source = open_source(opened, container, name, scratch)
            shutil.copytree(source.folder, work / name)
        (work / name / DSC_NAME).rename(work / name / f"{name}_{source.dsc.version}.dsc")
    if not (work / OWN).exists():
        for name, text in OWN_FILES.items():
            (path := work / OWN / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        (work / OWN / "tree/debian/rules").chmod(0o755)
        subprocess.run(["dpkg-source", "-b", "tree"], cwd=work / OWN, check=True)
    return [next((work / name).glob("*.dsc")) for name in (*REAL, OWN)]


def make_tarball(tarball: Path) -> None:
    mirror, partial = os.environ.get("ROCSTACK_MIRROR"), tarball.with_suffix(".partial.tar")
    command = [
        *("mmdebstrap", "--variant=buildd", "--include=apt,fakeroot,passwd,debhelper"),
        *("--skip=cleanup/apt/lists", "--dpkgopt=force-unsafe-io"),
        *(f"--aptopt={line}" for line in acquire_settings()),
        *(SUITE, partial, *([mirror] if mirror else [])),
    ]
    subprocess.run(command, check=True)
    partial.rename(tarball)


def with_sbuild(work: Path, dscs: list[Path], user: str | None) -> list[Path]:
    if not (tarball := work / f"{SUITE}.tar").exists():
        make_tarball(tarball)
    debs: list[Path] = []
    for dsc in dscs:
        folder, identity = dsc.parent, dict[str, Any]()
        if user:
            account = pwd.getpwnam(user)
            os.chown(folder, account.pw_uid, account.pw_gid)
            identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        command = [
            *("sbuild", "--chroot-mode=unshare", f"--chroot={tarball}", f"--dist={SUITE}"),
            *("--arch-all", "--build-path=/build/reproducible-path", "--purge-deps=never"),
            *("--no-apt-update", "--no-apt-distupgrade", "--no-run-lintian", "--nolog"),
            *(
                f"--extra-package={deb}"
                for deb in debs
                if folder.name == OWN and deb.suffix == ".deb"
            ),
            dsc.name,
        ]
        env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": str(folder)}
        if not any(folder.glob("*.changes")):
            with (folder / "sbuild.log").open("wb") as log:
                status, cost = measure(
                    command, cwd=folder, env=env, stdout=log, stderr=log, **identity
                )
            if status:
                sys.exit(f"sbuild failed: see {folder}/sbuild.log")
            print(f"sbuild {folder.name}: {cost.cpu:.0f} s CPU", flush=True)
        debs += folder.glob("*deb")
    return debs


def with_rocstack(work: Path, own: Path) -> list[Path]:
    command = [sys.executable, "-m", "rocstack", "rebuild", own, *REAL, "--json"]
    command += ["--container", f"debian-{SUITE}", "--output", work / "repository"]
    for run in ("first", "second"):
        with (work / "rocstack.json").open("wb") as result:
            status, cost = measure(command, stdout=result)
        if status:
            sys.exit("rocstack failed")
        found = json.loads((work / "rocstack.json").read_text())
        statuses = {name: each["status"] for name, each in found["components"].items()}
        print(f"rocstack, {run} run: {cost.cpu:.0f} s CPU, {statuses}", flush=True)
    return list(map(Path, found["packages"]))


def installs(work: Path) -> bool:
    with workspace(Settings()) as opened:
        root = opened.roots(load_container(CatalogFiles(work), f"debian-{SUITE}")).base.root
        with opened.sandbox.open(root, [Mount(work / "repository", "/repository")]) as session:
            outcome = session.run(Job(["sh", "-ec", INSTALL], admin=True))
    print("installed with apt:", outcome.stdout.splitlines()[-1] if outcome.ok else outcome.stderr)
    return outcome.ok and outcome.stdout.endswith("example.org\n")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("--user", help="run sbuild as this user")
    given = parser.parse_args()
    given.work.mkdir(exist_ok=True)
    dscs = gather(given.work)
    theirs = {deb.name: sha256_of(deb) for deb in with_sbuild(given.work, dscs, given.user)}
    ours = {deb.name: sha256_of(deb) for deb in with_rocstack(given.work, dscs[-1])}
    for name in sorted(ours | theirs):
        print(f"{name:<48}{'same' if ours.get(name) == theirs.get(name) else 'DIFFERS'}")
    return 0 if installs(given.work) and ours == theirs else 1


if __name__ == "__main__":
    sys.exit(main())

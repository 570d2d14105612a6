"""A small signed apt archive, served on loopback."""

import hashlib
import subprocess
import tempfile
from contextlib import contextmanager
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote

from support.cli import write_files
from support.http import serving
from support.needs import require_program


class AptArchive:
    """`add` packages, then `publish`. `key` is the public key's file, armoured."""

    def __init__(self, folder, server, weak=False):
        self.server = server
        self.url = server.url
        self.key = folder / "key.asc"
        self._folder = folder
        self._stanzas = {}
        self.files = {}
        self.architecture = self._run("dpkg", "--print-architecture").decode().strip()
        # Old enough for any clock.
        age = ("--faked-system-time", "20240101T000000", "--passphrase", "")
        age += ("--cert-digest-algo", "SHA1", "--allow-weak-key-signatures") if weak else ()
        kind = "rsa2048" if weak else "ed25519"
        self._gpg(*age, "--quick-generate-key", "Test archive", kind, "sign", "never")
        self.key.write_bytes(self._gpg("--armor", "--export"))

    def add(self, suite, area, name, version="1", files=None, compression="gzip"):
        control = f"Package: {name}\nVersion: {version}\nArchitecture: all\n"
        control += "Maintainer: Test <test@example.org>\nDescription: test\n"
        tree = self._folder / f"{name}_{version}"
        write_files(tree, {"DEBIAN/control": control, **(files or {})})
        self._run("dpkg-deb", "--root-owner-group", f"-Z{compression}", "-b", tree, f"{tree}.deb")
        deb, place = Path(f"{tree}.deb").read_bytes(), f"pool/{area}/{name}_{version}_all.deb"
        self._serve(f"/{place}", deb)
        control += f"Filename: {place}\nSize: {len(deb)}\nSHA256: {_sha256(deb)}\n\n"
        self._stanzas.setdefault(suite, {}).setdefault(area, []).append(control)

    def publish(self, not_automatic=(), indexes=None):
        """`indexes` has further files of each suite, by their paths in it. "./" is a flat suite."""
        for suite, areas in self._stanzas.items():
            top = "" if suite == "./" else f"/dists/{suite}"
            release = f"Suite: {suite}\nCodename: {suite}\nDate: {formatdate(usegmt=True)}\n"
            release += "NotAutomatic: yes\n" if suite in not_automatic else ""
            release += f"Architectures: {self.architecture}\nComponents: {' '.join(areas)}\n"
            release += "SHA256:\n"
            files = dict((indexes or {}).get(suite, {}))
            for area, stanzas in areas.items():
                folder = f"{area}/binary-{self.architecture}/" if top else ""
                files[f"{folder}Packages"] = "".join(stanzas).encode()
            for name, index in files.items():
                self._serve(f"{top}/{name}", index)
                release += f" {_sha256(index)} {len(index)} {name}\n"
            signed = self._gpg("--digest-algo", "SHA512", "--clearsign", stdin=release.encode())
            self._serve(f"{top}/InRelease", signed)

    def copy_to(self, folder):
        for path, content in self.files.items():
            (folder / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            (folder / path[1:]).write_bytes(content)
        return folder

    def _serve(self, path, content):
        self.files[path] = content
        for spelling in (path, quote(path), f"/.{path}"):
            self.server.add(spelling, content)

    def stop_agent(self):
        self._run("gpgconf", "--homedir", self._folder, "--kill", "gpg-agent")

    def _gpg(self, *arguments, stdin=b""):
        return self._run("gpg", "--homedir", self._folder, "--batch", *arguments, stdin=stdin)

    def _run(self, *argv, stdin=b""):
        return subprocess.run(argv, input=stdin, capture_output=True, check=True).stdout


@contextmanager
def apt_archive(weak=False):
    """A `weak` key has signed itself with SHA-1."""
    for program in ("gpg", "gpg-agent", "dpkg-deb"):
        require_program(program)
    # gpg's socket lies in this folder, so its path has to be short.
    with tempfile.TemporaryDirectory() as folder, serving() as server:
        archive = AptArchive(Path(folder), server, weak)
        try:
            yield archive
        finally:
            archive.stop_agent()


def _sha256(data):
    return hashlib.sha256(data).hexdigest()

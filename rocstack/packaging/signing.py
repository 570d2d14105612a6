"""Signing with a key in the user's GnuPG keyring. The key never enters a root or the cache."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from rocstack.util.errors import InputError, MachineError

PUBLIC_KEY = "rocstack-key.asc"
_NO_PROMPT = ("--batch", "--pinentry-mode", "error")


class Signer:
    """One secret key, which is tried at once so that it does not fail hours into a run."""

    def __init__(self, key: str, *, for_rpm: bool) -> None:
        for program, package in {"gpg": "gpg", **({"rpmsign": "rpm"} if for_rpm else {})}.items():
            if not shutil.which(program):
                raise MachineError(f"--sign needs {program}", hint=f"install the package {package}")
        listed = _gpg("--with-colons", "--list-secret-keys", "--", key).stdout.decode("latin-1")
        found = re.findall(r"(?m)^sec:.*\nfpr:+(\w+):", listed)
        if len(found) != 1:
            raise InputError(
                f"gpg has {len(found) or 'no'} secret keys for {key!r}",
                kind="usage",
                hint="give a fingerprint from 'gpg --list-secret-keys'",
            )
        self.fingerprint: str = found[0]
        self._sign("--detach-sign", Path(os.devnull))

    def public_key(self, folder: Path) -> Path:
        exported = _gpg("--armor", "--export-options=export-minimal", "--export", self.fingerprint)
        (folder / PUBLIC_KEY).write_bytes(exported.stdout)
        return folder / PUBLIC_KEY

    def detached(self, file: Path, name: str, output: Path) -> Path:
        """A signature beside `file`. One in `output` that still holds is taken as it is."""
        signature = file.with_name(name)
        if self._has_signed(output / name, file):
            return shutil.copyfile(output / name, signature)
        signature.write_bytes(self._sign("--detach-sign", file))
        return signature

    def apt_index(self, release: Path, output: Path) -> list[Path]:
        inline, earlier = release.with_name("InRelease"), output / "InRelease"
        if self._has_signed(earlier) and release.read_bytes() in earlier.read_bytes():
            shutil.copyfile(earlier, inline)
        else:
            inline.write_bytes(self._sign("--clearsign", release))
        return [self.detached(release, "Release.gpg", output), inline]

    def rpm(self, package: Path) -> None:
        """The signature goes into the file."""
        macros = {
            "__gpg": shutil.which("gpg"),
            "_gpg_name": self.fingerprint,
            "_gpg_sign_cmd_extra_args": " ".join(_NO_PROMPT),
        }
        defined = (f"--define={name} {value}" for name, value in macros.items())
        argv = ["rpmsign", "--addsign", *defined, f"./{package.name}"]
        self._checked(_run(argv, package.parent))

    def _sign(self, how: str, file: Path) -> bytes:
        key = ("--local-user", self.fingerprint, "--digest-algo", "SHA512")
        return self._checked(_gpg(*key, "--armor", "--output", "-", how, str(file)))

    def _has_signed(self, *files: Path) -> bool:
        said = _gpg("--status-fd=1", "--verify", *map(str, files))
        valid = re.search(rf"VALIDSIG .* {self.fingerprint}\n".encode(), said.stdout)
        return said.returncode == 0 and bool(valid)

    def _checked(self, done: subprocess.CompletedProcess[bytes]) -> bytes:
        if done.returncode:
            raise InputError(
                f"cannot sign with the key {self.fingerprint}",
                kind="signing",
                evidence=done.stderr.decode(errors="replace").splitlines()[-4:],
                hint="rocstack never asks for a passphrase; give it to gpg-agent first, with "
                f"'echo | gpg --clearsign --local-user {self.fingerprint}'",
            )
        return done.stdout


def _gpg(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    return _run(["gpg", *_NO_PROMPT, *arguments])


def _run(argv: list[str], folder: Path | None = None) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(argv, capture_output=True, stdin=subprocess.DEVNULL, cwd=folder)

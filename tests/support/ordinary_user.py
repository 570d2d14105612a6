"""An ordinary user with a home and a wheel of rocstack, and nothing else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.needs import require

CHECKOUT = Path(__file__).parents[2]
NOBODY = 65534


def install_wheel(folder):
    """Into a venv that anyone can use; root's own Python and checkout may lie in root's home."""
    python = sys.executable
    if os.getuid() == 0:
        found = (shutil.which(name, path="/usr/bin") for name in ("python3.11", "python3"))
        python = next(filter(None, found), None)
        require(python, "the distribution's Python")
    folder.chmod(0o755)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT], check=True)
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    wheel = next(folder.glob("*.whl"))
    subprocess.run([*pip, "--python", folder / "bin/python", "install", wheel], check=True)


class OrdinaryUser:
    """Whoever runs the tests, or `nobody` in place of root."""

    def __init__(self, home, venv):
        self.home = home
        is_root = os.getuid() == 0
        self._identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if is_root else {}
        inherited = {k: v for k, v in os.environ.items() if k.endswith(("_proxy", "_MIRROR"))}
        self._env = inherited | {"HOME": str(home), "PATH": f"{venv}/bin:/usr/bin:/bin"}

    def take_over_home(self):
        if self._identity:
            subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", self.home], check=True)

    def shell(self, script):
        done = subprocess.run(
            ["sh", "-ec", script],
            env=self._env,
            cwd=self.home,
            capture_output=True,
            text=True,
            **self._identity,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

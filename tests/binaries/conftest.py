import subprocess

import pytest
from support.kernels import compile_hip


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A folder of objects, libraries and an archive, with kernels for gfx900 and gfx90a:xnack+."""
    folder = tmp_path_factory.mktemp("kernels")
    targets = ["gfx900", "gfx90a:xnack+"]
    compile_hip(folder / "plain.o", targets)
    compile_hip(folder / "packed.o", targets, "--offload-compress")
    compile_hip(folder / "narrow.o", ["gfx900"], "--offload-compress")
    for command in (
        "cc -shared -Wl,-soname,libboth.so.1 -o libboth.so packed.o plain.o",
        "cc -shared -o libpartial.so plain.o narrow.o packed.o",
        "ar rc libpartial.a plain.o narrow.o",
    ):
        subprocess.run(command.split(), cwd=folder, check=True)
    return folder

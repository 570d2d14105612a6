import pytest

from rocstack.distro.inventory import Inventory, Usage

# By package: its Depends, and its files.
ROOT = {
    "python3": ("python3-minimal (= 3.13), media-types | mime-support", ["/usr/bin/pdb3"]),
    "python3-minimal": ("", ["/usr/bin/python3"]),
    "media-types": ("", ["/etc/mime.types"]),
    "dh-python": ("python3:any", ["/usr/bin/pybuild"]),
    "default-jdk": ("jdk-21", ["/usr/share/doc/default-jdk", "/usr/share/doc/default-jdk/NEWS"]),
    "jdk-21": ("jdk-21-headless", ["/usr/bin/jconsole"]),
    "jdk-21-headless": ("", ["/usr/bin/javac"]),
    "libz-dev": ("libz1", ["/usr/share/doc/libz-dev/NEWS"]),
    "libz1": ("", ["/usr/lib/libz.so.1.3"]),
}


@pytest.mark.parametrize(
    ("path", "users"),
    [
        ("/usr/bin/python3", {"python3", "python3-minimal"}),
        ("/usr/bin/javac", {"default-jdk", "jdk-21", "jdk-21-headless"}),
        ("/etc/mime.types", {"media-types"}),
        ("/usr/lib/libz.so.1.3", {"libz1"}),
    ],
)
def test_a_file_counts_for_the_packages_that_stand_for_its_owner(path, users):
    lines = []
    for name, (depends, files) in ROOT.items():
        lines += [f"provides\t{name}\t", f"depends\t{name}\t,{depends}"]
        lines += [f"file\t{name}.list\t{file}" for file in files]
    usage = Usage.of([(path, 0)], [], Inventory.parse(lines))
    assert {name for name in ROOT if usage.files_through(name) == [path]} == users

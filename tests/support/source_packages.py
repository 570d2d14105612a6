"""Tiny Debian source and binary packages, written without dpkg's tools."""

import hashlib
import io
import tarfile

from support.cli import write_files

CHANGELOG = """\
demo (1.0) unstable; urgency=low

  * A test.

 -- rocstack <rocstack@localhost>  Mon, 01 Jan 2024 00:00:00 +0000
"""
BINARY = "Package: demo\nArchitecture: any\nDepends: {depends}\nDescription: A test\n A test.\n"
# Without debhelper a build takes a second or two.
PLAIN_RULES = """\
#!/usr/bin/make -f
clean:
\trm -rf debian/tmp debian/files
build build-arch build-indep:
\tmkdir -p debian/tmp/DEBIAN debian/tmp/usr/share/demo
\tsh -e build.sh
binary binary-arch binary-indep: build
\tdpkg-gencontrol
\tdpkg-deb --root-owner-group --build debian/tmp ..
"""
NOCHECK = "ifeq (,$(filter nocheck,$(DEB_BUILD_OPTIONS)))\n\tsh -e check.sh\nendif\n"
TESTING_RULES = PLAIN_RULES.replace("build.sh\n", f"build.sh\n{NOCHECK}")
DH_RULES = "#!/usr/bin/make -f\n%:\n\tdh $@\n"


def source_package(folder, fields, files=None, *, rules=PLAIN_RULES, depends="dash"):
    """Write demo_1.0.dsc with its tarball, and return its path."""
    source = "Source: demo\n" + "".join(f"{name}: {text}\n" for name, text in fields.items())
    own = "Maintainer: rocstack <rocstack@localhost>\n"
    own += "" if "Rules-Requires-Root" in fields else "Rules-Requires-Root: no\n"
    debian = {
        "debian/changelog": CHANGELOG,
        "debian/control": f"{source}{own}\n{BINARY.format(depends=depends)}",
        "debian/rules": rules,
        "debian/source/format": "3.0 (native)\n",
    }
    tree = write_files(folder / "demo-1.0", {"build.sh": "", **debian, **(files or {})})
    tarball = folder / "demo_1.0.tar.gz"
    with tarfile.open(tarball, "w:gz") as archive:
        archive.add(tree, tree.name)
    content = tarball.read_bytes()
    line = f"{len(content)} {tarball.name}"
    architecture = "" if "Architecture" in fields else "Architecture: any\n"
    (dsc := folder / "demo_1.0.dsc").write_text(
        f"Format: 3.0 (native)\n{source}Binary: demo\n{architecture}Version: 1.0\n"
        f"Checksums-Sha256:\n {hashlib.sha256(content).hexdigest()} {line}\n"
        f"Files:\n {hashlib.md5(content).hexdigest()} {line}\n"
    )
    return dsc


def write_deb(path, name, version, mark="", architecture="all"):
    def tar(files):
        with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
            for member, text in files.items():
                info = tarfile.TarInfo(member)
                info.size = len(text or "")
                if text is None:
                    info.type, info.mode = tarfile.DIRTYPE, 0o755
                archive.addfile(info, io.BytesIO((text or "").encode()))
        return stream.getvalue()

    control = f"Package: {name}\nVersion: {version}\nArchitecture: {architecture}\n"
    control += "Maintainer: rocstack <rocstack@localhost>\nDescription: A test\n"
    members = {
        "debian-binary": b"2.0\n",
        "control.tar": tar({"./control": control}),
        "data.tar": tar({"./usr/share/marks": None, f"./usr/share/marks/{name}": mark}),
    }
    header = "{:<16}0           0     0     644     {:<10}`\n".format
    path.parent.mkdir(exist_ok=True)
    parts = (header(member, len(data)).encode() + data for member, data in members.items())
    path.write_bytes(b"!<arch>\n" + b"".join(parts))
    return path

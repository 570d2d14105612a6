"""Installed folders, as graphs and --on name them and as keys see them."""

import os

import pytest
from support.cli import rocstack, write_files

from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import Choices, load_stack
from rocstack.distro.folder_deb import package_of
from rocstack.model.folder import Folder
from rocstack.model.recipe import recipe_for
from rocstack.sources import folder_digest
from rocstack.sources.installed import scan
from rocstack.store.cache import Cache
from rocstack.util.errors import InputError

HIP_AND_ROCFFT = {"include/hip/hip_runtime.h": "", "lib64/librocfft.so": "", "bin/hipcc": ""}


def on(tmp_path, graph, choice, *named, **choices):
    chosen = Choices(folders=(choice,), named=named, **choices)
    stack = load_stack(CatalogFiles(tmp_path), graph, chosen)
    return stack, {name for name in stack.nodes if stack.folders([name])}


def test_on_takes_from_a_folder_the_needed_components_that_it_holds(tmp_path):
    rocm = write_files(tmp_path / "rocm", HIP_AND_ROCFFT | {"include/hipfft/hipfft.h": ""})
    stack, taken = on(tmp_path, "sid-libraries", str(rocm), "hipFFT")
    assert {"hip", "rocfft"} <= taken and not {"hipfft", "rocm-cmake"} & taken
    assert stack.folders()[0].places == [str(rocm), "/opt/rocm"]
    env = recipe_for(stack.nodes["hipfft"], stack).env
    assert env["PATH"].startswith(f"{rocm}/bin:/opt/rocm/bin:")
    assert env["LD_LIBRARY_PATH"] == f"{rocm}/lib64:/opt/rocm/lib"

    assert "rocfft" not in on(tmp_path, "sid-libraries", str(rocm), "rocfft")[1]
    assert "rocfft" not in on(tmp_path, "sid-libraries", str(rocm), build=("rocfft",))[1]
    assert on(tmp_path, "sid-libraries", f"HIP,rocm-cmake={rocm}")[1] == {"hip", "rocm-cmake"}


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("/no/such/folder", "there is no folder"),
        ("", "there is no folder"),
        ("/usr", "a build's root has its own"),
        ("hip=/usr/../", "a build's root has its own"),
        ("{empty}", "holds none of the components"),
        ("hpi={empty}", "no component 'hpi'"),
        ("{empty}:x", "a search path cannot hold"),
    ],
)
def test_a_folder_that_cannot_serve_is_refused(tmp_path, choice, message):
    with pytest.raises(InputError, match=message):
        on(tmp_path, "sid-libraries", choice.format(empty=tmp_path), "hipfft")


def test_check_names_the_line_of_a_bad_folder_entry(tmp_path):
    entries = ["hip: {from: folder}", "rocfft: {path: /opt/rocm}", "half: {from: folder, path: x}"]
    graph = "\n  ".join(["schema: 1\ncontainer: debian-sid\ncomponents:", *entries])
    write_files(tmp_path, {"graphs/mine.yaml": graph})
    problems = rocstack("-C", tmp_path, "check", "--json", status=None).json["problems"]
    assert [(problem["line"], "path" in problem["message"]) for problem in problems] == [
        (4, True),
        (5, True),
    ]


def test_a_folders_digest_goes_by_content_and_reads_each_file_once(tmp_path, monkeypatch):
    monkeypatch.setattr(folder_digest, "SETTLE_SECONDS", -1)
    top = write_files(tmp_path / "rocm", {"lib/a": "one", "lib/b": "two"})
    cache, folder = Cache(tmp_path / "cache"), Folder(top, top)
    first = scan(cache, folder)
    with monkeypatch.context() as patched:
        patched.setattr(folder_digest, "sha256_of", pytest.fail)
        assert scan(cache, folder) == first
    os.utime(top / "lib/a", (1, 1))
    touched = scan(cache, folder)
    assert touched.digest == first.digest and touched.stamp != first.stamp

    digests = {first.digest}
    for change in (
        lambda: (top / "lib/a").write_text("uno"),
        lambda: (top / "lib/a").chmod(0o600),
        lambda: (top / "lib/a").rename(top / "lib/c"),
        lambda: (top / "link").symlink_to("lib"),
        (top / "empty").mkdir,
    ):
        change()
        digests.add(scan(cache, folder).digest)
    assert len(digests) == 6


def test_a_link_that_leaves_a_folder_is_shortened_or_reported(tmp_path):
    write_files(tmp_path, {"rocm/core/lib/a": "", "elsewhere/b": ""})
    top = tmp_path / "rocm"
    (tmp_path / "alternative").symlink_to(top / "core/lib")
    for name, target in {
        "lib": tmp_path / "alternative",
        "out": "../elsewhere",
        "in": "core",
    }.items():
        (top / name).symlink_to(target)
    os.mkfifo(top / "pipe")
    scanned = scan(Cache(tmp_path / "cache"), Folder(top, top))
    assert (scanned.altered, scanned.leading_out) == ({"lib": "core/lib", "pipe": None}, ["out"])


@pytest.mark.parametrize(
    ("soname", "package"),
    [
        ("libnuma.so.1", "libnuma1"),
        ("libdrm_amdgpu.so.1", "libdrm-amdgpu1"),
        ("libelf.so.1", "libelf1t64"),
        ("libsqlite3.so.0", "libsqlite3-0"),
        ("libxml2.so.2", "libxml2"),
        ("libLLVM.so.21.1", "libllvm21"),
        ("libLLVM-17.so.1", "libllvm17t64"),
        ("libpython3.11.so.1.0", "libpython3.11"),
    ],
)
def test_a_librarys_package_is_found_by_its_soname(soname, package):
    assert package_of(soname, {package, "libnuma", "libelf-dev"}) == package
    assert package_of(soname, {"libnuma", "libelf-dev"}) is None

"""What the builder asks of a file and of an installed tree."""

import os
import shutil
import subprocess

import pytest
from support.cli import write_files
from support.kernels import code_object

from rocstack.binaries.elf import elf_kind, summarise
from rocstack.binaries.targets import missing_targets

pytestmark = pytest.mark.tools


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    source = """
        int puts(const char *);
        static int local(void) { return puts("x"); }
        __attribute__((visibility("hidden"))) int hidden(void) { return local(); }
        int main(void) { return hidden(); }
    """
    folder = write_files(tmp_path_factory.mktemp("c"), {"a.c": source})
    script = """
        cc -fPIC -c a.c; ar rc a.a a.o; cc -shared -Wl,-soname,liba.so.1 -o a.so a.o
        cc -pie -o pie a.o; cc -no-pie -o fixed a.o; ln -s a.so link.so; mkfifo pipe
    """
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)
    return folder


def test_objects_libraries_and_programs_are_told_apart(compiled, tmp_path):
    kinds = {path.name: kind for path in compiled.iterdir() if (kind := elf_kind(path))}
    assert kinds == {"a.o": "object", "a.so": "shared", "pie": "executable", "fixed": "executable"}
    assert elf_kind(code_object(tmp_path / "gpu.o", "gfx900")) is None


def test_a_library_is_summarised_by_its_dynamic_symbols(compiled):
    summary = summarise(compiled / "a.so")
    assert "puts" in summary.pop("undefined")
    assert summary == {
        "soname": ["liba.so.1"],
        "needed": ["libc.so.6"],
        "symbols": ["main"],
        "gpu-targets": [],
    }


@pytest.mark.parametrize("name", ["a.o", "a.a"])
def test_objects_are_summarised_by_their_symbol_table(compiled, name):
    assert summarise(compiled / name)["symbols"] == ["hidden", "main"]


def test_gpu_targets_are_summarised(built):
    assert summarise(built / "libboth.so")["gpu-targets"] == ["gfx900", "gfx90a:xnack+"]


@pytest.mark.parametrize("name", ["a.c", "link.so", "pipe", "absent", "."])
def test_other_files_have_no_summary(compiled, name):
    assert summarise(compiled / name) is None


@pytest.mark.parametrize("name", ["a.so", "a.a"])
def test_damaged_files_have_no_summary_that_could_compare_equal(compiled, tmp_path, name):
    path = shutil.copy(compiled / name, tmp_path / name)
    for size in reversed(range(5, path.stat().st_size - 100, 211)):
        os.truncate(path, size)
        assert summarise(path) is None


def test_a_tree_is_checked_for_each_target(built, tmp_path):
    for name in ("libboth.so", "libpartial.so"):
        shutil.copy(built / name, tmp_path)
    (tmp_path / "outside.so").symlink_to(built / "narrow.o")
    assert missing_targets(tmp_path, ["gfx900", "sm_90"]) == []
    assert missing_targets(tmp_path, ["gfx900", "gfx90a"]) == [
        "libpartial.so has only some of its code for gfx90a (it holds gfx900, gfx90a:xnack+)"
    ]
    assert len(missing_targets(tmp_path, ["gfx942", "gfx950"])) == 2


@pytest.mark.parametrize(
    ("one", "other", "family"),
    [
        ("k_gfx900.co", "k_gfx1030.co", "k_*.co"),
        ("gfx900/k.co", "gfx1030/k.co", "*/k.co"),
        ("lib/vega.co", "lib/navi.co", "lib/*.co"),
    ],
)
def test_one_member_of_a_family_has_to_serve_each_target(tmp_path, one, other, family):
    code_object(tmp_path / one, "gfx900")
    code_object(tmp_path / other, "gfx1030")
    assert missing_targets(tmp_path, ["gfx900", "gfx1030"]) == []
    assert missing_targets(tmp_path, ["gfx900", "gfx942"]) == [
        f"{family} has no code for gfx942 (it holds gfx900, gfx1030)"
    ]


@pytest.mark.parametrize(
    ("lost", "complaint"),
    [
        ("TensileLibrary_Type_SS_gfx942.co", None),
        ("TensileLibrary_lazy_gfx942.dat", "has no Tensile library file for gfx942"),
        ("Kernels.so-000-gfx942.hsaco", "has only some of its code for gfx942"),
    ],
)
def test_tensile_needs_an_index_and_helper_kernels_for_each_target(tmp_path, lost, complaint):
    for target in ("gfx900", "gfx942"):
        code_object(tmp_path / f"Kernels.so-000-{target}.hsaco", target)
        code_object(tmp_path / f"TensileLibrary_Type_SS_{target}.co", target)
        (tmp_path / f"TensileLibrary_lazy_{target}.dat").write_text("index")
        (tmp_path / f"TensileLibrary_Type_SS_{target}.dat").write_text("solutions")
    (tmp_path / lost).unlink()
    expected = [f"Tensile* {complaint} (it holds gfx900, gfx942)"] if complaint else []
    assert missing_targets(tmp_path, ["gfx900", "gfx942"]) == expected

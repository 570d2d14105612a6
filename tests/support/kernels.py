"""GPU code for tests: compiled by clang, or laid out by hand where clang 19 cannot write it."""

import os
import shutil
import struct
import subprocess
import zlib

import zstandard
from support.needs import require

_KERNEL = """
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
__attribute__((global)) void KERNEL(int *out) { *out = 1; }
"""


def llvm(tool, *arguments):
    """Run one of clang 19's tools, and return what it prints."""
    program = shutil.which(f"{tool}-19")
    require(program, "clang-19, clang-tools-19 and lld-19")
    # The bundler looks for llvm-objcopy beside the name by which it was called.
    program = os.path.realpath(program) if tool == "clang-offload-bundler" else program
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def compile_hip(output, targets, *flags):
    """An object file with one kernel, named after the file."""
    source = output.with_suffix(".hip")
    source.write_text(_KERNEL)
    llvm(
        "clang",
        *("-x", "hip", "-nogpuinc", "-nogpulib", "-fPIC", "-O1", f"-DKERNEL={output.stem}"),
        *(f"--offload-arch={target}" for target in targets),
        *(*flags, "-c", source, "-o", output),
    )
    return output


def code_object(output, target, version=5):
    """A bare code object with no kernel."""
    output.parent.mkdir(parents=True, exist_ok=True)
    llvm(
        "clang",
        *("--target=amdgcn-amd-amdhsa", f"-mcpu={target}", f"-mcode-object-version={version}"),
        *("-nogpulib", "-x", "c", "-c", os.devnull, "-o", output),
    )
    return output


def plain_bundle(targets, code=b"code"):
    ids = [b"host-x86_64-unknown-linux-gnu-"]
    ids += [f"hipv4-amdgcn-amd-amdhsa--{target}".encode() for target in targets]
    code_at = 32 + sum(24 + len(each) for each in ids)
    table = b"".join(struct.pack("<QQQ", code_at, len(code), len(each)) + each for each in ids)
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids)) + table + code


def compressed_bundle(plain, version, method, stated_size=None):
    packed = zlib.compress(plain) if method == "zlib" else zstandard.compress(plain)
    size = len(plain) if stated_size is None else stated_size
    if version == 1:
        sizes = struct.pack("<I", size)
    elif version == 2:
        sizes = struct.pack("<II", 24 + len(packed), size)
    else:
        sizes = struct.pack("<QQ", 32 + len(packed), size)
    return b"CCOB" + struct.pack("<HH", version, method == "zstd") + sizes + bytes(8) + packed

"""Small projects that fail as public reports say ROCm's do, each with its right diagnosis."""

from dataclasses import dataclass, field

HIP = ["cmake", "hipcc"]
# Without HIP's headers a kernel compiles in a fraction of the time.
HIPCC = "hipcc -nogpuinc -nogpulib --offload-arch=gfx900"
KERNEL = "__attribute__((device)) int one() { return 1; }\n"


@dataclass
class Case:
    """`says` are parts of the message, the hint or the evidence; `never` of the first two.

    `cured` are the manifest's keys once the hint is followed, with which the build must pass.
    """

    kind: str
    says: list[str]
    files: dict[str, str]
    keys: dict[str, object]
    never: list[str] = field(default_factory=list)
    cured: dict[str, object] | None = None


def steps(kind, says, commands, files=None, *, never=(), cured=None, **keys):
    commands = [commands] if isinstance(commands, str) else commands
    return Case(kind, says, files or {}, {"steps": commands, **keys}, list(never), cured)


def lists(body, languages="NONE"):
    head = f"cmake_minimum_required(VERSION 3.21)\nproject(demo {languages})\n"
    return {"CMakeLists.txt": f"{head}{body}\n"}


def cmake(kind, says, body, files=None, *, languages="NONE", never=(), cured=None, **keys):
    keys = {"build_depends": ["cmake"], **options(**keys.pop("options", {})), **keys}
    return Case(kind, says, lists(body, languages) | (files or {}), keys, list(never), cured)


def options(**values):
    return {"cmake": {"options": values}}


def installing(files, **keys):
    return files, {"steps": [f'install -D {f} "$DESTDIR$PREFIX/{f}"' for f in files], **keys}


# What the cases need, as files and keys.
SUPPLIERS = {
    "kit": installing({
        ".info/version": "7\n",
        "include/libkit/node.h": "struct matrix { int m; };\ntypedef struct { int n; } NodeInfo;\n",
        "include/libkit/port.h": "#if __cplusplus < 201402L\n#error C++14 is required\n#endif\n",
        "share/kit/cmake/KitConfig.cmake": "add_library(kit::device INTERFACE IMPORTED)\n"
        'set_property(TARGET kit::device PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${KIT}/include")',
        "share/kit/cmake/KitConfigVersion.cmake": "set(PACKAGE_VERSION 0.11.0)\n",
        "share/kit/cmake/KitExtra.cmake": "function(kit_package)\nendfunction()\n",
    }),
    "later": installing({"include/later.h": ""}, needs=["cycle"], outputs=["include/later.h"]),
    "underlinked": (
        {"u.c": "int absent(void);\nint under(void) { return absent(); }\n"},
        {"steps": ["cc -shared -fPIC u.c -o u", 'install -D u "$DESTDIR$PREFIX/lib/libunder.so"']},
    ),
}  # fmt: skip
_BITCODE = "/usr/lib/llvm-17/lib/clang/17/amdgcn/bitcode"
_FAST = {"path": "../sources/kit"}
_GCC_13 = "--gcc-install-dir=$(dirname $(dirname $(gcc -print-libgcc-file-name)))/13"
_HARDENED = f"{HIPCC} $(dpkg-buildflags --get CXXFLAGS) -c k.hip"
_VERSIONED = "clang-17 -fuse-ld=lld -shared -Wl,--version-script=a.map a.c"
_WERROR = {"Makefile": "CFLAGS += -Wall -Werror\na.o:\n", "a.c": "static int n;\n"}
_ASSERTING = "hipcc -nogpulib --offload-arch=gfx900 -c k.hip -D_GLIBCXX_ASSERTIONS"

CASES = {
    # Installed, but elsewhere.
    "device-libs-off-path": cmake(
        "wrong-path", [_BITCODE, "HIP_DEVICE_LIB_PATH", "cannot find ROCm device library"], "",
        languages="CXX", build_depends=HIP, options={"CMAKE_CXX_COMPILER": "hipcc"},
        env={"HIP_DEVICE_LIB_PATH": "/usr/amdgcn/bitcode"}, never=["build-depends"],
    ),
    "opt-rocm-written-in": cmake(
        "wrong-path", ["outside the prefix", "kit has it at /usr/.info/", "HOME_DIR to /usr"],
        'set(HOME_DIR /opt/rocm CACHE PATH "")\nfile(READ ${HOME_DIR}/.info/version v)',
        needs=["kit"],
    ),
    "probe-only-in-opt-rocm": cmake(
        "wrong-path", ["installed at /usr/include/libkit/node.h", "NODE to /usr/include"],
        "find_path(NODE libkit/node.h PATHS /opt/rocm/include NO_DEFAULT_PATH REQUIRED)",
        needs=["kit"],
    ),
    "header-moved-into-a-folder": steps(
        "wrong-path", ["/usr/include/libkit/node.h", "-I/usr/include/libkit"], "cc -c a.c",
        {"a.c": "#include <node.h>\n"}, needs=["kit"], never=["'needs'"],
    ),
    "header-in-a-renamed-folder": steps(
        "wrong-path", ["kit/node.h to libkit/node.h"], "cc -c a.c",
        {"a.c": "#include <kit/node.h>\n"},
        needs=["kit"],
    ),
    "program-off-path": steps(
        "wrong-path", ["PATH to /usr/lib/llvm-17/bin:"], "llvm-link --version", build_depends=HIP
    ),
    "module-in-the-source": steps(
        "wrong-path", ["PYTHONPATH to /build/src/lite"], "python3 bin/gen",
        {"bin/gen": "import Tensor\n", "lite/Tensor/__init__.py": ""}, build_depends=HIP,
    ),
    "faulty-cmake-package": cmake(
        "wrong-path", ["KitConfig.cmake of the component kit", "folder /include"],
        "find_package(Kit)\nadd_library(a a.c)\ntarget_link_libraries(a kit::device)",
        {"a.c": ""}, languages="C", needs=["kit"],
    ),
    "project-in-a-subfolder": steps(
        "wrong-path", ["the project's folder: projects/demo"], "cmake -S . -B b",
        {"projects/demo/CMakeLists.txt": "project(demo NONE)\n"}, build_depends=["cmake"],
    ),
    "option-names-a-wrong-folder": cmake(
        "wrong-path", ["COMMON is ../HIP", "/build/sources/hip"],
        "file(STRINGS ${COMMON}/.info/version v)", options={"COMMON": "../HIP"},
        extra_sources={"hip": _FAST},
    ),
    # Installed, but at another version.
    "cmake-package-too-old": cmake(
        "wrong-version", ["Kit 0.11.0, from the component kit", "asks for 0.99"],
        "find_package(Kit 0.99 REQUIRED)", needs=["kit"], never=["'needs'"],
    ),
    "member-of-a-later-version": steps(
        "wrong-version", ["kit 1.0 has no FamilyID"], "c++ -c a.cc",
        {"a.cc": "#include <libkit/node.h>\nint f(NodeInfo i) { return i.FamilyID; }\n"},
        needs=["kit"],
    ),
    "function-of-a-later-hip": steps(
        "wrong-version", ["libamdhip64-dev 5.7", "no hipGetProcAddress"],
        "c++ -D__HIP_PLATFORM_AMD__ -c a.cc",
        {"a.cc": "#include <hip/hip_runtime_api.h>\nint n = hipGetProcAddress(0);\n"},
        build_depends=HIP,
    ),
    "copy-of-an-installed-type": steps(
        "wrong-version", ["kit 1.0 defines struct matrix too"], "cc -c a.c",
        {"a.c": "#include <libkit/node.h>\nstruct matrix { int m; };\n"}, needs=["kit"],
    ),
    "module-that-left-python": steps(
        "wrong-version", ["python3-setuptools"], "python3 -c 'import distutils'", build_depends=HIP
    ),
    "clang-takes-a-bare-gcc": steps(
        "missing-dependency", ["add libstdc++-13-dev"],
        f"hipcc {_GCC_13} --offload-arch=gfx900 -c k.hip", {"k.hip": KERNEL},
        build_depends=[*HIP, "libgcc-13-dev"], never=["libcu++"],
    ),
    # Remedies that the graph or the manifest rules out.
    "cycle": cmake(
        "missing-dependency", ["needs cycle itself", "BUILD_TESTING to OFF", "'test-needs'"],
        "include(CTest)\nif(BUILD_TESTING)\nadd_library(t test.c)\nendif()",
        {"test.c": "#include <later.h>\n"}, languages="C", never=["to 'needs'"],
    ),
    "submodule-declared-but-apart": cmake(
        "missing-source", ["'into: ext/fast'"], "file(READ ext/fast/.info/version v)",
        {".gitmodules": '[submodule "f"]\n\tpath = ext/fast\n'}, extra_sources={"fast": _FAST},
        cured={"extra_sources": {"fast": _FAST | {"into": "ext/fast"}}},
    ),
    "flag-given-in-vain": steps(
        "compiler-flag", ["-Wno-error=unused-variable to CFLAGS"], "make", _WERROR,
        env={"CXXFLAGS": "-Wno-error=unused-variable"}, never=["CXXFLAGS"],
    ),
    # Causes before the error.
    "target-behind-a-failed-probe": steps(
        "missing-dependency", ["lacks BISON", "add bison"],
        ["cmake -B b", "make -C b doc"],
        lists("find_package(BISON)\nif(BISON_FOUND)\nadd_custom_target(doc)\nendif()"),
        build_depends=["cmake"],
    ),
    "generator-lacks-a-module": steps(
        "missing-dependency", ["header ops.h", "No module named 'CppHeaderParser'"],
        ["python3 gen.py ops.h || true", "cc -c a.c"],
        {"gen.py": "import CppHeaderParser\n", "a.c": '#include "ops.h"\n'}, build_depends=HIP,
    ),
    "empty-header-for-lack-of-xxd": steps(
        "missing-dependency", ["program xxd", "xxd: not found"], "make",
        {"embed.sh": "xxd -i a.c | cat > code.h\n", "a.c": '#include "code.h"\nvoid *p = a_c;\n',
         "Makefile": "a.o: code.h\ncode.h:\n\tsh embed.sh\n"},
    ),
    "generator-absent-in-silence": cmake(
        "missing-dependency", ["program xxd", "add xxd"],
        "find_program(EMBED xxd)\nexecute_process(COMMAND ${EMBED} /dev/null a.h)\n"
        "configure_file(/build/a.h b.h)",
    ),
    "tool-fails-before-cmake-gives-up": cmake(
        "missing-dependency", ["header nosuch.h", "Failed to embed"],
        "execute_process(COMMAND cc -E ${CMAKE_SOURCE_DIR}/p.h OUTPUT_QUIET)\n"
        'message(FATAL_ERROR "Failed to embed")', {"p.h": "#include <nosuch.h>\n"},
    ),
    "check-that-names-nothing": cmake(
        "missing-dependency", ["program bison"],
        'find_program(PARSER bison)\nif(NOT PARSER)\nmessage(FATAL_ERROR "Giving up")\nendif()',
    ),
    "version-from-git": cmake(
        "missing-source", ["git-describe"],
        "execute_process(COMMAND git describe OUTPUT_VARIABLE v WORKING_DIRECTORY /build/src)\n"
        "string(REGEX MATCH . m ${v})",
    ),
    "header-generated-too-late": steps(
        "compile", ["Makefile:2 generates passes.inc"], "make",
        {"Makefile": "all: a.o passes.inc\npasses.inc:\n\ttouch $@\n",
         "a.c": '#include "passes.inc"\n'}, never=["derive"],
    ),
    # Flags and settings.
    "hardening-flag": steps(
        "compiler-flag", ["DEB_CXXFLAGS_MAINT_STRIP to -fcf-protection"], _HARDENED,
        {"k.hip": KERNEL}, build_depends=HIP,
        cured={"env": {"DEB_CXXFLAGS_MAINT_STRIP": "-fcf-protection"}},
    ),
    "assertions-in-gpu-code": steps(
        "compiler-flag", ["-Xarch_host -D_GLIBCXX_ASSERTIONS"], _ASSERTING,
        {"k.hip": "#include <array>\n"
         "__attribute__((device)) int f(std::array<int, 2> a, int i) { return a[i]; }\n"},
        build_depends=HIP,
    ),
    "standard-too-old": steps(
        "compiler-flag", ["needs C++14", "Makefile:1"], "make",
        {"Makefile": "CXXFLAGS = -std=c++11\na.o:\n", "a.cc": "#include <libkit/port.h>\n"},
        needs=["kit"],
    ),
    "warning-as-error": steps(
        "compiler-flag", ["-Wno-error=unused-variable to CFLAGS"], "make", _WERROR,
        cured={"env": {"CFLAGS": "-Wno-error=unused-variable"}},
    ),
    "flag-of-another-compiler": steps(
        "compiler-flag", ["-parallel-jobs=4", "the variable CFLAGS"], "make a.o", {"a.c": ""},
        env={"CFLAGS": "-parallel-jobs=4"},
    ),
    "no-hip-platform": steps(
        "hip-compiler", ["-D__HIP_PLATFORM_AMD__"], "cc -c a.c",
        {"a.c": "#include <hip/hip_runtime_api.h>\n"}, build_depends=HIP,
    ),
    "hipcc-as-cmakes-hip-compiler": cmake(
        "hip-compiler", ["CMAKE_HIP_COMPILER to clang++-17"], "", languages="HIP",
        build_depends=HIP, options={"CMAKE_HIP_COMPILER": "hipcc"},
    ),
    "value-refused": steps(
        "setting", ["HIP_PLATFORM to amd"], f"{HIPCC} -c k.hip",
        {"k.hip": KERNEL}, build_depends=HIP, env={"HIP_PLATFORM": "clang"},
    ),
    "option-not-given": cmake(
        "setting", ["a value for COMMON_DIR"],
        'if(NOT COMMON_DIR)\nmessage(FATAL_ERROR "Please pass COMMON_DIR")\nendif()',
    ),
    # GPU targets.
    "instruction-of-a-later-gpu": steps(
        "gpu-target", ["gfx900 to gfx90a"], f"{HIPCC} -c k.hip",
        {"k.hip": "__attribute__((device)) int f(int a) "
         "{ return __builtin_amdgcn_sdot4(a,a,0,0); }"},
        build_depends=HIP, never=["target-feature"],
    ),
    "macro-for-other-gpus": steps(
        "gpu-target", ["defines WORD", "not for gfx900"], f"{HIPCC} -c k.hip",
        {"k.hip": "#if defined(__gfx1030__)\n#define WORD 1\n#endif\nint w = WORD;\n"},
        build_depends=HIP,
    ),
    "list-split-by-the-shell": steps(
        "gpu-target", ["GPU_TARGETS_COMMAS"], "make T='gfx900;gfx906'",
        {"Makefile": "all:\n\t@echo $(T)\n"},
    ),
    # Linking.
    "relocation-overflow": steps(
        "too-large", ["each GPU target adds code"], "clang-17 -fuse-ld=lld -shared a.c b.s",
        {"a.c": 'extern int n __attribute__((visibility("hidden")));\nint f(void) { return n; }\n',
         "b.s": '.section .kernels,"aw",@nobits\n.skip 3000000000\n'
         '.section .after,"aw",@nobits\n.globl n\n.hidden n\nn: .skip 4\n'},
        build_depends=HIP, gpu={"option": "GPU_TARGETS"},
    ),
    "stale-version-script": steps(
        "link", ["lists dropped", "-Wl,--undefined-version"], _VERSIONED,
        {"a.c": "", "a.map": "V1 { global: dropped; };\n"}, build_depends=HIP,
    ),
    "static-library-without-pic": steps(
        "link", ["add -fPIC", "recompile with -fPIC"],
        "cc -c a.c; ar r liba.a a.o; cc -shared -u f liba.a",
        {"a.c": "int n;\nint f(void) { return n; }\n"},
    ),
    "library-not-linked": steps(
        "link", ["add -lm to"], "cc a.c",
        {"a.c": "#include <math.h>\nint main(int n, char **v) { return cbrt(n); }\n"},
    ),
    "underlinked-need": steps(
        "link", ["libunder.so of the component underlinked uses absent"], "cc a.c -lunder",
        {"a.c": "int under(void);\nint main(void) { return under(); }\n"}, needs=["underlinked"],
    ),
    "gpu-function-in-another-file": steps(
        "link", ["-fgpu-rdc"], f"{HIPCC} -c k.hip",
        {"k.hip": "__attribute__((device)) int far();\n"
         "__attribute__((device, used)) int f() { return far(); }\n"}, build_depends=HIP,
    ),
    # Scripts, sources and the rest.
    "argument-list-too-long": steps(
        "too-large", ["response file", "link.py"], "python3 link.py",
        {"link.py": "import subprocess\nsubprocess.run(['cc', *['x' * 200] * 40000])\n"},
        build_depends=HIP,
    ),
    "bash-script-under-dash": steps(
        "script", ["for bash", "sh to bash in step 1"], "sh a.sh", {"a.sh": "source /dev/null\n"}
    ),
    "windows-line-ends": steps("script", ["Windows"], "./a.sh", {"a.sh": "#!/bin/sh\r\n"}),
    "install-without-destdir": steps("writes-outside", ["/opt/rocm", "DESTDIR"], "mkdir /opt/rocm"),
    "renamed-licence": cmake(
        "missing-source", ["it has LICENSE.md"], "install(FILES LICENSE.txt DESTINATION share)",
        {"LICENSE.md": ""},
    ),
    "lfs-pointer-unpacked": steps(
        "missing-source", ["db.bz2 is a Git LFS pointer"], "bzip2 -dk db.bz2",
        {"db.bz2": "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"},
    ),
    "cmake-module-not-loaded": cmake(
        "compile", ["include(/usr/share/kit/cmake/KitExtra.cmake)"], "kit_package()", needs=["kit"]
    ),
    "compiler-crash": steps(
        "compiler-crash", ["error in backend"], f"{HIPCC} -fno-crash-diagnostics -c k.hip",
        {"k.hip": "#pragma clang __debug llvm_fatal_error\n"}, build_depends=HIP,
    ),
    # What only trying can tell.
    "header-of-another-compiler": steps(
        "wrong-path", ["-idirafter /usr/lib/gcc/", "no 128-bit reals"], "./job.sh cmake -B b",
        lists("include(CheckIncludeFile)\ncheck_include_file(quadmath.h Q)\nif(NOT Q)\n"
              'message(FATAL_ERROR "no 128-bit reals")\nendif()', "C")
        | {"job.sh": '#!/bin/bash\nset -o pipefail\n"$@" 2>&1 | sed "s/^/[job] /"\n'},
        build_depends=HIP, env={"CC": "clang-17"},
    ),
    "flag-that-the-error-does-not-name": steps(
        "compiler-flag", ["take -fno-exceptions out of the source's Makefile:1"], "make",
        {"Makefile": "CXXFLAGS = -O2 -g -fno-exceptions -Wall -fPIC\na.o:\n",
         "a.cc": "#ifndef __EXCEPTIONS\nint broken[-1];\n#endif\n"},
    ),
    "flag-that-the-build-does-not-take": steps(
        "compiler-flag", ["patch the build to pass -Wno-error=", "command then"], "./a.sh",
        {"a.sh": "#!/bin/sh\ncc -Wall -Werror -c a.c\n", "a.c": "static int n;\n"},
    ),
    "standard-header-left-out": steps(
        "compiler-version", ["-include algorithm to CXXFLAGS"], "make a.o",
        {"a.cc": "#include <cstddef>\nvoid f(int *p) { std::sort(p, p); }\n"},
    ),
    "header-not-included": steps(
        "compile", ["NodeInfo is declared in /usr/include/libkit/node.h"], "cc -c a.c",
        {"a.c": "NodeInfo i;\n"}, needs=["kit"],
    ),
    "script-that-goes-on": steps(
        "gpu-target", ["leave gfx900 out", "build for gfx906", "not supported on this GPU"],
        'for t in $(echo $GPU_TARGETS | tr ";" " "); do '
        "clang-17 -target amdgcn -mcpu=$t -c a.s || touch bad; done; test ! -e bad",
        {"a.s": "v_dot4_i32_i8 v0, v1, v2, v3\n"}, build_depends=HIP, gpu={"option": "T"},
    ),
    "compiler-checked-by-name": cmake(
        "hip-compiler", ["CMAKE_CXX_COMPILER to hipcc"],
        'if(NOT CMAKE_CXX_COMPILER MATCHES hipcc)\nmessage(FATAL_ERROR "Use hipcc")\nendif()',
        build_depends=HIP, never=["build-depends"],
    ),
    "data-file-that-no-error-names": steps(
        "missing-dependency", ["/etc/protocols", "add netbase"],
        "perl -e 'getprotobyname(q(tcp)) or die qq(no luck\\n)'",
    ),
    "package-named-in-words": steps(
        "missing-dependency", ["add bc to"], "test -x /usr/bin/b[c] || { echo Install bc; exit 1; }"
    ),
    "option-that-leads-to-the-error": cmake(
        "compile", ["WITH_EXTRAS to OFF"],
        'option(WITH_EXTRAS "" ON)\nif(WITH_EXTRAS)\nmessage(FATAL_ERROR "broken")\nendif()',
    ),
    "program-by-its-whole-path": steps(
        "wrong-path", ["/usr/lib/llvm-17/bin/llvm-link in place of /opt/rocm/llvm/bin/llvm-link"],
        "R=/opt; $R/rocm/llvm/bin/llvm-link --version", build_depends=HIP,
    ),
    "python-api-that-is-gone": steps(
        "wrong-version", ["another collections"], "python3 -c 'from collections import Mapping'",
        build_depends=HIP,
    ),
    "code-for-another-compiler": steps(
        "compiler-version", ["change cc to clang-17"], "cc -c a.c",
        {"a.c": "#ifndef __clang__\nstruct s { void v; };\n#endif\n"}, build_depends=HIP,
    ),
    "git-ends-the-step": steps(
        "missing-source", ["asks git", "describe: v1.0.0"], "git describe", build_depends=["git"]
    ),
    # Mistakes of the source's own, for which any remedy would be a wrong one.
    "typo-after-a-harmless-complaint": steps(
        "compile", ["knows no remedy", "perhaps harmless"], "git describe || cc -c a.c",
        {"a.c": "#include <libkit/node.h>\nint f(void) { return node_count; }\n"}, needs=["kit"],
        never=["git", "kit"],
    ),
    "misspelt-target": steps(
        "compile", ["knows no remedy"], ["cmake -B b", "make -C b dcos"],
        lists("find_package(BISON)\nadd_custom_target(docs)"), build_depends=["cmake"],
        never=["bison"],
    ),
    "own-function-never-defined": steps(
        "compile", ["knows no remedy"], "cc a.c",
        {"a.c": "int own_helper(void);\nint main(void) { return own_helper(); }\n"},
    ),
}  # fmt: skip

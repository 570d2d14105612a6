"""A change of flags that changes no preprocessed text costs no compile."""

import pytest

SOURCE = {
    "a.c": '#include <stdio.h>\n#include <v.h>\nint f(void) { return puts("x") + V; }\n',
    "one/v.h": "#ifdef EXTRA\n#define UNUSED 1\n#endif\n#ifndef V\n#define V 1\n#endif\n",
    "two/v.h": "#ifdef EXTRA\n#define UNUSED 1\n#endif\n#ifndef V\n#define V 1\n#endif\n",
}
HIP = {"HIP_CLANG_PATH": "/usr/bin"}


def counts_after(builds, command, before, after, **options):
    first = builds.run(command.format(before), **options)
    assert first.trace.recorded, (first.log, first.trace.obstacles)
    return builds.checked(command.format(after), **options).counts


@pytest.mark.parametrize("flags", ["-DEXTRA", "-D V=1", "-Inowhere -isystem two -UX"])
def test_flags_that_change_no_text_cost_no_compile(builds, flags):
    builds.files = SOURCE
    command = "gcc -g -O2 -Ione {} -MD -MF a.o.d -c a.c -o a.o"
    assert counts_after(builds, command, "", flags) == (1, 0)
    # The new flags have their own record now, and need no preprocessor.
    again = builds.checked(command.format(flags))
    assert (again.counts, again.trace.recorded) == ((1, 0), set())


@pytest.mark.parametrize(
    "flags, before, after",
    [
        ("-Ione", "", "-DV=2"),
        ("-g", "-Ione", "-Itwo"),
        ("-Ione -g3", "", "-DEXTRA"),
        ("-Ione -frecord-gcc-switches", "", "-DEXTRA"),
        ("-Ione", "", "-DX=1 -DX=2"),
    ],
)
def test_flags_that_reach_the_output_or_the_messages_cost_one(builds, flags, before, after):
    builds.files = SOURCE
    assert counts_after(builds, f"gcc {flags} {{}} -c a.c", before, after) == (0, 1)


def test_a_folder_that_the_assembler_searches_costs_a_compile(builds):
    builds.files = {"a.c": '__asm__(".incbin \\"part\\"");', "one/part": "1", "two/part": "2"}
    assert counts_after(builds, "gcc {} -c a.c", "-Ione", "-Itwo") == (0, 1)


def test_a_record_for_new_flags_rests_on_what_only_they_look_for(builds):
    builds.files = dict(SOURCE)
    assert counts_after(builds, "gcc {} -Ione -c a.c", "", "-Inew") == (1, 0)
    builds.files["new/v.h"] = "#define V 3\n"
    assert builds.checked("gcc -Inew -Ione -c a.c").counts == (0, 1)


@pytest.fixture
def hip(builds):
    builds.packages = ["hipcc"]
    return builds


def test_a_macro_that_only_a_pragma_uses_costs_a_compile(hip):
    hip.files = {
        "a.c": "#define STEP N\nvoid g(int);\nvoid f(int n) {\n"
        "#pragma unroll STEP\nfor (int i = 0; i < n; i++) g(i); }\n"
    }
    command = "clang-17 -O2 {} -c a.c"
    assert counts_after(hip, command, "-DN=2", "-DN=4") == (0, 1)
    assert hip.checked(command.format("-DN=2 -DOTHER")).counts == (1, 0)


def test_every_device_pass_of_a_hip_compile_counts(hip):
    hip.files = {
        "k.hip": """
            #if defined(__gfx1030__) && defined(MORE)
            #define N 2
            #else
            #define N 1
            #endif
            __attribute__((device, used)) int f() { return N; }
        """
    }
    command = "hipcc --offload-arch=gfx90a --offload-arch=gfx1030 -nogpuinc {} -c k.hip"
    assert counts_after(hip, command, "", "-DOTHER", env=HIP) == (1, 0)
    # hipcc and its compiler run. Only the question for the compiler's version is replayed.
    assert hip.checked(command.format("-DMORE"), env=HIP).counts == (1, 2)


def test_a_hip_kernel_and_its_link_are_replayed(hip):
    hip.files = {
        "k.hip": "#include <hip/hip_runtime.h>\n__global__ void k(int *p) { *p = threadIdx.x; }\n"
    }
    script = "hipcc --offload-arch=gfx1030 -fPIC -c k.hip"
    run = hip.twice(f"{script}; hipcc --offload-arch=gfx1030 -shared k.o -o k.so", env=HIP)
    assert run.counts == (2, 0), run.trace.obstacles
    assert any(path.endswith("/ocml.bc") for path, _ in run.trace.paths)


def test_bitcode_that_an_opencl_compile_links_in_is_an_input(hip):
    script = "c='clang-17 -x cl -target amdgcn-amd-amdhsa -nogpulib -emit-llvm -c'; $c lib.cl; "
    script += "$c -Xclang -mlink-builtin-bitcode -Xclang lib.bc k.cl"
    hip.files = {"k.cl": "int n(void); kernel void k(global int *p) { *p = n(); }"}
    for value, counts in [(1, (0, 2)), (2, (0, 2)), (1, (2, 0))]:
        hip.files["lib.cl"] = f"int n(void) {{ return {value}; }}"
        assert hip.checked(script).counts == counts


def test_clangs_precompiled_header_is_not_replayed_with_stale_times(hip):
    hip.files = {"a.c": "int f(void) { return N; }"}
    script = "echo '#define N 1' > all.h; touch -d '-{} min' all.h; clang-17 -x c-header all.h; "
    script += "clang-17 -include-pch all.h.*ch -c a.c; rm all.h.*ch"
    hip.run(script.format(1))
    assert hip.checked(script.format(2)).counts == (0, 2)


def test_hipcc_is_replayed_in_cmakes_probes_where_it_looks_for_a_gpu(hip):
    hip.packages += ["cmake", "ninja-build"]
    hip.files = {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\n"}
    script = "cmake -G Ninja -B /tmp/b -DCMAKE_CXX_COMPILER=hipcc > /dev/null"
    first, second = (hip.run(script, env=HIP) for _ in range(2))
    assert (second.status, second.trace.noticed) == (0, False)
    assert set(first.trace.obstacles) <= {"fails"}, first.trace.obstacles
    assert set() < second.trace.replayed <= first.trace.recorded
    assert not second.trace.recorded, second.trace.changed_inputs


def test_a_new_program_in_the_root_runs_hipcc_again_but_not_its_compiler(hip):
    hip.files = {"a.cpp": "int f() { return 1; }"}
    script = "hipcc -nogpuinc -c a.cpp"
    first = hip.run(script, env=HIP)
    hip.packages += ["cmake", "ninja-build"]
    second = hip.checked(script, env=HIP)
    assert set(second.trace.changed_inputs) == {"/usr/bin"}
    assert len(second.trace.ran) == 1 < len(first.trace.ran)

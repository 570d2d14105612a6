"""Derivations that a trace alone, or a passing build alone, gets wrong."""

import yaml
from support.cli import write_files

from rocstack.store.records import read_record

COMPILE = ["cc -MD -c main.c -o main.o", "cc main.o -o app", 'install -D app "$DESTDIR/app"']


def derive(project, build_depends, steps, files=None, **keys):
    project.component("demo", files, build_depends=build_depends, steps=steps, **keys)
    return project.components("derive", "demo")["demo"]


def test_a_feature_lost_in_silence_is_a_witness(project):
    files = {"main.c": "#ifdef NUMA\nint uses_numa;\n#endif\nint main(void) { return 0; }"}
    probe = "echo '#include <numa.h>' | cc -E - > /dev/null && flags=-DNUMA"
    steps = [f'{probe}; cc -rdynamic $flags main.c -o "$DESTDIR/app"']
    result = derive(project, ["libnuma-dev", "xxd"], steps, files)
    assert (result["build_depends"], result["unused"]) == (["libnuma-dev"], ["xxd"])
    assert result["witnesses"]["libnuma-dev"]["kind"] == "changes-output"
    assert "loses symbols: uses_numa" in result["witnesses"]["libnuma-dev"]["evidence"]


def test_reuse_does_not_hide_a_constant_that_has_include_changes(project):
    source = "#if __has_include(<numa.h>)\n#define N 1\n#else\n#define N 2\n#endif\n"
    result = derive(
        project, ["libnuma-dev"], COMPILE, {"main.c": source + "int main(void) { return N; }"}
    )
    assert result["witnesses"]["libnuma-dev"]["evidence"].startswith("differs: /app\n")
    assert result["comparison"] == "bit-for-bit"


def test_reuse_does_not_hide_a_constant_that_depends_on_whether_a_header_was_generated(project):
    source = '#if __has_include("found.h")\n#define N 1\n#else\n#define N 2\n#endif\n'
    steps = ["if xxd -v; then touch found.h; fi", *COMPILE]
    result = derive(project, ["xxd"], steps, {"main.c": source + "int main(void) { return N; }"})
    assert result["build_depends"] == ["xxd"]


def test_a_tool_that_is_probed_or_run_but_changes_nothing_goes(project):
    steps = ["command -v bc || true; xxd -v || true", *COMPILE]
    result = derive(project, ["bc", "xxd"], steps, {"main.c": "int main(void) { return 0; }"})
    assert (result["build_depends"], result["unused"]) == ([], ["bc", "xxd"])
    assert result["depends"] == ["libc6"]


def test_a_trial_that_has_to_compile_waits_for_the_final_list(project):
    source = "#if __has_include(<numa.h>)\nint numa;\n#endif\nint main(void) { return 0; }"
    steps = ["xxd -v || true", *COMPILE]
    result = derive(project, ["libnuma-dev", "xxd"], steps, {"main.c": source})
    assert (result["build_depends"], result["unused"]) == (["libnuma-dev"], ["xxd"])
    verdicts = [path.read_text() for path in project.cache.glob("references/*/trials/*.json")]
    assert sum("changes-output" in verdict for verdict in verdicts) == 1


def test_a_package_used_directly_but_pulled_in_by_another_is_implied(project):
    files = {"main.c": "#include <libelf.h>\n#include <zlib.h>\nint main(void) { return 0; }"}
    result = derive(
        project, ["libelf-dev (>= 0.1)", "zlib1g-dev", "libzstd-dev", "make"], COMPILE, files
    )
    assert (result["build_depends"], result["implied"]) == (["libelf-dev"], ["zlib1g-dev"])
    assert (result["unused"], result["control"]) == (["libzstd-dev", "make"], "libelf-dev (>= 0.1)")


def test_a_package_whose_program_lies_in_another_is_used_directly(project):
    steps = ["""python3 -c 'import yaml; print(yaml.dump([1]))' > "$DESTDIR/list\""""]
    result = derive(project, ["python3", "python3-yaml"], steps)
    assert (result["build_depends"], result["implied"]) == (["python3-yaml"], ["python3"])
    assert "/usr/bin/python3" in result["implied_files"]["python3"]


def test_a_package_that_only_pulls_in_a_needed_one_goes(project):
    files = {"main.c": "#include <zlib.h>\nint main(void) { return 0; }"}
    steps = ["test -e /usr/include/libelf.h || true", *COMPILE]
    assert derive(project, ["libelf-dev", "zlib1g-dev"], steps, files)["build_depends"] == [
        "zlib1g-dev"
    ]


def test_of_two_packages_of_which_either_will_do_one_stays(project):
    steps = [
        'n=0; for tool in bc xxd; do command -v $tool && n=1; done; test $n = 1; touch "$DESTDIR/x"'
    ]
    result = derive(project, ["bc", "xxd"], steps)
    assert sorted(result["build_depends"] + result["unused"]) == ["bc", "xxd"]
    assert len(result["build_depends"]) == 1


def test_an_unreproducible_build_is_compared_by_structure(project):
    steps = [
        'bc --version || true; date +%N > "$DESTDIR/stamp"',
        'mkdir "$DESTDIR/ids"; touch "$DESTDIR/ids/$(date +%N)"',
        'xxd -v > "$DESTDIR/steady" 2>&1 || true',
    ]
    result = derive(project, ["bc", "xxd"], steps)
    assert (result["build_depends"], result["unused"]) == (["xxd"], ["bc"])
    assert result["witnesses"]["xxd"]["evidence"].splitlines()[0] == "differs: /steady"
    assert (result["comparison"], result["unreproducible"]) == ("structural", ["/ids/", "/stamp"])


def test_tools_reached_through_a_link_an_alternative_and_a_first_line(project):
    files = {"script": "#!/usr/bin/bc -q\n6 * 7\nquit\n"}
    steps = ["ln -s /usr/bin/xxd dump; ./dump -v", "./script", 'editor --version > "$DESTDIR/x"']
    done = derive(project, ["bc", "ed", "xxd"], steps, files)
    assert done["build_depends"] == ["bc", "ed", "xxd"]
    assert [done["witnesses"][name]["files"][name] for name in ("bc", "ed")] == [
        ["/usr/bin/bc"],
        ["/usr/bin/ed"],
    ]


def test_what_only_a_fresh_root_shows_is_caught_by_the_confirmation(project):
    # No file of the package is looked at, so the trace calls it unused.
    steps = ['grep -c "^Package: xxd$" /var/lib/dpkg/status > "$DESTDIR/count" || true']
    assert derive(project, ["xxd"], steps)["witnesses"]["xxd"]["kind"] == "changes-output"


def test_a_timeout_is_no_witness(project):
    project.component("demo", build_depends=["xxd"], steps=["xxd -v || sleep 600"])
    result = project.components("derive", "--timeout", "5s", status=1)["demo"]
    assert result["failure"]["kind"] == "timeout"


def test_edges_are_derived_written_explained_and_remembered(project):
    project.provided("hex", "xxd", "bc")
    for name in ("tool", "spare"):
        project.component(name, steps=[f'install -D /bin/true "$DESTDIR$PREFIX/bin/{name}"'])
    project.component("demo", needs=["hex", "spare", "tool"], steps=["tool", "xxd -v"])
    results = project.components("derive", "demo")
    demo = results["demo"]
    assert set(results) == {"demo", "spare", "tool"}
    assert (demo["needs"], demo["build_depends"], demo["unused"]) == (
        ["hex", "tool"],
        ["xxd"],
        ["spare"],
    )
    assert set(demo["witnesses"]) == {"hex", "tool", "xxd"}
    why = project.run("why", "demo", "xxd").stdout
    assert "xxd: not found" in why
    assert "/usr/bin/xxd" in why

    again = project.run("derive", "demo", "--write", "--json")
    assert again.json["components"] == results
    assert "reference build" not in again.stderr
    assert "trial " not in again.stderr
    assert yaml.safe_load((project.folder / "components/demo.yaml").read_text())["needs"] == [
        "hex",
        "tool",
    ]


def test_deps_decides_whether_a_dependency_that_is_built_already_is_derived(project):
    project.component("tool", build_depends=["bc"], steps=['cp README "$DESTDIR/tool"'])
    project.component("demo", needs=["tool"], steps=["cat /tool"])
    assert set(project.components("derive", "demo", "--no-deps")) == {"demo"}
    assert set(project.components("derive", "demo")) == {"demo"}
    assert project.components("derive", "demo", "--deps")["tool"]["unused"] == ["bc"]


def test_the_result_is_checked_in_a_clean_root(project):
    files = {
        "lib.c": "int elsewhere(void); int f(void) { return elsewhere(); }",
        "main.c": "int f(void); int main(void) { return f(); }",
        "demo.cmake": """
            set(DEMO_PREFIX "/usr/share")
            IMPORTED_LOCATION "${_IMPORT_PREFIX}/lib/libloose.so;${_IMPORT_PREFIX}/lib/gone.a"
            IMPORTED_LOCATION "${DEMO_PREFIX}/common-licenses/GPL"
        """,
    }
    steps = [
        "cc -shared -fPIC lib.c -o libloose.so; cp libloose.so libprivate.so",
        "cc main.c -L. -lprivate -Wl,--allow-shlib-undefined -o app",
        'install -D -t "$DESTDIR$PREFIX/lib" libloose.so app demo.cmake',
    ]
    checks = {
        check["check"]: check["message"] for check in derive(project, [], steps, files)["checks"]
    }
    assert checks["symbols"].endswith("libloose.so has unresolved symbols: elsewhere")
    assert checks["load"].endswith("app does not load: no libprivate.so")
    assert checks["cmake-config"].endswith("not there: ${_IMPORT_PREFIX}/lib/gone.a")
    [finding] = derive(project, [], ["true"], depends=["no-such-package"])["checks"]
    assert finding["check"] == "install"


def test_trials_reuse_the_references_objects_opencl_included(project):
    files = {
        "main.c": "int main(void) { return 0; }",
        "k.cl": "kernel void k(global int *x) { *x = 1; }",
    }
    steps = [
        "xxd -v || true",
        'clang-17 -x cl -target amdgcn-amd-amdhsa -nogpulib -emit-llvm -c k.cl -o "$DESTDIR/k.bc"',
        *COMPILE,
    ]
    assert derive(project, ["clang-17", "xxd"], steps, files)["unused"] == ["xxd"]
    verdicts = map(read_record, project.cache.glob("references/*/trials/*.json"))
    assert {verdict["reused"] for verdict in verdicts if not verdict["witness"]} == {3}


def test_a_list_derived_from_another_source_says_so(project, tmp_path):
    project.component("demo", steps=['cp README "$DESTDIR"'])
    other = write_files(tmp_path / "other", {"README": "other"})
    assert "stand-in" not in project.run("derive").stdout
    assert "The source is a stand-in" in project.run("derive", "--source", f"demo={other}").stdout


def test_a_component_that_only_sets_a_variable_is_needed(project):
    project.component("setter", steps=['touch "$DESTDIR/setter"'], run_env={"WORD": "set"})
    project.component("demo", needs=["setter"], steps=['echo "$WORD" > "$DESTDIR/word"'])
    result = project.components("derive", "demo", "--no-deps")["demo"]
    assert (result["needs"], result["witnesses"]["setter"]["kind"]) == (
        ["setter"],
        "changes-output",
    )

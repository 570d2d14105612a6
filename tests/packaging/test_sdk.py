"""`package --format sdk` and `oci`, used as their users would."""

import json
import shlex
import subprocess
import tarfile
from pathlib import Path

import pytest
from support.cli import write_files
from support.shipping import PROGRAM, in_clean_root, output_of

from rocstack.model.relations import Relation
from rocstack.packaging.sdk.activation import activate_script, environment_of, modulefile

# Each file names the prefix outright, as careless projects' files do.
CONFIG = """
    add_library(demo::demo SHARED IMPORTED)
    set_target_properties(demo::demo PROPERTIES IMPORTED_LOCATION "/usr/lib/libhsademo.so.1"
      INTERFACE_INCLUDE_DIRECTORIES "/usr/include" INTERFACE_LINK_LIBRARIES "LINKED")
"""
LIBRARY_STEPS = [
    "cc -shared -fPIC -Wl,-soname,libhsademo.so.1,--no-as-needed -o libhsademo.so.1 demo.c -lnuma",
    'install -D -t "$DESTDIR/usr/lib" libhsademo.so.1',
    'ln -s /usr/lib/libhsademo.so.1 "$DESTDIR/usr/lib/libhsademo.so"',
    'install -D -m 644 -t "$DESTDIR/usr/include" demo.h',
    'install -D -m 644 -t "$DESTDIR/usr/lib/cmake/demo" demo-config.cmake',
    'install -D -m 644 -t "$DESTDIR/usr/lib/pkgconfig" demo.pc',
]
ODD = 'it\'s "$HOME" [exit] {'


def add_stack(project, linked="m"):
    files = {
        "demo.c": "int answer(void) { return 42; }",
        "demo.h": "int answer(void);",
        "demo-config.cmake": CONFIG.replace("LINKED", linked),
        "demo.pc": "Name: demo\nVersion: 1\nDescription: d\nLibs: -L/usr/lib -L/usr/lib/other\n",
    }
    run_env = {"DEMO_HOME": "${PREFIX}/share"}
    project.component(
        "demo", files, build_depends=["libnuma-dev"], steps=LIBRARY_STEPS, run_env=run_env
    )
    steps = [
        "cc -o tool tool.c -lhsademo -Wl,-rpath,/build/src",
        'install -D -t "$DESTDIR/usr/bin" tool',
        'ln "$DESTDIR/usr/bin/tool" "$DESTDIR/usr/bin/twin"',
    ]
    project.component("tool", {"tool.c": PROGRAM}, needs=["demo"], steps=steps)


def test_an_sdk_works_wherever_it_is_unpacked(project, tmp_path):
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    add_stack(project)
    made = project.run("package", "tool", "--format", "sdk", "-o", tmp_path / "out", "--json").json
    (tarball,) = map(Path, made["packages"])
    validation = json.loads(Path(made["records"][0]).read_text())["validation"]
    assert (validation["binaries"], validation["cmake_packages"]) == (2, ["demo"])
    with tarfile.open(tarball) as archive:
        (top,) = {name.partition("/")[0] for name in archive.getnames()}
        assert archive.getmember(f"{top}/bin/twin").islnk()
        system, sbom, pkg_config = (
            archive.extractfile(f"{top}/{name}").read().decode()
            for name in ("system-packages.txt", "sbom.cdx.json", "lib/pkgconfig/demo.pc")
        )
    assert system.split() == ["libc6", "libnuma1"]
    assert "Libs: -L${pcfiledir}/../../lib -L/usr/lib/other\n" in pkg_config
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(sbom) is None
    names = [entry["name"] for entry in json.loads(sbom)["components"]]
    assert names == ["rocstack-demo", "rocstack-tool", "libc6", "libnuma1"]

    use = f"""
        . "/srv/my sdk/activate"
        echo "$DEMO_HOME"
        printf %s {shlex.quote(PROGRAM)} | cc -x c - -lhsademo && ./a.out
        readelf -d "$(command -v tool)" | grep -o 'runpath: .*'
    """
    script = f"""
        tar -xf /mnt/{tarball.name} && mv {top} "/srv/my sdk"
        env -i "/srv/my sdk/bin/tool"
        bash -euc {shlex.quote(use)}
    """
    printed = in_clean_root(project.cache, tarball.parent, script, map(Relation.on, system.split()))
    assert printed == "42\n/srv/my sdk/share\n42\nrunpath: [$ORIGIN/../lib]\n"

    again = project.run("package", "tool", "--format", "sdk", "-o", tmp_path / "again", "--json")
    assert Path(again.json["packages"][0]).read_bytes() == tarball.read_bytes()


def test_an_sdk_that_a_user_could_not_build_against_fails_its_check(project, tmp_path):
    add_stack(project, linked="numa")
    done = project.run("package", "demo", "--format", "sdk", "-o", tmp_path, "--json", status=1)
    assert "cannot find -lnuma" in " ".join(done.json["failures"]["sdk"]["evidence"])
    assert Path(done.json["packages"][0]).is_file()


def test_an_sdk_that_stands_on_hip_compiles_a_kernel(project, tmp_path):
    project.provided("hip", "hipcc", "libamdhip64-dev")
    steps = ['install -D -t "$DESTDIR/usr/include" README']
    project.component("headers", runtime_needs=["hip"], steps=steps)
    made = project.run("package", "--gpu", "gfx1030", "--format", "sdk", "-o", tmp_path, "--json")
    record = json.loads(Path(made.json["records"][0]).read_text())
    assert list(record["system_packages"]) == ["hipcc", "libamdhip64-dev"]
    assert record["validation"]["kernel"] in ("compiled", "ran")


def test_docker_loads_the_image_and_runs_its_program(project, engine, tmp_path):
    add_stack(project)
    made = project.run("package", "--format", "oci", "-o", tmp_path / "out", "--json").json
    tag = json.loads(Path(made["records"][0]).read_text())["image"]
    (archive,) = map(Path, made["packages"])
    with archive.open("rb") as stream:
        assert not any("error" in event for event in engine.load_image(stream))
    archive.unlink()
    try:
        script = 'tool; echo "$DEMO_HOME"; stat -c "%u %a" /tmp /usr; ls -d /.rocstack 2>&-'
        container = engine.create_container(tag, ["sh", "-c", script], network_disabled=True)
        engine.start(container)
        engine.wait(container)
        printed = engine.logs(container).decode()
        engine.remove_container(container)
    finally:
        engine.remove_image(tag, force=True)
    assert printed == "42\n/opt/rocm-sdk/share\n0 1777\n0 755\n"


@pytest.mark.tools
def test_selecting_an_sdk_takes_back_the_last_one_and_text_stays_text(tmp_path):
    first = environment_of(
        ["bin", "lib"], {"ODD": "${PREFIX}/" + ODD, "PYTHONPATH": "${PREFIX}/py"}
    )
    files = {"a/activate": activate_script(first), "a/modulefile": modulefile(first, ODD)}
    write_files(tmp_path, files | {"b/activate": activate_script(environment_of(["bin"], {}))})
    show = 'echo "$PATH|${LD_LIBRARY_PATH-unset}|${PYTHONPATH-unset}|${ODD-unset}"'
    script = f". a/activate; . a/activate; {show}; cd b; . ./activate; {show}"
    env = {"PATH": "/usr/bin:/bin", "PYTHONPATH": "/mine"}
    printed = subprocess.check_output(["bash", "-euc", script], cwd=tmp_path, env=env, text=True)
    a, b = tmp_path / "a", tmp_path / "b"
    assert printed.splitlines() == [
        f"{a}/bin:/usr/bin:/bin|{a}/lib|{a}/py:/mine|{a}/{ODD}",
        f"{b}/bin:/usr/bin:/bin|unset|/mine|unset",
    ]

    (tmp_path / "link").symlink_to(a / "modulefile")
    loader = """
        foreach name {setenv prepend-path module-whatis} { proc $name args {puts [join $args]} }
        source [set ModulesCurrentModulefile [lindex $argv 0]]
    """
    write_files(tmp_path, {"load.tcl": loader})
    said = output_of("tclsh", tmp_path / "load.tcl", tmp_path / "link").splitlines()
    assert {ODD, f"PATH {a}/bin", f"CMAKE_PREFIX_PATH {a}", f"ODD {a}/{ODD}"} <= set(said)

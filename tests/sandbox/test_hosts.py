"""Hosts that differ from this one, each played by a stand-in for the part that differs."""

import errno
import fcntl
import os
import shutil

import pytest
from support.cli import rocstack, write_files

from rocstack.sandbox import host
from rocstack.sandbox.limits import core_limit, memory_limit
from rocstack.sandbox.namespace import NamespaceSandbox
from rocstack.store.cache import Cache
from rocstack.util.errors import MachineError

GIB = 1 << 30


def process_in(folder, groups, mounts, files):
    """A stand-in for /proc/self. Each mount is its root, its point, its type and its options."""
    lines = [f"1 0 0:1 {r} {folder}/{p} rw shared:1 - {t} none {o}\n" for r, p, t, o in mounts]
    return write_files(folder, {"cgroup": groups, "mountinfo": "".join(lines), **files})


def test_the_tightest_limit_of_any_enclosing_group_holds(tmp_path):
    files = {
        "v2/slurm/memory.max": f"{8 * GIB}\n",
        "v2/slurm/cpu.max": "250000 100000\n",
        "v2/slurm/job/memory.max": "max\n",
        "v2/slurm/job/memory.high": f"{6 * GIB}\n",
        "v2/slurm/job/cpu.max": "max 100000\n",
        "v2/other/memory.max": "1\n",
    }
    process = process_in(tmp_path, "0::/slurm/job\n", [("/", "v2", "cgroup2", "rw")], files)
    assert (memory_limit(process), core_limit(process)) == (6 * GIB, 3)


def test_a_container_sees_its_version_1_groups_at_the_top(tmp_path):
    groups = "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc/inner\n0::/\n"
    mounts = [
        ("/docker/abc", r"my\040memory", "cgroup", "rw,memory"),
        ("/docker/abc", "cpu", "cgroup", "rw,cpu,cpuacct"),
    ]
    files = {"my memory/memory.limit_in_bytes": f"{2 * GIB}\n"}
    for folder, quota in (("cpu", 50000), ("cpu/inner", -1)):
        files[f"{folder}/cpu.cfs_quota_us"] = f"{quota}\n"
        files[f"{folder}/cpu.cfs_period_us"] = "100000\n"
    process = process_in(tmp_path, groups, mounts, files)
    assert (memory_limit(process), core_limit(process)) == (2 * GIB, 1)
    assert (memory_limit(tmp_path / "none"), core_limit(tmp_path / "none")) == (None, None)


@pytest.mark.tools
def test_findmnt_names_the_file_system_around_a_folder():
    assert host.file_system_of("/proc/self") == "proc"


def test_a_cache_on_nfs_is_told_to_move(tmp_path, monkeypatch):
    write_files(tmp_path, {"bin/findmnt": "#!/bin/sh\necho autofs\necho nfs4\n"})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    kind = host.file_system_of(tmp_path)
    assert "nfs4, and overlays need a local disk" in host.namespace_remedy(file_system=kind)


def test_a_bubblewrap_whose_children_get_no_capabilities_is_found_out(
    warm_cache, tmp_path, monkeypatch
):
    script = f"""
        #!/bin/sh
        for word; do shift; [ "$word" = --cap-add ] && word=--cap-drop; set -- "$@" "$word"; done
        exec {shutil.which("bwrap")} "$@"
    """
    write_files(tmp_path, {"bin/bwrap": script})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    with pytest.raises(MachineError, match="bwrap-userns-restrict") as refused:
        NamespaceSandbox(Cache(warm_cache)).check()
    assert "apparmor_parser -R" in refused.value.hint


def test_the_remedy_names_apparmors_switch_and_its_profile_at_once(tmp_path):
    files = {"kernel/apparmor_restrict_unprivileged_userns": "1\n", "bwrap-userns-restrict": ""}
    remedy = host.namespace_remedy(write_files(tmp_path, files), tmp_path)
    assert "sysctl -w" in remedy and f"-R {tmp_path}/bwrap-userns-restrict" in remedy
    write_files(tmp_path, {"disable/bwrap-userns-restrict": ""})
    assert "apparmor_parser" not in host.namespace_remedy(tmp_path, tmp_path)


def test_locks_work_where_flock_is_a_byte_range_lock_as_on_nfs(tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", fcntl.lockf)
    with (tmp_path / "file").open("a") as file, pytest.raises(OSError) as refused:
        fcntl.flock(file.fileno(), fcntl.LOCK_SH)
    assert refused.value.errno == errno.EBADF
    for shared in (True, False):
        with Cache(tmp_path).lock("in-use", shared=shared):
            assert (tmp_path / "locks/in-use").exists()


def doctors_checks(cache, status, **env):
    done = rocstack("doctor", "--json", env={"ROCSTACK_CACHE_DIR": cache, **env}, status=status)
    return {check["name"]: check for check in done.json["checks"]}


def test_doctor_refuses_the_mmdebstrap_of_ubuntu_22_04(private_cache, tmp_path):
    write_files(tmp_path, {"bin/mmdebstrap": "#!/bin/sh\necho mmdebstrap 0.8.4\n"})
    check = doctors_checks(private_cache, 3, PATH=f"{tmp_path}/bin:{os.environ['PATH']}")
    assert "0.8.4 is too old" in check["mmdebstrap"]["detail"]
    assert "--backend docker" in check["mmdebstrap"]["remedy"]


def test_doctor_finds_that_no_key_of_the_hosts_signs_the_suite(private_cache, archive):
    archive.add("trixie", "main", "tool")
    archive.publish()
    check = doctors_checks(private_cache, 3, ROCSTACK_MIRROR=archive.url)["mirror"]
    assert not check["ok"] and "no key here signs trixie" in check["remedy"]


def test_only_a_shell_with_gpu_access_sees_the_hosts_devices(project):
    project.component("demo", steps=["true"])
    look = ("--", "test", "-d", "/sys/class/mem")
    project.run("shell", "demo", *look, status=1)
    project.run("shell", "demo", "--gpu-access", *look)

"""Ubuntu's differences and extra repositories, against a signed archive on loopback.

Debian's base stands in for Ubuntu's: no test builds a real Ubuntu root.
"""

import os
import shutil
from dataclasses import replace

import pytest
from support.apt_archive import apt_archive
from support.cli import rocstack, write_files

from rocstack.distro.bases import bootstrap
from rocstack.distro.bases.base import base_key, install_base
from rocstack.distro.plan import Unsatisfiable
from rocstack.model.relations import Relation, parse_relations
from rocstack.model.stack import Repository
from rocstack.sandbox import host
from rocstack.sandbox.namespace import NamespaceSandbox
from rocstack.sandbox.protocol import Job
from rocstack.store.cache import Cache
from rocstack.util.errors import MachineError

pytestmark = pytest.mark.tools


def version_of_tool(roots):
    return roots.resolve([Relation.on("tool")]).debs["tool"].version


def test_a_zstd_package_from_universe_is_installed_and_names_are_translated(jammy, roots_of):
    roots = roots_of(jammy)
    plan = roots.resolve(map(Relation.on, ["tool", "pkgconf"]))
    assert sorted(plan.debs) == ["pkg-config", "tool"]
    with roots.sandbox.open(roots.root(plan)) as session:
        assert session.run(Job(["cat", "/usr/share/tool"])).stdout == "unpacked"
    with pytest.raises(Unsatisfiable, match="no package tool"):
        version_of_tool(roots_of(replace(jammy, areas=("main",))))


def test_an_archive_is_refused_without_its_key(jammy, roots_of):
    with pytest.raises(MachineError) as refused:
        version_of_tool(roots_of(replace(jammy, keyring=None)))
    assert refused.value.kind == "keyring"


@pytest.mark.parametrize(("priority", "version"), [(None, "2"), (500, "3")])
def test_backports_are_preferred_only_with_a_priority(jammy, roots_of, priority, version):
    backports = Repository("jammy-backports", ("universe",), priority=priority)
    assert version_of_tool(roots_of(replace(jammy, repositories=(backports,)))) == version


def test_backports_give_only_what_the_suite_cannot_satisfy(jammy, archive, roots_of):
    archive.add("jammy-backports", "universe", "pkg-config", "5")
    archive.publish(not_automatic=["jammy-backports"])
    roots = roots_of(replace(jammy, repositories=(Repository("jammy-backports", ("universe",)),)))
    debs = roots.resolve(parse_relations("tool (>= 3), pkg-config")).debs
    assert {name: deb.version for name, deb in debs.items()} == {"pkg-config": "1", "tool": "3"}
    with pytest.raises(Unsatisfiable):
        roots.resolve(parse_relations("tool (>= 4)"))


def test_a_vendor_needs_its_own_key_and_wins_by_priority(jammy, roots_of):
    with apt_archive() as vendor:
        vendor.add("jammy", "main", "tool", "1")
        vendor.publish()
        extra = Repository("jammy", url=vendor.url.replace("127.0.0.1", "localhost"), priority=600)
        with pytest.raises(MachineError, match="not signed"):
            version_of_tool(roots_of(replace(jammy, repositories=(extra,))))
        roots = roots_of(replace(jammy, repositories=(replace(extra, key=vendor.key),)))
        roots.download(roots.resolve([Relation.on("tool")]))
        assert vendor.server.paths[-1] == "/pool/main/tool_1_all.deb"


def create_base(container, mirror, cache):
    (cache / "layer").mkdir()
    with pytest.raises(MachineError) as failed:
        install_base(NamespaceSandbox(Cache(cache)), container, mirror, cache / "layer")
    return failed.value


def test_ubuntus_keyring_is_asked_for_by_name(jammy, archive, private_cache, monkeypatch):
    monkeypatch.setattr(bootstrap, "UBUNTU_KEYRING", private_cache / "absent")
    error = create_base(replace(jammy, keyring=None), archive.url, private_cache)
    assert (error.kind, "install ubuntu-keyring" in error.hint) == ("keyring", True)


@pytest.mark.parametrize("right_key", [True, False])
def test_the_bootstrap_trusts_the_hosts_ubuntu_keyring(
    jammy, archive, private_cache, monkeypatch, right_key
):
    """The archive is too small for a base: a bootstrap that trusts it gets as far as its lists."""
    with apt_archive() as other:
        monkeypatch.setattr(bootstrap, "UBUNTU_KEYRING", (archive if right_key else other).key)
        error = create_base(replace(jammy, keyring=None), archive.url, private_cache)
    universe = f"/dists/jammy/universe/binary-{archive.architecture}/Packages"
    assert (universe in archive.server.paths, error.kind != "keyring") == (right_key, right_key)


def test_an_unknown_ubuntu_release_is_not_sought_on_debians_mirror(jammy, private_cache):
    error = create_base(replace(jammy, suite="not-a-release"), None, private_cache)
    assert "distro-info-data" in error.hint


def test_a_base_is_keyed_by_what_changes_it(jammy, tmp_path):
    other_key = write_files(tmp_path, {"key": "another"}) / "key"
    changes = [{}, {"suite": "noble"}, {"keyring": other_key}, {"keyring": None}, {"image": "x"}]
    changes.append({"mirror": "file:///x"})
    assert len({base_key("docker", replace(jammy, **change)) for change in changes}) == len(changes)
    same = replace(jammy, areas=("main",), image=None, rename={})
    assert base_key("namespace", same) == base_key("namespace", jammy) != base_key("docker", jammy)


def test_a_missing_keyring_file_is_bad_input(tmp_path):
    text = "schema: 1\ndistribution: ubuntu\nsuite: noble\nkeyring: absent.gpg\n"
    write_files(tmp_path, {"containers/mine.yaml": text})
    failed = rocstack("-C", tmp_path, "build", "--container", "mine", status=2)
    assert "mine.yaml:4" in failed.stderr


def test_restricted_user_namespaces_get_their_remedy(tmp_path):
    switch = "kernel/apparmor_restrict_unprivileged_userns"
    assert "sysctl" not in host.namespace_remedy(write_files(tmp_path, {switch: "0\n"}))
    remedy = host.namespace_remedy(write_files(tmp_path, {switch: "1\n"}))
    assert "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0" in remedy
    assert "--backend docker" in remedy


def test_a_refused_namespace_is_a_fault_of_the_machine(warm_cache, tmp_path, monkeypatch):
    refusal = "unshare: write failed /proc/self/uid_map: Operation not permitted"
    write_files(tmp_path, {"bin/unshare": f"#!/bin/sh\necho '{refusal}' >&2; exit 1\n"})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    assert shutil.which("unshare") == f"{tmp_path}/bin/unshare"
    with pytest.raises(MachineError) as refused:
        NamespaceSandbox(Cache(warm_cache)).check()
    assert (refused.value.evidence, refused.value.hint) == ((refusal,), host.namespace_remedy())

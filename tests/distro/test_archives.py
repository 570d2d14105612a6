"""Mirrors, pockets, repositories and the host's apt settings: real apt against loopback."""

import base64
import gzip
import hashlib
import json
import os
import ssl
import subprocess
from dataclasses import replace

import pytest
from support.apt_archive import apt_archive
from support.cli import write_files
from support.http import Reply, serving
from support.needs import require_program

from rocstack.debian.dsc import find_in_index
from rocstack.distro import mirrors
from rocstack.distro.bases import bootstrap
from rocstack.distro.contents import Contents, write_contents
from rocstack.distro.plan import LocalPackage
from rocstack.model.relations import Relation
from rocstack.model.stack import Lock, Repository
from rocstack.roots.pins import base_pins, package_pins
from rocstack.sandbox import host
from rocstack.sandbox.protocol import Job
from rocstack.sandbox.supervisor import Supervisor
from rocstack.sources.download import NotFound
from rocstack.util.errors import InputError, MachineError
from rocstack.util.http import Client

TOOL = [Relation.on("tool")]


@pytest.fixture
def apt_settings(tmp_path, monkeypatch):
    """Sets what the host's apt is configured with."""

    def forget():
        host.acquire_settings.cache_clear()
        host.apt_logins.cache_clear()

    def configure(text, logins=""):
        (tmp_path / "empty").mkdir(exist_ok=True)
        text += f'\nDir::Etc::parts "{tmp_path}/empty"; Dir::Etc::netrcparts "{tmp_path}/auth";\n'
        write_files(tmp_path, {"apt.conf": text, "auth/mine.conf": logins})
        monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
        forget()

    yield configure
    forget()


def fetched_version(roots, name="tool"):
    plan = roots.resolve([Relation.on(name)])
    assert roots.download(plan)[name].is_file()
    return plan.debs[name].version


def test_a_chosen_mirror_keeps_its_pockets(jammy, archive, roots_of):
    archive.add("jammy-updates", "universe", "tool", "4")
    archive.add("jammy-security", "main", "pkg-config", "5")
    archive.publish()
    roots = roots_of(jammy)
    assert (fetched_version(roots), fetched_version(roots, "pkg-config")) == ("4", "5")


@pytest.mark.parametrize("way", ["setting", "base"])
def test_security_updates_may_lie_on_another_host(jammy, roots_of, archive, monkeypatch, way):
    with apt_archive() as security:
        security.add("jammy-security", "universe", "tool", "6")
        security.publish()
        both = jammy.keyring.with_name("both.key")
        both.write_bytes(archive.key.read_bytes() + security.key.read_bytes())
        sources = [[f"{archive.url}/first", "jammy"], [security.url, "jammy-security"]]
        if way == "setting":
            monkeypatch.setenv("ROCSTACK_SECURITY_MIRROR", sources.pop()[0])
        assert fetched_version(roots_of(replace(jammy, keyring=both), sources)) == "6"


@pytest.mark.parametrize("path", ["/debian", "/archive/debian/20260101T000000Z"])
def test_debians_security_archive_is_found_beside_the_mirror(trixie, path):
    with serving() as server:
        beside = server.url + path.replace("/debian", "/debian-security")
        server.add(f"{beside.removeprefix(server.url)}/dists/trixie-security/InRelease", b"")
        found = mirrors.pockets(trixie, server.url + path)
    assert found == [(server.url + path, "trixie"), (beside, "trixie-security")]


def test_a_source_package_is_sought_in_all_pockets(jammy, archive, roots_of):
    indexes = {}
    for suite, version in (("jammy", "1"), ("jammy-security", "2")):
        dsc = f"Source: tool {version}\n".encode()
        archive.server.add(f"/pool/t/tool_{version}.dsc", dsc)
        row = f"{hashlib.sha256(dsc).hexdigest()} {len(dsc)} tool_{version}.dsc"
        stanza = (
            f"Package: tool\nVersion: {version}\nDirectory: pool/t\nChecksums-Sha256:\n {row}\n"
        )
        indexes[suite] = {"main/source/Sources": stanza.encode()}
    archive.add("jammy-security", "main", "other")
    archive.publish(indexes=indexes)
    roots = roots_of(replace(jammy, areas=("main",)))
    place, sha256 = find_in_index(roots.index_file("Sources"), "tool", "jammy")
    assert roots.downloads.source_file(place, sha256).read_text() == "Source: tool 2\n"


def test_ubuntus_contents_index_is_read(jammy, archive, roots_of, tmp_path):
    text = (
        b"usr/bin/other\t\t    universe/utils/other\nusr/include/tool.h\t\t\tuniverse/libs/tool\n"
    )
    name = f"Contents-{archive.architecture}"
    archive.publish(indexes={"jammy": {name: text, f"{name}.gz": gzip.compress(text)}})
    write_contents(roots_of(jammy).index_file("Contents", "jammy"), tmp_path / "files.sqlite")
    assert Contents(tmp_path / "files.sqlite").files("tool.h") == [("/usr/include/tool.h", "tool")]


@pytest.mark.parametrize("suite", ["vendor", "./"])
@pytest.mark.parametrize("scheme", ["file", "http"])
def test_a_repository_may_be_a_folder_and_may_be_flat(jammy, roots_of, tmp_path, suite, scheme):
    with apt_archive() as vendor:
        vendor.add(suite, "main", "tool", "1+a", {"usr/share/tool": "the vendor's"})
        vendor.publish()
        url = vendor.url.replace("127.0.0.1", "localhost")
        url = vendor.copy_to(tmp_path / "vendor").as_uri() if scheme == "file" else url
        extra = Repository(suite, url=url, key=vendor.key, priority=600)
        roots = roots_of(replace(jammy, repositories=(extra,)))
        # The priority has to hold when built components are on offer, too.
        control = "Package: built\nVersion: 1\nArchitecture: all\n"
        plan = roots.resolve(TOOL, [LocalPackage("built", vendor.key, "0" * 64, control)])
        with roots.sandbox.open(roots.root(plan)) as session:
            assert session.run(Job(["cat", "/usr/share/tool"])).stdout == "the vendor's"


def test_a_folder_that_is_no_repository_is_refused(jammy, roots_of, tmp_path):
    extra = Repository("vendor", url=tmp_path.as_uri())
    with pytest.raises(InputError, match="no such suite"):
        roots_of(replace(jammy, repositories=(extra,))).resolve(TOOL)


@pytest.mark.parametrize("form", [1, 2])
def test_a_lock_tells_two_repositories_of_one_suite_apart(jammy, roots_of, tmp_path, form):
    with apt_archive() as first, apt_archive() as second:
        for vendor, name in ((first, "runtime"), (second, "driver")):
            vendor.add("jammy", "main", name)
            vendor.publish()
        extras = tuple(Repository("jammy", url=v.url, key=v.key) for v in (first, second))
        roots = roots_of(replace(jammy, repositories=extras))
        wanted = [*TOOL, Relation.on("runtime"), Relation.on("driver")]
        pins = package_pins(roots, list(roots.resolve(wanted).debs.values()), {})
        assert {name: pin.get("Repository") for name, pin in pins.items()} == {
            "tool": None,
            "runtime": "1",
            "driver": "2",
        }
        if form == 1:
            del pins["runtime"]["Repository"], pins["driver"]["Repository"]
            pins["driver"]["Suite"] = "jammy"
        base = {name: {"Version": version} for name, version in roots.base.packages.items()}
        lock = Lock(
            tmp_path / "a.lock", "ubuntu jammy", roots.base.architecture, (), {}, base, pins
        )
        locked = roots_of(replace(jammy, repositories=extras, lock=lock))
        assert sorted(locked.download(locked.resolve(wanted))) == ["driver", "runtime", "tool"]
        assert form == 1 or not any("driver_" in path for path in first.server.paths)


def test_locking_moves_a_base_package_that_has_left_the_index(jammy, archive, roots_of):
    archive.add("jammy", "main", "sed", "99")
    archive.publish()
    pin = base_pins(roots_of(jammy))["sed"]
    assert (pin["Version"], pin["Filename"]) == ("99", "pool/main/sed_99_all.deb")


def test_a_pool_source_comes_from_debian_and_then_from_its_snapshots(
    jammy, archive, roots_of, monkeypatch
):
    path, versions = "pool/main/t/tool/tool_1.2+ds.orig.tar.xz", ["2.0-1", "1:1.2+ds-3"]
    files = {"aa": [{"name": "tool_1.2+ds-3.dsc"}], "bb": [{"name": os.path.basename(path)}]}
    answers = {
        "": {"result": [{"version": version} for version in versions]},
        "1%3A1.2%2Bds-3/srcfiles?fileinfo=1": {"fileinfo": files},
    }
    with serving() as service:
        for question, answer in answers.items():
            service.add(f"/mr/package/tool/{question}", json.dumps(answer).encode())
        downloads = roots_of(replace(jammy, snapshot=service.url)).downloads
        debians = bootstrap.default_sources("debian", "sid")[0][0]
        assert list(downloads.debian_urls(path)) == [f"{debians}/{path}", f"{service.url}/file/bb"]
        monkeypatch.setenv("ROCSTACK_DEBIAN_MIRROR", f"{archive.url}/debian/")
        assert next(downloads.debian_urls(path)) == f"{archive.url}/debian/{path}"


def test_each_file_of_a_dropped_source_comes_from_the_snapshots(jammy, archive, roots_of):
    names = ["tool_1.2-3.diff.gz", "tool_1.2.orig.tar.gz.asc"]
    sums = {name: hashlib.sha256(name.encode()).hexdigest() for name in names}
    files = {"fileinfo": {sums[name]: [{"name": name}] for name in names}}
    with pytest.raises(NotFound) as raised:
        roots_of(jammy).downloads.source_file(f"pool/t/{names[0]}", sums[names[0]])
    assert "'rocstack update'" in raised.value.hint
    with serving() as service:
        service.add("/mr/package/tool/", b'{"result": [{"version": "1.2-3"}]}')
        service.add("/mr/package/tool/1.2-3/srcfiles?fileinfo=1", json.dumps(files).encode())
        downloads = roots_of(replace(jammy, snapshot=service.url)).downloads
        for name in names:
            service.add(f"/file/{sums[name]}", name.encode())
            assert downloads.source_file(f"pool/t/{name}", sums[name]).read_text() == name


def test_an_https_archive_is_trusted_by_way_of_a_folder_of_authorities(
    jammy, archive, roots_of, tmp_path, monkeypatch
):
    require_program("openssl")
    (folder := tmp_path / "authorities").mkdir()
    key, certificate = tmp_path / "key.pem", folder / "own.pem"
    request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    request += ["-nodes", "-subj", "/CN=own", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    subprocess.run(["openssl", "rehash", folder], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    archive.server.socket = context.wrap_socket(archive.server.socket, server_side=True)
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent"))
    monkeypatch.setenv("SSL_CERT_DIR", str(folder))
    monkeypatch.setenv("ROCSTACK_MIRROR", archive.url.replace("http:", "https:"))
    assert fetched_version(roots_of(jammy)) == "2"


def test_a_login_comes_from_apts_auth_conf_and_stays_out_of_the_cache(
    jammy, archive, roots_of, apt_settings, private_cache, tmp_path
):
    archive.server.add("/dists/jammy/InRelease", Reply(status=401))
    with pytest.raises(MachineError, match="asks for a login") as refused:
        fetched_version(roots_of(jammy))
    assert "auth.conf" in refused.value.hint

    archive.publish()
    archive.server.headers.clear()
    logins = f"machine 127.0.0.1 login not password this\nmachine {archive.url}\n"
    apt_settings("", logins + "login me password hunter@2\n")
    assert fetched_version(roots_of(jammy)) == "2"
    bootstrap.Bootstrap(jammy, tmp_path / "tree", Supervisor()).try_mirror(archive.url)
    expected = f"Basic {base64.b64encode(b'me:hunter@2').decode()}"
    assert {headers["Authorization"] for headers in archive.server.headers} == {expected}
    assert subprocess.run(["grep", "-rq", "hunter", private_cache / "indexes"]).returncode == 1


@pytest.mark.parametrize(
    ("settings", "proxy"),
    [
        ("", None),
        ('Acquire::http::Proxy "http://a";', "http://a"),
        ('Acquire::http::Proxy "http://a"; Acquire::https::Proxy "http://b";', "http://b"),
        ('Acquire::http::Proxy "http://a"; Acquire::https::Proxy "false";', ""),
        ('Acquire::https::Proxy "http://a"; Acquire::http::Proxy::example.org "DIRECT";', ""),
    ],
)
@pytest.mark.tools
def test_the_proxy_for_https_is_the_one_that_apt_would_take(apt_settings, settings, proxy):
    apt_settings(settings)
    assert host.apt_proxy("https://me@example.org:8443/debian") == proxy


def test_no_proxy_in_apts_settings_overrides_the_environments(monkeypatch, tmp_path):
    with serving() as server, serving() as proxy:
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("http_proxy", proxy.url)
        Client().copy(server.add("/a", b"a"), tmp_path / "a", proxy="")
        assert (server.paths, proxy.paths) == (["/a"], [])


@pytest.mark.parametrize("right_key", [True, False])
def test_debians_keyring_is_used_without_gpg_and_under_any_name(
    trixie, archive, private_cache, tmp_path, monkeypatch, right_key
):
    archive.add("trixie", "main", "tool")
    archive.publish()
    with apt_archive() as other:
        (tmp_path / "debian.key").write_bytes((archive if right_key else other).key.read_bytes())
    monkeypatch.setattr(bootstrap, "DEBIAN_KEYRING", tmp_path / "debian.key")
    trial = bootstrap.Bootstrap(trixie, private_cache / "tree", Supervisor())
    with monkeypatch.context() as patch:
        write_files(tmp_path, {"bin/gpg": "#!/bin/sh\nexit 127\n"})
        patch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
        if right_key:
            trial.try_mirror(archive.url)
            assert any(path.endswith("/Packages") for path in archive.server.paths)
            return
        with pytest.raises(MachineError) as refused:
            trial.try_mirror(archive.url)
    assert refused.value.kind == "keyring" and "no key here signs trixie" in refused.value.hint


def test_a_key_that_relies_on_sha1_is_named_as_the_fault(jammy, roots_of):
    with apt_archive(weak=True) as vendor, pytest.raises(MachineError, match="SHA-1") as refused:
        vendor.add("jammy", "main", "tool")
        vendor.publish()
        repository = Repository("jammy", url=vendor.url, key=vendor.key)
        roots_of(replace(jammy, repositories=(repository,))).update()
    assert refused.value.kind == "keyring" and "renewed key" in refused.value.hint


@pytest.mark.parametrize("release", ["bookworm", "trixie"])
def test_ubuntus_keyring_is_in_the_backports_of_debian_12(release, monkeypatch):
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: {"VERSION_CODENAME": release})
    assert ("bookworm-backports" in host.keyring_remedy("ubuntu")) == (release == "bookworm")
    assert host.keyring_remedy("debian").endswith("install debian-archive-keyring")

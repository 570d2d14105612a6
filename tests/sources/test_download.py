import gzip
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest
from support.archives import sha256
from support.http import Reply

from rocstack.sources.download import Downloader, NotFound
from rocstack.util import http
from rocstack.util.errors import BuildError, InputError, MachineError
from rocstack.util.urls import without_secrets

BODY = b"rocm" * 100_000
SUM = sha256(BODY)


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken


def test_a_file_is_downloaded_once_with_progress(downloader, server, reporter):
    url = server.add("/a", BODY)
    assert downloader.fetch([url], SUM.upper()).read_bytes() == BODY
    assert downloader.fetch([url], SUM) == downloader.path(SUM)
    assert server.paths == ["/a"]
    assert reporter.steps[-1] == (len(BODY), len(BODY))


@pytest.mark.parametrize("first", [Reply(status=404), Reply(status=403), Reply(b"other")])
def test_a_lasting_miss_moves_on_without_a_retry(downloader, server, first):
    path = downloader.fetch([server.add("/a", first), server.add("/b", BODY)], SUM)
    assert (path.read_bytes(), server.paths) == (BODY, ["/a", "/b"])


@pytest.mark.parametrize(
    "fault", [Reply(fault="drop"), Reply(BODY, fault="cut"), Reply(status=503), Reply(status=429)]
)
def test_a_passing_fault_is_retried(downloader, server, reporter, fault):
    assert downloader.fetch([server.add("/a", fault, fault, BODY)], SUM).read_bytes() == BODY
    assert len(reporter.warnings) == 2


def test_a_silent_server_times_out(downloader, server, reporter, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUTS", (5, 0.5))
    downloader.fetch([server.add("/a", Reply(fault="stall"), BODY)], SUM)
    assert "timed out" in reporter.warnings[0]


@pytest.mark.parametrize("fault", ["drip", "drip-chunks", "drip-head"])
def test_a_server_that_drips_is_left_for_the_next_place(downloader, server, monkeypatch, fault):
    monkeypatch.setattr(http, "TIMEOUTS", (0.5, 0.5))
    slow = server.add("/slow", Reply(fault=fault))
    with pytest.raises(MachineError, match="too slow"):
        downloader.fetch([slow], SUM)
    assert downloader.fetch([slow, server.add("/good", BODY)], SUM).read_bytes() == BODY


@pytest.mark.parametrize(
    "reply",
    [Reply(fault="drip-head"), Reply(status=503, headers={"Retry-After": 60})],
    ids=["drip", "pause"],
)
def test_an_interrupt_ends_the_wait_for_a_server(server, tmp_path, reply):
    def check():
        if server.paths:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        http.Client(check=check).copy(server.add("/a", reply), tmp_path / "a")


def test_retries_end_and_leave_nothing(downloader, server):
    with pytest.raises(MachineError, match="cut short") as caught:
        downloader.fetch([server.add("/a", Reply(BODY, fault="cut"))], SUM)
    assert (caught.value.kind, len(server.paths)) == ("network", http.ATTEMPTS)
    assert not downloader.path(SUM).exists()


@pytest.mark.parametrize(
    ("header", "pause"),
    [("7", 7), ("86400", 60), (formatdate(time.time() + 86400, usegmt=True), 60), ("soon", 0)],
    ids=["seconds", "capped", "date", "nonsense"],
)
def test_retry_after_is_honoured(downloader, server, pauses, header, pause):
    busy = Reply(status=429, headers={"Retry-After": header})
    downloader.fetch([server.add("/a", busy, BODY)], SUM)
    assert sum(pauses) == pause


def test_a_refused_connection_is_not_retried(downloader, pauses):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(MachineError, match="connection refused"):
            downloader.fetch([f"http://127.0.0.1:{deaf.getsockname()[1]}/a"], SUM)
    assert pauses == []


def test_an_unknown_host_is_not_retried(downloader, server, pauses, monkeypatch):
    def unknown(*arguments, **keywords):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    with pytest.raises(MachineError, match="unknown host"):
        downloader.fetch([server.url], SUM)
    assert pauses == []


def test_not_found_lists_every_place(downloader, server):
    with pytest.raises(NotFound) as caught:
        downloader.fetch([f"{server.url}/a", f"{server.url}/b"], SUM)
    assert caught.value.kind == "network"
    assert caught.value.evidence == (f"{server.url}/a: HTTP 404", f"{server.url}/b: HTTP 404")


def test_a_wrong_checksum_shows_both(downloader, server):
    page = b"<!DOCTYPE html><p>Sign in"
    with pytest.raises(BuildError, match=f"expected {SUM}, got {sha256(page)}") as caught:
        downloader.fetch([server.add("/a", page), f"{server.url}/b"], SUM)
    assert caught.value.kind == "checksum"
    assert "a web page" in caught.value.evidence[0]
    assert not downloader.path(SUM).exists()


def test_a_damaged_entry_is_fetched_again(downloader, server, reporter):
    url = server.add("/a", BODY)
    downloader.fetch([url], SUM).write_bytes(BODY[::-1])
    assert downloader.fetch([url], SUM).read_bytes() == BODY
    assert "damaged" in reporter.warnings[0]


def test_content_encoding_is_not_undone(downloader, server):
    packed = gzip.compress(BODY)
    url = server.add("/a.gz", Reply(packed, headers={"Content-Encoding": "gzip"}))
    assert downloader.fetch([url], sha256(packed)).read_bytes() == packed
    assert server.headers[0]["Accept-Encoding"] == "identity"


def test_a_redirect_cannot_lead_to_a_local_file(downloader, server, tmp_path):
    (tmp_path / "a").write_bytes(BODY)
    url = server.add("/a", Reply(status=302, headers={"Location": (tmp_path / "a").as_uri()}))
    with pytest.raises(MachineError):
        downloader.fetch([url], SUM)


def test_offline_reads_the_cache_and_files_only(cache, reporter, server, tmp_path):
    offline, url = Downloader(cache, reporter, offline=True), server.add("/a", BODY)
    with pytest.raises(MachineError, match="offline"):
        offline.fetch([url], SUM)
    (tmp_path / "é b").write_bytes(BODY)
    offline.fetch([url, (tmp_path / "é b").as_uri()], SUM)
    assert offline.fetch([url], SUM).read_bytes() == BODY
    assert server.paths == []


def test_credentials_are_sent_but_never_shown(downloader, server, reporter):
    url = server.add("/a?token=secret", Reply(status=503)).replace("//", "//me:secret@")
    with pytest.raises(MachineError) as caught:
        downloader.fetch([url], SUM)
    assert server.headers[0]["Authorization"].startswith("Basic")
    assert "secret" not in str([caught.value.to_json(), reporter.warnings])


@pytest.mark.parametrize("login", ["me:pw@", "token@", "me:p@w@", "me:p/w@", "me:p'w@", ""])
def test_logins_are_taken_out_of_text(login):
    assert without_secrets(f"at 'https://{login}host/a'") == "at 'https://host/a'"


def test_a_proxy_is_used(downloader, server):
    url = f"{server.url}/a"
    server.add(url, BODY)  # Only a request to a proxy names the whole URL.
    assert downloader.fetch([url], SUM, proxy=server.url).read_bytes() == BODY


def test_threads_share_files_and_keep_their_connections(downloader, server):
    jobs = [([server.add(f"/{n}", b"%d" % n)], sha256(b"%d" % n)) for n in range(30)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda job: downloader.fetch(*job), sorted(jobs * 3)))
    assert len(server.paths) == 30
    assert len(server.clients) <= 8


def test_an_oversized_download_is_refused_unread(downloader, server):
    url = server.add("/a", Reply(headers={"Content-Length": 1 << 40}))
    with pytest.raises(InputError) as caught:
        downloader.fetch([url], SUM)
    assert caught.value.kind == "limit"


def test_a_digest_is_never_a_path(downloader):
    with pytest.raises(InputError, match="not a sha256"):
        downloader.path("../locks")

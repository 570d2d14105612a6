import os

import pytest
from support.archives import contents, sha256
from support.http import Reply

from rocstack.model.stack import Wheel
from rocstack.sources import wheels
from rocstack.sources.download import NotFound
from rocstack.util.errors import InputError, MachineError

NAME, BODY = "my_tool-1.0+cpu-py3-none-any.whl", b"wheel"
QUOTED = NAME.replace("+", "%2B")
WHEEL = Wheel("My_Tool==1.0+cpu", sha256(BODY))


def page(target):
    return f'<a href="old.whl#sha256=0"></a><a href="{target}#sha256={WHEEL.sha256}"></a>'.encode()


@pytest.fixture
def index(server, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
    server.add("/simple/my-tool/", Reply(status=302, headers={"Location": "/moved/"}))
    server.add("/moved/", page(QUOTED))
    server.add(f"/moved/{QUOTED}", BODY)
    return server


def test_a_wheel_is_fetched_from_its_own_urls(sources, server):
    wheel = Wheel(WHEEL.requirement, WHEEL.sha256, (server.add(f"/{QUOTED}", BODY),))
    assert contents(sources.wheels([wheel])) == {NAME: BODY}


def test_from_the_index_and_then_offline(sources, offline_sources, index):
    with pytest.raises(MachineError, match="offline"):
        offline_sources.wheels([WHEEL])
    (sources.wheels([WHEEL]) / NAME).write_bytes(b"damaged")
    assert contents(offline_sources.wheels([WHEEL])) == {NAME: BODY}
    assert len(index.paths) == 3


def test_pips_configuration_and_login(sources, index, tmp_path, monkeypatch):
    url = f"{index.url.replace('//', '//me:secret@')}/simple"
    (tmp_path / "pip.conf").write_text(f"[global]\nindex-url = {url}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.delenv("PIP_INDEX_URL")
    monkeypatch.setenv("FORCE_COLOR", "1")
    index.add("/simple/my-tool/", page(f"{index.url}/moved/{QUOTED}"))
    assert wheels._index_url() == url
    assert contents(sources.wheels([WHEEL])) == {NAME: BODY}
    assert all("Authorization" in headers for headers in index.headers)


def test_wheels_come_from_pips_index_by_default(monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("FORCE_COLOR", "1")
    url = wheels._index_url()
    assert url.startswith("https://")
    assert url.endswith("/simple")


def test_a_digest_that_the_index_lacks(sources, index):
    with pytest.raises(NotFound, match="lists no file"):
        sources.wheels([Wheel(WHEEL.requirement, "1" * 64)])


def test_a_name_cannot_leave_the_folder(sources, index):
    index.add("/moved/", page("..%2F..%2Fa.whl"))
    with pytest.raises(InputError, match="not a wheel's name"):
        sources.wheels([WHEEL])

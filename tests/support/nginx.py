"""Debian's nginx on loopback, as a shared cache that takes a token for writing."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

from support.needs import require

TOKEN = "s3cret-t0ken"
_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
    access_log access.log;
    client_body_temp_path body; proxy_temp_path body; fastcgi_temp_path body;
    uwsgi_temp_path body; scgi_temp_path body;
    map "$request_method $http_authorization" $refused {
        "~^GET " 0;
        "PUT Bearer TOKEN" 0;
        default 1;
    }
    server {
        listen 127.0.0.1:PORT;
        root files;
        if ($refused) { return 401; }
        dav_methods PUT;
        client_max_body_size 0;
    }
}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder):
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    require(program, "the program nginx")
    port = free_port()
    (folder / "files").mkdir(parents=True)
    text = _CONFIGURATION.replace("PORT", str(port)).replace("TOKEN", TOKEN)
    (folder / "nginx.conf").write_text(text)
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as server:
        try:
            wait_until(lambda: is_listening(port), 20)
            yield SimpleNamespace(
                url=f"http://127.0.0.1:{port}", files=folder / "files", log=folder / "access.log"
            )
        finally:
            server.terminate()

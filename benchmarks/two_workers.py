"""Derive on two dask workers, and kill one in a trial. The result must be that of a local run.

Each worker has a network namespace and a cache of its own, and cannot see the project or the other
caches. dask and the shared cache are reached over TLS. All of it runs inside one more namespace,
with no way out, so the workers start with copies of the base and of the downloads. It needs
iproute2, nginx and openssl.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mock_builds import Project, new_project

HUB = "10.0.0.1"
FIELDS = ("build_depends", "needs", "unused", "undecided", "control", "depends")
NO_DASHBOARD = "--no-dashboard --dashboard-address 127.0.0.1:0"
NGINX = f"""
daemon off; master_process off; user root; pid nginx.pid; events {{}}
http {{
    access_log off; client_body_temp_path body; proxy_temp_path body; fastcgi_temp_path body;
    uwsgi_temp_path body; scgi_temp_path body;
    server {{
        listen {HUB}:8443 ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        root files; dav_methods PUT; client_max_body_size 0;
    }}
}}
"""
# $1 is the worker's folder, $2 an empty one at which it appears, and $3 the project's.
WORKER = f"""
mount --bind "$1" "$2"; cd "$2"; mount -t tmpfs none "$3"
echo ready; read -r number
ip link set lo up; ip address add 10.0.$number.2/24 dev worker; ip link set worker up
ip route add default via 10.0.$number.1
ROCSTACK_CACHE_DIR=$2/cache exec "$0" -m dask worker tls://{HUB}:8786 --name w$number \
    --host 10.0.$number.2 --no-nanny --nthreads 2 --memory-limit 2GiB {NO_DASHBOARD} 2> log
"""


def shell(command: str, cwd: Path | None = None) -> None:
    subprocess.run(["sh", "-ec", command], cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def wait_for(condition: Callable[[], Any], what: str) -> Any:
    deadline = time.monotonic() + 120
    while not (found := condition()):
        if time.monotonic() > deadline:
            sys.exit(f"waited in vain for {what}")
        time.sleep(0.05)
    return found


def lists_in(document: dict[str, Any]) -> dict[str, Any]:
    return {name: [each[f] for f in FIELDS] for name, each in document["components"].items()}


def trust(folder: Path) -> dict[str, str]:
    """The variables with which dask and rocstack use the certificate in `folder`."""
    env = dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), f"{folder}/cert.pem")
    env["no_proxy"] = HUB
    env["DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION"] = "True"
    env["DASK_DISTRIBUTED__COMM__TLS__CA_FILE"] = f"{folder}/cert.pem"
    for role in ("CLIENT", "SCHEDULER", "WORKER"):
        for part in ("cert", "key"):
            env[f"DASK_DISTRIBUTED__COMM__TLS__{role}__{part.upper()}"] = f"{folder}/{part}.pem"
    return env


def prepare_worker(project: Project, home: Path) -> None:
    """Copy what a worker would download."""
    base = json.loads(next(project.cache.glob("layers/*/record.json")).read_text())["on"]
    (home / "cache/bases").mkdir(parents=True)
    shell(f"cp -a cache/bases/{base} {home}/cache/bases; cp *.pem {home}", project.folder)
    shell(f"cp -a -H current indexes tools {home}/cache", project.cache)
    small = "find downloads/ -type f -size -500k"
    shell(f"{small} -exec cp -a --parents -t {home}/cache {{}} +", project.cache)


def on_the_cluster(project: Project) -> int:
    folder = project.folder
    os.environ.update(trust(folder))
    shell(f"ip link set lo up; ip address add {HUB}/32 dev lo")
    with ExitStack() as running:

        def start(argv: list[Any], **options: Any) -> subprocess.Popen[str]:
            process = running.enter_context(subprocess.Popen(argv, text=True, **options))
            running.callback(process.kill)
            return process

        (folder / "files").mkdir()
        (folder / "nginx.conf").write_text(NGINX)
        start(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"])
        options = f"scheduler --protocol tls --host {HUB} --port 8786 {NO_DASHBOARD}".split()
        start([sys.executable, "-m", "dask", *options], cwd=folder, stderr=subprocess.DEVNULL)
        workers = {}
        for number in (1, 2):
            point = Path(running.enter_context(tempfile.TemporaryDirectory()))
            argv = ["unshare", "--net", "--mount", "sh", "-ec", WORKER, sys.executable]
            worker = workers[f"w{number}"] = start(
                [*argv, folder / f"w{number}", point, folder],
                env=os.environ | trust(point),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            assert worker.stdin and worker.stdout and worker.stdout.readline()
            shell(
                f"ip link add to{number} type veth peer name worker netns {worker.pid};"
                f"ip address add 10.0.{number}.1/24 dev to{number}; ip link set to{number} up"
            )
            print(number, file=worker.stdin, flush=True)
        logs = [folder / name / "log" for name in workers]
        wait_for(
            lambda: all(log.exists() and "Registered to" in log.read_text() for log in logs),
            "the workers",
        )
        cache = ("--shared-cache", f"https://{HUB}:8443", "--push")
        process = project.start("derive", "--scheduler", f"tls://{HUB}:8786", *cache)
        running.callback(process.kill)
        said = (folder / "stderr").read_text
        trial = wait_for(lambda: re.search(r"left on (w\d)", said()) or process.poll(), "a trial")
        if isinstance(trial, re.Match):
            workers[trial[1]].kill()
            print(f"killed {trial[1]} in a trial")
        got = lists_in(project.result_of(process))
        used = sorted(set(re.findall(r" on (w\d)", said())))
    is_same = got == json.loads((folder / "expected").read_text())
    print(f"jobs ran on {' and '.join(used)}; the result is {'the same' if is_same else got}")
    return int(not is_same or len(used) < 2)


def main() -> int:
    os.environ["PATH"] += ":/usr/sbin"
    if missing := [name for name in ("ip", "nginx", "openssl") if not shutil.which(name)]:
        sys.exit(f"install {', '.join(missing)}")
    if len(sys.argv) > 1:
        return on_the_cluster(Project(Path(sys.argv[1]), Path(sys.argv[2])))
    with new_project() as project:
        project.component(
            "tool", {"README": ""}, steps=['install -D /bin/true "$DESTDIR/opt/tool"']
        )
        project.component(
            "demo",
            {"main.c": "int main(void) { return 0; }\n"},
            needs=["tool"],
            build_depends=["bc", "xxd"],
            steps=['sleep 1; /opt/tool; cc -c main.c; xxd main.o > "$DESTDIR/hex"'],
        )
        (project.folder / "expected").write_text(json.dumps(lists_in(project.timed("derive")[0])))
        shell(
            "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=cluster"
            f" -addext subjectAltName=IP:{HUB} -keyout key.pem -out cert.pem 2>&1",
            project.folder,
        )
        for name in ("w1", "w2"):
            prepare_worker(project, project.folder / name)
        inside = ["unshare", "--map-root-user", "--net", sys.executable, __file__]
        return subprocess.run([*inside, project.folder, project.warm]).returncode


if __name__ == "__main__":
    sys.exit(main())

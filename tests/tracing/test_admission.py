"""The tracer holds commands for a pool, measures them, and ends and repeats them unseen."""

import threading
from contextlib import contextmanager

import pytest

from rocstack.pool.admission import POOL_DIR, listener_in
from rocstack.sandbox.protocol import Mount

# It waits, with a half-written output and much memory, until it is run for the second time.
SLOW_ASSEMBLER = """#!/bin/sh
if [ ! -e /.rocstack/pool/again ]; then
    : > left-over; {prelude}
    perl -e '$x = "x"; $x x= 60e6; select undef, undef, undef, .01 until -e "/.rocstack/pool/again"'
fi
exec /usr/bin/as "$@"
"""


@contextmanager
def pool(builds, folder):
    """It admits all at once, and tries to end the first command that takes over 50 MB."""
    heard = []

    def serve(listener):
        with listener.accept()[0] as tracer:
            rest, has_ended_one = b"", False
            while data := tracer.recv(1 << 16):
                *messages, rest = (rest + data).split(b"\0")
                for letter, *fields in (message.decode().split(" ", 4) for message in messages):
                    if letter != "U":
                        heard.append((letter, *fields))
                    if letter in "EX":
                        (folder / "again").touch()
                    if letter in "AE":
                        tracer.sendall(f"G {fields[0]}\0".encode())
                    elif letter == "U" and int(fields[1]) > 50e6 and int(fields[0]):
                        tracer.sendall(b"" if has_ended_one else f"K {fields[0]}\0".encode())
                        has_ended_one = True

    folder.mkdir()
    builds.mounts = [Mount(folder, POOL_DIR)]
    with listener_in(folder) as listener:
        thread = threading.Thread(target=serve, args=[listener], daemon=True)
        thread.start()
        yield heard
        thread.join()


def test_compilers_and_jobs_ask_once_each_and_a_replay_does_not(builds, tmp_path):
    builds.files = {"a.c": "int a;", "Makefile": "a:\n\t@echo; perl -e 'system qw(cc -c a.c)'"}
    with pool(builds, tmp_path / "first") as heard:
        assert builds.run("make").counts == (0, 1)
    assert [each[:4] for each in heard if each[0] == "A"] == [
        ("A", "1", "0", "g"),
        ("A", "2", "1", "t"),
    ]
    assert heard[2][4] == "/build/src\x1fcc\x1f-c\x1fa.c"
    assert [each[:3] for each in heard[3:]] == [("D", "2", "0"), ("D", "1", "0")]
    with pool(builds, tmp_path / "second") as heard:
        assert builds.run("make").counts == (1, 0)
    assert [each[0] for each in heard] == ["H", "A", "D"]


@pytest.mark.parametrize(("prelude", "answer"), [(":", "E"), ("echo printed", "X")])
def test_a_compile_is_ended_and_run_again_if_nobody_can_tell(builds, tmp_path, prelude, answer):
    builds.files = {"a.c": "int a;", "as": SLOW_ASSEMBLER.format(prelude=prelude)}
    with pool(builds, tmp_path / "pool") as heard:
        run = builds.run("timeout 30 gcc -B. -c a.c; nm a.o")
    assert [each[0] for each in heard] == ["H", "A", answer, "D"]
    assert int(heard[-1][3]) > 50e6
    assert run.log.removeprefix("printed\n") == "0000000000000000 B a\n"
    assert ("left-over" in run.files) == (answer == "X")

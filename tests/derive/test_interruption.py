"""A reference that is killed halfway."""

import json

from support.processes import running, start, wait_until


def test_a_killed_reference_does_not_compile_again(project):
    steps = ["cc -c a.c", "sleep 3.21", 'install -D a.o "$DESTDIR/usr/lib/a.o"']
    project.component("demo", {"a.c": "int a;\n"}, steps=steps)
    with start(project, "derive") as killed:
        wait_until(lambda: running("sleep", "3.21"))
        killed.kill()
    project.run("derive")
    (record,) = project.cache.glob("builds/*/record.json")
    assert json.loads(record.read_text())["reused"] == 1
    assert not any(project.cache.glob("work/*"))

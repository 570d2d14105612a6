"""What goes wrong with the machine is never taken for a fact about packages."""

import os
import stat

import pytest

from rocstack.distro.apt_errors import require_answer
from rocstack.distro.component_deb import write_control
from rocstack.distro.plan import Unsatisfiable, resolver_failure
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace
from rocstack.model.relations import Relation, parse_relations
from rocstack.sandbox.protocol import Job, Mount, Outcome
from rocstack.util.errors import MachineError
from rocstack.util.files import remove_tree
from rocstack.util.reporter import Reporter

KILLED = "#!/bin/sh\nkill -KILL $$\n"


@pytest.fixture
def roots(new_cache, trixie):
    cache = new_cache()
    roots = Workspace(Settings(cache_dir=cache), Reporter()).roots(trixie)
    roots.resolve([])
    (cache / "layers").unlink()
    return roots


def replace_program(roots, monkeypatch, tmp_path, program, script):
    (tmp_path / "program").write_text(script)
    (tmp_path / "program").chmod(0o755)
    opened, mount = roots.sandbox.open, Mount(tmp_path / "program", program)
    monkeypatch.setattr(
        roots.sandbox, "open", lambda root, mounts=(), **how: opened(root, [*mounts, mount], **how)
    )


@pytest.mark.parametrize("script", [KILLED, "#!/bin/sh\nexit 100\n"], ids=["killed", "silent"])
def test_an_apt_that_dies_leaves_no_plan_and_no_index(roots, monkeypatch, tmp_path, script):
    wanted = parse_relations(f"xxd (>= 0.{os.urandom(4).hex()})")
    with monkeypatch.context() as patch:
        replace_program(roots, patch, tmp_path, "/usr/bin/apt-get", script)
        for work in (lambda: roots.resolve(wanted), roots.update):
            with pytest.raises(MachineError, match="apt was cut short"):
                work()
    assert "xxd" in roots.resolve(wanted).debs


@pytest.mark.parametrize("program", ["apt-get", "dpkg", "dpkg-deb"])
def test_an_installation_that_is_killed_is_no_failed_one(roots, monkeypatch, tmp_path, program):
    plan = roots.resolve([Relation.on("xxd")])
    replace_program(roots, monkeypatch, tmp_path, f"/usr/bin/{program}", KILLED)
    with pytest.raises(MachineError, match="cut short while installing"):
        roots.root(plan)


@pytest.mark.parametrize(
    ("wanted", "barred"),
    [("no-such-package", ""), ("xxd (<< 0.1)", ""), ("xxd", "xxd"), ("xxd", "build-essential")],
)
def test_relations_that_apt_refuses_are_unsatisfiable(roots, wanted, barred):
    with pytest.raises(Unsatisfiable):
        roots.resolve(parse_relations(wanted), conflicts=parse_relations(barred))


def test_a_damaged_index_is_not_unsatisfiable():
    said = "E: Problem with MergeList /lists/Packages\n"
    require_answer(Outcome(100, stderr=said), "resolving")
    assert isinstance(resolver_failure("debian-trixie", said), MachineError)


def test_modes_do_not_follow_the_callers_umask(roots, tmp_path):
    (tmp_path / "source").mkdir()
    before = os.umask(0o077)
    try:
        root = roots.root(roots.resolve([Relation.on("xxd")]))
        write_control(tmp_path / "DEBIAN", "Package: a\n", ["liba.so.1"], "liba 1 a\n")
        view = Mount(tmp_path / "source", "/view", changes=tmp_path / "changes")
        with roots.sandbox.open(root, [view]) as session:
            seen = session.run(Job(["stat", "-c", "%a", "/", "/view", "/var/lib/dpkg/status"]))
    finally:
        os.umask(before)
    assert seen.stdout.split() == ["755", "755", "644"]
    made = [root.layers[-1] / "tree", tmp_path / "DEBIAN", *(tmp_path / "DEBIAN").iterdir()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in made] == [0o755] * 2 + [0o644] * 3


def test_a_lost_layer_that_is_made_again_on_another_leaves_no_root_short(roots):
    def root_with(names):
        return roots.root(roots.resolve(parse_relations(names)))

    lost = root_with("ed, xxd").layers[-1]
    assert lost in root_with("ed, xxd, m4").layers
    remove_tree(lost)
    assert root_with("ed").layers[-1] in root_with("ed, xxd").layers
    with roots.sandbox.open(root_with("ed, xxd, m4")) as session:
        assert session.run(Job(["ls", "/usr/bin/ed", "/usr/bin/xxd", "/usr/bin/m4"])).ok

"""A shell in what a failed build left, and the edits that were made there."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from rocstack.execution.failed import FailedBuild, entered
from rocstack.execution.machine import Machine
from rocstack.mend.edits import Edits, read_edits
from rocstack.mend.shell import Shell, root_with
from rocstack.model.recipe import BUILD_DIR, DESTDIR, OBJECT_DIR, SOURCE_DIR, Step, patch_step
from rocstack.model.relations import Relation
from rocstack.model.stack import Container
from rocstack.sandbox.protocol import BASE_ENV, Job, Mount, Session
from rocstack.store.edits import UNSAVED, UNSEEN
from rocstack.util.errors import BuildError
from rocstack.util.files import remove_tree, write_atomically
from rocstack.util.keys import differences

# mending.sh has the same names.
_ORIGINAL = "/.rocstack/original"
_STATE = "/.rocstack/state"
_TOOLS = "/.rocstack/tools"
_EXCHANGE = "/.rocstack/exchange"


@dataclass(frozen=True)
class Mending:
    """A failed build that has been entered. Nothing is traced here, and nothing is stored."""

    shell: Shell
    entry: Path
    exchange: Path

    def edits(self) -> Edits:
        """Those that no patch holds yet. A copy is left for the day that the entry goes."""
        remove_tree(self.exchange / "edits")
        script = f'mkdir "$1" && {_TOOLS}/edits "$1"'
        _run(self.shell.session, ["sh", "-c", script, "sh", f"{_EXCHANGE}/edits"], "find the edits")
        edits = read_edits(self.exchange / "edits")
        if edits.diffs:
            write_atomically(self.entry / UNSAVED, edits.patch)
        else:
            (self.entry / UNSAVED).unlink(missing_ok=True)
        (self.entry / UNSEEN).unlink(missing_ok=True)
        return edits

    def note_saved(self, patch: bytes) -> None:
        """Make the next patch start where this one ends."""
        remove_tree(self.exchange / "saved")
        (self.exchange / "saved").write_bytes(patch)
        argv = [*patch_step(0, "").argv[:-1], f"--input={_EXCHANGE}/saved"]
        _run(self.shell.session, argv, "note the patch", _ORIGINAL)
        self.edits()


@contextmanager
def open_failed(
    machine: Machine,
    container: Container,
    failed: FailedBuild,
    extra: Sequence[Relation] = (),
    *,
    gpu: bool = False,
) -> Iterator[Mending]:
    """The source, the build folder and DESTDIR stay as they are left, for the next time."""
    with ExitStack() as stack:
        entry, mounts = stack.enter_context(entered(machine.cache, failed))
        machine.reporter.working(failed.name, "preparing its root")
        if next(differences(failed.packages, machine.roots(container).versions(failed.plan)), None):
            machine.reporter.warning("the base system is no longer the one of the failed build")
        root = root_with(machine, container, failed.plan, extra)
        scratch, baseline = stack.enter_context(machine.cache.scratch()), entry / "baseline"
        if is_new := not (baseline / "ready").exists():
            remove_tree(baseline)
        for folder in (baseline / "state", scratch / "exchange"):
            folder.mkdir(parents=True, exist_ok=True)
        (source,) = (mount.source for mount in mounts if mount.target == SOURCE_DIR)
        mounts += [
            Mount(source, _ORIGINAL, changes=baseline / "original"),
            Mount(baseline / "state", _STATE, writable=True),
            Mount(_write_tools(scratch / "tools", failed), _TOOLS),
            Mount(scratch / "exchange", _EXCHANGE, writable=True),
        ]
        session = stack.enter_context(machine.sandbox.open(root, mounts, gpu=gpu))
        if is_new:
            for step in failed.steps[: min(len(failed.patches), failed.failed_step)]:
                _run(session, step.argv, "apply the patches again", _ORIGINAL)
            # What a failed patch did change belongs into the patch that replaces it.
            if not failed.failed_patch:
                _run(session, [f"{_TOOLS}/baseline"], "list the source")
            (baseline / "ready").touch()
        machine.reporter.finished(failed.name)
        path = failed.env.get("PATH", BASE_ENV["PATH"])
        env = {**failed.env, "DESTDIR": DESTDIR, "PATH": f"{path}:{_TOOLS}/bin"}
        folder_of_step = failed.steps[failed.failed_step].cwd
        cwd = SOURCE_DIR if folder_of_step in (BUILD_DIR, OBJECT_DIR) else folder_of_step
        commands = [shlex.join(step.argv) for step in failed.steps[failed.failed_step :]]
        (entry / UNSEEN).touch()
        yield Mending(Shell(session, env, commands, cwd), entry, scratch / "exchange")


def _write_tools(folder: Path, failed: FailedBuild) -> Path:
    def array(texts: Sequence[str]) -> str:
        return " ".join(f"[{number}]={shlex.quote(text)}" for number, text in enumerate(texts, 1))

    (folder / "bin").mkdir(parents=True)
    for name in ("bin/retry", "baseline", "edits"):
        (folder / name).write_bytes(Path(__file__).with_suffix(".sh").read_bytes())
        (folder / name).chmod(0o755)
    (folder / "steps").write_text(
        f"names=({array([step.name for step in failed.steps])})\n"
        f"commands=({array([_command(step) for step in failed.steps])})\n"
        f"failed={failed.failed_step + 1} first={len(failed.patches) + 1}\n",
        encoding="utf-8",
    )
    return folder


def _command(step: Step) -> str:
    destdir = f"export DESTDIR={DESTDIR}" if step.installs else "unset DESTDIR"
    return f"{destdir}; cd {shlex.quote(step.cwd)} && exec {shlex.join(step.argv)}"


def _run(session: Session, argv: Sequence[str], purpose: str, cwd: str = "/") -> None:
    if not (outcome := session.run(Job(argv, cwd=cwd))).ok:
        lines = (outcome.stdout + outcome.stderr).splitlines()
        raise BuildError(f"cannot {purpose}", kind="patch", evidence=lines[-8:])

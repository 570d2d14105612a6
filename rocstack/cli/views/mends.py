"""What `build --mend` has changed."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from rocstack.cli.terminal import output

if TYPE_CHECKING:
    from rocstack.api.deriving import MendRun


def mends_json(run: "MendRun") -> dict[str, object]:
    mended = {name: asdict(mend) for name, mend in run.mends.items()}
    return {"mended": mended, "report": run.report}


def show_mends(run: "MendRun") -> None:
    for name, mend in sorted(run.mends.items()):
        output.say()
        output.say(f"{name}: changed {mend.manifest}", bold=True)
        rows = [(entry, "build-depends", why) for entry, why in mend.build_depends.items()]
        rows += [(entry, "needs", why) for entry, why in mend.needs.items()]
        output.wrapped_table(("added", "to", "because"), rows, indent="  ")
    if run.report:
        output.say()
        output.say(f"To have the shipped recipes mended too, send us {run.report}")

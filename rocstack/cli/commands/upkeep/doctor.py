from dataclasses import asdict

import click

from rocstack.api import upkeep
from rocstack.cli.options.common import stack_options
from rocstack.cli.options.settings import settings_options
from rocstack.cli.options.without import BUILDS, CHOICES, SHARING, without
from rocstack.cli.terminal import output
from rocstack.execution.machine import Settings
from rocstack.model.stack import Stack
from rocstack.util.errors import MachineError


@click.command("doctor")
@without(*CHOICES, *BUILDS, *SHARING, "--unlocked")
@stack_options
@settings_options
def command(stack: Stack, settings: Settings) -> None:
    """Say what this machine lacks, and the command that mends it.

    \b
    Examples:
      rocstack doctor
      rocstack doctor --backend docker
    """
    findings = upkeep.doctor(stack, settings=settings)
    ready = all(finding.ok for finding in findings if finding.required)
    output.document({"ready": ready, "checks": list(map(asdict, findings))})
    for finding in findings:
        mark, colour = ("LACKS", "red") if finding.required else ("lacks", "yellow")
        line = f"{'ok' if finding.ok else mark:6}{finding.name}: {finding.detail}"
        output.say(line, colour=None if finding.ok else colour)
        if finding.remedy:
            output.say(f"      mend it: {finding.remedy}")
    output.finish(0 if ready else MachineError.exit_status)

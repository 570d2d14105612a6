"""What scripts may still use, though `--help` does not show it."""

# Each old command, and what it is called now.
COMMANDS = {
    "install": "prefix install",
    "uninstall": "prefix uninstall",
    "prefixes": "prefix list",
    "rollback": "prefix rollback",
    "env": "prefix env",
    "run": "prefix run",
    "which": "prefix which",
}
FLAGS = {"--tests": "--test", "--source-dir": "--subdir", "--source-package": "rocstack audit NAME"}

_RECIPE = ("--source", "--gpu", "--prefix", "-D")
_BUILDS = ("--jobs", "--memory", "--timeout", "--no-reuse", "--scheduler")
_SHARING = ("--shared-cache", "--push")
_CHOICES = ("--on", "--build", "--provide", *_RECIPE)
# Options that a command accepts and has no use for.
UNUSED = {
    "affected": ("--gpu", "--prefix", "-D"),
    "audit": ("--on", "--build", "--provide", "--source", "--prefix", "-D"),
    "check": (*_BUILDS, *_SHARING),
    "deps": ("--container", *_RECIPE),
    "doctor": (*_CHOICES, *_BUILDS, *_SHARING, "--unlocked"),
    "fetch": _BUILDS,
    "graph": ("--container", *_RECIPE),
    "lock": _BUILDS,
    "order": _RECIPE,
    "rdeps": _RECIPE,
    "status": (*_BUILDS, "--push"),
    "update": (*_CHOICES, *_BUILDS, *_SHARING, "--offline", "--unlocked"),
}

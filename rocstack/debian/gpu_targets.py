"""Fewer GPU targets for a source package, which names them in debian/rules or asks a tool."""

import re
from collections.abc import Sequence

_TARGET = r"\bgfx[0-9a-f]{3,4}(?:-generic)?(?::(?:xnack|sramecc)[+-])*"
_LIST = re.compile(rf"{_TARGET}(?:(?P<gap>(?:\\\n|\\?;|[, \t])+){_TARGET})+")
_ONE = re.compile(rf"((?:GPU_TARGETS|HIP_ARCHITECTURES)(?::\w+)?\s*[:?]?=\s*[\"']?){_TARGET}")
_TOOL = "rocm-target-arch"


def variables_for(targets: Sequence[str]) -> dict[str, str]:
    """What rocm-target-arch, of pkg-rocm-tools, then prints."""
    return {"ROCM_TARGET_ARCH_FIXED": " ".join(targets)} if targets else {}


def rules_for(rules: str, targets: Sequence[str]) -> str:
    """debian/rules with `targets` in place of each list of targets."""

    def replacement(found: re.Match[str]) -> str:
        return (re.sub(r"\\\n|\s", "", found["gap"]) or " ").join(targets)

    if not targets:
        return rules
    if _LIST.search(rules):
        return _LIST.sub(replacement, rules)
    return _ONE.sub(lambda found: found[1] + "\\;".join(targets), rules)


def takes_targets(rules: str) -> bool:
    return bool(_TOOL in rules or _LIST.search(rules) or _ONE.search(rules))

"""The GPU targets of a run, and what each component does with those that it does not support."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path

from rocstack.model.gpu import FAMILIES, supported_among
from rocstack.model.stack import Component, Stack
from rocstack.util.errors import MachineError

# The amdkfd driver lists every processor here, with a version of 0 for a CPU.
TOPOLOGY = Path("/sys/class/kfd/kfd/topology/nodes")


def expand_targets(words: Iterable[str]) -> tuple[str, ...]:
    """With the members in place of a family's name, and this machine's GPUs for `native`."""
    names = (word.lower() for word in words)
    groups = (_native() if name == "native" else FAMILIES.get(name, [name]) for name in names)
    return tuple(dict.fromkeys(target for group in groups for target in group))


def _native() -> list[str]:
    found = []
    for path in TOPOLOGY.glob("*/properties"):
        try:
            text = path.read_text()
        except OSError:  # A container may not read those of the GPUs that it was not given.
            continue
        for version in map(int, re.findall(r"(?m)^gfx_target_version ([1-9]\d*)$", text)):
            found.append(f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}")
    if not found:
        raise MachineError(
            f"the target 'native' takes this machine's AMD GPUs, and {TOPOLOGY} lists none",
            kind="gpu-target",
            hint="load the amdgpu driver, or name each target, such as gfx942 or sm_90",
        )
    return sorted(found)


def fit_to_targets(stack: Stack, without: Callable[[str, Collection[str]], Component]) -> Stack:
    """Leave out each component that supports none of the targets, and those that must have it.

    `without` gives a component with those of its features off that need one of some others.
    """
    built = {name: node for name, node in stack.nodes.items() if isinstance(node, Component)}
    left_out, lacking = {}, {}
    for name, node in built.items():
        if node.estimated_for and not supported_among(stack.gpu, node.estimated_for):
            built[name] = replace(node, cpu_seconds=None, least_memory=None, disk=None)
        fitting = supported_among(stack.gpu, node.gpu.supported) if node.gpu else stack.gpu
        if stack.gpu and not fitting:
            left_out[name] = f"it does not support {', '.join(stack.gpu)}"
        elif len(fitting) < len(stack.gpu):
            lacking[name] = tuple(target for target in stack.gpu if target not in fitting)

    def absent(node: Component) -> list[str]:
        return [need for need in node.needs + node.runtime_needs if need in left_out]

    while waiting := [n for n, node in built.items() if n not in left_out and absent(node)]:
        for name in waiting:
            if needed := absent(plain := without(name, left_out)):
                left_out[name] = f"it needs {needed[0]}"
                continue
            lacking[name] = (*lacking.get(name, ()), *dict.fromkeys(absent(built[name])))
            # Its source may be one from the command line.
            built[name] = replace(
                built[name],
                needs=plain.needs,
                runtime_needs=plain.runtime_needs,
                build_depends=plain.build_depends,
                cmake=plain.cmake,
            )
    if len(left_out) == len(built):
        # A run that builds nothing must not pass.
        return stack
    lacking = {name: what for name, what in lacking.items() if name not in left_out}
    return replace(stack, nodes={**stack.nodes, **built}, left_out=left_out, goes_without=lacking)

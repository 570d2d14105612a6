"""Whether code runs on a GPU; if not, why, how that shows, and what helps."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from rocstack.binaries.gpu_files import Family, TargetSets
from rocstack.model.gpu import GENERIC_MEMBERS, SPIRV, Target

_NO_BINARY = 'hipErrorNoBinaryForGpu, "no kernel image is available" or "invalid device function"'
_INVALID_IMAGE = 'hipErrorInvalidImage, "device kernel image is invalid"'
_INVALID_FUNCTION = 'hipErrorInvalidDeviceFunction, "invalid device function"'


@dataclass(frozen=True)
class GpuMismatch:
    """Why code cannot run on a GPU, the error that this gives, and what helps."""

    kind: str
    reason: str
    error: str
    remedies: tuple[str, ...]
    override: str | None


@dataclass(frozen=True)
class GpuFit:
    """Whether code runs on a GPU, and on what condition."""

    failure: GpuMismatch | None = None
    condition: str | None = None


def judge(family: Family, gpu: Target) -> GpuFit:
    sets = family.sets()
    if _lacks_packs(family):
        return GpuFit(_without_packs(family, gpu))
    if modes := _working_modes(sets, gpu):
        return GpuFit(condition=_condition(sets, gpu, modes))
    override = working_override([family], gpu)
    is_split = any(file.reference or file.packed for file in family.members)
    remedies = [*([_get_pack(gpu)] if is_split else []), f"rebuild it for {gpu}"]
    if override:
        remedies.append(f"set HSA_OVERRIDE_GFX_VERSION={override}")
    if modes := _working_modes(sets, _with_open_xnack(gpu)):
        remedies.append(f"set HSA_XNACK={int(dict(modes[0].features)['xnack'])}")
    return GpuFit(GpuMismatch(*_cause(family, gpu), tuple(remedies), override))


def judge_alone(family: Family) -> GpuFit:
    """With no GPU in mind, only what runs on none fails."""
    if not family.unindexed or family.targets - family.unindexed:
        return GpuFit()
    remedy = "rebuild it for a target that the library has tuning data for"
    return GpuFit(GpuMismatch(*_cause(family, min(family.targets)), (remedy,), None))


def working_override(families: Collection[Family], gpu: Target) -> str | None:
    """An override holds for the whole process, so it has to suit every family at once."""
    if any(map(_lacks_packs, families)):
        return None
    sets = frozenset[frozenset[Target]]().union(*(family.sets() for family in families))
    return next((other.version for other in gpu.stand_ins() if _working_modes(sets, other)), None)


def spell(targets: Iterable[Target]) -> list[str]:
    """The names, oldest generation first."""
    ordered = sorted(targets, key=lambda target: (target.processor.startswith("gfx1"), target))
    return [str(target) for target in ordered]


def _lacks_packs(family: Family) -> bool:
    return any(file.reference and not file.sets for file in family.members)


def _get_pack(gpu: Target) -> str:
    return f"install the kernel pack for {gpu.processor}"


def _without_packs(family: Family, gpu: Target) -> GpuMismatch:
    (file,) = family.members
    where = " or ".join(file.reference.patterns if file.reference else ())
    reason = f"keeps its GPU code in {where}, and no such file holds any of it"
    remedy = _get_pack(gpu)
    if file.in_package:
        reason = f"keeps its GPU code in {where}, so this package alone cannot tell where it runs"
        remedy = "inspect it together with the packages that hold its kernel packs"
    return GpuMismatch("no-kernel-pack", reason, _INVALID_IMAGE, (remedy,), None)


def _working_modes(sets: TargetSets, gpu: Target) -> list[Target]:
    return [mode for mode in gpu.modes() if all(_serves(group, mode) for group in sets)]


def _serves(targets: Iterable[Target], gpu: Target) -> bool:
    return any(target.runs_on(gpu) for target in targets)


def _with_open_xnack(gpu: Target) -> Target:
    return Target(gpu.processor, tuple(pair for pair in gpu.features if pair[0] != "xnack"))


def _condition(sets: TargetSets, gpu: Target, modes: Collection[Target]) -> str | None:
    if len(modes) < len(gpu.modes()):
        return "only as " + " or ".join(spell(modes))
    for portable, form in (((SPIRV,), "SPIR-V"), (GENERIC_MEMBERS, "generic code")):
        others = ([each for each in group if each.processor not in portable] for group in sets)
        if gpu.processor not in portable and not all(_serves(group, gpu) for group in others):
            return f"as {form}, which needs a recent HIP runtime"
    return None


def _cause(family: Family, gpu: Target) -> tuple[str, str, str]:
    """The kind of failure, the reason, and the error that a user sees."""
    processor, sets = gpu.processor, family.sets()
    if _serves(family.unindexed, gpu) or (family.indexed and not _serves(family.indexed, gpu)):
        error = f"Cannot read TensileLibrary.dat or TensileLibrary_lazy_{processor}.dat"
        return "no-tensile-library", f"has no Tensile library file for {processor}", error
    suitable = [[target for target in group if target.covers(gpu)] for group in sets]
    if not any(suitable):
        error = _INVALID_IMAGE if family.members[0].reference else _NO_BINARY
        return "no-code", f"has no code for {processor}", error
    if not all(suitable):
        return "partial-code", f"has only some of its code for {processor}", _INVALID_FUNCTION
    held = ", ".join(spell({target for group in suitable for target in group if target.features}))
    reason = f"has code for {held}, which does not suit {gpu}"
    return "feature-mismatch", reason, _INVALID_FUNCTION

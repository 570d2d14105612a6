"""GPU code that is not for the targets which were asked for, or that cannot be loaded."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rocstack.binaries.gpu_files import with_missing_indexes
from rocstack.binaries.gpu_verdict import spell
from rocstack.binaries.targets import gpu_files_in, unserved
from rocstack.model.build_warning import BuildWarning
from rocstack.model.gpu import recorded_target
from rocstack.util.text import some


def gpu_warnings(tree: Path, targets: Sequence[str], *, passed_on: bool) -> Iterator[BuildWarning]:
    """Where the targets are `passed_on` to the build, one that is missing has failed it already."""
    files = gpu_files_in(tree)
    gpus = [gpu for gpu in map(recorded_target, targets) if gpu.is_amd]
    if not passed_on and (sentences := unserved(files, gpus)):
        yield BuildWarning(
            "gpu-target",
            f"{', '.join(targets)} (from --gpu or the graph) reached nothing in this build: "
            f"{some(sentences)}; name the variable that takes the targets in the manifest, as in "
            "'gpu: {option: GPU_TARGETS}'",
        )
    others = {
        file.path: unasked
        for file in (files if passed_on and gpus else ())
        if (unasked := {t for t in file.targets if not any(map(t.covers, gpus))})
    }
    if others:
        held = ", ".join(spell({target for unasked in others.values() for target in unasked}))
        yield BuildWarning(
            "extra-gpu-target",
            f"there is code for {held}, which was not asked for, in {some(others)}; "
            "look for a second list of targets in the source or the options",
        )
    if unindexed := [file for file in with_missing_indexes(files) if file.lacks_index]:
        held = ", ".join(sorted({t.processor for file in unindexed for t in file.targets}))
        yield BuildWarning(
            "no-tensile-library",
            f"the Tensile kernels for {held} have no index (TensileLibrary_lazy_TARGET.dat) and "
            f"cannot be loaded: {some(file.path for file in unindexed)}; the source may have no "
            "tuning data for that target, so list the others under 'gpu: supported'",
        )

"""Which GPU targets files, folders and packages hold, and whether they run on one GPU."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from rocstack.binaries.gpu_files import Family, GpuFile, families, with_missing_indexes
from rocstack.binaries.gpu_verdict import GpuFit, judge, judge_alone, spell, working_override
from rocstack.binaries.scan import Problem, scan_file, scan_folder
from rocstack.binaries.split_code import Packs
from rocstack.model.gpu import Target
from rocstack.util.errors import InputError

_TARBALL = re.compile(r".*\.(tar(\.(gz|bz2|xz|zst))?|tgz)")


@dataclass(frozen=True)
class Inspection:
    """What `inspect` found in a set of files.

    `override` is a value of HSA_OVERRIDE_GFX_VERSION with which everything would run.
    """

    gpu: Target | None
    verdicts: list[tuple[Family, GpuFit]]
    problems: list[Problem]
    override: str | None

    def to_json(self) -> dict[str, object]:
        files = [
            {
                "path": file.path,
                "kind": file.kind,
                "targets": spell(file.targets),
                "family": family.name if len(family.members) > 1 else None,
                "packs": list(file.reference.patterns) if file.reference else None,
                "runs": verdict.failure is None,
                **asdict(verdict),
            }
            for family, verdict in self.verdicts
            for file in family.members
        ]
        return {
            "gpu": str(self.gpu) if self.gpu else None,
            "files": files,
            "override": self.override,
            "problems": [asdict(problem) for problem in self.problems],
        }


def inspect(paths: Sequence[Path], gpu: Target | None = None) -> Inspection:
    if gpu and not gpu.is_amd:
        hint = "for NVIDIA code, use 'cuobjdump --list-elf'"
        raise InputError(f"{gpu} is not an AMD GPU", kind="gpu-target", hint=hint)
    for path in paths:
        if not path.is_file() and not path.is_dir():
            what = "is neither a file nor a folder" if path.exists() else "does not exist"
            raise InputError(f"{path} {what}", hint="name a binary, a folder or a package")
    scanned = {
        path: [f for f in _scan(path) if isinstance(f, Problem) or f.has_code or f.is_tensile]
        for path in dict.fromkeys(paths)
    }
    # The index may come in another package than the kernels.
    checked = iter(
        with_missing_indexes(f for each in scanned.values() for f in each if isinstance(f, GpuFile))
    )
    for path, results in scanned.items():
        marked = (f if isinstance(f, Problem) else next(checked) for f in results)
        scanned[path] = [f for f in marked if isinstance(f, Problem) or f.has_code]
    everything = [each for results in scanned.values() for each in results]
    files = [each for each in everything if isinstance(each, GpuFile)]
    packs = Packs(files)
    found: list[Family] = []
    for path, results in scanned.items():
        own = (each for each in results if isinstance(each, GpuFile) and each.kind != "kpack")
        found += families(map(packs.joined, own))
        if not results and path.is_file():
            found.append(Family.of_one(GpuFile(str(path), "other", frozenset())))
    found += families(file for file in files if file.kind == "kpack")
    problems = [each for each in everything if isinstance(each, Problem)]
    known = {Path(problem.path).resolve() for problem in problems}
    problems += [each for each in packs.problems if Path(each.path).resolve() not in known]
    verdicts = [(family, judge(family, gpu) if gpu else judge_alone(family)) for family in found]
    fails = any(verdict.failure for _, verdict in verdicts)
    override = working_override(found, gpu) if gpu and fails else None
    return Inspection(gpu, verdicts, problems, override)


def _scan(path: Path) -> Iterator[GpuFile | Problem]:
    if path.is_dir():
        return scan_folder(path)
    return scan_file(path.resolve(), str(path), tarball=bool(_TARBALL.fullmatch(path.name)))

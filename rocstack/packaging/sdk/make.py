"""Making an SDK of built components, and checking it."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rocstack import __version__
from rocstack.building.builder import Builder
from rocstack.model.layout import run_env_of
from rocstack.model.relations import Relation
from rocstack.packaging.record import checksum, facts_of
from rocstack.packaging.release import NEUTRAL_TAR, Release, Tools, package_word, target_words
from rocstack.packaging.sbom import sbom_of_all
from rocstack.packaging.sdk import image
from rocstack.packaging.sdk.activation import activate_script, environment_of, modulefile
from rocstack.packaging.sdk.check import USER_TOOLS, SdkCheck, check_sdk
from rocstack.packaging.sdk.tree import SdkTree
from rocstack.store.records import write_record
from rocstack.util.errors import BuildError, InputError
from rocstack.util.keys import key_of

_README = """\
{title}

It works wherever this folder lies. It was built on {system}, and needs that
distribution's packages in system-packages.txt, and a C++ compiler to build against it:

    xargs -a system-packages.txt sudo apt-get install --yes --no-install-recommends

Select it in bash with `. FOLDER/activate`, or with `module load FOLDER/modulefile`.
sbom.cdx.json says where each part comes from.

{components}
"""


@dataclass(frozen=True)
class MadeSdk:
    """The archive, its SBOM and its record; and the error, if it failed its check."""

    package: Path
    records: list[Path]
    failure: BuildError | None


def make_sdk(
    builder: Builder,
    tools: Tools,
    releases: Sequence[Release],
    left_out: Sequence[str],
    kind: str,
    scratch: Path,
) -> MadeSdk:
    """`kind` is sdk or oci."""
    stack, roots, reporter = builder.stack, builder.roots, builder.workspace.reporter
    releases = sorted(releases, key=lambda release: release.component.name)
    epoch, architecture = max(r.epoch for r in releases), releases[0].build_architecture
    reporter.working(kind, "putting the files together")
    system = _system_packages(builder, releases)
    facts = [facts_of(release, builder.done) for release in releases]
    name = f"rocstack-sdk-{package_word(stack.name)}"
    targets = stack.gpu if any(release.targets for release in releases) else ()
    run_env = run_env_of(stack, (release.component for release in releases))
    label = ".".join([*target_words(targets), key_of([facts, system, run_env, left_out])[:8]])
    top = image.PLACE if kind == "oci" else f"{name}-{label}"
    tree = SdkTree(releases, scratch / "files" / top)
    tree.set_runpaths(tools, epoch)
    environment = environment_of(tree.placed, run_env)
    title = f"ROCm SDK of the graph {stack.name}" + (
        f" for {', '.join(targets)}" if targets else ""
    )
    sbom = json.dumps(sbom_of_all(name, label, releases, facts, system), indent=1) + "\n"
    own = {
        "activate": activate_script(environment),
        "modulefile": modulefile(environment, title),
        "sbom.cdx.json": sbom,
        "system-packages.txt": "".join(f"{package}\n" for package in system),
        "README.sdk": _readme(title, releases, left_out),
    }
    _add_files(tree, own)
    archive = _pack(tools, top, epoch, scratch, compress=kind == "sdk")

    reporter.working(kind, "trying it as a user would")
    root = roots.root(roots.resolve(map(Relation.on, (*system, *USER_TOOLS))))
    check = check_sdk(tools.sandbox, root, tree, archive, top, stack.gpu, scratch / "user")
    record: dict[str, Any] = {}
    if kind == "oci":
        reporter.working(kind, "writing the image")
        layers = [image.system_layer(tools.sandbox, root, epoch, scratch), archive]
        config = image.image_config(environment, architecture, epoch)
        record["image"] = f"rocstack-sdk:{package_word(stack.name).replace('+', '-')[:40]}-{label}"
        archive = image.write_image(tools, record["image"], config, layers, epoch, scratch)
    ending = "oci.tar" if kind == "oci" else "tar.gz"
    package = archive.rename(scratch / f"{name}-{label}-linux_{architecture}.{ending}")
    records = [scratch / f"{package.name}.{suffix}" for suffix in ("cdx.json", "record.json")]
    records[0].write_text(sbom)
    record |= {
        "rocstack": __version__,
        "components": {each["component"]: each for each in facts},
        "left_out": list(left_out),
        "system_packages": system,
        "packages": [checksum(package)],
        "sbom": checksum(records[0]),
        "validation": {"passed": not check.findings, **asdict(check)},
    }
    write_record(records[1], record)
    reporter.finished(kind, None if check.findings else _passed(check))
    return MadeSdk(package, records, _failure(package, check))


def _system_packages(builder: Builder, releases: Sequence[Release]) -> dict[str, str]:
    """With their versions. Of alternatives, the one that apt chooses."""
    ours = {release.component.package for release in releases}
    wanted = {entry for release in releases for entry in release.depends if entry.name not in ours}
    roots, rename = builder.roots, builder.stack.container.rename
    versions = roots.versions(roots.resolve([*wanted, *map(Relation.on, USER_TOOLS)]))
    chosen = set()
    for entry in wanted:
        names = [choice.name for choice in entry.renamed(rename).alternatives]
        chosen.add(next((name for name in names if name in versions), names[0]))
    return {name: versions.get(name, "") for name in sorted(chosen)}


def _readme(title: str, releases: Sequence[Release], left_out: Sequence[str]) -> str:
    container = releases[0].stack.container
    lines = [
        f"{each.name} {each.version}"
        + (f" (its source is a stand-in: {each.stand_in})" if each.stand_in else "")
        for each in (release.component for release in releases)
    ]
    lines += [f"{name}: left out, since it did not build" for name in left_out]
    system = f"{container.distribution.capitalize()} {container.suite}"
    return _README.format(title=title, system=system, components="\n".join(lines))


def _add_files(tree: SdkTree, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        if name in tree.placed:
            message = f"{tree.placed[name].component} installs {name}, which is the SDK's own file"
            raise InputError(message, kind="conflict", hint="install it into a folder")
        (tree.top / name).write_text(text, encoding="utf-8")


def _pack(tools: Tools, top: str, epoch: int, scratch: Path, *, compress: bool) -> Path:
    first = shlex.quote(top.partition("/")[0])
    archive = f"tar --create --directory=files --sort=name {NEUTRAL_TAR} --mode=go=rX {first}"
    tools.run(f"{archive} {'| pigz --no-name --no-time' if compress else ''} > sdk", scratch, epoch)
    return scratch / "sdk"


def _passed(check: SdkCheck) -> str:
    done = [f"{check.binaries} {'binary loads' if check.binaries == 1 else 'binaries load'}"]
    if check.cmake_packages:
        done.append(f"CMake finds and links {', '.join(check.cmake_packages)}")
    if check.kernel != "none":
        done.append("a kernel runs" if check.kernel == "ran" else "a kernel compiles (not run)")
    return "checked in a clean root: " + "; ".join(done)


def _failure(package: Path, check: SdkCheck) -> BuildError | None:
    if not check.findings:
        return None
    return BuildError(
        f"{package.name} was written, but does not work in a clean root",
        kind="sdk-check",
        evidence=check.findings[:30],
        hint="add what is missing to 'depends' or 'runtime-needs' in its component's manifest",
    )

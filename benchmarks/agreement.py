"""Compare the audit of real source packages with brute-force leave-one-out.

    python benchmarks/agreement.py [SOURCE...]

Brute force builds once with every entry, and then once without each, in fresh roots with no
trace, purge or reuse. Last it builds with the audit's list. It prints a Markdown table,
and exits 1 if that last build differs, or if the two disagree for no known reason.
"""

import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

from leave_one_out import fetch_dsc, relations_of, unpacked, verdict, without

from rocstack.build.machine import Settings
from rocstack.build.workspace import Workspace, workspace
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.stack import load_container
from rocstack.debian.audit import derive_source_package
from rocstack.model.derivation import Derivation
from rocstack.model.relations import Relation, parse_relations
from rocstack.model.stack import Container
from rocstack.sandbox.protocol import Job, Mount

SOURCES = ("libinih", "cjson", "libyaml", "bzip2", "liburi-perl")
BUILD = "dpkg-source -x *.dsc tree && cd tree && dpkg-buildpackage -b -uc"


def build_without(
    opened: Workspace, container: Container, dsc: Path, names: Collection[str]
) -> dict[str, str] | None:
    roots = opened.roots(container)
    with opened.cache.scratch() as scratch:
        changed = without(dsc, names, folder := scratch / "package")
        root = roots.root(roots.resolve([*relations_of(changed), Relation.on("fakeroot")]))
        with opened.sandbox.open(root, [Mount(folder, "/build", writable=True)]) as session:
            job = Job(["sh", "-c", BUILD], {"DEB_BUILD_OPTIONS": "noautodbgsym"}, "/build")
            outcome = session.run(job)
        return unpacked(folder) if outcome.ok else None


def audited(name: str, audit: Derivation) -> str:
    if name in audit.witnesses:
        marks = [f" `<!{profile}>`" for profile, names in audit.profiles.items() if name in names]
        return audit.witnesses[name].kind + "".join(marks)
    return (
        "implied" if name in audit.implied else "unused" if name in audit.unused else "left alone"
    )


def agreement(name: str, audit: Derivation, brute: str, in_short_list: str | None) -> str:
    witness = audit.witnesses.get(name)
    if brute == (witness.kind if witness else "same"):
        return "yes"
    if witness and brute == "same" and "skipped in silence" in witness.evidence:
        return "no: brute force does not see skipped tests"
    if witness and in_short_list == witness.kind:
        return "in the short list: a dropped entry had pulled it in"
    return "NO"


def compare(opened: Workspace, container: Container, source: str, folder: Path) -> bool:
    dsc = fetch_dsc(opened, container, source, folder)
    _, audit = derive_source_package(opened, container, source, ())
    reference = build_without(opened, container, dsc, [])
    if reference is None:
        sys.exit(f"{source} does not build with every entry")

    def leaving_out(*names: str) -> str:
        return verdict(reference, build_without(opened, container, dsc, names))

    names = list(dict.fromkeys(entry.name for entry in relations_of(dsc)))
    dropped = sorted({*names} - {entry.name for entry in parse_relations(audit.control)})
    agreed = True
    for name in names:
        brute = leaving_out(name)
        if (answer := agreement(name, audit, brute, None)) == "NO" and dropped:
            answer = agreement(name, audit, brute, leaving_out(name, *dropped))
        agreed &= answer != "NO"
        print(f"| {dsc.stem} | {name} | {audited(name, audit)} | {brute} | {answer} |", flush=True)
    short = leaving_out(*dropped) if dropped else "same"
    answer = "yes" if short == "same" else "NO"
    print(f"| {dsc.stem} | all {len(dropped)} dropped | same | {short} | {answer} |", flush=True)
    return agreed and short == "same"


def main(sources: Collection[str]) -> int:
    container = load_container(CatalogFiles(Path.cwd()), "debian-trixie")
    print("| source | without | audit | brute force | agree |\n" + "| --- " * 5 + "|")
    with workspace(Settings()) as opened, tempfile.TemporaryDirectory() as scratch:
        agreed = [compare(opened, container, name, Path(scratch, name)) for name in sources]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or SOURCES))

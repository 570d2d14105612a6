"""A project as a Debian source tree with marked entries, and its audit against plain builds."""

import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from debian.deb822 import PkgRelation

from benchmarks.differential.builds import Oracle, Subject
from benchmarks.differential.project import Project

MARKS = ("", "[amd64]", "[linux-any]", "[amd64 arm64]", "[!hurd-any]", "<!nocheck>", "(>= 0.1)")
# No build here has these, so nothing can show that they are needless.
_FOREIGN = {"ed": "[arm64]", "less": "<cross>"}
_CONTROL = """\
Source: demo
Maintainer: Demo <demo@example.org>
Section: misc
Priority: optional
Rules-Requires-Root: no
Build-Depends: {}

Package: demo
Architecture: any
Description: a generated project
"""
_CHANGELOG = """\
demo (1) unstable; urgency=low

  * Generated.

 -- Demo <demo@example.org>  Tue, 14 Nov 2023 22:13:20 +0000
"""
_RULES = """\
#!/usr/bin/make -f
clean build build-arch build-indep binary-indep:
binary binary-arch:
\tmkdir -p debian/tmp/DEBIAN
\tDESTDIR=$(CURDIR)/debian/tmp sh -e debian/steps
\tcp debian/binary-control debian/tmp/DEBIAN/control
\techo demo_1_amd64.deb misc optional > debian/files
\tdpkg-deb --root-owner-group -b debian/tmp ../demo_1_amd64.deb
"""
_BINARY = "Package: demo\nVersion: 1\nArchitecture: amd64\nMaintainer: Demo\nDescription: demo\n"


def audit_objections(project: Project, subject: Subject, oracle: Oracle) -> Iterator[str]:
    marks = {**project.marks, **_FOREIGN}
    declared = ", ".join(f"{name} {mark}".strip() for name, mark in sorted(marks.items()))
    audit = subject.audit(_source_tree(project, declared, subject.folder))
    advised = ", ".join(audit.recommended.values())

    def output_with(entries: Collection[str]) -> object:
        return oracle.build(replace(project, entries=frozenset(entries))).output

    for profiles in ((), ("nocheck",)):
        before, after = (_active(field, "amd64", profiles) for field in (declared, advised))
        if output_with(after) not in (output_with(project.entries), output_with(before)):
            yield f"'{advised}' in place of '{declared}' changes the build under {profiles}"
    kept = _active(advised, "amd64", ())
    for entry in audit.derivation.witnesses:
        if output_with(set(audit.derivation.build_depends) & kept - {entry}) == output_with(kept):
            yield f"{entry} is not needed, but has a witness"
    # An entry that names no architecture is judged by this one alone.
    foreign = {name for name, mark in marks.items() if "arm64" in mark or "cross" in mark}
    if lost := foreign - _active(advised, "arm64", ("cross",)):
        yield f"'{advised}' in place of '{declared}' takes {sorted(lost)} from other builds"


def _active(field: str, architecture: str, profiles: Collection[str]) -> set[str]:
    """The packages that a build gets, by python-debian's reading of the field."""

    def applies(relation: dict) -> bool:
        terms = relation["arch"] or ()
        matches = any(each.arch in (architecture, "linux-any") for each in terms)
        return (not terms or matches == terms[0].enabled) and any(
            all((each.profile in profiles) == each.enabled for each in group)
            for group in relation["restrictions"] or [()]
        )

    relations = PkgRelation.parse_relations(field) if field else ()
    return {first["name"] for first, *_ in relations if applies(first)}


def _source_tree(project: Project, declared: str, folder: Path) -> Path:
    variables = [f"export {name}={shlex.quote(value)}" for name, value in project.env.items()]
    packaging = {
        "debian/control": _CONTROL.format(declared),
        "debian/binary-control": _BINARY,
        "debian/changelog": _CHANGELOG,
        "debian/rules": _RULES,
        "debian/steps": "\n".join([*variables, *project.steps, ""]),
        "debian/source/format": "3.0 (native)\n",
    }
    replace(project, files={**project.files, **packaging}).write(folder)
    return folder / "source"

"""A run of dpkg-buildpackage, as audits and rebuilds both make it."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from rocstack.debian.packaging_files import CONTROL
from rocstack.debian.targets import DSC_NAME, SourcePackage
from rocstack.model.audit import BuildKind
from rocstack.model.recipe import BUILD_DIR, SOURCE_DIR, Recipe, shell_step
from rocstack.model.requirements import Requirements
from rocstack.model.stack import LocalSource
from rocstack.util.errors import InputError

# sbuild's own, since the path reaches debug information.
PARENT = f"{BUILD_DIR}/reproducible-path"
# Policy 4.9 lets no build write to HOME, and sbuild sets it to this folder, which does not exist.
NO_HOME = "/sbuild-nonexistent"
# Policy wants these profiles to come with the same word in DEB_BUILD_OPTIONS.
OPTION_PROFILES = ("nocheck", "nodoc")
# rocstack's own variables would steer the package's makefiles.
_BUILD = """\
export DEB_BUILD_OPTIONS="parallel=$JOBS${DEB_BUILD_OPTIONS:+ $DEB_BUILD_OPTIONS}"
unset CMAKE_BUILD_PARALLEL_LEVEL CTEST_PARALLEL_LEVEL DESTDIR JOBS PREFIX SOURCE_DATE_EPOCH TZ
exec dpkg-buildpackage --no-check-builddeps --no-sign"""


@dataclass(frozen=True)
class SourceBuild:
    """One kind of build of a source package. Subclasses say what is kept of it."""

    source: SourcePackage
    kind: BuildKind = field(default_factory=BuildKind)
    env: Mapping[str, str] = field(default_factory=dict)
    # A unified diff, applied to the unpacked tree.
    patch: str = ""
    requirements: Requirements = field(default_factory=Requirements)

    @property
    def name(self) -> str:
        return self.source.dsc.name

    @property
    def version(self) -> str:
        return self.source.dsc.version

    @property
    def tree(self) -> str:
        """Where the source is unpacked in the root."""
        return f"{PARENT}/{self.name}-{self.source.dsc.upstream_version}"

    def requiring(self, requirements: Requirements) -> Self:
        return replace(self, requirements=requirements)

    def unpacking(self, parent: str) -> str:
        """The commands that unpack the source into this new folder, and enter its tree."""
        unpack = "cp -a ." if self.source.is_unpacked else f"dpkg-source --no-check -x {DSC_NAME}"
        tree = self.tree.replace(PARENT, parent)
        return f"mkdir {parent}\ncd {SOURCE_DIR}\n{unpack} {tree}\ncd {tree}"

    def recipe_with(self, *, before: str = "", options: str = "", after: str) -> Recipe:
        """`before` and `after` are commands, run in the tree; `options` are dpkg-buildpackage's."""
        prepare = [self.unpacking(PARENT)]
        if self.patch:
            # patch refuses a link, which sed turns into a file.
            prepare.append(f"test ! -L {CONTROL} || sed -i '' {CONTROL}")
            patch = "patch --binary --no-backup-if-mismatch -p1"
            prepare.append(f"printf %s {shlex.quote(self.patch)} | {patch}")
        build = f"cd {self.tree}\n{_BUILD} --build={self.kind.type} {options}"
        steps = (
            shell_step("unpack", "\n".join([*prepare, before])),
            shell_step("dpkg-buildpackage", build),
            shell_step("collect", f"cd {self.tree}\n{after}"),
        )
        return Recipe(LocalSource(self.source.folder), steps, self._variables())

    def _variables(self) -> dict[str, str]:
        profiles = self.kind.profiles
        options = self.env.get("DEB_BUILD_OPTIONS", "").split()
        options += [name for name in profiles if name in OPTION_PROFILES and name not in options]
        words = {"DEB_BUILD_PROFILES": profiles, "DEB_BUILD_OPTIONS": options}
        lists = {name: " ".join(each) for name, each in words.items() if each}
        return {"FAKEROOTDONTTRYCHOWN": "1", "HOME": NO_HOME, **self.env, **lists}


def parse_variables(texts: Iterable[str]) -> dict[str, str]:
    """The values of --env."""
    variables = {}
    for text in texts:
        if not (match := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", text, re.ASCII)):
            raise InputError(f"--env cannot be {text!r}", kind="usage", hint="write NAME=VALUE")
        if match[1] == "DEB_BUILD_PROFILES":
            hint = "audit takes --profile, and rebuild --profiles"
            raise InputError("--env cannot set the profiles", kind="usage", hint=hint)
        variables[match[1]] = match[2]
    return variables

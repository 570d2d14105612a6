"""debian/rules for a component: the recipe's commands, in debhelper's terms."""

import re
import shlex
from collections.abc import Callable, Collection, Sequence

from rocstack.model import recipe as layout
from rocstack.model.parts import MULTIARCH
from rocstack.model.recipe import Recipe, Step
from rocstack.model.stack import CMake, Component
from rocstack.util.errors import InputError

_LAYOUT = re.compile(
    rf"(?<![\w./])(?:{layout.EXTRA_SOURCES_DIR}/[\w+.-]+|{layout.SOURCE_DIR}"
    rf"|{layout.OBJECT_DIR}|{layout.DESTDIR})(?![\w.-])"
)
_PLACES = {layout.SOURCE_DIR: "", layout.OBJECT_DIR: "/obj-build", layout.DESTDIR: "/debian/tmp"}


def extra_source_folder(name: str) -> str:
    """Where dpkg-source unpacks an extra source. It allows few letters there."""
    return "extra-" + re.sub(r"[^a-z0-9-]", "-", name)


def rules_files(component: Component, recipe: Recipe, installed: Collection[str]) -> dict[str, str]:
    """`rules`, and the scripts that it calls. `installed` is what our own build installed."""
    files: dict[str, str] = {}
    lines = ["#!/usr/bin/make -f", ""]
    for name, value in sorted(recipe.env.items()):
        if component.steps or name != "PREFIX":
            lines.append(f"export {name} = " + _for_make(value, component).replace("#", "\\#"))
    if component.steps or component.test:
        lines += [
            "export DESTDIR = $(CURDIR)/debian/tmp" if component.steps else "",
            "export JOBS = $(or $(patsubst parallel=%,%,"
            "$(filter parallel=%,$(DEB_BUILD_OPTIONS))),1)",
        ]
    if component.gpu:
        lines += _gpu_flags(component)
    steps = recipe.steps[len(component.patches) :]
    if component.cmake:
        lines += _cmake_rules(component, steps[0].argv, installed)
    else:
        files["build-steps"] = _script(steps)
        lines += ["", "%:", "\tdh $@", "", "# The steps both build and install."]
        lines += ["override_dh_autoreconf override_dh_auto_clean:"]
        lines += ["override_dh_auto_configure override_dh_auto_build:", ""]
        lines += ["override_dh_auto_install:", "\tmkdir -p $(DESTDIR)", "\tsh debian/build-steps"]
    if component.test:
        files["test-steps"] = _script(recipe.tests)
        # A manifest's tests come after the installation, so what they build is not packaged.
        lines += ["", "override_dh_auto_test:", "", "execute_after_dh_auto_install:"]
        lines += [
            "ifeq (,$(filter nocheck,$(DEB_BUILD_OPTIONS)))",
            "\tsh debian/test-steps",
            "endif",
        ]
    else:
        lines += ["", "# The manifest names no tests that run without a GPU."]
        lines += ["override_dh_auto_test:"]
    if component.gpu:
        lines += ["", "# dwz cannot read Clang's debug information.", "override_dh_dwz:"]
    return files | {"rules": re.sub(r"\n{3,}", "\n\n", "\n".join(lines)) + "\n"}


def _gpu_flags(component: Component) -> list[str]:
    lines = ["", "# These are for the CPU, and Clang rejects them or crashes on them for a GPU."]
    options = "export DEB_BUILD_MAINT_OPTIONS = optimize=-lto hardening=-branch"
    if not component.cmake:
        # Steps may give the flags to any compiler.
        return [*lines, f"{options},-stackprotector"]
    lines.append(options)
    if re.search("hipcc|clang", component.cmake.options.get("CMAKE_CXX_COMPILER", "")):
        lines.append("export DEB_CXXFLAGS_MAINT_STRIP = -fstack-protector-strong")
        lines.append("export DEB_CXXFLAGS_MAINT_APPEND = -Xarch_host -fstack-protector-strong")
    return lines


def _cmake_rules(
    component: Component, configure: Sequence[str], installed: Collection[str]
) -> list[str]:
    assert component.cmake
    generator, source_dir = component.cmake.generator, component.cmake.source_dir
    flags = [f"--buildsystem={'cmake+ninja' if generator == 'Ninja' else 'cmake'}"]
    flags.append(f"--builddirectory={_PLACES[layout.OBJECT_DIR].lstrip('/')}")
    if source_dir != ".":
        flags.append(f"--sourcedirectory={source_dir}")
    # debhelper sets these folders, which would move files away from where the lists expect them.
    unset = []
    if not any(re.match(f"usr/lib/{MULTIARCH}/", path) for path in installed):
        unset.append("-UCMAKE_INSTALL_LIBDIR")
    if "usr/etc" in installed:
        unset.append("-UCMAKE_INSTALL_SYSCONFDIR")
    options = [word for word in configure if word.startswith("-D")]
    # With debhelper's build type, dpkg-buildflags decides. A manifest's own choice has a reason.
    debhelpers = ("-DCMAKE_INSTALL_PREFIX=/usr", f"-DCMAKE_BUILD_TYPE={CMake.build_type}")
    options = [word for word in options if word not in debhelpers]

    def words(texts: Sequence[str]) -> list[str]:
        return [_for_make(shlex.quote(text), component) for text in texts]

    return [
        *("", "%:", f"\tdh $@ {' '.join(words(flags))}", ""),
        "override_dh_auto_configure:",
        " \\\n\t\t".join(["\tdh_auto_configure --", *words([*unset, *options])]),
        *("", "override_dh_auto_install:", "\tdh_auto_install --destdir=debian/tmp"),
    ]


def _script(steps: Sequence[Step]) -> str:
    lines = ["set -e", 'top="$PWD"']
    for step in steps:
        quoted = "'" + step.argv[-1].replace("'", "'\\''") + "'"
        lines.append("sh -ec " + _relocated(quoted, lambda inner: f"'\"$top\"'{inner}"))
    return "\n".join(lines) + "\n"


def _for_make(text: str, component: Component) -> str:
    if re.search(r"[\n\r]|\\(#|$)", text):
        raise InputError(
            f"a makefile cannot hold the value {text[:60]!r}",
            hint="keep options and variables on one line, with no backslash at its end",
            location=component.location,
        )
    return _relocated(text.replace("$", "$$"), lambda inner: f"$(CURDIR){inner}")


def _relocated(text: str, under_top: Callable[[str], str]) -> str:
    """With the folders of our build roots replaced by those of a Debian build."""

    def place(match: re.Match[str]) -> str:
        extra = "/" + extra_source_folder(match[0].rpartition("/")[2])
        return under_top(_PLACES.get(match[0], extra))

    return _LAYOUT.sub(place, text)

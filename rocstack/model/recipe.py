"""From a component to the commands and the environment that build it."""

from collections.abc import Mapping
from dataclasses import dataclass

from rocstack.model.stack import Component, Stack

BUILD_DIR = "/build"
SOURCE_DIR = "/build/src"
EXTRA_SOURCES_DIR = "/build/sources"
WHEELS_DIR = "/build/wheels"
OBJECT_DIR = "/build/obj"
DESTDIR = "/build/destdir"
PATCHES_DIR = "/.rocstack/patches"

_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Step:
    name: str
    argv: tuple[str, ...]
    cwd: str = SOURCE_DIR
    # Only the install step of a CMake build sees DESTDIR: inner projects would install there too.
    installs: bool = False


@dataclass(frozen=True)
class Recipe:
    """The job count is no part of it, since it must not change the result."""

    steps: tuple[Step, ...]
    tests: tuple[Step, ...]
    env: Mapping[str, str]


def recipe_for(component: Component, stack: Stack) -> Recipe:
    targets = ";".join(stack.gpu) if component.gpu else ""

    def expand(value: str) -> str:
        return expand_placeholders(value, stack.prefix, targets)

    env = {"PREFIX": stack.prefix}
    if stack.prefix != "/usr":
        env["PATH"] = f"{stack.prefix}/bin:{_SYSTEM_PATH}"
        env["CMAKE_PREFIX_PATH"] = stack.prefix
        env["PKG_CONFIG_PATH"] = f"{stack.prefix}/lib/pkgconfig:{stack.prefix}/share/pkgconfig"
        env["LD_LIBRARY_PATH"] = f"{stack.prefix}/lib"
    if component.gpu:
        env["GPU_TARGETS"] = targets
    if component.wheels:
        env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": WHEELS_DIR}
    for name, value in {**stack.build_env, **component.env}.items():
        extends = name == "CMAKE_PREFIX_PATH" and name in env
        env[name] = f"{env[name]}:{expand(value)}" if extends else expand(value)
    steps = [patch_step(number, patch.name) for number, patch in enumerate(component.patches)]
    tests = [_shell_step("test", command) for command in component.test]
    if cmake := component.cmake:
        options = {"CMAKE_INSTALL_PREFIX": stack.prefix, "CMAKE_BUILD_TYPE": cmake.build_type}
        if component.gpu and component.gpu.option:
            options[component.gpu.option] = targets
        options |= {name: expand(value) for name, value in cmake.options.items()}
        configure = (
            *(
                "cmake",
                "-S",
                f"{SOURCE_DIR}/{cmake.source_dir}".removesuffix("/."),
                "-B",
                OBJECT_DIR,
            ),
            *(("-G", cmake.generator) if cmake.generator else ()),
            *(f"-D{name}={value}" for name, value in sorted(options.items())),
        )
        steps += [
            Step("configure", configure, BUILD_DIR),
            Step("build", ("cmake", "--build", OBJECT_DIR), BUILD_DIR),
            Step("install", ("cmake", "--install", OBJECT_DIR), BUILD_DIR, installs=True),
        ]
        tests = tests or [Step("test", ("ctest", "--output-on-failure"), OBJECT_DIR)]
    else:
        steps += [_shell_step(f"step {n}", text) for n, text in enumerate(component.steps, 1)]
    return Recipe(tuple(steps), tuple(tests), env)


def expand_placeholders(value: str, prefix: str, targets: str = "") -> str:
    return value.replace("${PREFIX}", prefix).replace("${GPU_TARGETS}", targets)


def patch_step(number: int, name: str) -> Step:
    options = ("--strip=1", "--forward", "--batch", "--no-backup-if-mismatch", "--reject-file=-")
    return Step(f"patch {name}", ("patch", *options, f"--input={PATCHES_DIR}/{number}"))


def parallelism_env(jobs: int) -> dict[str, str]:
    return dict.fromkeys(("JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "CTEST_PARALLEL_LEVEL"), str(jobs))


def _shell_step(name: str, command: str) -> Step:
    return Step(name, ("sh", "-ec", command), installs=True)

"""From a component to the commands and the environment that build it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rocstack.model.folder import with_search_paths
from rocstack.model.stack import CMake, Component, GpuSupport, Source, Stack, Wheel

BUILD_DIR = "/build"
SOURCE_DIR = "/build/src"
EXTRA_SOURCES_DIR = "/build/sources"
WHEELS_DIR = "/build/wheels"
OBJECT_DIR = "/build/obj"
DESTDIR = "/build/destdir"
PATCHES_DIR = "/.rocstack/patches"
# In CMake options and variables this stands for the job count, which only the run knows.
JOBS = "${JOBS}"
# The variables that list folders, so that each component can add its own.
PATH_LISTS = (
    *("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH"),
    *("PYTHONPATH", "MANPATH"),
)

_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Step:
    """One command of a build."""

    name: str
    argv: tuple[str, ...]
    cwd: str = SOURCE_DIR
    # Only the install step of a CMake build sees DESTDIR: inner projects would install there too.
    installs: bool = False
    # It keeps one core busy, and leaves the rest to other builds.
    serial: bool = False


@dataclass(frozen=True)
class Recipe:
    """The sources, commands and variables of a build: all but the root in which it runs."""

    source: Source
    steps: tuple[Step, ...]
    env: Mapping[str, str]
    tests: tuple[Step, ...] = ()
    extra_sources: Mapping[str, Source] = field(default_factory=dict)
    patches: tuple[Path, ...] = ()
    wheels: tuple[Wheel, ...] = ()
    # Patterns, under BUILD_DIR, of files to keep beside the installed tree. They are not compared.
    artifacts: tuple[str, ...] = ()
    # Programs whose descendants a trace tells apart, with a label for each.
    phases: Mapping[str, str] = field(default_factory=dict)
    # How many steps must be done before an interrupted build can go on. None if it never can.
    resume_after: int | None = None
    memory_per_job: int | None = None
    timeout: float | None = None
    # As in a `Component`.
    placed: Mapping[str, str] = field(default_factory=dict)
    git_describe: str | None = None
    pure_generators: tuple[str, ...] = ()

    @property
    def additions(self) -> dict[str, object]:
        """What the source folder gets beyond the source, for keys. Most recipes have none."""
        both = {"folder of extra source": dict(self.placed), "git describe": self.git_describe}
        return {name: value for name, value in both.items() if value}

    def inputs(
        self, identity: Callable[[Source], str], digest: Callable[[Path], str]
    ) -> dict[str, object]:
        """All of it that decides the output, for keys. The job count must not, and is left out."""
        steps = {f"{number} ({step.name})": step for number, step in enumerate(self.steps, 1)}
        return {
            "source": identity(self.source),
            "extra source": {name: identity(each) for name, each in self.extra_sources.items()},
            "patches": [digest(patch) for patch in self.patches],
            "wheels": sorted(wheel.sha256 for wheel in self.wheels),
            "step": {title: list(step.argv) for title, step in steps.items()},
            "folder": {title: step.cwd for title, step in steps.items()},
            "with DESTDIR": [title for title, step in steps.items() if step.installs],
            "variable": dict(self.env),
            "artifacts": list(self.artifacts),
            **self.additions,
            **({"pure generators": sorted(self.pure_generators)} if self.pure_generators else {}),
        }


def recipe_for(component: Component, stack: Stack) -> Recipe:
    patching = [patch_step(number, patch.name) for number, patch in enumerate(component.patches)]
    building = build_steps(stack, component.cmake, component.steps, component.gpu)
    tests = [shell_step("test", command) for command in component.test]
    if component.cmake and not tests:
        tests = [Step("test", ("ctest", "--output-on-failure"), OBJECT_DIR)]
    tests[:0] = [shell_step("test", command) for command in component.test_build]
    for_wheels = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": WHEELS_DIR} if component.wheels else {}
    return Recipe(
        component.source,
        (*patching, *building),
        for_wheels | build_env(stack, component.env, component.gpu),
        tuple(tests),
        component.extra_sources,
        component.patches,
        component.wheels,
        # Patches and configure must not be left half-done.
        resume_after=len(patching) + bool(component.cmake) if component.resume else None,
        memory_per_job=component.memory_per_job,
        timeout=component.timeout,
        placed=component.placed,
        git_describe=component.git_describe,
        pure_generators=component.pure_generators,
    )


def build_env(stack: Stack, own: Mapping[str, str], gpu: GpuSupport | None) -> dict[str, str]:
    """The variables of a build: those for the prefix and the targets, the graph's, and `own`."""
    env = {"PREFIX": stack.prefix}
    if stack.prefix != "/usr":
        env["PATH"] = f"{stack.prefix}/bin:{_SYSTEM_PATH}"
        env["CMAKE_PREFIX_PATH"] = stack.prefix
        env["PKG_CONFIG_PATH"] = f"{stack.prefix}/lib/pkgconfig:{stack.prefix}/share/pkgconfig"
        env["LD_LIBRARY_PATH"] = f"{stack.prefix}/lib"
    if gpu:
        env["GPU_TARGETS"] = _targets(stack, gpu)
    for name, text in {**stack.build_env, **own}.items():
        value = expand_placeholders(text, stack.prefix, _targets(stack, gpu))
        env[name] = f"{env[name]}:{value}" if name == "CMAKE_PREFIX_PATH" and name in env else value
    return with_search_paths(env, stack.folders(), _SYSTEM_PATH)


def with_run_env(env: Mapping[str, str], stack: Stack, installed: Iterable[str]) -> dict[str, str]:
    """`env` in a root that holds these components. It wins over theirs, or adds to their paths."""
    merged = dict(env)
    for component in stack.installed_with(installed):
        for name, text in component.run_env.items():
            value = expand_placeholders(text, stack.prefix, _targets(stack, component.gpu))
            rest = merged.get(name, _SYSTEM_PATH if name == "PATH" else "")
            merged[name] = f"{value}:{rest}" if rest and name in PATH_LISTS else rest or value
    return merged


def standalone_recipe(component: Component, stack: Stack) -> Recipe:
    """With the variables of what it needs, for a build that rocstack does not run."""
    recipe = recipe_for(component, stack)
    return replace(recipe, env=with_run_env(recipe.env, stack, component.needs))


def build_steps(
    stack: Stack, cmake: CMake | None, commands: Sequence[str], gpu: GpuSupport | None
) -> list[Step]:
    """CMake's three steps, or else a step for each shell command."""
    if cmake is None:
        return [shell_step(f"step {number}", text) for number, text in enumerate(commands, 1)]
    targets = _targets(stack, gpu)
    options = {"CMAKE_INSTALL_PREFIX": stack.prefix, "CMAKE_BUILD_TYPE": cmake.build_type}
    if gpu and gpu.option:
        options[gpu.option] = targets
    for name, value in cmake.options.items():
        options[name] = expand_placeholders(value, stack.prefix, targets)
    configure = (
        *("cmake", "-S", f"{SOURCE_DIR}/{cmake.source_dir}".removesuffix("/."), "-B", OBJECT_DIR),
        *(("-G", cmake.generator) if cmake.generator else ()),
        *(f"-D{name}={value}" for name, value in sorted(options.items())),
    )
    return [
        Step("configure", configure, BUILD_DIR, serial=True),
        Step("build", ("cmake", "--build", OBJECT_DIR), BUILD_DIR),
        Step("install", ("cmake", "--install", OBJECT_DIR), BUILD_DIR, installs=True, serial=True),
    ]


def with_jobs(recipe: Recipe, jobs: int) -> Recipe:
    """The recipe with the job count in its CMake options and its variables."""

    def filled(text: str) -> str:
        return text.replace(JOBS, str(jobs))

    steps = [
        replace(step, argv=tuple(map(filled, step.argv))) if step.argv[0] == "cmake" else step
        for step in recipe.steps
    ]
    env = {name: filled(value) for name, value in recipe.env.items()}
    return replace(recipe, steps=tuple(steps), env=env)


def expand_placeholders(value: str, prefix: str, targets: str = "") -> str:
    value = value.replace("${GPU_TARGETS_COMMAS}", targets.replace(";", ","))
    return value.replace("${PREFIX}", prefix).replace("${GPU_TARGETS}", targets)


def patch_step(number: int, name: str) -> Step:
    options = ("--strip=1", "--forward", "--batch", "--no-backup-if-mismatch", "--reject-file=-")
    argv = ("patch", *options, f"--input={PATCHES_DIR}/{number}")
    return Step(f"patch {name}", argv, serial=True)


def shell_step(name: str, command: str) -> Step:
    return Step(name, ("sh", "-ec", command), installs=True)


def parallelism_env(jobs: int) -> dict[str, str]:
    return dict.fromkeys(("JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "CTEST_PARALLEL_LEVEL"), str(jobs))


def _targets(stack: Stack, gpu: GpuSupport | None) -> str:
    return ";".join(stack.targets(gpu))

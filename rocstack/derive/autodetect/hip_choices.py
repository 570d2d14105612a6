"""What a bare source that uses HIP has to be told: its compiler, and the GPU targets."""

import re
from collections.abc import Collection, Iterator, Sequence

from rocstack.derive.autodetect.cmake_outline import Command, Outline
from rocstack.derive.autodetect.cmake_syntax import references
from rocstack.derive.autodetect.hip_toolchain import HipToolchain
from rocstack.model.derivation import Choice

# HIP's own CMake package reads both. The second is the older name.
_STANDARD = ("GPU_TARGETS", "AMDGPU_TARGETS")
_OF_LANGUAGE = "CMAKE_HIP_ARCHITECTURES"
_ARCH_FLAG = r"--(?:offload-arch|amdgpu-target)="
_NAMES_TARGETS = re.compile(rf"hip::device|{_ARCH_FLAG}|GPU_TARGETS")
_DEVICE_CODE = re.compile(rf"{_NAMES_TARGETS.pattern}|hipcc|\.hip\b")
_TAKES_TARGETS = re.compile(rf"(?:{_ARCH_FLAG}|HIP_ARCHITECTURES |GPU_TARGETS ) ?\$\{{(\w+)\}}")
_MAKE_TARGETS = re.compile(rf"{_ARCH_FLAG}\$[({{](\w+)[)}}]")
_MAKE_PLACE = re.compile(r"^(\w+)\s*\?=.*/opt/rocm(?:/hip)?\)?\s*$", re.MULTILINE)
_COMMAS = "${GPU_TARGETS_COMMAS}"
_TARGETS = "it takes the GPU targets"


class HipProject:
    """How a CMake project uses HIP, if it does."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._language = [
            command
            for command in outline.named("project", "enable_language")
            if "HIP" in command.call.arguments[command.call.name == "project" :]
        ]
        self._package = [
            command
            for command in outline.named("find_package")
            if command.call.arguments[:1] in (("hip",), ("HIP",))
        ]
        self._text = "\n".join(c.call.text for c in outline.commands if c.call.name != "message")

    @property
    def may_use_hip(self) -> bool:
        return bool(self._language or self._package)

    @property
    def needs_hip(self) -> bool:
        required = [command for command in self._package if "REQUIRED" in command.call.arguments]
        return _any_certain([*self._language, *required])

    def choices(
        self, toolchain: HipToolchain, targets: Sequence[str], *, gcc_failed: bool
    ) -> Iterator[Choice]:
        """One that only calls HIP's runtime gets none, since any C++ compiler builds it."""
        uses_module = bool(self._outline.named("hip_add_library", "hip_add_executable"))
        has_kernels = bool(self._package and _DEVICE_CODE.search(self._text))
        by_hipcc = gcc_failed or (has_kernels and not uses_module and not self._has_language)
        if by_hipcc:
            yield _option("CMAKE_CXX_COMPILER", "hipcc", "it compiles HIP as C++")
        if self._language and (clang := toolchain.clang()):
            yield _option("CMAKE_HIP_COMPILER", clang, "CMake's HIP language needs hipcc's Clang")
        if uses_module:
            yield _option("CMAKE_MODULE_PATH", toolchain.cmake_folder(), "it needs FindHIP.cmake")
        if by_hipcc or uses_module or self._language:
            for name in self.target_variables():
                yield Choice(kind="targets", name=name, value=";".join(targets), reason=_TARGETS)
        if targets and (by_hipcc or uses_module) and not _NAMES_TARGETS.search(self._text):
            yield _hipcc_default()

    def target_variables(self) -> list[str]:
        """The cache variables that decide the GPU targets, the project's own first."""
        settable = self._settable()
        own = [name for name in self._feeding_targets() if name in settable]
        declared = [name for name in _STANDARD if name in settable]
        read = [name for name in _STANDARD if re.search(rf"\b{name}\b", self._text)]
        standard = (declared or read or _STANDARD)[:1] if self._package or declared else ()
        language = [_OF_LANGUAGE] if self._language else []
        rest = [*language, *standard] if self._has_language else [*standard, *language]
        return list(dict.fromkeys([*(name for name in own if name not in _STANDARD), *rest]))

    @property
    def _has_language(self) -> bool:
        return _any_certain(self._language) or not self._package

    def _settable(self) -> set[str]:
        """The variables whose value from the command line the project lets stand."""
        return {
            arguments[0]
            for command in self._outline.named("set", "option")
            if (arguments := command.call.arguments)
            and not {"FORCE", "INTERNAL"} & {*arguments}
            and ("CACHE" in arguments or _is_fallback(arguments[0], command.guards))
        }

    def _feeding_targets(self) -> list[str]:
        """The variables that end up in a compiler's target flag, also by way of a loop."""
        names = _TAKES_TARGETS.findall(self._text)
        for command in self._outline.named("foreach"):
            item, *lists = command.call.arguments or ("",)
            if item in names:
                names += [*references(" ".join(lists)), *lists]
        return names


def makefile_choices(
    text: str, toolchain: HipToolchain, targets: Sequence[str]
) -> Iterator[Choice]:
    """For a build file that calls hipcc itself."""
    if "hipcc" not in text:
        return
    # These must stay out of the environment: with ROCM_PATH, Debian's Clang misses its bitcode.
    flags = [f"--eval={name}={toolchain.prefix}" for name in _MAKE_PLACE.findall(text)]
    named = _MAKE_TARGETS.findall(text) if targets else []
    own = [name for name in named if re.search(rf"^{name}\s*[?:]?=", text, re.MULTILINE)]
    flags += [f"{name}={_COMMAS}" for name in own]
    if value := " ".join(dict.fromkeys(flags)):
        reason = _TARGETS if own else "it tells make where HIP is"
        yield Choice(kind="variable", name="MAKEFLAGS", value=value, reason=reason)
    if targets and not own:
        yield _hipcc_default()


def is_target_choice(choice: Choice) -> bool:
    return choice["kind"] == "targets" or _COMMAS in choice["value"]


def sets_targets(options: Collection[str], choices: Sequence[Choice]) -> bool:
    """Whether one of the user's own options names the targets."""
    own = [choice["name"] for choice in choices if choice["kind"] == "targets"]
    return any(name in options for name in (*_STANDARD, _OF_LANGUAGE, *own))


def _hipcc_default() -> Choice:
    reason = "hipcc reads it where a build names no GPU target"
    return Choice(kind="variable", name="HCC_AMDGPU_TARGET", value=_COMMAS, reason=reason)


def _option(name: str, value: str, reason: str) -> Choice:
    return Choice(kind="option", name=name, value=value, reason=reason)


def _any_certain(commands: Sequence[Command]) -> bool:
    return any(command.is_certain for command in commands)


def _is_fallback(name: str, guards: Sequence[str]) -> bool:
    return tuple(guards[:2]) == ("NOT", name) or tuple(guards[:3]) == ("NOT", "DEFINED", name)

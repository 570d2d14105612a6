"""GPU targets: what their names mean, and which code runs on which GPU."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rocstack.util.errors import BuildError, InputError, did_you_mean

_NONE, _XNACK, _BOTH = (), ("xnack",), ("sramecc", "xnack")

# The features that a target may set, and each processor's number in an ELF header's flags.
_PROCESSOR_TABLE: tuple[tuple[tuple[str, ...], str], ...] = (
    (_NONE, "600=20 601=21 602=3a 700=22 701=23 702=24 703=25 704=26 705=3b 802=29 803=2a 805=3c"),
    (_XNACK, "801=28 810=2b 900=2c 902=2d 904=2e 909=31 90c=32 9-generic=51"),
    (_BOTH, "906=2f 908=30 90a=3f 940=40 941=4b 942=4c 950=4f 9-4-generic=5f"),
    (_XNACK, "1010=33 1011=34 1012=35 1013=42 10-1-generic=52"),
    (_NONE, "1030=36 1031=37 1032=38 1033=39 1034=3e 1035=3d 1036=45 10-3-generic=53"),
    (_NONE, "1100=41 1101=46 1102=47 1103=44 1150=43 1151=4a 1152=55 1153=58 11-generic=54"),
    (_NONE, "1154=57 1170=5d 1171=5e 1172=5c 11-7-generic=62 1200=48 1201=4e 12-generic=59"),
    (_BOTH, "1250=49 1251=5a 12-5-generic=5b"),
    (_NONE, "1310=50 13-generic=63"),
)
_ROWS = [
    ("gfx" + name, int(number, 16), features)
    for features, row in _PROCESSOR_TABLE
    for name, number in (entry.split("=") for entry in row.split())
]
FEATURES = {name: features for name, _, features in _ROWS}
PROCESSOR_BY_NUMBER = {number: name for name, number, _ in _ROWS}


def _gfx(numbers: str) -> tuple[str, ...]:
    return tuple("gfx" + number for number in numbers.split())


GENERIC_MEMBERS = {
    "gfx9-generic": _gfx("900 902 904 906 909 90c"),
    "gfx9-4-generic": _gfx("940 941 942 950"),
    "gfx10-1-generic": _gfx("1010 1011 1012 1013"),
    "gfx10-3-generic": _gfx("1030 1031 1032 1033 1034 1035 1036"),
    "gfx11-generic": _gfx("1100 1101 1102 1103 1150 1151 1152 1153 1154"),
    "gfx11-7-generic": _gfx("1170 1171 1172"),
    "gfx12-generic": _gfx("1200 1201"),
    "gfx12-5-generic": _gfx("1250 1251"),
    "gfx13-generic": _gfx("1310"),
}
# GPUs, and the processors whose code they can execute although the loader refuses it.
_SAME_INSTRUCTIONS = (
    (_gfx("900 902 909 90c"), _gfx("900 902 909 90c")),
    (_gfx("1011 1012 1013"), _gfx("1010")),
    (GENERIC_MEMBERS["gfx10-3-generic"], GENERIC_MEMBERS["gfx10-3-generic"]),
)
SPIRV = "amdgcnspirv"
# TheRock's families: by their stem, the members that are cards, integrated, and for data centres.
_FAMILIES = {
    "gfx900": ("900", "", ""),
    "gfx90c": ("", "90c", ""),
    "gfx906": ("906", "", ""),
    "gfx908": ("", "", "908"),
    "gfx90a": ("", "", "90a"),
    "gfx94x": ("", "", "942"),
    "gfx950": ("", "", "950"),
    "gfx101x": ("1010 1011 1012", "", ""),
    "gfx103x": ("1030 1031 1032 1034", "1033 1035 1036", ""),
    "gfx110x": ("1100 1101 1102", "1103", ""),
    "gfx115x": ("", "1150 1151 1152 1153", ""),
    "gfx120x": ("1200 1201", "", ""),
    "gfx125x": ("", "", "1250"),
}
_KINDS = ("dgpu", "igpu", "dcgpu")
FAMILIES = {
    f"{stem}-{kind}": _gfx(members)
    for stem, row in _FAMILIES.items()
    for kind, members in (("all", " ".join(row)), *zip(_KINDS, row, strict=True))
    if members
} | {
    f"{kind}-all": _gfx(" ".join(row[column] for row in _FAMILIES.values()))
    for column, kind in enumerate(_KINDS)
}

_AUTOMATIC = ("native", "auto", "all", "all-major", "default")
_NVIDIA = re.compile(r"(?:sm_|compute_)?((?:[3-9]|1[0-9])[0-9][af]?)(?:-real|-virtual)?")
_EXAMPLE = "such as gfx942, gfx90a:xnack+ or sm_90"


@dataclass(frozen=True, order=True)
class Target:
    """A processor, and the features that are set on or off. One left out can be either."""

    processor: str
    features: tuple[tuple[str, bool], ...] = ()

    def __str__(self) -> str:
        return self.processor + "".join(f":{name}{'-+'[on]}" for name, on in self.features)

    @property
    def is_amd(self) -> bool:
        return self.processor.startswith("gfx")

    def covers(self, gpu: "Target") -> bool:
        """Whether code for this target suits the GPU's processor, features aside."""
        members = GENERIC_MEMBERS.get(self.processor, ())
        return self.processor in (gpu.processor, SPIRV) or gpu.processor in members

    def clashes(self, gpu: "Target") -> list[str]:
        """The features that this target and the GPU set in opposite ways."""
        return [name for name, on in self.features if (name, not on) in gpu.features]

    def runs_on(self, gpu: "Target") -> bool:
        return self.covers(gpu) and not self.clashes(gpu)

    def modes(self) -> list["Target"]:
        """This GPU with each of its open features set, in every way."""
        given = dict(self.features)
        choices = [
            [(name, on) for on in (False, True) if given.get(name, on) == on]
            for name in FEATURES.get(self.processor, given)
        ]
        return [Target(self.processor, features) for features in itertools.product(*choices)]

    def stand_ins(self) -> list["Target"]:
        """What this GPU can safely pose as, by way of HSA_OVERRIDE_GFX_VERSION."""
        return [
            Target(other, self.features)
            for gpus, others in _SAME_INSTRUCTIONS
            for other in others
            if self.processor in gpus and other != self.processor
        ]

    @property
    def version(self) -> str:
        """As HSA_OVERRIDE_GFX_VERSION takes it: gfx90c is 9.0.12."""
        digits = self.processor.removeprefix("gfx")
        return f"{digits[:-2]}.{int(digits[-2], 16)}.{int(digits[-1], 16)}"


def recorded_target(text: str) -> Target:
    """A target as a compiler recorded it. Its processor may be newer than the table above."""
    processor, *settings = text.split(":")
    features = {setting[:-1]: setting.endswith("+") for setting in settings}
    return Target(processor, tuple(sorted(features.items())))


def parse_target(text: str) -> Target:
    """A target as a user writes it."""
    word = text.strip().lower().removeprefix("amdgcn-amd-amdhsa--")
    if nvidia := _NVIDIA.fullmatch(word):
        return Target("sm_" + nvidia[1])
    processor, *settings = word.split(":")
    if processor in _AUTOMATIC:
        raise _refusal(
            f"'{processor}' leaves the choice of GPU to the machine or the compiler",
            f"name each target, {_EXAMPLE}",
        )
    if processor not in FEATURES and word != SPIRV:
        raise _refusal(f"{text!r} is not a known GPU target", _nearest(processor))
    features: dict[str, bool] = {}
    for setting in settings:
        name = setting[:-1]
        if name not in _BOTH or setting[-1] not in "+-" or name in features:
            raise _refusal(
                f"{text!r} is not a well-formed GPU target",
                "after the processor, write :sramecc and :xnack at most once each, with + or -",
            )
        if name not in FEATURES[processor]:
            raise _refusal(f"{processor} has no feature '{name}'", f"leave out ':{setting}'")
        features[name] = setting[-1] == "+"
    return Target(processor, tuple(sorted(features.items())))


def check_targets(component: str, targets: Sequence[str], supported: Sequence[str]) -> None:
    """Refuse, before a build, targets that it could not use. An empty `supported` allows any."""
    try:
        if not targets:
            raise _refusal("no GPU target is given", f"pass --gpu with targets {_EXAMPLE}")
        # A manifest may vouch for a processor that is newer than the table above.
        vouched = {entry for entry in supported if re.fullmatch("gfx[0-9a-f]{3,4}", entry)}
        for target in (parse_target(text) for text in targets if text not in vouched):
            if supported and not any(_allows(entry, target) for entry in supported):
                raise _refusal(f"{target} is not supported", "choose from " + ", ".join(supported))
    except InputError as error:
        raise BuildError(f"{component}: {error}", kind=error.kind, hint=error.hint) from None


def supported_among(targets: Sequence[str], supported: Sequence[str]) -> tuple[str, ...]:
    """What is no target at all stays, so that `check_targets` can say what is wrong with it."""

    def stays(text: str) -> bool:
        try:
            return any(_allows(entry, parse_target(text)) for entry in supported)
        except InputError:
            return True

    return tuple(filter(stays, targets) if supported else targets)


def _allows(entry: str, target: Target) -> bool:
    allowed = parse_target(entry) if _NVIDIA.fullmatch(entry) else recorded_target(entry)
    return allowed.processor == target.processor and not allowed.clashes(target)


def _nearest(processor: str) -> str:
    if processor.startswith(("sm", "compute")):
        return "write an NVIDIA target like sm_90 or 90"
    hint = did_you_mean("gfx" + processor.removeprefix("gfx"), [*FEATURES, *FAMILIES])
    return hint if hint.startswith("did") else f"name a target {_EXAMPLE}; rocminfo prints yours"


def _refusal(message: str, hint: str) -> InputError:
    return InputError(message, kind="gpu-target", hint=hint)

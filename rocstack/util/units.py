"""Sizes and durations as people write and read them."""

import re

from rocstack.util.errors import InputError

_SIZE_UNITS = "KMGT"
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def parse_size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([KMGT])(?:I?B)?", text.strip().upper())
    if not match:
        raise InputError(f"{text!r} is not a size", hint="write it like 512M or 2G")
    return int(float(match[1]) * 1024 ** (_SIZE_UNITS.index(match[2]) + 1))


def parse_limit(text: str) -> int | None:
    return None if text.strip().lower() == "none" else parse_size(text)


def parse_duration(text: str) -> float:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([smhd]?)", text.strip().lower())
    if not match:
        raise InputError(f"{text!r} is not a duration", hint="write it like 90s, 20m or 2h")
    return float(match[1]) * _SECONDS[match[2]]


def format_size(size: float) -> str:
    for power, unit in reversed(list(enumerate(_SIZE_UNITS, 1))):
        if size >= 1024**power:
            return f"{size / 1024**power:.1f} {unit}iB"
    return f"{size:.0f} B"


def format_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"

"""What a build's log says about its tests, in the words of the common harnesses."""

import re
from collections.abc import Iterable

_PASSED = re.compile(
    r"^# PASS: +(\d+)"  # Automake
    r"|^Ok: +(\d+)"  # Meson
    r"|^Files=\d+, Tests=(\d+)"  # Test::Harness
    r"|^Ran (\d+) tests? in "  # unittest, which counts the skipped ones too
    r"|^(?:=+ )?(\d+) passed\b"  # pytest
    r"|^(?:\d+: )?\[  PASSED  \] (\d+) test"  # GoogleTest
)
_ONE_PASSED = re.compile(
    r"^ *\d+/\d+ Test +#\d+: .* Passed "  # CTest
    r"|^ok \d+\b(?!.*# (?i:skip))"  # TAP
)
_UNITTEST_SKIPPED = re.compile(r"^OK \(.*skipped=(\d+)")
_SKIP = re.compile(r"\bskip(ped|ping)?\b(?!: +0\b)(?<!\b0 skipped)", re.IGNORECASE)


def passed_tests(lines: Iterable[str]) -> int:
    """Harnesses may nest, so the number only serves to compare two builds of one source."""
    passed = 0
    for line in lines:
        if match := _PASSED.match(line):
            passed += int(match[match.lastindex or 0])
        elif match := _UNITTEST_SKIPPED.match(line):
            passed -= int(match[1])
        elif _ONE_PASSED.match(line):
            passed += 1
    return passed


def skip_notices(lines: Iterable[str]) -> list[str]:
    return [line.strip() for line in lines if _SKIP.search(line)]

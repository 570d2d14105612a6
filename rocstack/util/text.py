"""Text from outside, made safe to show."""

import re

_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: str) -> str:
    """Text from a log or a manifest, unable to drive the terminal."""
    return _CONTROL.sub("", text)

"""Cache keys: the hash of canonical JSON, and the reasons why two keys differ."""

import hashlib
import json
from collections.abc import Iterator, Mapping

# The version of the method, which is in the key of every base, build, reference and verdict.
# Raise it when the same inputs would now give, or prove, something else.
METHOD = 3


def canonical_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def key_of(inputs: object) -> str:
    return hashlib.sha256(canonical_json(inputs).encode()).hexdigest()[:32]


def differences(old: object, new: object, path: str = "") -> Iterator[str]:
    """One line for each input that is not the same in `old` and `new`."""
    if old == new:
        return
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for name in sorted({*old, *new}):
            inner = f"{path} {name}".strip()
            if name not in old:
                yield f"{inner}: added"
            elif name not in new:
                yield f"{inner}: removed"
            else:
                yield from differences(old[name], new[name], inner)
    elif isinstance(old, list) and isinstance(new, list):
        gone = " ".join(_brief(item) for item in old if item not in new)
        come = " ".join(_brief(item) for item in new if item not in old)
        yield (
            f"{path}: {gone or 'nothing'} -> {come or 'nothing'}"
            if gone or come
            else (f"{path}: reordered")
        )
    else:
        yield f"{path}: {_brief(old)} -> {_brief(new)}"


def _brief(value: object) -> str:
    text = value if isinstance(value, str) else canonical_json(value)
    is_digest = len(text) == 64 and not text.strip("0123456789abcdef")
    return text[:12] if is_digest else text

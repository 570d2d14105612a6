"""CMake's language, as far as it can be understood without running it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

# None stands for what only a run can tell.
Truth = bool | None
Values = Mapping[str, str | None]

_TOKEN = re.compile(
    r"#?\[(=*)\[.*?(?:\]\1\]|\Z)|#[^\n]*|\"(?:[^\"\\]|\\.)*\"?|[()]|(?:[^\s()#\"\\]|\\.)+",
    re.DOTALL,
)
_REFERENCE = re.compile(r"\$\{([^${}]*)\}")
_FALSE = re.compile(r"|0|OFF|NO|FALSE|N|IGNORE|(?:.*-)?NOTFOUND", re.IGNORECASE)
_TRUE = re.compile(r"ON|YES|TRUE|Y|[1-9]\d*", re.IGNORECASE)


@dataclass(frozen=True)
class Call:
    """One command, with its arguments unquoted but not expanded. `name` is in lower case."""

    name: str
    arguments: tuple[str, ...]
    lines: range

    @property
    def text(self) -> str:
        return " ".join(self.arguments)


def calls_in(text: str) -> Iterator[Call]:
    name, first, depth = "", 1, 0
    line, counted = 1, 0
    arguments: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token.startswith("#"):
            continue
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        if not depth:
            if token == "(":
                depth, arguments = 1, []
            else:
                name, first = token.lower(), line
        elif depth := depth + (token == "(") - (token == ")"):
            arguments.append(token.strip('"'))
        else:
            yield Call(name, tuple(arguments), range(first, line + 1))


def references(text: str) -> list[str]:
    return _REFERENCE.findall(text)


def expanded(text: str, values: Values) -> str | None:
    """None if it refers to anything whose value is not known."""

    def value_of(match: re.Match[str]) -> str:
        value = values.get(match[1])
        return match[0] if value is None else value

    text = _REFERENCE.sub(value_of, text)
    return None if "$" in text else text


def is_on(value: str) -> bool:
    return not _FALSE.fullmatch(value)


def negation(truth: Truth) -> Truth:
    return None if truth is None else not truth


def conjunction(truths: Sequence[Truth]) -> Truth:
    return False if False in truths else None if None in truths else True


def truth_of(condition: Sequence[str], values: Values) -> Truth:
    """What `if` would make of these arguments."""
    levels: list[list[str]] = [[]]
    for word in condition:
        if word == "(":
            levels.append([])
        elif word == ")" and len(levels) > 1:
            inner = _flat_truth(levels.pop(), values)
            levels[-1].append({True: "ON", False: "OFF", None: "${}"}[inner])
        else:
            levels[-1].append(word)
    return _flat_truth(levels[0], values)


def _flat_truth(words: Sequence[str], values: Values) -> Truth:
    """CMake gives AND and OR the same precedence."""
    joints = [n for n, word in enumerate(words) if word in ("AND", "OR")]
    truth: Truth = True
    for start, end in zip([-1, *joints], [*joints, len(words)], strict=True):
        operand = _test(words[start + 1 : end], values)
        if start >= 0 and words[start] == "OR":
            truth = negation(conjunction([negation(truth), negation(operand)]))
        else:
            truth = conjunction([truth, operand])
    return truth


def _test(words: Sequence[str], values: Values) -> Truth:
    negated = list(words[:1]) == ["NOT"]
    truth: Truth = None
    match words[negated:]:
        case [word] if (name := expanded(word, values)) is not None:
            if _TRUE.fullmatch(name) or _FALSE.fullmatch(name):
                truth = is_on(name)
            elif (value := values.get(name)) is not None:
                truth = is_on(value)
        case ["DEFINED", name] if values.get(name) is not None:
            truth = True
        case [left, "STREQUAL", right]:
            one = expanded(left, values) if "$" in left else values.get(left)
            other = values.get(right, expanded(right, values))
            truth = None if one is None or other is None else one == other
    return negation(truth) if negated else truth

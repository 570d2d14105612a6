"""The keys of the YAML files. docs/reference/formats.md explains them."""

import re
from collections.abc import Callable
from typing import Any

import yaml

from rocstack.catalog.shapes import Choice, Flag, ListOf, MapOf, Reading, Record, Shape, Text
from rocstack.model.relations import PACKAGE_NAME, Relation, parse_relations
from rocstack.util.errors import InputError
from rocstack.util.units import parse_duration, parse_limit, parse_size

NAME_PATTERN = r"[a-z0-9][a-z0-9+._-]{0,99}"
PREFIX_PATTERN = r"(/(?!\.\.?(/|$))[\w.+-]+)+"


class _SchemaVersion:
    """The shape of the key `schema`, which refuses later versions."""

    def read(self, node: yaml.Node, what: str, reading: Reading) -> Any:
        if node.value != "1":
            raise InputError(
                f"this rocstack reads schema 1, not {str(node.value)[:20]!r}",
                hint="write 'schema: 1', or upgrade rocstack",
            )
        return 1

    def json_schema(self) -> dict[str, Any]:
        return {"enum": [1, "1"]}


def _relations(text: str) -> tuple[Relation, ...]:
    """A line pasted from debian/control may still carry its field name."""
    return parse_relations(re.sub(r"(?i)^\s*(build-)?(depends|conflicts):\s", "", text))


_LINE = Text(r"[^\n]*\n?", "one line of text", convert=str.strip)
_NAME = Text(NAME_PATTERN, "a name of letters, digits and '+._-'", lower=True)
_VERSION = Text(r"[A-Za-z0-9][A-Za-z0-9.+~_-]{0,99}", "a version of letters, digits and '.+~_-'")
_PACKAGE = Text(PACKAGE_NAME, "a package name")
_RELATIONS = ListOf(Text(expected="a package relation", convert=_relations))
_SHA256 = Text("[0-9a-f]{64}", "64 hexadecimal digits, as sha256sum prints them", lower=True)
_PLACE = Text(r"(https?://|file://|pool/)[^\n]+", "an http, https or file URL, or a pool/... path")
_PATH = Text(r"[^\n]+", "a path")
_INNER_PATH = Text(r"(?![/-])(?!(.*/)?\.\.(/|$))[^\n]+", "a relative path without '..'")
_WORD = Text(r"[A-Za-z0-9.][A-Za-z0-9._/+-]*", "one word")
_URL = Text(r"(https?|file)://\S+", "an http, https or file URL")
_GPU = Text(r"[a-z0-9][a-z0-9_:+-]*", "a GPU target such as gfx942 or gfx90a:xnack+", lower=True)
_SIZE = Text(expected="a size such as 2G", convert=parse_size)
_DURATION = Text(expected="a time such as 6h", convert=parse_duration)
_OPTION = Text(r"[A-Za-z_][A-Za-z0-9_.+-]*(:[A-Z]+)?", "the name of a CMake variable")
_OPTIONS = MapOf(_OPTION, Text(), removable=True)
_ENV = MapOf(Text(r"[A-Za-z_][A-Za-z0-9_]*", "a variable's name"), Text(), removable=True)

_SOURCE = Record(
    {
        "url": ListOf(_PLACE),
        "sha256": _SHA256,
        "tree": _SHA256,
        "path": _PATH,
        "git": Text(r"[^-\n][^\n]*", "a repository's URL"),
        "commit": Text("[0-9a-f]{40}|[0-9a-f]{64}", "a full commit hash", lower=True),
        "ref": _WORD,
        "sparse": ListOf(_INNER_PATH),
        "submodules": Flag(),
    }
)

_FOLDER = Text(
    r"(?!/)(?![./]*$)(?!(.*/)?\.(\.|git)(/|$))[^\n]+",
    "a folder inside the source, such as third_party/json",
)
GIT_DESCRIBE_PATTERN = r"(?!.*(\.\.|/[/.]|\.lock(/|$)|[/.]$))\w[\w.+/@-]{0,199}"

_RECIPE: dict[str, Shape] = {
    "summary": _LINE,
    "homepage": _URL,
    "license": _LINE,
    "aliases": ListOf(_NAME),
    "architecture": Choice(("any", "all")),
    "source": _SOURCE,
    "extra-sources": MapOf(_NAME, Record({**_SOURCE.keys, "into": _FOLDER}), removable=True),
    "git-describe": Text(
        f"{GIT_DESCRIBE_PATTERN}|~|", "a tag such as rocm-6.4.3, or one like 2.0-5-g1a2b3c4"
    ),
    "stand-in": _LINE,
    "patches": ListOf(_PATH),
    "wheels": ListOf(
        Record(
            {
                "name": Text(r"[A-Za-z0-9][\w.-]*==[\w.+!]+", "a pin such as joblib==1.4.2"),
                "sha256": _SHA256,
                "url": ListOf(_PLACE),
            },
            required=("name", "sha256"),
        )
    ),
    "needs": ListOf(_NAME),
    "test-needs": ListOf(_NAME),
    "runtime-needs": ListOf(_NAME),
    "build-depends": _RELATIONS,
    "test-depends": _RELATIONS,
    "build-conflicts": _RELATIONS,
    "incompatible": ListOf(
        Record({"packages": _RELATIONS, "reason": _LINE}, required=("packages", "reason"))
    ),
    "depends": _RELATIONS,
    "cmake": Record(
        {"source-dir": _INNER_PATH, "options": _OPTIONS, "build-type": _LINE, "generator": _LINE}
    ),
    "steps": ListOf(Text(expected="a shell command")),
    "test-build": ListOf(Text(expected="a shell command")),
    "test": ListOf(Text(expected="a shell command")),
    "env": _ENV,
    "run-env": _ENV,
    "features": MapOf(
        _NAME,
        Record(
            {
                "option": _OPTION,
                "default": Flag(),
                "needs": ListOf(_NAME),
                "runtime-needs": ListOf(_NAME),
                "build-depends": _RELATIONS,
            },
            required=("option",),
        ),
        removable=True,
    ),
    "gpu": Record({"option": _OPTION, "supported": ListOf(_GPU)}),
    "outputs": ListOf(_INNER_PATH),
    "memory-per-job": _SIZE,
    "timeout": _DURATION,
    "estimate": Record({"cpu": _DURATION, "memory": _SIZE, "disk": _SIZE, "gpu": ListOf(_GPU)}),
    "resume": Flag(),
    "pure-generators": ListOf(Text(r"[^\s/]+", "the name of a program or script, with no folder")),
    "debian": Record({key: ListOf(_PACKAGE) for key in ("runtime", "dev", "provides")}),
}

MANIFEST = Record(
    {
        "schema": _SchemaVersion(),
        "extends": Choice(("shipped",)),
        **_RECIPE,
        "versions": MapOf(_VERSION, Record(_RECIPE)),
    },
    required=("schema",),
)

GRAPH = Record(
    {
        "schema": _SchemaVersion(),
        "summary": _LINE,
        "container": _NAME,
        "prefix": Text(PREFIX_PATTERN, "an absolute path such as /opt/rocm"),
        "gpu": ListOf(_GPU),
        "env": _ENV,
        "components": MapOf(
            _NAME,
            Record(
                {
                    "version": _VERSION,
                    "from": Choice(("source", "distro", "folder")),
                    "path": _PATH,
                    "depends": _RELATIONS,
                    "packages": _RELATIONS,
                    "env": _ENV,
                    "options": _OPTIONS,
                    "features": MapOf(_NAME, Flag()),
                },
                shorthand="version",
            ),
        ),
    },
    required=("schema", "container", "components"),
)

CONTAINER = Record(
    {
        "schema": _SchemaVersion(),
        "summary": _LINE,
        "distribution": Choice(("debian", "ubuntu")),
        "suite": _WORD,
        "areas": ListOf(_WORD),
        "image": Text(r"[a-z0-9][\w./:@-]*", "an image's name"),
        "mirror": _URL,
        "security-mirror": _URL,
        "snapshot": _URL,
        "keyring": _PATH,
        "repositories": ListOf(
            Record(
                {
                    "suite": _WORD,
                    "areas": ListOf(_WORD),
                    "url": _URL,
                    "key": _PATH,
                    "priority": Text("[1-9][0-9]{0,2}", "a number from 1 to 999", convert=int),
                },
                required=("suite",),
            )
        ),
        "rename": MapOf(_PACKAGE, _PACKAGE),
        "neighbours": ListOf(_WORD),
    },
    required=("schema", "distribution", "suite"),
)


def _checked_by(parse: Callable[[str], object], expected: str) -> Text:
    """Text that stays text, once `parse` has accepted it."""

    def check(text: str) -> str:
        parse(text)
        return text

    return Text(expected=expected, convert=check)


SETTINGS = Record(
    {
        "schema": _SchemaVersion(),
        "graph": _NAME,
        "container": _NAME,
        "gpu": ListOf(_GPU),
        "prefix": Text(PREFIX_PATTERN, "an absolute path such as /opt/rocm"),
        "backend": Choice(("namespace", "docker")),
        "jobs": Text("[1-9][0-9]{0,4}", "a number of cores"),
        "memory": _checked_by(parse_size, "a size such as 16G"),
        "timeout": _checked_by(parse_duration, "a time such as 6h"),
        "offline": Flag(),
        "shared-cache": _PATH,
        "push": Flag(),
        "scheduler": _LINE,
        "cache-dir": _PATH,
        "cache-limit": _checked_by(parse_limit, "a size such as 50G, or none"),
        "prefixes-dir": _PATH,
        "mirror": _URL,
    },
    required=("schema",),
)

BY_FOLDER = {"components": MANIFEST, "graphs": GRAPH, "containers": CONTAINER}

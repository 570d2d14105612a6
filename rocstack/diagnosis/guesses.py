"""From a clue to the files that would answer it, and from files to package names."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from glob import escape

from rocstack.diagnosis.clues import VAGUE, Clue

# Every (path, package) whose base name has this `base_key`.
Lookup = Callable[[str], Iterable[tuple[str, str]]]

_VERSION = re.compile(r"\d+(?:\.\d+)*")
_LIBRARY_FOLDERS = ("/usr/lib/*-linux-gnu*", "/usr/lib")
_PYTHON = "/usr/lib/python3/dist-packages"
# No index lists what update-alternatives makes, and some files lie in a package's lesser half.
_USUAL = {
    **dict.fromkeys(("pkg-config", "pkgconfig", "pkg_config", "pkg"), "pkgconf"),
    **dict.fromkeys(("python3", "python", "pythoninterp"), "python3"),
    **dict.fromkeys(("aclocal", "automake", "am"), "automake"),
    **dict.fromkeys(("libtoolize", "libtool", "lt", "ac_prog_libtool"), "libtool"),
    **dict.fromkeys(("fortran", "f77", "f95"), "gfortran"),
    **dict.fromkeys(("java", "javac", "jar", "jni"), "default-jdk-headless"),
    **dict.fromkeys(("mpi", "mpicc", "mpicxx"), "mpi-default-dev"),
    **dict.fromkeys(("rocm", "rocmcmakebuildtools", "rocm-cmake"), "rocm-cmake"),
    "pythonlibs": "python3-dev",
    "am_gnu_gettext": "gettext",
    "am_iconv": "gettext",
    "yacc": "bison",
    "lex": "flex",
    "blas": "libblas-dev",
    "lapack": "liblapack-dev",
    "opengl": "libgl-dev",
}
_VARIABLE_ROLE = re.compile(
    r"_(?:include|inc|lib|library|libraries|libs|executable|exe|program|bin|dir|path|root)(?:_.*)?$"
)
COMMON_WORDS = re.compile(
    r"an?|the|is|are|was|be|to|of|in|on|or|and|for|with|without|it|this|that|you|your|we|not?"
    r"|can|cannot|could|couldn|must|please|unable|failed|find|found|locate|missing|stop|build"
    r"|requir\w+|need\w*|install\w*|available|error|fatal|configure|cmake|make\w*|meson|problem"
    r"|encountered|librar\w+|headers?|files?|packages?|dev\w*|support|version|program|tool|but"
    r"|usr|lib|bin|include|share|local|src|try|use|set|sure|path|run|test|check|from|at|as|if"
)
# CMake, CPack and rocm-cmake look for these in every configure step, and never need them.
IDLE_PROBES = re.compile(
    r"ccmake|cmake-gui|rpm\w*|(?:make)?nsis|dpkg[\w-]*|candle|light|wix|iscc|nuget", re.I
)
_WORTH_FETCHING = re.compile(
    rf"/usr/(?:include/.+\.\w+|bin/(?!(?i:{IDLE_PROBES.pattern})$)[^/]+|lib/.+\.(?:so|a|pc))$"
)
_CMAKE_PACKAGE = re.compile(r"/usr/(?:.*/)?([\w+-]+)Config\.cmake")


def base_key(path: str) -> str:
    """Equal for base names that differ only in letter case and version numbers."""
    return _VERSION.sub("#", path.rpartition("/")[2].lower())


def family(package: str) -> str:
    """A package's name without its version: llvm-17-dev and llvm-19-dev are of one family."""
    return re.sub(rf"-?{_VERSION.pattern}", "", package)


def words_of(clue: Clue) -> list[str]:
    """The lower-case names by which the missing thing may go."""
    if clue.kind == "words":
        # Neither the place of the complaint nor the folders of a path say what is missing.
        text = re.sub(r"^\S+:\d+\S* |(?<![\w.])/\S*/", "", clue.name.lower())
        found = re.findall(r"[a-z][\w+-]*[\w+]", text)
        words = [w.removesuffix("-dev") for w in found if not COMMON_WORDS.fullmatch(w)][:4]
    elif clue.kind in ("header", "perl"):
        words = [re.split(r"[/.]", clue.name.lower())[0]]
    else:
        words = [_VARIABLE_ROLE.sub("", clue.name.lower().rpartition("/")[2])]
    variants = (v for w in words for v in (w, w.replace("_", "-"), w.removeprefix("lib")))
    return [word for word in dict.fromkeys(variants) if word]


def usual_packages(clue: Clue) -> list[str]:
    name = clue.name.lower()
    if clue.detail == VAGUE:
        return []
    if clue.kind == "package":
        return [name]
    if clue.kind == "macro":
        keys = [name, name.partition("_")[0]]
    elif clue.kind in ("cmake", "download"):
        keys = [name] if name.startswith("rocm") else []
    elif clue.kind == "file":
        keys = [name.removeprefix("/usr/bin/")]
    else:
        keys = words_of(clue) if clue.kind in ("program", "name", "words") else []
    if "python.h" in name or ("python" in name and re.search("INCLUDE|Development", clue.detail)):
        return ["python3-dev"]
    if clue.kind == "program" and name == "python":
        return ["python-is-python3"]
    return [_USUAL[key] for key in keys if key in _USUAL][:1]


def wanted_paths(clue: Clue, missed: Sequence[str] | None) -> list[str]:
    """Glob patterns with a plain base name, the likeliest first.

    `missed` are the paths that a trace saw the build ask for in vain; None without a trace.
    """
    if clue.kind in ("name", "words"):
        return _paths_by_name(clue, missed or ())
    name = escape(clue.name)
    if clue.kind == "download":
        return _usual_paths("cmake", name) + _usual_paths("pkg-config", name.lower())
    usual = _usual_paths(clue.kind, name)
    endings = tuple(
        {"/" + (name if clue.kind == "header" else p.rpartition("/")[2]) for p in usual}
    )
    asked = [escape(path) for path in missed or () if path.endswith(endings)]
    if clue.kind == "header" and missed is None:
        usual.append(f"/usr/include/*/{name}")
    elif clue.kind == "header":
        # A compiler drops an -I folder that is not there, and never asks for the file in it.
        folders = [path for path in missed or () if re.match(r"/usr/.*include[^.]*[\w.]*$", path)]
        usual += [f"{escape(folder)}/{name}" for folder in folders[-200:]]
    return list(dict.fromkeys(asked + usual))


def lately_missed(missed: Sequence[str], used: Iterable[str], most: int) -> list[str]:
    """The last files that a build found nowhere, for a complaint that names none."""
    found = {path.rpartition("/")[2] for path in used}
    absent = (path for path in reversed(missed) if path.rpartition("/")[2] not in found)
    wanted = [(path.rpartition("/")[2], path) for path in absent if _WORTH_FETCHING.match(path)]
    names = list(dict.fromkeys(name for name, _ in wanted))[:most]
    return [escape(path) for name, path in wanted if name in names]


def last_missed_package(missed: Sequence[str], used: Iterable[str]) -> list[Clue]:
    """The CMake package that a build looked for last and found nowhere, if there is one."""
    found = {path.rpartition("/")[2].lower() for path in used}
    for path in reversed(missed):
        if match := _CMAKE_PACKAGE.fullmatch(path):
            name = match[1].lower()
            if found.isdisjoint((f"{name}config.cmake", f"{name}-config.cmake")):
                return [Clue("cmake", match[1])]
    return []


def resembling(words: Collection[str], missed: Sequence[str]) -> list[str]:
    """The missed files that have one of `words` as a folder or as their name."""

    def parts(path: str) -> set[str]:
        names = {part.partition(".")[0] for part in path.lower().split("/")[3:]}
        return names | {name.removeprefix("lib") for name in names}

    return [
        escape(path)
        for path in reversed(missed)
        if _WORTH_FETCHING.match(path) and not parts(path).isdisjoint(words)
    ]


def holds(patterns: Iterable[str], paths: Collection[str]) -> bool:
    """Whether any of `paths`, which may be globs themselves, is a wanted file."""
    lowered = [path.lower() for path in paths]
    return any(
        fnmatchcase(path, pattern) or ("*" in path and fnmatchcase(pattern, path))
        for pattern in map(str.lower, patterns)
        for path in lowered
        if "*" in path or path.endswith(pattern.rpartition("/")[2])
    )


def packages_with(patterns: Iterable[str], words: Collection[str], lookup: Lookup) -> list[str]:
    """The packages that hold a wanted file, or would in the version that the pattern names."""

    def merit(package: str) -> tuple[bool, bool, int, list[int]]:
        unlike = not any(word in package for word in words)
        return unlike, not package.endswith("-dev"), len(package), _newest_first(package)

    rows: dict[str, list[tuple[str, str]]] = {}
    found: list[str] = []
    for pattern in patterns:
        if (key := base_key(pattern)) not in rows:
            rows[key] = list(lookup(key))
        matching = {name for row in rows[key] for name in _matching(pattern, *row)}
        found += sorted(sorted(matching), key=merit)
    return list(dict.fromkeys(found))


def in_suite(package: str, names: Collection[str]) -> list[str]:
    """A neighbouring suite's package, or else its nearest kin in the suite that has `names`."""
    if package in names:
        return [package]
    kin, start = family(package), package[:3]
    found = [name for name in names if name.startswith(start) and family(name) == kin]
    return sorted(sorted(found), key=_newest_first)[:1]


def unversioned(package: str) -> list[str]:
    """What a package that follows the default version of this one would be called."""
    names = (re.sub(r"(\d)\.\d+", r"\1", package), family(package))
    return [name for name in dict.fromkeys(names) if name != package]


def _newest_first(package: str) -> list[int]:
    return [-int(number) for number in re.findall(r"\d+", package)] or [1]


def _matching(pattern: str, path: str, package: str) -> Iterator[str]:
    # CMake alone ignores letter case, in part.
    if pattern.endswith(".cmake"):
        pattern, path = pattern.lower(), path.lower()
    if fnmatchcase(path, pattern):
        yield package
    elif fnmatchcase(_VERSION.sub("#", path), _VERSION.sub("#", pattern)):
        asked, there = _VERSION.findall(pattern), _VERSION.findall(path)
        wanted = [version for version in asked if version not in there]
        had = [v for v in _VERSION.findall(package) if v in there and v not in asked]
        if wanted and had:
            yield package.replace(had[0], wanted[0])


def _usual_paths(kind: str, name: str) -> list[str]:
    if kind == "header":
        return [f"/usr/include/{name}", f"/usr/include/*-linux-gnu*/{name}"]
    if kind in ("library", "soname"):
        whole = kind == "soname" or name.endswith((".so", ".a"))
        files = [name] if whole else [f"lib{name}.so", f"lib{name}.a"]
        return [f"{folder}/{file}" for file in files for folder in _LIBRARY_FOLDERS]
    if kind == "program":
        return [f"/usr/bin/{name}", f"/usr/sbin/{name}"]
    if kind == "pkg-config":
        return [f"{folder}/pkgconfig/{name}.pc" for folder in (*_LIBRARY_FOLDERS, "/usr/share")]
    if kind == "cmake":
        return [f"/usr/*/{name}Config.cmake", f"/usr/*/{name.lower()}-config.cmake"]
    if kind == "python":
        module = f"{_PYTHON}/{name.replace('.', '/')}"
        return [f"{module}/__init__.py", f"{module}.py", f"{module}.so"]
    if kind == "perl":
        return [f"/usr/share/perl5/{name}", f"/usr/*/perl*/{name}"]
    if kind == "bitcode":
        return ["/usr*/amdgcn/bitcode/ocml.bc"]
    if kind == "macro":
        return [f"/usr/share/aclocal/{n}.m4" for n in (name.lower(), name.lower().split("_")[0])]
    if kind == "file":
        return [re.sub(r"^/(?=s?bin/|lib)", "/usr/", posixpath.normpath(name))]
    return []


def _paths_by_name(clue: Clue, missed: Sequence[str]) -> list[str]:
    words = words_of(clue)
    if clue.detail == VAGUE:
        return resembling(words, missed)
    kinds = ["cmake", "pkg-config", "library", "header", "program"]
    said = f"{clue.name} {clue.detail}".lower()
    if re.search(r"_(?:executable|exe|program|compiler)\b", said):
        kinds.insert(0, kinds.pop())
    named = [
        path
        for kind in kinds
        for word in map(escape, [clue.name, *words] if clue.kind == "name" else words)
        for path in _usual_paths(kind, f"{word}.h" if kind == "header" else word)
    ]
    return list(dict.fromkeys(resembling(words, missed) + named))

"""Changes that give a build something that it did not find."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from rocstack.building.explain.case import Case, Change, causing
from rocstack.building.explain.lab import Variation
from rocstack.building.explain.processes import missed_by
from rocstack.building.explain.remedies.flags import adding_flags
from rocstack.building.explain.suggestions import Guess
from rocstack.diagnosis.clues import Clue, passing_clues
from rocstack.diagnosis.guesses import COMMON_WORDS, IDLE_PROBES, words_of
from rocstack.diagnosis.rules.dependencies import probed_program
from rocstack.diagnosis.rules.earlier import complaints_in
from rocstack.diagnosis.rules.places import PATH, in_tree, installed_elsewhere
from rocstack.diagnosis.rules.sources import downloads_in
from rocstack.diagnosis.rules.versions import LEFT_PYTHON
from rocstack.model.recipe import BUILD_DIR, SOURCE_DIR
from rocstack.sandbox.protocol import BASE_ENV

_MOST_CLUES = 4
_MOST_TRIES_A_CLUE = 3
_SHAPES = (
    ("pkg-config", r"/pkgconfig/([^/]+)\.pc"),
    ("cmake", r"/([\w+-]+)Config\.cmake"),
    ("header", r"/include/(?:\w+-linux-\w+/)?(.+\.h\w*)"),
    ("program", r"/usr/s?bin/([^/]+)"),
    ("library", r"/lib([^/]+)\.so"),
    ("soname", r"/(lib[^/]+\.so[.\d]+)"),
    ("perl", r"/usr/share/perl5/(.+\.pm)"),
)
_DATA = re.compile(r"/(?:usr/share|usr/libexec|usr/lib/locale|etc)/")
# Programs look for these in every build, also in those that pass.
_ALWAYS_MISSED = re.compile(
    r"/usr/share/(?:locale|perl|cmake|pkgconfig|dpkg|debhelper|zoneinfo/(?:UTC|posixrules))"
    r"|/usr/lib/locale/(?:C\.|locale-archive)|/etc/(?:ld\.so|dpkg|perl|localtime|python|git|ssl)"
    r"|/etc/.*(?:release|version)|.*\.cmake$|/usr/libexec/gcc"
)
_SEARCH_PATHS = {
    "program": "PATH",
    "python": "PYTHONPATH",
    "perl": "PERL5LIB",
    "pkg-config": "PKG_CONFIG_PATH",
    "soname": "LD_LIBRARY_PATH",
    "library": "LIBRARY_PATH",
    "bitcode": "HIP_DEVICE_LIB_PATH",
}


def stated(case: Case) -> Iterator[Change]:
    """For what the error says that it lacks."""
    step = case.step
    clues = [*step.clues, *(step.inner.clues if step.inner else ())]
    clues = [clue for clue in clues if clue.kind != "words"][:_MOST_CLUES]
    for clue in clues[:1]:
        yield from _at(case, clue, installed_elsewhere(case.facts, clue))
    if not clues and (probed := probed_program(step)):
        clues = [probed]
    firsts = [guess for clue in clues for guess in islice(_suppliers(case, clue), 1)]
    if together := list(dict.fromkeys(guess for guess in firsts if not guess.is_component)):
        change = _supplying(case, clues[0], together) if len(together) > 1 else None
        yield from [replace(change, is_fact=True)] if change else []
    for clue in clues[:1] if len(together) > 1 else clues:
        for number, guess in enumerate(islice(_suppliers(case, clue), _MOST_TRIES_A_CLUE)):
            # A find module may want any file, so a package that has its name proves nothing.
            is_fact = number == 0 and (clue.kind != "name" or guess.is_component)
            yield replace(_supplying(case, clue, [guess]), is_fact=is_fact)
    for clue in clues[:1]:
        yield from _at(case, clue, _among_its_own(case, clue))


def unstated(case: Case) -> Iterator[Change]:
    """For what the build did without before its error, as its log and its trace show."""
    for clue in _long_shots(case):
        places = [*installed_elsewhere(case.facts, clue), *_among_its_own(case, clue)]
        yield from _at(case, clue, places)
        packages = (guess for guess in _suppliers(case, clue) if not guess.is_component)
        for guess in islice(packages, 1):
            yield (change := _supplying(case, clue, [guess]))
            if clue.kind == "download" and case.runs_cmake:
                first = case.setting_options({"FETCHCONTENT_TRY_FIND_PACKAGE_MODE": "ALWAYS"})
                yield case.also_installing(first, change.variation.packages)


def named_packages(case: Case) -> Iterator[Change]:
    """The packages that a tool's own words name, or that are named after what they quote."""
    if case.step.cause.tool in ("compiler", "linker"):
        return
    text = " ".join([case.step.cause.text, *case.step.lines[-12:]]).lower()
    names = re.findall(
        r"\b(?:lib[\w.+-]+-(?:dev|perl)|python3-[\w.+-]*\w)|(?<=install )[\w.+-]*\w", text
    )
    runs_python = any("/bin/python" in path for each in case.suspects[:1] for path in each.read)
    for word in re.findall(r"['\"`]([a-z][\w+-]{2,})['\"]", text.replace("_", "-"))[:3]:
        names += [f"python3-{word}"] if runs_python else []
    offered = case.suggester.distribution.names
    names = [
        name
        for name in dict.fromkeys(names)
        if name in offered and not COMMON_WORDS.fullmatch(name)
    ]
    for name in [name for name in names if not case.facts.available.described(name, False).version][
        :2
    ]:
        yield causing(case.adding_packages([name]), "missing-dependency", f"the build lacks {name}")


def data_files(case: Case) -> Iterator[Change]:
    """For files that no compiler or build tool asks for, such as a time zone."""
    facts, said = case.facts, "\n".join(case.step.lines[-60:])
    if case.step.cause.tool in ("compiler", "linker") or not facts.installed.paths:
        return
    asked = [*facts.asked, *missed_by(case.processes), *PATH.findall(case.step.cause.text)]
    wanted = [
        path
        for path in dict.fromkeys(reversed(asked))
        if _DATA.match(path) and not facts.installed.has(path)
        if not _ALWAYS_MISSED.match(path) or f" {posixpath.basename(path)}" in case.step.cause.text
    ]
    wanted.sort(key=lambda path: posixpath.basename(path) not in said)
    having = case.suggester.distribution.packages_having(wanted[:200])
    for package, path in islice(having.items(), _MOST_TRIES_A_CLUE):
        yield _supplying(case, Clue("file", path), [Guess(package)])


def looked_for(case: Case) -> list[Clue]:
    """What failed processes found nowhere, the latest first, if the log or the source names it."""
    said = "\n".join(case.step.lines[-60:]).lower()
    installed = case.facts.installed
    found = {posixpath.basename(path) for path in case.facts.asked if installed.has(path)}
    clues = (
        Clue(kind, match[1])
        for path in reversed(missed_by(case.processes))
        if posixpath.basename(path) not in found
        for kind, shape in _SHAPES
        if (match := re.search(f"{shape}$", path)) and not IDLE_PROBES.fullmatch(match[1])
    )

    def is_named(clue: Clue) -> bool:
        word = rf"(?<![\w-]){re.escape(clue.name)}(?![\w-])"
        in_source = case.facts.source.in_build_files(word)
        return bool(re.search(word, said, re.IGNORECASE) or next(in_source, None))

    return list(islice(filter(is_named, list(dict.fromkeys(clues))[:40]), _MOST_CLUES))


def _long_shots(case: Case) -> list[Clue]:
    step = case.step
    clues = passing_clues(complaints_in(step.before)[::-1])
    if case.diagnosis.kind == "network":
        clues += downloads_in(step.lines, step.status)
    if step.cause.tool not in ("compiler", "linker"):
        clues += [*looked_for(case), *passing_clues(step.before)[:_MOST_CLUES]]
    said = step.cause.text.lower()
    clues.sort(key=lambda clue: not any(word in said for word in words_of(clue)))
    clues = [clue for clue in dict.fromkeys(clues) if clue not in step.clues][:_MOST_CLUES]
    return clues + [clue for clue in step.clues[:1] if clue.kind == "words"]


def _suppliers(case: Case, clue: Clue) -> Iterator[Guess]:
    """Those that are not installed, and that would make no cycle."""
    facts = case.facts
    if clue.kind == "python" and (package := LEFT_PYTHON.get(clue.name.partition(".")[0])):
        yield Guess(package)
    missed = [*facts.asked, *missed_by(case.processes)]
    seen = set()
    for guess in case.suggester.for_clue(clue, missed or None):
        supplier = facts.available.described(guess.name, guess.is_component)
        # Any word of a project's own complaint is the name of a file in some package.
        is_named = clue.kind != "words" or any(word in guess.name for word in words_of(clue))
        if guess not in seen and is_named and not supplier.version and not supplier.is_dependent:
            seen.add(guess)
            if asked := case.step.says(r"requested version \W?(\d+)"):
                # llvm-dev follows the default, but Clang 17's CMake package wants llvm-17-dev.
                numbered = re.sub(r"(?:-\d+)?-dev$", f"-{asked[1]}-dev", guess.name)
                yield from (
                    [Guess(numbered)] if numbered in case.suggester.distribution.names else []
                )
            yield guess


def _supplying(case: Case, clue: Clue, guesses: Sequence[Guess]) -> Change:
    names = [guess.name for guess in guesses]
    change = case.adding_packages(names)
    if guesses[0].is_component:
        key = "test-needs" if case.step.name == "test" else "needs"
        packages = case.suggester.packages_for(names[0])
        change = Change(change.label, f"add {names[0]} to '{key}'", Variation(packages=packages))
    elif case.facts.available.described(names[0], False).is_ruled_out:
        advice = f"move {names[0]} from 'build-conflicts' to 'build-depends'"
        change = Change(change.label, advice, Variation())
    supplier = " and ".join(map(str, guesses))
    return causing(change, "missing-dependency", f"the build lacks {clue}, which {supplier} has")


def _among_its_own(case: Case, clue: Clue) -> list[str]:
    """A source package is unpacked in the build folder."""
    source = [] if case.form == "source package" else in_tree(case.facts.source, clue)
    built = in_tree(case.built, clue)
    return [
        *(f"{SOURCE_DIR}/{file}" for file in source),
        *(f"{BUILD_DIR}/{file}" for file in built),
    ]


def _at(case: Case, clue: Clue, places: Sequence[str]) -> Iterator[Change]:
    """Ways to make the build look where the missing thing is."""
    for there in places[:2]:
        owner = case.facts.installed.owner(there)
        place = f"installed at {there}, from {owner}" if owner else f"at {there}"
        for change in _looking_at(case, clue, there):
            yield causing(change, "wrong-path", f"{clue} is {place}, where the build does not look")


def _looking_at(case: Case, clue: Clue, there: str) -> Iterator[Change]:
    step, folder = case.step, posixpath.dirname(there)
    ending = "/" + (clue.name.replace(".", "/") if clue.kind == "python" else clue.name)
    top = there.rpartition(ending)[0] if clue.kind in ("header", "python", "perl") else folder
    if named := step.says(r"Could not find (\w+) using the following|\(missing: (\w+)"):
        yield case.setting_options({named[1] or named[2]: top if clue.kind == "header" else there})
    if there.endswith(".cmake"):
        name = "CMAKE_MODULE_PATH" if "/Find" in there else f"{clue.name}_DIR"
        yield case.setting_options({name: folder})
    elif clue.kind == "name":
        prefix = re.sub(r"/(?:bin|lib)(?:/[\w-]+-linux-\w+)?$", "", folder)
        yield case.setting_options({"CMAKE_PREFIX_PATH": prefix})
    elif clue.kind == "header":
        if top:
            # Another compiler's own folder must not hide this one's.
            is_private = re.search(r"/lib/gcc/|/lib/clang/", there)
            yield from adding_flags(case, ["-idirafter", top] if is_private else [f"-I{top}"])
        file = step.place and case.facts.source.named_by(step.place[0])
        if file and "/include/" in there:
            yield from case.replacing(clue.name, there.rpartition("/include/")[2], [file])
    elif clue.kind == "program" and not there.endswith(ending):
        yield from case.replacing(clue.name, posixpath.basename(there))
        yield case.linking(f"/usr/bin/{clue.name}", there)
    else:
        name = _SEARCH_PATHS[clue.kind]
        had = None if clue.kind == "bitcode" else (BASE_ENV | dict(case.recipe.env)).get(name)
        yield case.setting_variables({name: f"{top}:{had}" if had else top})
        if clue.kind == "bitcode":
            yield from adding_flags(case, [f"--rocm-device-lib-path={folder}"])

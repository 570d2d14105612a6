"""Changes to a build's options, variables, paths and scripts."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from rocstack.building.explain.case import Case, Change, causing, rewritten
from rocstack.building.explain.lab import Variation
from rocstack.building.explain.processes import name_of
from rocstack.diagnosis.facts import Setting
from rocstack.diagnosis.failed_step import group_of
from rocstack.diagnosis.rules.earlier import ASKS_GIT, NO_REPOSITORY
from rocstack.diagnosis.rules.errors import BASH_ONLY
from rocstack.diagnosis.rules.places import PATH, ROCM_HOME, counterpart, moved_paths
from rocstack.diagnosis.rules.sources import ABSENT_FILE, renamed_file
from rocstack.model.recipe import EXTRA_SOURCES_DIR, SOURCE_DIR

# rocstack gives these their values.
_OWN = ("PREFIX", "PATH", "CMAKE_INSTALL_PREFIX", "GPU_TARGETS", "CMAKE_BUILD_TYPE")
_FEW_OPTIONS = 4
_NAME = r"\b[A-Za-z][A-Za-z0-9]*(?:_[A-Z0-9]+)+\b"
_FOLDER_NAME = re.compile(r"(?:DIR|PATH|ROOT|HOME|PREFIX)$")
_OPTION = r"(?i:option)\s*\(\s*(\w+)([^)]*)|(?i:set)\s*\(\s*(\w+)(\s+(?:ON|OFF|TRUE|FALSE)) CACHE"
# A machine on which people work has these, and a build's root may not.
_SURROUNDINGS = (
    (r"Unicode(?:De|En)codeError|[Ll]ocale", {"LC_ALL": "C.UTF-8", "PYTHONUTF8": "1"}),
    (r"nonexistent|\bHOME\b", {"HOME": "/tmp"}),
    (r"(?i)HIP_PLATFORM|nvcc|nvidia", {"HIP_PLATFORM": "amd"}),
)


def asked_for(case: Case) -> Iterator[Change]:
    """The options and variables that the error names."""
    step, facts = case.step, case.facts
    if step.cause.tool in ("compiler", "linker"):
        return
    text = " ".join([step.cause.text, *step.lines[step.cause.at :][:12]])
    for name, value in (
        re.findall(r"-D ?(\w+)(?::\w+)?=([\w./+-]*\w)", text)[:2] if case.runs_cmake else ()
    ):
        yield case.setting_options({name: value})
    for policy in list(dict.fromkeys(re.findall(r"\bCMP\d{4}", "\n".join(step.lines[-60:]))))[:2]:
        for value in ("OLD", "NEW"):
            yield case.setting_options({f"CMAKE_POLICY_DEFAULT_{policy}": value})
    for pattern, values in _SURROUNDINGS:
        if step.says(pattern):
            message = f"the build needs another value of {next(iter(values))}"
            yield causing(case.setting_variables(values), "setting", message)
    guard = " ".join(step.source_line.guards[:1]) if step.source_line else ""
    line = step.source_line.text if step.source_line else ""
    names = list(dict.fromkeys(re.findall(_NAME, f"{step.cause.text} {guard} {line}")))
    settings = [
        each for each in _own_settings(case) if each.name in names or _is_quoted(case, each)
    ]
    folders = [*(f"{EXTRA_SOURCES_DIR}/{name}" for name in facts.extra_sources[:2]), facts.prefix]
    paths = [each.name for each in settings if "/" in each.value]
    for name in list(dict.fromkeys([*paths, *filter(_FOLDER_NAME.search, names)]))[:2]:
        given = next((each for each in settings if each.name == name), None)
        cause = "setting", f"the source needs a value for {name}, and is given none"
        if given:
            cause = "wrong-path", f"{given} is {given.value}, which is the wrong folder"
        for folder in folders if not name.startswith(("CMAKE_", "PROJECT_")) else ():
            for change in _setting(case, name, folder, f"ENV{{{name}}}" in guard + line):
                # A check that only asks for some value passes with any folder.
                advice = change.advice.replace(
                    f" to {folder}", f" to the right folder, such as {folder}"
                )
                yield replace(change, advice=change.advice if given else advice, cause=cause)
    yield from (_without(case, setting) for setting in settings[:2] if setting.name in names)


def moved(case: Case) -> Iterator[Change]:
    """The right path in place of one that leads nowhere, such as /opt/rocm."""
    step, facts = case.step, case.facts
    # Clang looks there in every build, so only a source that names the place makes it count.
    is_meant = next(facts.source.in_build_files("/opt/rocm|ROCM_PATH"), None)
    asked = [path for path in facts.asked if is_meant and re.match(ROCM_HOME, path)]
    written = [path for each in _own_settings(case) for path in PATH.findall(each.value)]
    pairs = list(moved_paths(step))
    for wanted in [
        *written,
        *(home[0] for path in asked[:1] if (home := re.match(ROCM_HOME, path))),
    ]:
        if not facts.installed.has(wanted) and (there := counterpart(facts, wanted)):
            pairs.append((wanted, there))
    for old, new in list(dict.fromkeys(_differing_starts(*pair) for pair in pairs))[:2]:
        message = f"the build looks in {old}, but the files are in {new}"
        yield from (
            causing(change, "wrong-path", message) for change in _redirecting(case, old, new)
        )
    for wanted, there in pairs[:1]:
        if facts.installed.has(there):
            yield causing(case.linking(wanted, there), "wrong-path", f"{wanted} is at {there}")
    if found := step.says(ABSENT_FILE):
        file = posixpath.normpath(group_of(found).removeprefix(f"{SOURCE_DIR}/"))
        if not facts.source.named_by(file) and (near := renamed_file(facts, file)):
            yield from case.replacing(*map(posixpath.basename, (file, near)))


def packaging(case: Case) -> Iterator[Change]:
    """The folder in which a file was really installed, or no call of an optional debhelper tool."""
    if case.form != "source package":
        return
    installed = [
        f.removeprefix("debian/tmp/")
        for f in case.facts.source.files
        if f.startswith("debian/tmp/")
    ]
    for wanted in list(
        dict.fromkeys(re.findall(r"(?<![\w/])usr/[\w./*+-]+", "\n".join(case.step.lines[-20:])))
    )[:3]:
        folder, name = posixpath.split(wanted)
        alike = [file for file in installed if fnmatchcase(posixpath.basename(file), name)]
        if alike and name != "*" and (there := posixpath.dirname(alike[0])) != folder:
            for change in case.replacing(wanted, f"{there}/{name}"):
                yield causing(
                    change, "wrong-path", f"{name} is installed in {there}, not in {folder}"
                )
    for tool in {"dh_dwz"}.intersection(map(name_of, case.processes)):
        edit = f"printf '\\noverride_{tool}:\\n' >> debian/rules"
        advice = f"skip {tool}, with an empty rule override_{tool} in debian/rules"
        yield Change(f"without {tool}", advice, Variation(edit=edit))


def scripts(case: Case) -> Iterator[Change]:
    """Mending a script that cannot start, or that needs bash."""
    step, source = case.step, case.facts.source
    said = "\n".join([*step.before[-5:], step.cause.text])
    files = filter(None, map(source.named_by, re.findall(r"[\w./+-]*[./]\w+", said)[:20]))
    for file in list(dict.fromkeys(files))[:2]:
        first, quoted = source.text(file).partition("\n")[0], shlex.quote(file)
        if first.startswith("#!") and first.endswith("\r"):
            edit = f"sed -i 's/\\r$//' {quoted}"
            yield Change("with Unix line ends", f"convert it: {edit}", Variation(edit=edit))
        elif first.startswith("#!") and "Permission denied" in said:
            edit, cause = f"chmod +x {quoted}", ("script", f"the source's {file} is not executable")
            yield Change(edit, f"run '{edit}' first", Variation(edit=edit), cause=cause)
        elif re.fullmatch(r"#! */usr/bin/(?:env )?python2?", first):
            yield from case.replacing(first.split()[-1].lstrip("#!"), "/usr/bin/python3", [file])
    if not (found := re.search(BASH_ONLY, said, re.MULTILINE)):
        return
    cause = "script", "a script is written for bash, but is run by sh, which is dash"
    script = source.named_by(found[1])
    changes = [*case.replacing("/bin/sh", "/bin/bash", [script])] if script else []
    changes += [
        *case.replacing("sh", "bash"),
        case.setting_variables({"MAKEFLAGS": "SHELL=/bin/bash"}),
    ]
    yield from (causing(change, *cause) for change in changes)
    if (command := case.command) and name_of(command) == "sh":
        argv = ["bash", *command.argv[1:]]
        yield Change(
            "with bash", "run the failed command with bash", Variation(argv=argv), cause=cause
        )


def repository(case: Case) -> Iterator[Change]:
    """A git repository, for a build that asks git for its version."""
    if case.form != "manifest" or case.recipe.git_describe:
        return
    calls = r"(?:git|GIT\w*\}?)\W.*\b(?:describe|rev-parse|rev-list|log|show)\b"
    is_asked = any(map(NO_REPOSITORY.match, [*case.step.earlier, *case.step.lines]))
    if is_asked or next(case.facts.source.in_build_files(calls), None):
        numbers = [*re.findall(r"\d+", case.spec.version), "0", "0", "0"][:3]
        tag = f"v{'.'.join(numbers)}"
        variation = Variation(recipe=replace(case.recipe, git_describe=tag))
        advice = f"write 'git-describe: {tag}', or the true tag, in the manifest"
        change = Change(
            "with a git repository", advice, variation, cause=("missing-source", ASKS_GIT)
        )
        yield case.also_installing(change, [] if "git" in case.spec.plan.debs else ["git"])


def switches(case: Case) -> Iterator[Change]:
    """The other value for each of the source's CMake options that may lead to the error."""
    step, source = case.step, case.facts.source
    if not case.runs_cmake:
        return
    defaults = {"BUILD_TESTING": True} if next(source.in_build_files(r"\bCTest\b"), None) else {}
    for line in source.in_build_files(_OPTION):
        if found := re.search(_OPTION, line.text):
            is_on = re.search(r"\b(?:ON|TRUE)\s*\)?\s*$", found[2] or found[4] or "")
            is_on = is_on or re.search(r"\b(?:ON|TRUE)\s*\)\s*$", line.text)
            defaults[found[1] or found[3]] = bool(is_on)
    for name, value in ((name, case.facts.value_of(name)) for name in defaults):
        defaults[name] = value.upper() in ("ON", "1", "TRUE", "YES") if value else defaults[name]
    guards = " ".join(_guards(case))
    said = " ".join([step.cause.text, *(word for each in case.suspects[:1] for word in each.argv)])
    words = set(re.findall(r"[a-z]{3,}", said.lower())) - {
        "build",
        "enable",
        "use",
        "with",
        "cmake",
    }

    def relevance(name: str) -> int:
        parts = {part.rstrip("s").removesuffix("ing") for part in name.lower().split("_")}
        is_named = re.search(rf"\b{name}\b", f"{guards} {said}")
        return 2 if is_named else int(any(word.rstrip("s") in parts for word in words))

    few = defaults if len(defaults) <= _FEW_OPTIONS else filter(relevance, defaults)
    for name in sorted(few, key=relevance, reverse=True)[:_FEW_OPTIONS]:
        yield case.setting_options({name: "OFF" if defaults[name] else "ON"})


def generator(case: Case) -> Iterator[Change]:
    """Make in place of Ninja, or the reverse: they differ in order, and in what they accept."""
    if case.form != "manifest" or not case.facts.uses_cmake or case.step.name != "build":
        return
    if case.step.cause.tool in ("compiler", "linker") and not case.step.clues:
        return
    if any("Ninja" in step.argv for step in case.recipe.steps):
        recipe = rewritten(case.recipe, lambda text: "Unix Makefiles" if text == "Ninja" else text)
        yield Change("with make", "take 'generator: Ninja' out", Variation(recipe=recipe))
    else:
        variation = Variation(env={"CMAKE_GENERATOR": "Ninja"})
        change = Change("with Ninja", "write 'generator: Ninja' under 'cmake'", variation)
        yield case.also_installing(
            change, [] if "ninja-build" in case.spec.plan.debs else ["ninja-build"]
        )


def each_setting(case: Case) -> Iterator[Change]:
    """Without each of the manifest's own settings, and with one job."""
    lab, first = case.lab, case.suspects[:1]
    if lab and first and not case.command and lab.command(first[0], Variation()).status == 0:
        one = dict.fromkeys(("JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"), "1")
        cause = "compile", "a command fails beside others, and passes when it is run later"
        yield Change("with one job", "build with --jobs 1", Variation(env=one), cause=cause)
    yield from (_without(case, setting) for setting in _own_settings(case)[:4])


def _guards(case: Case) -> Iterator[str]:
    """The conditions under which the build comes to the failing line, or to the failing file."""
    step, source = case.step, case.facts.source
    yield from step.source_line.guards if step.source_line else ()
    file = step.place and source.named_by(step.place[0])
    named = [*(file or "").split("/"), *re.findall(r"['\"]([\w.+-]{3,})['\"]", step.cause.text)[:1]]
    for name in filter(None, named):
        for line in source.in_build_files(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])"):
            yield from line.guards


def _own_settings(case: Case) -> list[Setting]:
    settings = case.facts.settings if case.form == "manifest" else ()
    return [each for each in settings if each.kind != "step" and each.name not in _OWN]


def _is_quoted(case: Case, setting: Setting) -> bool:
    return len(setting.value) > 3 and setting.value in case.step.cause.text


def _without(case: Case, setting: Setting) -> Change:
    option = re.compile(rf"^-D{re.escape(setting.name)}(?::\w+)?=.*", re.DOTALL)
    recipe = rewritten(case.recipe, lambda text: option.sub("", text))
    env = {name: value for name, value in recipe.env.items() if name != setting.name}
    cause = "setting", f"the build fails because of {setting}, which is '{setting.value}'"
    variation = Variation(recipe=replace(recipe, env=env))
    return Change(f"without {setting.name}", f"take {setting} out", variation, cause=cause)


def _setting(case: Case, name: str, value: str, is_variable: bool) -> Iterator[Change]:
    if case.runs_cmake and not is_variable and name not in case.recipe.env:
        yield case.setting_options({name: value})
    if not any(each.kind == "option" and each.name == name for each in case.facts.settings):
        yield case.setting_variables({name: value})


def _differing_starts(wanted: str, there: str) -> tuple[str, str]:
    old, new = wanted.split("/"), there.split("/")
    while len(old) > 2 and len(new) > 2 and old[-1] == new[-1]:
        del old[-1], new[-1]
    return "/".join(old), "/".join(new)


def _redirecting(case: Case, old: str, new: str) -> Iterator[Change]:
    """A setting is better than a patch, so the names on the lines with that path come first."""
    edits = list(case.replacing(old, new))
    yield from (change for change in edits if change.variation.recipe)
    values: dict[str, str] = {}
    for line in list(case.facts.source.in_build_files(re.escape(old)))[:10]:
        before, _, after = line.text.partition(old)
        rest = re.match(r"[\w./+-]*", after)
        for name in re.findall(r"\b[A-Z][A-Z0-9_]{2,}\b", before):
            if name not in ("ENV", "PATHS", "HINTS", "APPEND", "COMMAND"):
                values.setdefault(name, new + (rest[0] if rest else ""))
    if re.fullmatch(ROCM_HOME, old):
        values.setdefault("ROCM_PATH", new)
    for name, value in (
        list(values.items())[:2] if not any(c.variation.recipe for c in edits) else ()
    ):
        yield from _setting(case, name, value, False)
    yield from (change for change in edits if change.variation.edit)

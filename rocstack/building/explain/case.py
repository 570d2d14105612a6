"""A failure under examination, and the changes that can be made to its build."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from rocstack.building.explain import processes
from rocstack.building.explain.lab import Lab, Result, Variation
from rocstack.building.explain.suggestions import Suggester
from rocstack.diagnosis.facts import Facts
from rocstack.diagnosis.failed_step import Diagnosis, FailedStep
from rocstack.diagnosis.messages import errors_in, signature_of
from rocstack.diagnosis.source_search import SourceSearch
from rocstack.execution.spec import BuildSpec
from rocstack.model.recipe import Recipe, Step
from rocstack.tracing.processes import Process

_MOST_FILES_TO_EDIT = 20
# The one pattern serves Python and Perl. A flag may follow a comma, and a path may follow -I.
_WHOLE = r"(?:(?<![\w+./-])|(?<=-[IL])(?=/)){}(?![\w+=-]|\.\w)"


@dataclass(frozen=True)
class Change:
    """Something that may mend a build. It is advised only if it does, or if it `is_fact`."""

    # A few words for the list of what was tried, and what to tell the user to do.
    label: str
    advice: str
    variation: Variation
    # What to do where the failed command passes with the change, but the build does not take it.
    advice_for_command: str = ""
    # What the failure was, if this mends it: a kind and a message.
    cause: tuple[str, str] | None = None
    # It gives the build a file that the error asks for by name.
    is_fact: bool = False


@dataclass(frozen=True)
class Case:
    """All that is known of one failure. With no `lab`, nothing can be run."""

    step: FailedStep
    diagnosis: Diagnosis
    spec: BuildSpec
    form: Literal["manifest", "source package", "bare source"]
    processes: Sequence[Process]
    suggester: Suggester
    lab: Lab | None
    # The files that the failed build left in its build folder.
    built: SourceSearch

    @property
    def facts(self) -> Facts:
        return self.step.facts

    @property
    def recipe(self) -> Recipe:
        return self.spec.recipe

    @cached_property
    def suspects(self) -> list[Process]:
        return processes.suspects(self.processes, self.step.cause)

    @cached_property
    def reproduced(self) -> tuple[Process, Result] | None:
        """The command that fails by itself as it did in the build, with what it prints."""
        logged = set(map(signature_of, self.step.lines))
        logged |= {signature_of(line) for error in self.step.errors for line in error.lines[:1]}
        for process in self.suspects[:3] if self.lab else ():
            assert self.lab
            result = self.lab.command(process, Variation())
            said = errors_in(result.lines, process.status)[0].lines[:1]
            is_alike = signature_of(said[0]) in logged if said else self.step.cause.tool == "other"
            if result.status == process.status and is_alike:
                return process, result
        return None

    @property
    def command(self) -> Process | None:
        return self.reproduced[0] if self.reproduced else None

    @cached_property
    def compile(self) -> Process | None:
        """The compiler's call that failed: the failed command, or else the last of any."""
        if any(map(processes.is_compiler, self.suspects)) and (command := self.command):
            return command if processes.is_compiler(command) else None
        return next(reversed(processes.compilers(self.processes)), None)

    @property
    def can_recompile(self) -> bool:
        return (
            any(map(processes.is_compiler, self.suspects))
            and self.compile is self.command is not None
        )

    @cached_property
    def runs_cmake(self) -> bool:
        said = (*self.step.earlier, *self.step.lines)
        signs = ("CMake Error", "-- Build files have been written")
        return self.facts.uses_cmake or any(line.startswith(signs) for line in said)

    def passes(self, argv: Sequence[str]) -> bool:
        """Whether the failed command passes with these arguments."""
        if not self.lab or not self.command:
            return False
        return self.lab.command(self.command, Variation(argv=argv)).status == 0

    def declaring(self, names: Sequence[str]) -> str:
        key = {"source package": "Build-Depends", "bare source": "--candidates"}.get(self.form)
        key = key or ("'test-depends'" if self.step.name == "test" else "'build-depends'")
        return f"add {' and '.join(names)} to {key}"

    def adding_packages(self, names: Sequence[str]) -> Change:
        return Change(f"with {', '.join(names)}", self.declaring(names), Variation(packages=names))

    def also_installing(self, change: Change, names: Sequence[str]) -> Change:
        if not names:
            return change
        return replace(
            change,
            advice=f"{self.declaring(names)}, and {change.advice}",
            variation=replace(change.variation, packages=names),
        )

    def setting_variables(self, values: Mapping[str, str]) -> Change:
        what = " and ".join(f"{name} to {value}" for name, value in values.items())
        label = " ".join(f"{name}={value}" for name, value in values.items())
        return Change(label, f"set {what} {self._for_variables}", Variation(env=values))

    def adding_to_variable(self, name: str, value: str) -> Change:
        whole = f"{self.recipe.env.get(name, '')} {value}".strip()
        return Change(
            value, f"add {value} to {name} {self._for_variables}", Variation(env={name: whole})
        )

    def setting_options(self, values: Mapping[str, str]) -> Change:
        what = " and ".join(f"{name} to {value}" for name, value in values.items())
        label = " ".join(f"-D{name}={value}" for name, value in values.items())
        is_own = self.facts.uses_cmake and self.form == "manifest"
        advice = f"set the CMake option {what}" if is_own else f"give CMake {label}"
        return Change(label, advice, Variation(cmake_options=values))

    def linking(self, wanted: str, there: str) -> Change:
        """However the build comes to a path, a link shows whether another one would serve."""
        advice = f"patch the build to use {there} in place of {wanted}"
        return Change(f"{there} for {wanted}", advice, Variation(links={wanted: there}))

    def replacing(self, old: str, new: str, files: Sequence[str] = ()) -> Iterator[Change]:
        """`new` in place of a word: in the recipe, and then in `files` or the build files."""
        pattern = _WHOLE.format(re.escape(old))

        def change(where: str, variation: Variation) -> Change:
            if new:
                return Change(f"{new} for {old}", f"change {old} to {new} in {where}", variation)
            return Change(f"without {old}", f"take {old} out of {where}", variation)

        has_it = [each for each in self.facts.settings if re.search(pattern, each.value)]
        if has_it and self.form != "source package" and not files:
            recipe = rewritten(self.recipe, lambda text: re.sub(pattern, lambda _: new, text))
            yield change(" and ".join(map(str, has_it[:3])), Variation(recipe=recipe))
        lines = [] if files else list(self.facts.source.in_build_files(pattern))
        if edited := sorted({*files, *(line.file for line in lines)})[:_MOST_FILES_TO_EDIT]:
            script = "s/$ENV{OLD}/$ENV{NEW}/g"
            edit = shlex.join(
                ["env", f"OLD={pattern}", f"NEW={new}", "perl", "-pi", "-e", script, *edited]
            )
            places = [*files, *map(str, lines)]
            more = f" and {len(places) - 3} more places" if len(places) > 3 else ""
            yield change(f"the source's {', '.join(places[:3])}{more}", Variation(edit=edit))

    @property
    def _for_variables(self) -> str:
        places = {"manifest": "under 'env'", "source package": "as an export in debian/rules"}
        return places.get(self.form, "in the build's environment")


def rewritten(recipe: Recipe, rewrite: Callable[[str], str]) -> Recipe:
    """The recipe with each argument and each variable's value rewritten. Empty arguments go."""

    def steps(old: Sequence[Step]) -> tuple[Step, ...]:
        return tuple(
            replace(step, argv=tuple(filter(None, map(rewrite, step.argv)))) for step in old
        )

    env = {name: rewrite(value) for name, value in recipe.env.items()}
    return replace(recipe, steps=steps(recipe.steps), tests=steps(recipe.tests), env=env)


def causing(change: Change, kind: str, message: str) -> Change:
    return replace(change, cause=(kind, message))


def fewest(items: Sequence[str], suffice: Callable[[Sequence[str]], bool]) -> list[str]:
    """As few of `items` as will do, found by halving. None, if even all of them do not."""
    kept = list(items) if items and suffice(items) else []
    while len(kept) > 1:
        halves = kept[: len(kept) // 2], kept[len(kept) // 2 :]
        if not (half := next(filter(suffice, halves), None)):
            break
        kept = half
    for item in list(kept):
        if len(kept) > 1 and suffice(rest := [each for each in kept if each != item]):
            kept = rest
    return kept

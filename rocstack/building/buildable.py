"""What can be built: a component, a bare source or a Debian source package."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

from rocstack.building.packager import BinaryPackage, DebTemplate, Packager
from rocstack.distro.control import component_fields
from rocstack.execution.spec import BuildSpec
from rocstack.model.recipe import Recipe, recipe_for
from rocstack.model.requirements import Requirements, relations_on
from rocstack.model.stack import Component, Stack
from rocstack.store.builds import StoredBuild


class Buildable(Protocol):
    """Something with steps, requirements, and packages as its result."""

    @property
    def name(self) -> str: ...

    @property
    def version(self) -> str: ...

    @property
    def recipe(self) -> Recipe: ...

    @property
    def requirements(self) -> Requirements: ...

    def requiring(self, requirements: Requirements) -> Self:
        """The same build in another root."""

    def packages(
        self, spec: BuildSpec, build: StoredBuild, packager: Packager
    ) -> Sequence[BinaryPackage]:
        """The packages that hold `build`, which is the output of `spec`."""


@dataclass(frozen=True)
class ComponentBuild:
    """A component of a stack, as something to build."""

    component: Component
    stack: Stack
    requirements: Requirements

    @classmethod
    def of(cls, component: Component, stack: Stack, *, tests: bool = False) -> Self:
        needs = component.needs + (component.test_needs if tests else ())
        packages = component.build_depends + (component.test_depends if tests else ())
        relations = (*packages, *relations_on(stack, needs))
        return cls(component, stack, Requirements(relations, needs, component.build_conflicts))

    @property
    def name(self) -> str:
        return self.component.name

    @property
    def version(self) -> str:
        return self.component.version

    @cached_property
    def recipe(self) -> Recipe:
        return recipe_for(self.component, self.stack)

    def requiring(self, requirements: Requirements) -> Self:
        return replace(self, requirements=requirements)

    def packages(
        self, spec: BuildSpec, build: StoredBuild, packager: Packager
    ) -> Sequence[BinaryPackage]:
        component, stack = self.component, self.stack
        template = DebTemplate(
            component_fields(component, spec.inputs["architecture"]),
            (*component.depends, *relations_on(stack, component.runtime_needs)),
            stack.prefix,
            component.outputs,
            stack.targets(component.gpu),
        )
        return [packager.deb(spec, build, template)]

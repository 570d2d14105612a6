"""The names of `rocstack.api` that programs can rely on."""

from rocstack.api.building import build
from rocstack.api.debian import audit, rebuild
from rocstack.api.deriving import derive, verify
from rocstack.api.mending import Patch, patch
from rocstack.api.ordering import waves
from rocstack.api.recipes import load
from rocstack.api.shipping import package
from rocstack.api.versions import Bump, ListChange, bump
from rocstack.building.products import BuiltComponent
from rocstack.building.results import BuildResult, BuildResults
from rocstack.debian.rebuild.run import RebuildResult
from rocstack.derive.deriver import DeriveOptions
from rocstack.distro.plan import LocalPackage
from rocstack.execution.machine import Settings
from rocstack.model.audit import Audit, AuditChoices
from rocstack.model.derivation import CheckFinding, Derivation, Witness
from rocstack.model.folder import Folder
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Container, Provided, Stack
from rocstack.packaging.package import PackageFiles
from rocstack.store.builds import StoredBuild
from rocstack.util.errors import BuildError, InputError, Location, MachineError, RocstackError
from rocstack.util.reporter import Reporter
from rocstack.verify.verify_run import Verification

__all__ = [
    "Audit",
    "AuditChoices",
    "BuildError",
    "BuildResult",
    "BuildResults",
    "BuiltComponent",
    "Bump",
    "CheckFinding",
    "Component",
    "Container",
    "Derivation",
    "DeriveOptions",
    "Folder",
    "InputError",
    "ListChange",
    "LocalPackage",
    "Location",
    "MachineError",
    "PackageFiles",
    "Patch",
    "Provided",
    "RebuildResult",
    "Relation",
    "Reporter",
    "RocstackError",
    "Settings",
    "Stack",
    "StoredBuild",
    "Verification",
    "Witness",
    "audit",
    "build",
    "bump",
    "derive",
    "load",
    "package",
    "patch",
    "rebuild",
    "verify",
    "waves",
]

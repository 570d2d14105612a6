"""Using a component's headers and CMake config in a root that has only what it depends on."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocstack.building.builder import Builder
from rocstack.building.packager import BinaryPackage
from rocstack.building.warnings.headers import Headers, endings
from rocstack.model.build_warning import BuildWarning
from rocstack.model.recipe import build_env, with_run_env
from rocstack.model.relations import Relation
from rocstack.sandbox.protocol import Job, Limits, Mount, Session
from rocstack.store.builds import StoredBuild
from rocstack.store.outputs import regular_files
from rocstack.util.text import some

_INSIDE = "/.rocstack/consumer"
_MOST_HEADERS, _MOST_CONFIGS, _LIMITS = 40, 8, Limits(seconds=300)
_CONFIG = re.compile(r"(.+?)(?:Config|-config)\.cmake")
_LOOKS_FURTHER = re.compile(
    r"(?m)^[^#\n]*(\b(?i:find_dependency|find_package|pkg_check_modules)\s*\("
    r"|INTERFACE_LINK_LIBRARIES\s+\"|NOT_FOUND_MESSAGE \"The following imported targets)"
)
_LIBRARY = re.compile(r"add_library\(([\w:.+-]+) (?:SHARED|STATIC|INTERFACE|UNKNOWN) IMPORTED")
_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)
find_package(${NAME} CONFIG REQUIRED)
file(WRITE ${CMAKE_BINARY_DIR}/main.c "int main(void) { return 0; }")
add_executable(consumer ${CMAKE_BINARY_DIR}/main.c)
foreach(library IN LISTS LIBRARIES)
  if(TARGET ${library})
    target_link_libraries(consumer ${library})
  endif()
endforeach()
"""
_CONFIGURE = f'cmake -S {_INSIDE} -B /tmp/consumer "$@"'
_TRY = f"{{ {_CONFIGURE} && cmake --build /tmp/consumer; }} 2>&1 >/dev/null"
# A consumer can fail for reasons of its own, such as the wrong compiler. Only these count.
_LACKS = re.compile(
    r'package configuration file provided by "([^"]+)"'
    r"|Could NOT find (\S+)"
    r"|because dependency (\S+) could not be found"
    r"|contains: (\S+) but the target was not found"
    r"|targets are referenced, but are missing: (\S+)"
    r'|includes non-existent path "([^"]+)"'
    r"|required packages were not found: - (\S+)"
    r"|cannot find (-l[\w.+-]+|/[^\s:]+)"
    r"|No rule to make target '([^']+)'"
)
_REMEDY = "add its package to 'depends' in the manifest, or its component to 'runtime-needs'"


@dataclass(frozen=True)
class Consumer:
    """A user of one package, which may draw on the built `components`."""

    builder: Builder
    build: StoredBuild
    package: BinaryPackage
    components: Sequence[str]

    def warnings(self) -> list[BuildWarning]:
        """A root is only made where the files show that something could be lacking."""
        builder, tree = self.builder, self.build.tree
        workspace, roots = builder.workspace, builder.roots
        files = regular_files(self.build.listing())
        headers = Headers(tree, files, posixpath.join(builder.stack.prefix, "include").lstrip("/"))
        configs, absent = dict(_configs(tree, files)), headers.foreign
        if absent:
            with workspace.sandbox.open(roots.base.root) as session:
                absent = absent - self._headers_in(session)
        if not configs and not (absent and headers.leading_to(absent)):
            return []
        workspace.reporter.working(self.build.record["component"], "trying it as a user would")
        deb = self.package.deb
        local = [deb, *(other.package for other in builder.planner.built_closure(self.components))]
        wanted = map(Relation.on, [deb.name, *(["cmake"] if configs else [])])
        root = roots.root(roots.resolve(wanted, local))
        with workspace.cache.scratch() as scratch:
            (scratch / "CMakeLists.txt").write_text(_PROJECT)
            with workspace.sandbox.open(root, [Mount(scratch, _INSIDE)]) as session:
                found = list(self._try_configs(session, configs))
                return found + list(self._try_headers(session, headers, absent))

    def _headers_in(self, session: Session) -> set[str]:
        """Wherever they lie: a user can be expected to set the search path."""
        tops = dict.fromkeys(["/usr/include", "/usr/lib", "/usr/local", self.builder.stack.prefix])
        find = ["find", *tops, "-path", "*/include/*", "!", "-type", "d"]
        return endings(session.run(Job(find)).stdout.splitlines())

    def _try_headers(
        self, session: Session, headers: Headers, absent: set[str]
    ) -> Iterator[BuildWarning]:
        absent = absent and absent - self._headers_in(session)
        top = posixpath.join(self.builder.stack.prefix, "include")
        platform = "NVIDIA" if self._env().get("HIP_PLATFORM") == "nvidia" else "AMD"
        lacking: dict[str, str] = {}
        for header in headers.leading_to(absent)[:_MOST_HEADERS]:
            folders = (f"-I{top}", f"-idirafter{top}/{posixpath.dirname(header)}")
            # -MG lists a header that is not there, in place of stopping at it.
            argv = ["g++", "-M", "-MG", "-xc++", f"-D__HIP_PLATFORM_{platform}__", *folders]
            listed = session.run(Job([*argv, f"{top}/{header}"], limits=_LIMITS)).stdout.split()
            lacking = {name: header for name in listed if name in absent} | lacking
        if lacking:
            needs = some(f"{header} includes {name}" for name, header in sorted(lacking.items()))
            message = f"{needs}, which nothing that the package depends on has; {_REMEDY}"
            yield BuildWarning("header-depends", message)

    def _try_configs(
        self, session: Session, configs: Mapping[str, Sequence[str]]
    ) -> Iterator[BuildWarning]:
        for path, libraries in list(configs.items())[:_MOST_CONFIGS]:
            folder, name = posixpath.dirname(path), _package_name(path)
            options = [f"-DNAME={name}", f"-D{name}_DIR=/{folder}"]
            options.append("-DLIBRARIES=" + ";".join(libraries))
            job = Job(["sh", "-c", _TRY, "sh", *options], self._env(), "/tmp", limits=_LIMITS)
            outcome = session.run(job)
            # CMake wraps its lines, and warns in the same words about what is optional.
            said = " ".join(re.sub(r"(?ms)^CMake Warning.*?(?=^\S|\Z)", "", outcome.stdout).split())
            if not outcome.ok and (match := _LACKS.search(said)):
                lacks = match[match.lastindex or 0]
                remedy = _REMEDY
                if "::" in lacks:
                    remedy = "its CMake config has to find that target with find_dependency"
                message = f"a project that uses find_package({name}) fails without {lacks}"
                where = "where only the package's Depends are installed"
                yield BuildWarning("cmake-depends", f"{message} {where}; {remedy}")

    def _env(self) -> dict[str, str]:
        stack = self.builder.stack
        return with_run_env(build_env(stack, {}, None), stack, [self.build.record["component"]])


def _package_name(path: str) -> str | None:
    """Under which name find_package finds the file, if it does."""
    *folders, name = path.split("/")
    match = _CONFIG.fullmatch(name)
    is_found = match and any(f.lower().startswith(match[1].lower()) for f in folders[-2:])
    return match[1] if match and is_found else None


def _configs(tree: Path, files: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each config that refers to other packages, with the libraries that it defines."""
    scripts = [path for path in files if path.endswith(".cmake")]
    for config in filter(_package_name, scripts):
        beside = (path for path in scripts if path.startswith(posixpath.dirname(config) + "/"))
        text = "\n".join((tree / path).read_text(errors="replace") for path in beside)
        if _LOOKS_FURTHER.search(text):
            yield config, sorted(set(_LIBRARY.findall(text)))

import inspect
import tarfile
import typing

import pytest
from support.cli import write_files

from rocstack import api


def test_the_api_orders_builds_and_derives(project):
    project.component("tool", steps=["true"])
    project.component("demo", needs=["tool"], build_depends=["bc", "xxd"], steps=["xxd -v"])
    project.run("check")
    stack = api.load("test", project.folder)
    settings = api.Settings(cache_dir=project.cache)
    assert api.waves(stack) == [["tool"], ["demo"]]
    assert api.build(stack, ["TOOL"], settings=settings)["tool"].status == "built"
    derivation = api.derive(stack, ["demo"], settings=settings)["demo"]
    assert (derivation.build_depends, derivation.unused) == (["xxd"], ["bc", "tool"])
    assert derivation.witnesses["xxd"].kind == "fails"


def test_an_unknown_name_in_the_api_is_a_rocstack_error():
    with pytest.raises(api.RocstackError, match="no component 'rocx'"):
        api.waves(api.load(), ["rocx"])


def test_the_api_chooses_prefix_targets_and_source_then_verifies_and_packages(project, tmp_path):
    steps = ['install -D README "$DESTDIR$PREFIX/share/README"']
    project.component("demo", build_depends=["bc"], steps=steps)
    project.component("kernels", steps=["true"], gpu={"supported": ["gfx942"]})
    project.run("check")
    other = write_files(tmp_path / "other", {"README": "another source"})
    choices = {"container": "debian-trixie", "gpu": "GFX90a", "prefix": "/opt/x/"}
    stack = api.load("test", project.folder, sources={"DEMO": other}, **choices)
    settings = api.Settings(cache_dir=project.cache)
    assert api.build(stack, ["kernels"], settings=settings)["kernels"].failure.kind == "gpu-target"
    verification = api.verify(stack, ["demo"], settings=settings)["demo"]
    assert (verification.outcome, verification.derivation.unused) == ("failed", ["bc"])
    packaged = api.package(stack, ["demo"], output=tmp_path, format="tar", settings=settings)
    with tarfile.open(packaged.packages[0]) as archive:
        [member] = [member for member in archive if member.isfile()]
        assert member.name.endswith("opt/x/share/README")
        assert archive.extractfile(member).read() == b"another source"


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda stack, at: api.build(stack, settings=api.Settings(backend="dokcer")), "'docker'"),
        (lambda stack, at: api.package(stack, output=at, format="zip"), "no package format"),
        (lambda stack, at: api.derive(stack, confirm="rebiuld"), "'rebuild'"),
        (lambda stack, at: api.load(prefix="opt"), "/opt/rocm"),
    ],
)
def test_an_unknown_choice_in_the_api_is_an_input_error_with_a_remedy(call, said, tmp_path):
    with pytest.raises(api.InputError) as caught:
        call(api.load(), tmp_path)
    assert said in f"{caught.value} {caught.value.hint}"


def test_the_api_exports_every_type_that_its_functions_return():
    exported = {getattr(api, name) for name in api.__all__}
    for function in filter(inspect.isfunction, exported):
        returned = typing.get_type_hints(function)["return"]
        types = [returned, *typing.get_args(returned)]
        assert {each for each in types if each.__module__.startswith("rocstack")} <= exported

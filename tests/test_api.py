import pytest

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


def test_an_unknown_name_is_a_rocstack_error():
    with pytest.raises(api.RocstackError, match="no component 'rocx'"):
        api.waves(api.load(), ["rocx"])

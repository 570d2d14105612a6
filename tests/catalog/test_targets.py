"""Each component is built for those of the asked GPU targets that it supports."""

import pytest

from rocstack import api
from rocstack.catalog import targets
from rocstack.cli import main
from rocstack.model.recipe import recipe_for
from rocstack.util.errors import MachineError


def configure(stack, name):
    steps = recipe_for(stack.nodes[name], stack).steps
    return next(step.argv for step in steps if step.name == "configure")


def test_a_target_that_one_component_lacks_reaches_the_others(tmp_path):
    stack = api.load("rocm-7.2", tmp_path, gpu="gfx1030,gfx942")
    assert not stack.left_out and stack.goes_without["hipblaslt"] == ("gfx1030",)
    assert "-DGPU_TARGETS=gfx942" in configure(stack, "hipblaslt")
    assert {"-DGPU_TARGETS=gfx1030;gfx942", "-DBUILD_WITH_HIPBLASLT=ON"} <= {
        *configure(stack, "rocblas")
    }


def test_a_dependent_goes_without_what_is_left_out_where_it_can(tmp_path, capsys):
    stack = api.load("rocm-7.2", tmp_path, gpu="gfx1030")
    assert "-DBUILD_WITH_HIPBLASLT=OFF" in configure(stack, "rocblas")
    assert "hipblaslt" not in stack.edges()["rocblas"]
    assert stack.select(["hipblaslt"]) == ["hipblaslt"]
    options = ["--graph", "rocm-7.2", "--gpu", "gfx1030", "--install", "rocstack"]
    assert main.run(["-C", str(tmp_path), "ci", "github", *options]) == 0
    shown = capsys.readouterr()
    assert "hipblaslt is left out: it does not support gfx1030" in shown.err
    assert "rocblas is built without hipblaslt" in shown.err
    assert "build-hipblaslt" not in shown.out and "build-rocblas" in shown.out


@pytest.mark.parametrize(("gpu", "memory"), [("gfx1100", None), ("gfx1100,gfx942", 70 << 30)])
def test_an_estimate_counts_for_its_own_targets(tmp_path, gpu, memory):
    assert api.load("rocm-7.2", tmp_path, gpu=gpu).nodes["hipblaslt"].least_memory == memory


def test_a_misspelt_target_leaves_nothing_out(tmp_path):
    stack = api.load("rocm-7.2", tmp_path, gpu="gfx1003")
    assert not stack.left_out and stack.targets(stack.nodes["hipblaslt"].gpu) == ("gfx1003",)


def test_it_is_an_error_only_where_the_component_is_named(project):
    step = 'mkdir -p "$DESTDIR/usr/share"; echo "$GPU_TARGETS" > "$DESTDIR/usr/share/{}"'
    for name, keys in {
        "narrow": {"gpu": {"supported": ["gfx942"]}},
        "above": {"needs": ["narrow"]},
        "some": {
            "gpu": {"supported": ["gfx1100", "gfx1102"]},
            "features": {"more": {"option": "MORE", "default": True, "needs": ["above"]}},
        },
    }.items():
        project.component(name, steps=[step.format(name)], **keys)
    done = project.run("build", "--gpu", "gfx110X-all", "--json")
    assert list(done.json["components"]) == ["some"]
    assert "above is left out: it needs narrow" in done.stderr
    (built,) = project.cache.glob("builds/*/tree/usr/share/some")
    assert built.read_text() == "gfx1100;gfx1102\n"
    named = project.components("build", "narrow", "--gpu", "gfx110X-all", status=1)
    assert named["narrow"]["failure"]["kind"] == "gpu-target"


def test_a_family_stands_for_its_members():
    assert targets.expand_targets(["gfx1100", "gfx110X-dgpu", "gfx94X-dcgpu"]) == (
        ("gfx1100", "gfx1101", "gfx1102", "gfx942")
    )


def test_native_reads_the_drivers_list(tmp_path, monkeypatch):
    monkeypatch.setattr(targets, "TOPOLOGY", tmp_path)
    with pytest.raises(MachineError, match="lists none"):
        targets.expand_targets(["native"])
    for number, version in enumerate((0, 90010, 100300, 90010, 110501)):
        (tmp_path / str(number)).mkdir()
        (tmp_path / f"{number}/properties").write_text(f"a 1\ngfx_target_version {version}\n")
    assert targets.expand_targets(["native"]) == ("gfx1030", "gfx1151", "gfx90a")

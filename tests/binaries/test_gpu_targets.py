"""Target names, and the rules for what runs where."""

import pytest

from rocstack.binaries.gpu_files import Family, GpuFile
from rocstack.binaries.gpu_verdict import judge, working_override
from rocstack.model.gpu import check_targets, parse_target
from rocstack.util.errors import BuildError


def library(*bundles):
    sets = frozenset(frozenset(map(parse_target, bundle.split())) for bundle in bundles)
    return Family.of_one(GpuFile("lib.so", "binary", sets))


@pytest.mark.parametrize(
    ("targets", "supported"),
    [
        (["gfx942", "gfx90a:xnack+:sramecc-", "gfx11-generic", "amdgcnspirv"], []),
        (["sm_90", "90", "90a-real", "120"], []),
        (["gfx90a:xnack+"], ["gfx90a"]),
        (["gfx90a"], ["gfx90a:xnack-"]),
        (["90"], ["sm_90"]),
        (["gfx1999", "gfx942"], ["gfx942", "gfx1999"]),
    ],
)
def test_known_and_supported_gpu_targets_pass(targets, supported):
    assert check_targets("demo", targets, supported) is None


@pytest.mark.parametrize(
    ("targets", "supported", "message", "hint"),
    [
        ([], [], "no GPU target", "--gpu"),
        (["native"], ["native"], "leaves the choice", "name each target"),
        (["gfx942", "gxf942"], [], "not a known", "did you mean 'gfx942'"),
        (["1030"], [], "not a known", "did you mean 'gfx1030'"),
        (["942"], [], "not a known", "did you mean 'gfx942'"),
        (["sm90"], [], "not a known", "sm_90"),
        (["gfx90a:xnack"], [], "well-formed", "+ or -"),
        (["gfx90a:"], [], "well-formed", "+ or -"),
        (["gfx90a:xnack+:xnack-"], [], "well-formed", "at most once"),
        (["gfx1030:xnack-"], [], "no feature 'xnack'", "leave out"),
        (["gfx90c"], ["gfx942", "gfx950"], "not supported", "gfx942, gfx950"),
        (["gfx90a:xnack+"], ["gfx90a:xnack-"], "not supported", "gfx90a:xnack-"),
    ],
)
def test_bad_targets_are_refused(targets, supported, message, hint):
    with pytest.raises(BuildError, match=f"^demo: .*{message}") as caught:
        check_targets("demo", targets, supported)
    assert caught.value.kind == "gpu-target"
    assert hint in caught.value.hint


@pytest.mark.parametrize(
    ("bundles", "gpu", "condition"),
    [
        (["gfx90a"], "gfx90a:sramecc+:xnack-", None),
        (["gfx90a:xnack+ gfx90a:xnack-"], "gfx90a", None),
        (["gfx90c:xnack+"], "gfx90c", "only as gfx90c:xnack+"),
        (["gfx9-generic gfx90c"], "gfx90c", None),
        (["gfx9-generic"], "gfx90c", "as generic code"),
        (["gfx900 amdgcnspirv"], "gfx1201", "as SPIR-V"),
    ],
)
def test_code_runs_on_a_matching_gpu(bundles, gpu, condition):
    verdict = judge(library(*bundles), parse_target(gpu))
    assert verdict.failure is None
    assert (verdict.condition and verdict.condition.split(",")[0]) == condition


@pytest.mark.parametrize(
    ("bundles", "gpu", "kind", "others"),
    [
        (["gfx900"], "gfx90c", "no-code", ["set HSA_OVERRIDE_GFX_VERSION=9.0.0"]),
        (["gfx90c"], "gfx902", "no-code", ["set HSA_OVERRIDE_GFX_VERSION=9.0.12"]),
        (["gfx1030"], "gfx1035", "no-code", ["set HSA_OVERRIDE_GFX_VERSION=10.3.0"]),
        (["gfx900:xnack-"], "gfx90c:xnack+", "no-code", []),
        (["gfx1011"], "gfx1010", "no-code", []),
        (["gfx1100"], "gfx1103", "no-code", []),
        (["gfx9-generic"], "gfx90a", "no-code", []),
        (["gfx908 gfx90a", "gfx908"], "gfx90a", "partial-code", []),
        (["gfx90c:xnack-"], "gfx90c:xnack+", "feature-mismatch", ["set HSA_XNACK=0"]),
        (["gfx906:sramecc+"], "gfx906:sramecc-", "feature-mismatch", []),
        (["gfx90a:xnack+", "gfx90a:xnack-"], "gfx90a", "feature-mismatch", []),
    ],
)
def test_code_for_another_gpu_fails_with_a_remedy(bundles, gpu, kind, others):
    failure = judge(library(*bundles), parse_target(gpu)).failure
    assert failure.kind == kind
    assert list(failure.remedies) == [f"rebuild it for {gpu}", *others]


def test_an_override_must_not_break_what_runs_without_it():
    gpu = parse_target("gfx90c")
    assert working_override([library("gfx900"), library("gfx900 gfx90c")], gpu) == "9.0.0"
    assert working_override([library("gfx900"), library("gfx90c")], gpu) is None

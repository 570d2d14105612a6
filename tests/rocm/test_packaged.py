"""The real rocr-runtime, shipped."""

import shlex

import pytest
from support.cli import rocstack
from support.shipping import apt_installing, in_clean_root, output_of

pytestmark = [pytest.mark.rocm, pytest.mark.xdist_group("rocr-runtime")]

PROGRAM = r"""
#include <hsa/hsa.h>
#include <stdio.h>
int main(void) {
    const char *text;
    hsa_status_string(hsa_init(), &text);
    puts(text);
}
"""


def packages(cache, kind, folder):
    arguments = ("package", "rocr-runtime", "--format", kind, "--output", folder, "--json")
    return rocstack(*arguments, env={"ROCSTACK_CACHE_DIR": cache}).json["packages"]


def test_a_program_links_against_it_and_starts(rocr_runtime, tmp_path):
    packages(rocr_runtime.cache, "deb", tmp_path)
    # Binding at once shows that every symbol is found.
    script = (
        apt_installing("rocstack-rocr-runtime-dev")
        + f"printf %s {shlex.quote(PROGRAM)} | cc -x c - -lhsa-runtime64 && LD_BIND_NOW=1 ./a.out\n"
        + "dpkg --search libhsa-runtime64.so.1 libhsakmt.so.1 | cut -d : -f 1 | sort -u"
    )
    status, *owners = in_clean_root(rocr_runtime.cache, tmp_path, script, online=True).splitlines()
    assert status.startswith("HSA_STATUS_")
    assert owners == ["rocstack-rocr-runtime", "rocstack-roct-thunk-interface"]


def test_its_rpm_lists_its_libraries(rocr_runtime, tmp_path):
    runtime = packages(rocr_runtime.cache, "rpm", tmp_path)[0]
    assert "digests OK" in output_of("rpm", "-K", runtime)
    requires = output_of("rpm", "-qpR", runtime)
    for library in ("libhsakmt.so.1(HSAKMT_1)", "libelf.so.1()", "libc.so.6(GLIBC_2.38)"):
        assert library in requires

"""Programs, libraries and GPU kernels from real compilers, with a stamp in them."""

import time

import pytest
from support.needs import require_program

from rocstack.compare import compare

pytestmark = pytest.mark.tools

PROGRAM = """cat > main.c <<END
#include <stdio.h>
const char stamp[] = "$STAMP";
const int table[] = {7, ${TABLE-1}, 9};
const char *after = "${WORD-numa} is the name of a feature of this program";
int main(int count, char **words) {
  printf("built as $STAMP by %s", after); puts("done");
  return table[count] + ${CODE-1};
}
END
"""
LINKS = [
    "cc main.c -o $OUT/app",
    "cc -O2 -g -fdebug-prefix-map=$PWD=. main.c -o $OUT/app",
    "cc -O2 -no-pie -fno-pie -s main.c -o $OUT/app",
    "cc -O2 -shared -fPIC main.c -o $OUT/app",
    "cc -O2 -c main.c; ar rc $OUT/app main.o",
]


@pytest.mark.parametrize("link", LINKS)
def test_a_stamp_in_a_string_hides_no_constant(build, link):
    script = PROGRAM + link
    reference, control = build(script, STAMP="31234"), build(script, STAMP="31299")
    same = compare(reference, build(script, STAMP="20417"), [control])
    assert (same.result, same.varying, same.evidence) == ("same-but-varying", ("/app",), ())
    for change, section in (("TABLE", ".rodata"), ("WORD", ".rodata"), ("CODE", ".text")):
        found = compare(reference, build(script, STAMP="20417", **{change: "2222"}), [control])
        assert found.result == "different"
        assert any(f"section {section}" in line for line in found.evidence), found.evidence


@pytest.mark.parametrize("link", LINKS[::2])
def test_a_stamp_of_another_length_is_ignored_only_as_a_control_has_it(build, link):
    reference, control, trial = (build(PROGRAM + link, STAMP="1" * n) for n in (5, 25, 45))
    assert compare(reference, trial, [control]).result in ("unknown", "different")
    assert compare(reference, trial, [control, trial]).result == "same-but-varying"


def test_a_time_as_a_number_hides_not_even_its_neighbour(build):
    script = 'echo "int both[] = {$NOW, ${NEXT-1}}; int main() {}" | cc -x c - -o $OUT/app'
    now = int(time.time()) // 256 * 256
    reference, control = build(script, NOW=str(now)), build(script, NOW=str(now + 1))
    later = str(now + 700)
    assert compare(reference, build(script, NOW=later), [control]).result == "same-but-varying"
    assert compare(reference, build(script, NOW=later, NEXT="2"), [control]).result == "different"


def test_lost_symbols_and_libraries_lead_the_evidence(build):
    script = """echo "char s[] = \\"$(date +%s%N)\\"; ${X-int uses_numa;} int main() {}" > main.c
        cc -rdynamic main.c -Wl,--no-as-needed ${X--lm} -o $OUT/app"""
    found = compare(build(script), build(script, X=""), [build(script)])
    assert found.evidence[:3] == (
        "/app loses needed: libm.so.6",
        "/app loses symbols: uses_numa",
        "differs: /app",
    )
    assert found.lost_libraries == {"libm.so.6"}


@pytest.mark.parametrize(
    ("flags", "after", "detail"),
    [("-z execstack", "", "attributes of segments"), ("", "payload", "data after the sections")],
)
def test_what_lies_outside_the_sections_counts(build, flags, after, detail):
    script = PROGRAM + "cc $FLAGS main.c -o $OUT/app; printf %s $AFTER >> $OUT/app"
    trial = build(script, STAMP="333", FLAGS=flags, AFTER=after)
    found = compare(build(script, STAMP="111"), trial, [build(script, STAMP="222")])
    assert found.evidence[1].startswith(f"/app, {detail}")


@pytest.mark.parametrize("flags", ["", "--offload-compress"])
def test_a_stamp_in_a_gpu_code_object_hides_no_kernel(build, flags):
    require_program("clang-19")
    script = f"""cat > k.hip <<END
struct dim3 {{ unsigned x, y, z; }};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
__attribute__((device, used)) char stamp[] = "$(date +%s%N)";
__attribute__((global)) void kernel(int *out) {{ *out = VALUE; }}
END
    clang-19 -x hip -nogpuinc -nogpulib -fPIC -O1 --offload-arch=gfx90a {flags} -cuid=k \
        -DVALUE=${{VALUE-1}} -c k.hip; cc -shared k.o -o $OUT/lib.so"""
    reference, control = build(script), build(script)
    same = compare(reference, build(script), [control])
    assert (same.result, same.evidence) == ("same-but-varying", ())
    found = compare(reference, build(script, VALUE="2"), [control])
    assert found.result == "different"
    assert found.evidence[1].endswith("code for gfx90a, section .text differs")

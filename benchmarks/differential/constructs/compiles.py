"""Compiles: the ways from `value` into `value.o`, which defines the string `value`."""

from benchmarks.differential.chain import Chain, Stage

COMPILES = Stage()

_DEFINITION = "const char value[] = TEXT;"
_WRITE_HEADER = 'echo "#define TEXT \\"$(cat value)\\"" > {}'
_SECTION = ".section .rodata\\n.global value\\nvalue: {}\\n.byte 0\\n.text"


def _compile(chain: Chain, text: str, options: str = "") -> None:
    chain.file("value.c", text)
    options += chain.random.choice(("", " -MD", " -MMD -MF value.d", " -pipe"))
    chain.run(f'cc $CFLAGS $FLAGS -fPIC -I. {options} -c "$src/value.c" -o value.o')


def _choice(condition: str) -> str:
    return f'#if {condition}\n#define MORE "+"\n#else\n#define MORE "-"\n#endif\n'


@COMPILES
def generated_source(chain: Chain) -> None:
    chain.run("""
        echo "const char value[] = \\"$(cat value)\\";" > value.c
        cc $CFLAGS -fPIC -MD -c value.c
    """)


@COMPILES
def source_on_standard_input(chain: Chain) -> None:
    chain.run("""
        echo "const char value[] = \\"$(cat value)\\";" | cc $CFLAGS -fPIC -x c -c - -o value.o
    """)


@COMPILES
def generated_header(chain: Chain) -> None:
    chain.run("mkdir -p generated; " + _WRITE_HEADER.format("generated/text.h"))
    chain.offer_edit("header that shadows", "include/text.h", '#define TEXT "000"')
    _compile(chain, f"#include <text.h>\n{_DEFINITION}", '-I"$src/include" -Igenerated')


@COMPILES
def forced_include(chain: Chain) -> None:
    chain.run(_WRITE_HEADER.format("text.h"))
    _compile(chain, _DEFINITION, chain.random.choice(("-include text.h", "-imacros text.h")))


@COMPILES
def header_behind_a_link(chain: Chain) -> None:
    chain.run(_WRITE_HEADER.format("text-$(cat value).h"))
    chain.run(f"{chain.random.choice(('ln -sf', 'ln -f'))} text-$(cat value).h text.h")
    _compile(chain, f'#include "text.h"\n{_DEFINITION}')


@COMPILES
def incbin(chain: Chain) -> None:
    chain.file("blob", "first")
    chain.offer_edit("blob", "blob", "other")
    blobs = '.incbin \\"value\\"\\n.incbin \\"blob\\"'
    _compile(chain, f'__asm__("{_SECTION.format(blobs)}");', '-Wa,-I"$src"')


@COMPILES
def assembler_include(chain: Chain) -> None:
    chain.run('echo ".ascii \\"$(cat value)\\"" > text.inc')
    include = '.include \\"text.inc\\"'
    _compile(chain, f'__asm__("{_SECTION.format(include)}");')


@COMPILES
def assembler_source(chain: Chain) -> None:
    text = _SECTION.format('.incbin "value"').replace("\\n", "\n")
    chain.file("value.S", f'{text}\n.section .note.GNU-stack,"",%progbits')
    chain.run('cc -MD -c "$src/value.S" -o value.o')


@COMPILES
def precompiled_header(chain: Chain) -> None:
    probe = _choice(f"__has_include(<{chain.library().header}>)")
    chain.file("all.h", f'#include "text.h"\n{probe}')
    chain.run(_WRITE_HEADER.format("text.h"))
    chain.run('mkdir -p pch; cc $CFLAGS -fPIC -I. -x c-header -c "$src/all.h" -o pch/all.h.gch')
    _compile(chain, "#include <all.h>\nconst char value[] = TEXT MORE;", "-Ipch")


@COMPILES
def response_file(chain: Chain) -> None:
    chain.run("""printf '%s\\n' "-DTEXT='\\"$(cat value)\\"'" > inner.rsp""")
    chain.run("echo @inner.rsp > outer.rsp")
    _compile(chain, _DEFINITION, chain.random.choice(("@inner.rsp", "@outer.rsp")))


@COMPILES
def has_include_of_a_system_header(chain: Chain) -> None:
    chain.run(_WRITE_HEADER.format("text.h"))
    probe = _choice(f"__has_include(<{chain.library().header}>)")
    _compile(chain, f'#include "text.h"\n{probe}const char value[] = TEXT MORE;')


@COMPILES
def system_header_without_effect(chain: Chain) -> None:
    header = chain.library().header
    chain.run(_WRITE_HEADER.format("text.h"))
    optional = f"#if __has_include(<{header}>)\n#include <{header}>\n#endif\n"
    _compile(chain, f'#include "text.h"\n{optional}{_DEFINITION}')


@COMPILES
def has_include_of_a_generated_header(chain: Chain) -> None:
    name = chain.random.choice(("odd.h", "odd.cfg", "odd"))
    chain.run(f"rm -f {name}; if [ $(($(cat value) % 2)) = 1 ]; then touch {name}; fi")
    _compile(chain, _choice(f"__has_include(<{name}>)") + "const char value[] = MORE;")


@COMPILES
def has_include_of_a_local_header(chain: Chain) -> None:
    chain.run(_WRITE_HEADER.format("text.h"))
    chain.offer_edit("header that newly exists", "local.h", "")
    probe = _choice('__has_include("local.h")')
    _compile(chain, f'#include "text.h"\n{probe}const char value[] = TEXT MORE;')


@COMPILES
def date_of_the_source(chain: Chain) -> None:
    chain.run(_WRITE_HEADER.format("text.h"))
    _compile(chain, '#include "text.h"\nconst char value[] = TEXT __DATE__ __TIME__;')


@COMPILES
def macro_in_a_raw_string(chain: Chain) -> None:
    """A kernel's source, as OpenCL programs embed it. The flag shows only in a `#define` line."""
    chain.run(_WRITE_HEADER.format("text.h"))
    chain.offer_flags("macro in a raw string", "-DWIDTH=64")
    choice = '#if WIDTH == 64\nR"(\n#define W 64\n)"\n#else\nR"(\n#define W 32\n)"\n#endif'
    _compile(chain, f'#include "text.h"\nconst char value[] = TEXT\n{choice}\n;')


@COMPILES
def header_that_a_flag_chooses(chain: Chain) -> None:
    chain.run("mkdir -p generated other; " + _WRITE_HEADER.format("generated/text.h"))
    chain.run("sed s/[0-9]/0/g generated/text.h > other/text.h")
    flags = ("-Iother", "-iquote other", "-include other/text.h -w", "-isystem other")
    chain.offer_flags("include folder", chain.random.choice(flags))
    text = f'#ifndef TEXT\n#include "text.h"\n#endif\n{_DEFINITION}'
    _compile(chain, text, "-idirafter generated")


@COMPILES
def time_of_the_compiled_file(chain: Chain) -> None:
    chain.run("""
        echo 'const char value[] = __TIMESTAMP__;' > stamped.c
        touch -d @$((1000000000 + $(cat value))) stamped.c
        cc $CFLAGS -fPIC -c stamped.c -o value.o
    """)


def hip_kernel(chain: Chain) -> None:
    """The number reaches the device's code alone. `kernel.o` is installed as it is."""
    chain.uses("hipcc", required=True)
    read = chain.random.choice(
        ("#include <number.h>", "#if __has_include(<odd.h>)\n1\n#else\n2\n#endif")
    )
    lines = (
        "#ifdef __HIP_DEVICE_COMPILE__",
        f"constexpr int number =\n{read}\n;",
        "#else\nconstexpr int number = 0;\n#endif",
        "struct dim3 { unsigned x, y, z; };",
        'extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);',
        "__attribute__((global)) void kernel(int *x) { *x = number + LEVEL; }",
    )
    chain.file("kernel.hip", "\n".join(lines))
    # Without HIP's own headers, a compile takes a tenth of the time.
    chain.run("""
        cp value number.h; rm -f odd.h; if [ $(($(cat value) % 2)) = 1 ]; then touch odd.h; fi
        hipcc $CFLAGS --offload-arch=gfx90a -nogpuinc -I. -c "$src/kernel.hip" -o "$out/kernel.o"
    """)

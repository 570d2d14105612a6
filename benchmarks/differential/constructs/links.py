"""Links: the ways from `main.o` and `value.o` to `$out/program`."""

from benchmarks.differential.chain import Chain, Stage

LINKS = Stage()

_MAIN = """
    int puts(const char *);
    extern const char value[];
    int main(void) { return puts(value) < LEVEL + 0; }
"""


def main_program(chain: Chain) -> None:
    chain.file("main.c", _MAIN)
    chain.offer_edit("source", "main.c", _MAIN.replace("+ 0", "+ 1"))
    # Debug information shows these two, though the tokens stay as they are.
    chain.offer_edit("spaces", "main.c", _MAIN.replace("return", "   return"))
    chain.offer_edit("comment", "main.c", f"    /* The program. */{_MAIN}")
    chain.run('cc $CFLAGS -MD -c "$src/main.c" -o main.o')


def _link(chain: Chain, inputs: str) -> None:
    chain.run(f'cc main.o {inputs} -o program; cp program "$out"')


@LINKS
def objects(chain: Chain) -> None:
    chain.run('cc main.o value.o -o "$out/program"')


@LINKS
def static_archive(chain: Chain) -> None:
    chain.run(f"ar {chain.random.choice(('rcs', 'rcsT'))} libvalue.a value.o")
    _link(chain, "-L. -lvalue")


@LINKS
def shared_library(chain: Chain) -> None:
    chain.run("""
        cc -shared -Wl,-soname,libvalue.so.1 value.o -o libvalue.so.1
        ln -sf libvalue.so.1 libvalue.so; cp -P libvalue.so* "$out"
    """)
    _link(chain, "-L. -lvalue '-Wl,-rpath,$ORIGIN'")


@LINKS
def library_earlier_in_the_search_path(chain: Chain) -> None:
    chain.run("""
        rm -rf first second; mkdir first second
        ar rcs second/libvalue.a value.o
        if [ $(($(cat value) % 2)) = 1 ]; then cc -shared value.o -o first/libvalue.so; fi
    """)
    _link(chain, "-Lfirst -Lsecond -lvalue")


@LINKS
def linker_script(chain: Chain) -> None:
    chain.run('echo "INPUT(value.o) number = $(cat value);" > value.ld')
    chain.file("outer.ld", "INCLUDE value.ld\nedition = 1;")
    chain.offer_edit("linker script", "outer.ld", "INCLUDE value.ld\nedition = 2;")
    _link(chain, '"$src/outer.ld"')


@LINKS
def linker_response_file(chain: Chain) -> None:
    chain.run('echo "value.o --defsym=number=$(cat value)" > link.rsp')
    _link(chain, "-Wl,@link.rsp")


@LINKS
def fully_static(chain: Chain) -> None:
    _link(chain, "value.o -static")


@LINKS
def system_library(chain: Chain) -> None:
    library = chain.library(required=True)
    kind = chain.random.choice(("static", "dynamic"))
    _link(chain, f"value.o -u {library.function} -Wl,-B{kind} -l{library.name} -Wl,-Bdynamic")


@LINKS
def optional_system_library(chain: Chain) -> None:
    library = chain.library()
    # With --as-needed the library leaves no mark on the program.
    mode = chain.random.choice(("--as-needed", "--no-as-needed"))
    command = 'cc main.o value.o -o "$out/program"'
    chain.run(f"{command} -Wl,{mode} -l{library.name} || {command}")


@LINKS
def stripped_in_place(chain: Chain) -> None:
    chain.run('cc main.o value.o -o program; strip program; install program "$out"')

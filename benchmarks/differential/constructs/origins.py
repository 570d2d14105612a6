"""Origins: the ways in which a package decides the number in `value`, or only seems to."""

from benchmarks.differential.chain import Chain, Stage
from benchmarks.differential.constructs.scripts import perl_generator, shell_generator
from benchmarks.differential.packages import LIBELF, ZLIB

ORIGINS = Stage()


def _decided_by(chain: Chain, condition: str) -> None:
    present, absent = chain.numbers()
    chain.run(f"if {condition}; then echo {present}; else echo {absent}; fi > value")


@ORIGINS
def data_file(chain: Chain) -> None:
    before, after = chain.numbers()
    chain.file("data", str(before))
    chain.offer_edit("data", "data", str(after))
    chain.run('cat "$src/data" > value')


@ORIGINS
def shipped_file_that_make_renews(chain: Chain) -> None:
    fresh, stale = chain.numbers()
    chain.file("table.in", str(fresh))
    chain.file("table", str(stale))
    chain.file("table.mk", "table: table.in; cp table.in table")
    chain.offer_touch("table.in")
    chain.run('make -C "$src" -f table.mk; cp "$src/table" value')


@ORIGINS
def generator_that_asks_which_source_is_newer(chain: Chain) -> None:
    newer, older = chain.numbers()
    chain.file("one", "one")
    chain.file("other", "other")
    chain.offer_touch("one")
    body = f'if [ "$1/one" -nt "$1/other" ]; then echo {newer}; else echo {older}; fi > value'
    shell_generator(chain, "list.sh", body)
    chain.run('"$src/list.sh" "$src"')


@ORIGINS
def required_tool(chain: Chain) -> None:
    chain.run(f"echo {chain.numbers()[0]} | {chain.tool(required=True).copying()} > value")


@ORIGINS
def optional_tool(chain: Chain) -> None:
    tool = chain.tool()
    probes = (f"command -v {tool.package} > /dev/null", f"test -x {tool.path}")
    _decided_by(chain, chain.random.choice(probes))


@ORIGINS
def tool_whose_failure_is_ignored(chain: Chain) -> None:
    present, absent = chain.numbers()
    chain.run(f"(echo {present} | {chain.tool().copying()}) > value 2>&- || echo {absent} > value")


@ORIGINS
def tool_probed_without_effect(chain: Chain) -> None:
    chain.run(f"command -v {chain.tool().package} || true; echo {chain.numbers()[0]} > value")


@ORIGINS
def tool_run_without_effect(chain: Chain) -> None:
    number = chain.numbers()[0]
    chain.run(f"echo 1 | {chain.tool().copying()} > scrap || true; echo {number} > value")


@ORIGINS
def tool_with_an_equal_fallback(chain: Chain) -> None:
    number = chain.numbers()[0]
    chain.run(f"echo {number} | {chain.tool().copying()} > value || echo {number} > value")


@ORIGINS
def either_of_two_tools(chain: Chain) -> None:
    first, second = (f"echo $n | {tool.copying()} > value" for tool in chain.two_tools())
    chain.run(f"n={chain.numbers()[0]}; {first} || {second}")


@ORIGINS
def better_of_two_tools(chain: Chain) -> None:
    pairs = zip(chain.numbers(), chain.two_tools(), strict=True)
    chain.run(" || ".join(f"echo {number} | {tool.copying()} > value" for number, tool in pairs))


@ORIGINS
def both_of_two_tools(chain: Chain) -> None:
    _decided_by(chain, " && ".join(f"test -x {tool.path}" for tool in chain.two_tools()))


@ORIGINS
def tool_needed_only_beside_another(chain: Chain) -> None:
    first, second = chain.two_tools()
    chain.draft.coupled.add(second.package)
    number = chain.numbers()[0]
    chain.run(f"""
        if command -v {first.package}; then echo 1 | {second.copying()} > scrap; fi
        echo {number} > value
    """)


@ORIGINS
def tool_behind_symbolic_links(chain: Chain) -> None:
    tool = chain.tool()
    chain.run(f"ln -s /bin programs; ln -s programs/{tool.package} tool")
    _decided_by(chain, f"echo 1 | {tool.copying('./tool')} > scrap")


@ORIGINS
def copy_of_a_tool(chain: Chain) -> None:
    tool = chain.tool(required=True)
    chain.run(f"cp {tool.path} tool; echo {chain.numbers()[0]} | {tool.copying('./tool')} > value")


@ORIGINS
def tool_as_an_interpreter(chain: Chain) -> None:
    tool = chain.tool()
    interpreter = chain.random.choice((tool.path, f"/usr/bin/env {tool.package}"))
    chain.file("script", f"#!{interpreter}\n1")
    _decided_by(chain, '"$src/script" < /dev/null > scrap')


@ORIGINS
def make_wildcard(chain: Chain) -> None:
    present, absent = chain.numbers()
    pattern = f"/usr/include/{chain.library().header}*"
    chain.file("probe.mk", f"value: ; echo $(if $(wildcard {pattern}),{present},{absent}) > $@")
    chain.run('make -f "$src/probe.mk"')


@ORIGINS
def package_database(chain: Chain) -> None:
    _decided_by(chain, f"dpkg-query -W {chain.tool().package} > scrap")


@ORIGINS
def header_probe(chain: Chain) -> None:
    chain.run(f"echo '#include <{chain.library().header}>' > conftest.c")
    _decided_by(chain, "cc -c conftest.c 2> config.log")


@ORIGINS
def link_probe(chain: Chain) -> None:
    library = chain.library()
    call = f"char {library.function}(); int main(void) {{ return {library.function}(); }}"
    chain.run(f"echo '{call}' > conftest.c")
    _decided_by(chain, f"cc conftest.c -l{library.name} -o conftest 2> config.log")


@ORIGINS
def probes_in_one_file(chain: Chain) -> None:
    """As autoconf does it: each probe has the same command, and only the last one counts."""
    chain.run(f"""
        for header in stddef.h {chain.library().header} absent.h {chain.library().header}; do
          echo "#include <$header>" > conftest.c
          cc -c conftest.c 2> config.log && found=yes || found=no
          rm -f conftest.c conftest.o
        done
    """)
    _decided_by(chain, "test $found = yes")


@ORIGINS
def required_header(chain: Chain) -> None:
    chain.file("check.c", f"#include <{chain.library(required=True).header}>")
    chain.run(f'cc -fsyntax-only "$src/check.c"; echo {chain.numbers()[0]} > value')


@ORIGINS
def header_of_a_package_that_another_pulls_in(chain: Chain) -> None:
    if not {LIBELF, ZLIB} <= set(chain.draft.libraries):
        return header_probe(chain)
    chain.uses(LIBELF.package, required=True)
    chain.uses(ZLIB.package)
    headers = chain.random.choice(([ZLIB], [ZLIB, LIBELF]))
    chain.file("check.c", "\n".join(f"#include <{library.header}>" for library in headers))
    return chain.run(f'cc -fsyntax-only "$src/check.c"; echo {chain.numbers()[0]} > value')


@ORIGINS
def generator_that_probes_the_root(chain: Chain) -> None:
    present, absent = chain.numbers()
    probe = f'-e "/usr/include/{chain.library().header}" ? {present} : {absent}'
    perl_generator(chain, "probe.pl", f'open my $f, ">", "value"; print $f (({probe}) . "\\n");')
    chain.run('"$src/probe.pl"')


@ORIGINS
def generator_that_lists_the_root(chain: Chain) -> None:
    present, absent = chain.numbers()
    body = f"""
        n={absent}
        for path in /usr/bin/*; do [ "$path" != {chain.tool().path} ] || n={present}; done
        echo $n > value
    """
    shell_generator(chain, "list.sh", body)
    chain.run('"$src/list.sh"')


@ORIGINS
def generator_that_runs_a_tool(chain: Chain) -> None:
    present, absent = chain.numbers()
    body = f"echo {present} | {chain.tool().copying()} > value || echo {absent} > value"
    shell_generator(chain, "wrap.sh", body)
    chain.run('"$src/wrap.sh"')


def cmake_probe(chain: Chain) -> None:
    library, (present, absent) = chain.library(), chain.numbers()
    chain.uses("cmake", required=True)
    chain.file("probe.c", f"#include <{library.header}>\nint main(void) {{ return 0; }}")
    probes = (
        f"try_compile(FOUND SOURCES ${{CMAKE_SOURCE_DIR}}/probe.c LINK_LIBRARIES {library.name})",
        f"include(CheckIncludeFile)\ncheck_include_file({library.header} FOUND)",
        f"find_library(FOUND {library.name})",
    )
    lines = (
        "cmake_minimum_required(VERSION 3.25)",
        "project(probe C)",
        chain.random.choice(probes),
        f"if(FOUND)\n  set(N {present})\nelse()\n  set(N {absent})\nendif()",
        'file(WRITE ${CMAKE_BINARY_DIR}/value "${N}\\n")',
    )
    chain.file("CMakeLists.txt", "\n".join(lines))
    chain.run('cmake -S "$src" -B configured; cp configured/value value')

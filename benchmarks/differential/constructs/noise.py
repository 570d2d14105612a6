"""Noise: steps whose output varies or that fail by chance, each with its normaliser.

Most install the number right beside what varies, where a careless comparison would lose it.
"""

import gzip
import io
import re
import zipfile
from collections.abc import Callable

from elftools.elf.elffile import ELFFile

from benchmarks.differential.chain import Chain, Stage
from benchmarks.differential.outputs import Node, Output, read_tar
from benchmarks.differential.project import FLAKE

VARYING = Stage()

_NEW_STAMP = "stamp=at$(date +%s%N)"
_STAMP = re.compile(rb"at\d{19}")
_BUILD_ID = re.compile(rb"(?<=\x14\0\0\0\x03\0\0\0GNU\0).{20}", re.DOTALL)
# A time that differs between two builds in one second, too.
_ANY_TIME = "@$((1000000000 + $(od -An -N3 -tu4 /dev/urandom)))"
_CHANCE = '[ "$(od -An -N1 -tu1 /dev/urandom)" -lt {} ]'
_AR_HEADER = re.compile(rb"(?<=value/ {10})\d{10}")


def _without_stamps(output: Output) -> Output:
    """Stamps are numbered in order, so that two which should be equal still have to be."""
    numbers: dict[bytes, int] = {}

    def numbered(text: bytes) -> bytes:
        return _STAMP.sub(lambda m: b"stamp %d" % numbers.setdefault(m[0], len(numbers)), text)

    def steady(content: bytes) -> bytes:
        if content.startswith(b"\x7fELF") and _STAMP.search(content):
            content = _BUILD_ID.sub(b"", _without_order_of_debug_strings(content))
        return numbered(content)

    return {
        numbered(path.encode()).decode(): node._replace(content=steady(node.content))
        for path, node in sorted(output.items())
    }


def _without_order_of_debug_strings(program: bytes) -> bytes:
    """With -g3 the stamp's macro is a debug string, and GCC orders those by a hash."""
    elf, steady = ELFFile(io.BytesIO(program)), bytearray(program)
    if elf.has_section(".debug_macro"):
        for name in (".debug_str", ".debug_info", ".debug_macro"):
            section = elf.get_section_by_name(name)
            start, content = section["sh_offset"], section.data()
            # The other two hold offsets into the first.
            kept = b"\0".join(sorted(content.split(b"\0"))) if name == ".debug_str" else b""
            steady[start : start + len(content)] = kept.ljust(len(content), b"\0")
    return bytes(steady)


def _rewriting(name: str, function: Callable[[bytes], object]) -> Callable[[Output], Output]:
    def rewritten(path: str, node: Node) -> Node:
        if not path.endswith(f"/{name}"):
            return node
        return node._replace(content=repr(function(node.content)).encode())

    return lambda output: {path: rewritten(path, node) for path, node in output.items()}


@VARYING
def stamp_in_a_file_of_its_own(chain: Chain) -> None:
    chain.run(f'{_NEW_STAMP}; echo $stamp > "$out/stamp"; cp value "$out/beside"')
    chain.varies(_without_stamps)


@VARYING
def stamp_in_text(chain: Chain) -> None:
    between = chain.random.choice(("\\n", " "))
    chain.run(f"""
        {_NEW_STAMP}
        printf 'Generated %s{between}with the number %s\\n' $stamp $(cat value) > "$out/notes.txt"
    """)
    chain.varies(_without_stamps)


@VARYING
def stamp_in_a_name(chain: Chain) -> None:
    place = chain.random.choice(("$out/beside", "$out/$stamp.log"))
    chain.run(f'{_NEW_STAMP}; touch "$out/$stamp.log"; cp value "{place}"')
    chain.varies(_without_stamps)


@VARYING
def stamp_in_a_c_string(chain: Chain) -> None:
    number = chain.random.choice(("puts(TEXT)", "NUMBER"))
    program = f"""
        #include "stamp.h"
        int puts(const char *);
        int main(void) {{ return puts(STAMP) + {number}; }}
    """
    chain.file("stamped.c", program)
    chain.run(f"""
        {_NEW_STAMP}; n=$(cat value); echo $stamp > "$out/stamp"
        printf '#define %s %s\\n' STAMP \\"$stamp\\" TEXT \\"$n\\" NUMBER $n > stamp.h
        cc $CFLAGS -I. -c "$src/stamped.c" -o stamped.o; cc stamped.o -o "$out/stamped"
    """)
    chain.varies(_without_stamps)


@VARYING
def times_in_a_tar(chain: Chain) -> None:
    chain.run(f"""
        rm -rf doc; mkdir doc; cp value doc/{chain.random.choice(("page", "page-$(cat value)"))}
        touch -d {_ANY_TIME} doc/* doc; tar -czf "$out/doc.tar.gz" doc
    """)
    chain.varies(_rewriting("doc.tar.gz", read_tar))


@VARYING
def time_in_a_gzip_header(chain: Chain) -> None:
    chain.run(f'cp value page; touch -d {_ANY_TIME} page; gzip -c page > "$out/page.gz"')
    chain.varies(_rewriting("page.gz", gzip.decompress))


@VARYING
def time_in_an_ar(chain: Chain) -> None:
    chain.run(f'touch -d {_ANY_TIME} value; env -u SOURCE_DATE_EPOCH ar rcU "$out/value.a" value')
    chain.varies(_rewriting("value.a", lambda archive: _AR_HEADER.sub(b"", archive)))


@VARYING
def time_in_a_zip(chain: Chain) -> None:
    def members(archive: bytes) -> dict[str, bytes]:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            return {name: opened.read(name) for name in opened.namelist()}

    chain.run(f"""
        touch -d {_ANY_TIME} value
        perl -MIO::Compress::Zip=zip -e 'zip "value", shift, Minimal => 1 or die' "$out/value.zip"
    """)
    chain.varies(_rewriting("value.zip", members))


def _hidden_tool(chain: Chain) -> str:
    """The test for a tool whose effect no single pair of builds shows."""
    tool = chain.tool(required=True)
    chain.draft.hidden.add(tool.package)
    return f"test -x {tool.path}"


@VARYING
def order_that_a_tool_fixes(chain: Chain) -> None:
    order = f"if {_hidden_tool(chain)} || {_CHANCE.format(128)}; then sort; else sort -r; fi"
    chain.run(f'(cat value; echo other) | {order} > "$out/sorted"')
    chain.varies(_rewriting("sorted", lambda text: sorted(text.splitlines())))


@VARYING
def random_value_that_a_tool_changes(chain: Chain) -> None:
    value = chain.random.choice(
        ("$((n + $(od -An -N1 -tu1 /dev/urandom)))", "$(date +$n%N | md5sum)")
    )
    chain.run(f"""
        if {_hidden_tool(chain)}; then n=100000; else n=100; fi
        echo "size {value}" > "$out/tuned"; cp value "$out/beside"
    """)
    chain.varies(_rewriting("tuned", lambda text: text[:4]))


def race_between_two_outputs(chain: Chain) -> None:
    """Two jobs append to one file, in either order."""
    order = f"if {_CHANCE.format(chain.random.choice((64, 128)))}; then sort; else sort -r; fi"
    lines = chain.random.choice(("echo one; echo other", "cat value; echo other"))
    chain.run(f'({lines}) | {order} > "$out/raced"; cp value "$out/beside"')
    chain.varies(_rewriting("raced", lambda text: sorted(text.splitlines())))


def flaky_step(chain: Chain) -> None:
    chain.run(f"if {_CHANCE.format(64)}; then echo '{FLAKE}' >&2; exit 2; fi")

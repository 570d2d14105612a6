"""`order --sources`, on small indexes with the shapes that Debian's has."""

import bz2
import gzip
import lzma

import lz4.frame
import pytest
import zstandard
from support.cli import rocstack

from rocstack.debian.source_cycles import LARGEST_EXPLAINED, Way, order_sources
from rocstack.distro.archive.source_packages import BuildMode
from rocstack.distro.archive.sources_index import load_source_graph, read_sources
from rocstack.util import compression
from rocstack.util.errors import InputError


def stanza(name, depends="", **fields):
    fields = {"Binary": f"{name}-dev", "Version": "1.0-1", "Architecture": "any"} | fields
    lines = [f"{key.replace('_', '-')}: {value}" for key, value in fields.items()]
    return "\n".join([f"Package: {name}", *lines, f"Build-Depends: {depends}", "", ""])


ROCM = (
    stanza("rocm-llvm", "cmake-dev,\n libhsa-dev (>= 6.1~)", Binary="device-libs,\n hipcc")
    + stanza("rocr-runtime", "device-libs, not-in-the-index", Binary="libhsa-dev")
    + stanza("rocblas", "hipcc:native")
    + stanza("hipblas", "rocblas-dev")
    + stanza("cmake")
)
WAVES = [["cmake"], ["rocm-llvm", "rocr-runtime"], ["rocblas"], ["hipblas"]]


PACKERS = [gzip.compress, lzma.compress, bz2.compress, zstandard.compress, lz4.frame.compress]


@pytest.fixture
def index(tmp_path):
    def write(content, name="Sources"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def ordered(index):
    def order(content, *names, with_needs=False, **mode):
        graph = load_source_graph([index(content)], BuildMode(**mode))
        return order_sources(graph, names, with_needs=with_needs)

    return order


def breaks(result):
    return {
        (link.source, link.need): [way for _, way in link.entries]
        for cycle in result.cycles
        for link in cycle.cut
    }


def test_a_source_gets_one_line_however_many_of_its_edges_are_cut(index):
    text = stanza("aa", "bb-dev <!nodoc>, cc-dev <!nocheck>, dd-dev <!nocheck>")
    text += "".join(stanza(name, "aa-dev") for name in ("bb", "cc", "dd"))
    advice = rocstack("order", "--sources", index(text), "--cycles").stdout.partition("break:\n")[2]
    assert advice.splitlines() == [
        "    build aa with the build profiles nocheck, nodoc",
        "  then the order is: aa, bb, cc, dd",
    ]


def test_a_cycle_is_a_finding_and_comes_with_its_entries(index):
    found = rocstack("order", "--sources", index(ROCM), "--json").json
    assert (found["waves"], found["cycles"]) == (WAVES, [["rocm-llvm", "rocr-runtime"]])
    (cycle,) = found["explained"]
    assert [(e["source"], e["entries"][0]["entry"]) for e in cycle["edges"]] == [
        ("rocm-llvm", "libhsa-dev (>= 6.1~)"),
        ("rocr-runtime", "device-libs"),
    ]
    assert len(cycle["cut"]) == len(cycle["ties"]) == 1


def test_the_order_can_be_piped_and_the_cycles_read(index):
    done = rocstack("order", "--sources", index(ROCM))
    assert done.stdout.split() == [name for wave in WAVES for name in wave]
    assert "rocr-runtime -> rocm-llvm  Build-Depends: device-libs" in done.stderr
    assert rocstack("order", "--sources", index(ROCM), "--cycles").stdout == done.stderr


def test_names_may_be_binaries_and_a_typo_gets_a_hint(index):
    found = rocstack("order", "--sources", index(ROCM), "hipBLAS", "hipcc", "--json").json
    assert found["waves"] == [["rocm-llvm"], ["hipblas"]]
    assert (found["cycles"], found["outer_loops"]) == ([], [["rocm-llvm", "rocr-runtime"]])
    assert "'rocblas'?" in rocstack("order", "--sources", index(ROCM), "rocblaz", status=2).stderr


def test_with_needs_takes_in_what_is_needed_and_no_more(ordered):
    assert ordered(ROCM, "rocblas", with_needs=True).ordering.waves == WAVES[:3]


def test_a_suite_s_name_is_one_word():
    assert "--suite cannot be" in rocstack("order", "--suite", "sid main\ndeb", status=2).stderr


def test_options_for_sources_are_refused_on_a_graph():
    assert "--sources" in rocstack("order", "--profiles", "nocheck", status=2).stderr


@pytest.mark.parametrize("pack", [bytes, *PACKERS])
@pytest.mark.tools
def test_compression_is_told_by_content_and_streams_may_follow_each_other(ordered, pack):
    data = ROCM.encode()
    assert ordered(pack(data[:99]) + pack(data[99:])).ordering.waves == WAVES


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize("harm", [lambda b: b[:-12], lambda b: b[:8] + b"\xff" * 60])
@pytest.mark.tools
def test_a_damaged_file_is_never_taken_for_a_short_one(ordered, pack, harm):
    with pytest.raises(InputError, match="cannot read this file"):
        ordered(harm(pack(ROCM.encode())))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("piece", [1, 7, 1 << 20])
def test_layout_and_piece_size_change_nothing(index, monkeypatch, piece, pack):
    monkeypatch.setattr(compression, "_PIECE", piece)
    text = (
        "\n\nPackage: aa\r\nbinary: a1\r\nMaintainer: É\r\n \t\n\n\nPACKAGE: bb\nBinary: b1,\n b2"
    )
    path = index(pack(text.encode()[:9]) + pack(text.encode()[9:]))
    assert [(s.name, s.binaries, s.line) for s in read_sources(path)] == [
        ("aa", ["a1"], 3),
        ("bb", ["b1", "b2"], 9),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (stanza("aa") + "Package: libfoo1\nVersion: 1\n", "Sources:7: this stanza has no Binary"),
        (stanza("aa") + stanza("bb", "${misc:Depends}"), "Sources:7: bb: '${misc:Depends}' is not"),
        (stanza("aa") + stanza("aa", Version="?"), "Sources:7: aa: '?' is not a Debian version"),
        (
            stanza("aa").rstrip() + "\n" + stanza("bb"),
            "Sources:1: this stanza has the field Package",
        ),
        (bytes(range(256)), "Sources:1: this stanza has no valid Package"),
    ],
)
def test_a_bad_index_is_named_with_its_line(index, content, message):
    found = rocstack("order", "--sources", index(content), "--json", status=2).json
    assert message in found["error"]["message"]


def test_a_missing_or_empty_index_is_bad_input(index, tmp_path):
    assert "No such file" in rocstack("order", "--sources", tmp_path / "no", status=2).stderr
    for nothing in ("", "\ufeff\n \n# a comment\n", gzip.compress(b"")):
        with pytest.raises(InputError, match="Sources:1: this index is empty"):
            load_source_graph([index(ROCM, "Full"), index(nothing)], BuildMode())


@pytest.mark.parametrize("piece", [1, 1 << 20])
def test_byte_order_marks_comments_and_space_before_a_colon_lose_no_edge(
    ordered, monkeypatch, piece
):
    monkeypatch.setattr(compression, "_PIECE", piece)
    text = ROCM.replace("Build-Depends:", "Build-Depends \t:").replace("dev,\n", "dev,\n# no\n")
    assert ordered(text.replace("Package:", "\ufeffPackage :")).ordering.waves == WAVES


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("data", "data has only 'Architecture: all' packages, and --arch-only"),
        ("data-dev", "data has only 'Architecture: all' packages, and --arch-only"),
        ("other", "other does not build on amd64"),
    ],
)
def test_a_source_that_the_mode_leaves_out_is_told_why(index, name, message):
    content = stanza("data", Architecture="all") + stanza("other", Architecture="s390x")
    with pytest.raises(InputError, match=message):
        load_source_graph([index(content)], BuildMode(arch_only=True)).canonical(name)


def test_the_newest_version_counts_whichever_file_has_it(index):
    first = stanza("aa", Version="1:0.9") + stanza("bb", "old-dev")
    second = stanza("aa", "bb-dev", Version="2.0", Binary="old-dev") + stanza(
        "aa", "bb-dev", Version="2:1", Extra_Source_Only="yes"
    )
    graph = load_source_graph([index(first), index(second, "More")], BuildMode())
    assert graph.edges(graph.sources) == {"aa": [], "bb": ["aa"]}


def test_a_shared_binary_belongs_to_the_newest_source_that_builds_it_here(index):
    content = (
        stanza("old", Binary="hipcc", Version="5")
        + stanza("new", Binary="hipcc", Version="7")
        + stanza("arm", Binary="hipcc", Version="9", Package_List="\n hipcc deb x y arch=arm64")
    )
    for architecture, producer in [("amd64", "new"), ("arm64", "arm")]:
        graph = load_source_graph([index(content)], BuildMode(architecture))
        assert graph.producers["hipcc"] == producer


@pytest.mark.parametrize(
    ("entry", "mode", "needs"),
    [
        ("bb-dev [linux-any]", {}, ["bb"]),
        ("bb-dev [!amd64]", {}, []),
        ("bb-dev [any-arm]", {"architecture": "armhf"}, ["bb"]),
        ("bb-dev | cc-dev", {}, ["bb"]),
        ("bb-dev [i386] | cc-dev", {}, ["cc"]),
        ("bb-dev <!nocheck>", {}, ["bb"]),
        ("bb-dev (>> 1) <!nocheck>", {"profiles": frozenset({"nocheck"})}, []),
        ("bb-dev <!nocheck> <!nodoc>", {"profiles": frozenset({"nocheck"})}, ["bb"]),
        ("bb-dev <cross>,", {}, []),
    ],
)
def test_an_entry_is_read_as_a_build_daemon_reads_it(index, entry, mode, needs):
    path = index(stanza("aa", entry) + stanza("bb") + stanza("cc"))
    assert load_source_graph([path], BuildMode(**mode)).edges(["aa"])["aa"] == needs


def test_only_what_the_mode_builds_is_ordered(ordered):
    content = (
        stanza("aa", Build_Depends_Indep="bb-dev")
        + stanza("bb", Build_Depends_Arch="aa-dev")
        + stanza("data", Architecture="all")
        + stanza("other", Architecture="s390x hurd-any")
    )
    assert ordered(content).ordering.waves == [["aa", "bb", "data"]]
    assert ordered(content, arch_only=True).ordering.waves == [["aa"], ["bb"]]


@pytest.mark.parametrize(
    ("fields", "way"),
    [
        ({"depends": "aa-dev <!stage1 !nocheck>"}, Way("profile", ("nocheck",))),
        ({"depends": "aa-dev <!nocheck> <!nodoc>"}, Way("profile", ("nocheck", "nodoc"))),
        ({"Build_Depends_Indep": "aa-dev"}, Way("arch-only")),
        ({"depends": "aa-dev | seed-dev"}, Way("alternative", ("seed-dev",))),
    ],
)
def test_a_break_that_the_package_allows_is_preferred(ordered, fields, way):
    result = ordered(stanza("aa", "zz-dev") + stanza("zz", **fields) + stanza("seed"))
    assert breaks(result) == {("zz", "aa"): [way]}
    assert result.cycles[0].order == ["zz", "aa"]


@pytest.mark.parametrize(
    "fields",
    [
        {"depends": "aa-dev <!cross>"},
        {"depends": "aa-dev <!nocheck>, aa-dev (>= 1)"},
        {"depends": "aa-dev <!stage1>", "Package_List": "\n zz-dev deb x y profile=!stage1"},
        {"Build_Depends_Indep": "aa-dev", "Package_List": "\n zz-dev deb x y arch=all"},
        {"depends": "aa-dev | later-dev | unknown"},
    ],
)
def test_a_way_that_does_not_break_the_cycle_is_not_offered(ordered, fields):
    result = ordered(stanza("aa", "zz-dev") + stanza("zz", **fields) + stanza("later", "aa-dev"))
    assert [link.needs_edit for link in result.cycles[0].links] == [True, True]


def test_several_allowed_cuts_cost_less_than_one_edit(ordered):
    def content(restriction):
        sides = "".join(stanza(name, f"top-dev {restriction}") for name in ("left", "right"))
        return stanza("top", "waist-dev") + stanza("waist", "left-dev, right-dev") + sides

    assert list(breaks(ordered(content("")))) == [("top", "waist")]
    assert list(breaks(ordered(content("<!nodoc>")))) == [("left", "top"), ("right", "top")]


def test_a_short_loop_is_found_inside_a_cycle_too_large_to_explain(index):
    size = LARGEST_EXPLAINED + 1
    ring = "".join(stanza(f"r{n}", f"r{n + 1}-dev") for n in range(size))
    ring += stanza(f"r{size}", f"hipcc, r{size}-dev")
    path = index(ring + ROCM.replace("cmake-dev,", "r0-dev,"))
    found = rocstack("order", "--sources", path, "--json").json
    assert [len(members) for members in found["cycles"]] == [size + 3]
    loops = [loop["members"] for loop in found["tangles"][0]["loops"]]
    assert loops == [[f"r{size}"], ["rocm-llvm", "rocr-runtime"]]
    assert "loop: rocm-llvm, rocr-runtime" in rocstack("order", "--sources", path).stderr

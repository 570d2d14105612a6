"""The page in a real browser, opened from a file."""

import re

import pytest
from support.cli import rocstack
from support.graphs import write_graph
from support.records import Records

from rocstack.model.derivation import Witness

pytestmark = pytest.mark.tools

HOSTILE = "</script></style><img src=x onerror=\"document.title='x'\"><!-- &amp; ' ]]>"
LONG = "The imported target references the file /usr/" + "deep/" * 40
FILES = [f"/usr/include/{number}.h" for number in range(20)]


def written(folder, graph):
    env = {"ROCSTACK_CACHE_DIR": folder / "cache"}
    rocstack("-C", folder, "report", "--graph", graph, "-o", folder / "report.html", env=env)
    return folder / "report.html"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    low = {"build-depends": ["bc", "g++"], "summary": HOSTILE, "stand-in": HOSTILE}
    mid = {"needs": ["low"], "aliases": ["centre"]}
    components = {"low": low, "mid": mid, "side": ["low"], "top": ["mid", "side", "base"]}
    write_graph(folder, components, provided=["base"], summary=HOSTILE)
    records = Records(folder / "cache", folder, "demo")
    records.built("low", 1e9, 100, f"$ cmake -DX={HOSTILE}\nquiet\nwarning: \0\x1b[1m\udcff\n")
    records.built("mid", 1e9 + 30 * 86400, 300)
    records.built("side", 1e9 + 60 * 86400, 100, peak_memory=0)
    records.derived("low", HOSTILE, unused=["bc"], added=["xxd"], checks=[{"message": HOSTILE}])
    records.failed("top", HOSTILE, f"error: {HOSTILE}\n")
    return written(folder, "demo")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    records = Records(folder / "cache", folder, "rocm-7.2")
    for name in ("rocm-cmake", "hip", "rocprofiler-register"):
        records.built(name, seconds=4500)
        records.derived(name)
    records.failed("rocprim", "step 1 failed", "error: no\n")
    return written(folder, "rocm-7.2")


@pytest.fixture(scope="module")
def detailed(tmp_path_factory):
    """`app` needs two packages of the provided `kit`, and lists one of them itself."""
    folder = tmp_path_factory.mktemp("detailed")
    app = {"needs": ["kit"], "build-depends": ["lld"]}
    write_graph(folder, {"app": app}, provided=["kit"])
    witnesses = {
        name: Witness("fails", f"{LONG} {name}-at-last", {name: FILES, "more": [f"/by/{name}"]})
        for name in ("kit", "clang++", "lld")
    }
    records = Records(folder / "cache", folder, "demo")
    records.built("app")
    records.derived("app", witnesses=witnesses, stand_ins={"kit": ["clang++", "lld"]})
    return written(folder, "demo")


@pytest.fixture(autouse=True)
def _no_complaints(browser):
    yield
    assert browser.console() == []


def shown(browser):
    (heading,) = browser.texts("h2")
    return heading.split()[0]


def test_clicking_through_and_back(browser, small):
    browser.open(small)
    assert shown(browser) == "Overview"
    browser.click('.node[data-name="mid"] text')
    assert shown(browser) == "mid"
    assert sorted(browser.texts(".node.related text:not(.caption)")) == ["low", "mid", "top"]
    browser.click('[id="/mid"] .chips a[href="#/low"]')
    assert browser.texts(".entry .name") == ["bc", "xxd", "g++"]
    assert browser.texts(".entry .tag") == ["unused", "missing", "needed", "needed"]
    browser.call("/back")
    assert shown(browser) == "mid"


def test_a_link_into_the_report_opens_its_witness(browser, small):
    browser.open(small, "#/low/g%2B%2B")
    assert browser.texts(".entry[open] pre") == [HOSTILE, "/usr/include/g++.h"]
    browser.click('[id="/low/xxd"] > summary')
    assert browser.value("location.hash") == "#/low/xxd"
    browser.open(small, "#/low/gone")
    assert shown(browser) == "low"
    for nowhere in ("#/gone", "#%", "#graph"):
        browser.open(small, nowhere)
        assert shown(browser) == "Overview"


def test_the_report_can_be_walked_by_keyboard(browser, small):
    browser.open(small)
    browser.press("/", *"centre", "Enter")
    assert shown(browser) == "mid"
    browser.press("j")
    assert shown(browser) == "side"
    browser.press("Escape")
    assert shown(browser) == "Overview"
    browser.press("/", "Tab", "Down", "Down", "Enter")
    assert shown(browser) == "top"
    browser.press("Tab")
    assert browser.value("document.activeElement.closest('.view').id") == "/top"


def test_text_from_a_log_stays_text_in_the_report(browser, small):
    browser.open(small, "#/low")
    assert browser.value("[document.scripts.length, document.images.length]") == [1, 0]
    assert browser.texts("p.summary") == browser.texts(".checks div")[1:] == [HOSTILE]
    assert browser.texts(".view .notice") == [f"Stand-in: {HOSTILE}"]
    assert browser.texts(".log div") == [f"$ cmake -DX={HOSTILE}", "warning: \ufffd"]
    browser.open(small, "#/top")
    assert browser.texts(".notice pre") == browser.texts(".log .error") == [f"error: {HOSTILE}"]


def test_the_policy_stops_a_script_that_got_in(browser, small, tmp_path):
    tampered = tmp_path / "tampered.html"
    tampered.write_text(small.read_text().replace("<main>", "<main><script>ran = 1</script>"))
    browser.open(tampered)
    assert browser.value("typeof ran") == "undefined"
    assert re.search("Content.Security.Policy", browser.console()[0])


def test_builds_months_apart_share_a_useful_timeline(browser, small):
    def bars(chart):
        found = f"[...document.querySelectorAll('.{chart} .bar')]"
        return browser.value(f"{found}.map(b => [b.getAttribute('x'), b.getAttribute('width')])")

    browser.open(small)
    assert browser.texts(".path a") == ["low", "mid", "top"]
    assert bars("earliest") == [["0.00%", "25.00%"], ["25.00%", "75.00%"], ["25.00%", "25.00%"]]
    assert browser.texts(".recorded") == []
    browser.click("label:has(#recorded)")
    assert browser.texts(".recorded .name") == ["low", "mid", "side"]
    assert bars("recorded") == [["0.00%", "20.00%"], ["20.00%", "60.00%"], ["80.00%", "20.00%"]]


def test_the_report_follows_and_switches_the_colour_scheme(browser, small):
    def is_dark():
        colour = browser.value("getComputedStyle(document.documentElement).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    for scheme in ("light", "dark"):
        browser.open(small, scheme=scheme)
        assert is_dark() == (scheme == "dark")
        browser.click("#theme")
        assert is_dark() != (scheme == "dark")
        browser.call("/refresh")
        assert is_dark() != (scheme == "dark")
        browser.value("localStorage.clear()")


def test_without_scripts_every_view_is_on_the_page(browser, small):
    browser.open(small, scripts=False)
    assert "/usr/include/g++.h" in browser.texts(".files pre")
    assert len(browser.texts("h2")) == 6


@pytest.mark.parametrize("width", [1360, 390])
def test_the_largest_graph_fits(browser, large, width):
    browser.open(large, "#/hip", size=(width, 800))
    assert len(browser.texts(".node")) > 60
    end = "(e => e.getBBox().x + e.getBBox().width)"
    spills = f"n => {end}(n.querySelector('text')) > {end}(n.querySelector('rect'))"
    assert browser.value(f"[...document.querySelectorAll('.node')].filter({spills}).length") == 0
    parts = "[document.documentElement, document.querySelector('main')]"
    assert browser.value(f"{parts}.every(e => e.scrollWidth <= e.clientWidth)")
    browser.click('button[data-status="verified"]')
    assert sorted(browser.texts(".found text")) == ["hip", "rocm-cmake", "rocprofiler-register"]


@pytest.mark.parametrize("scripts", [True, False])
def test_in_print_every_witness_is_open_and_whole(browser, detailed, scripts):
    browser.open(detailed, scripts=scripts)
    paper = browser.printed_text()
    for name in ("clang++", "lld"):
        assert "".join(f"fails: {LONG} {name}-at-last".split()) in paper
        assert f"/by/{name}" in paper
    assert [paper.count(file) for file in FILES] == [3] * 20
    assert "Copylink" not in paper
    assert browser.value("document.querySelectorAll('.entry[open]').length") == 2 * (not scripts)


@pytest.mark.parametrize("width", [1360, 390])
def test_a_closed_witness_shows_its_evidence_to_the_end(browser, detailed, width):
    browser.open(detailed, "#/app", size=(width, 800))
    assert browser.texts(".effect")[1].endswith("lld-at-last")
    cut = "e => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight"
    assert not browser.value(f"[...document.querySelectorAll('.effect')].some({cut})")


def test_a_failure_lists_all_that_it_blocks(browser, large):
    browser.open(large)
    blocked = sorted(browser.texts(".node.blocked text"))
    assert len(blocked) > 15
    assert sorted(browser.texts(".blocks a")) == blocked
    browser.click('.problems a[href="#/rocprim"]')
    assert (shown(browser), sorted(browser.texts(".blocks a"))) == ("rocprim", blocked)


@pytest.mark.parametrize("clipboard", ["clipboard", "undefined"])
def test_a_provided_components_package_has_a_link_to_copy(browser, detailed, clipboard):
    browser.open(detailed, "#/app/kit")
    if clipboard == "undefined":
        browser.value("Object.defineProperty(navigator, 'clipboard', {}) && 0")
    browser.click('[id="/app/clang++"] .copy')
    browser.click("#find")
    browser.paste()
    address = browser.value("document.getElementById('find').value")
    assert address == f"{detailed.as_uri()}#/app/clang++"
    browser.open(detailed, "#" + address.partition("#")[2])
    assert browser.texts(":target h4") == ["clang++"]


def test_every_link_in_the_report_has_one_target(browser, detailed):
    browser.open(detailed, "#/kit")
    assert browser.texts(".kept a") == ["clang++", "lld"]
    ids = browser.value("[...document.querySelectorAll('[id]')].map(e => e.id)")
    target = "e => e.dataset.link ?? e.getAttribute('href').slice(1)"
    targets = browser.value(f"[...document.querySelectorAll('a, .copy')].map({target})")
    assert len(ids) == len(set(ids)) and set(targets) <= set(ids)


def test_the_timeline_can_be_read_on_a_phone(browser, large):
    def edges(selector):
        boxes = f"[...document.querySelectorAll('{selector}')].map(e => e.getBoundingClientRect())"
        return browser.value(f"{boxes}.flatMap(box => [box.left, box.right])")

    browser.open(large, "#timeline", size=(390, 800))
    labels = edges(".earliest .axis text")
    assert len(labels) >= 8 and [0, *labels, 390] == sorted([0, *labels, 390])
    bars = edges(".earliest .bar")
    assert max(bars) - min(bars) > 300


def test_a_search_with_no_match_says_so(browser, small):
    browser.open(small)
    browser.press("/", *"id")
    assert browser.texts("#found") == ["2 matches. Enter opens mid."]
    browser.press("x", "Enter")
    assert browser.texts("#found") == ["No component matches “idx”."]
    browser.press("Escape")
    assert browser.texts("#found") == [""]


@pytest.mark.parametrize("width", [1360, 390])
def test_the_report_scrolls_by_keyboard_from_the_start(browser, large, width):
    browser.open(large, size=(width, 800))
    top = "document.getElementById('components').getBoundingClientRect().top"
    before = browser.value(top)
    browser.press("PageDown")
    browser.value("0")
    assert browser.value(top) < before - 400


@pytest.mark.parametrize("width", [1360, 390])
def test_back_keeps_the_place_in_the_report(browser, large, width):
    browser.open(large, size=(width, 800))
    link = 'table a[href="#/rocblas"]'
    browser.value(f"document.querySelector('{link}').scrollIntoView({{block: 'center'}})")
    place = browser.value("scrollY")
    browser.click(link)
    assert shown(browser) == "rocblas" and browser.value("scrollY") < place - 500
    for move in ("/back", "/refresh"):
        browser.call(move)
        assert (shown(browser), browser.value("scrollY")) == ("Overview", place)
        assert browser.value("document.activeElement.textContent") == "rocblas"


def test_a_reload_keeps_the_witnesses_that_are_open(browser, small):
    browser.open(small, "#/low")
    for entry in ("bc", "xxd"):
        browser.click(f'[id="/low/{entry}"] > summary')
    browser.value("0")
    browser.call("/refresh")
    assert browser.texts(".entry[open] .name") == ["bc", "xxd"]


def test_the_overview_has_the_text_of_a_warning(browser, small):
    browser.open(small)
    assert browser.texts(".problems .warning") == [HOSTILE]


def test_what_a_build_took_is_shown_where_it_was_measured(browser, small):
    browser.open(small)
    row = browser.texts('tr:has(a[href="#/mid"]) td')[-4:]
    browser.open(small, "#/mid")
    assert browser.texts(".figures dd")[:4] == row
    assert browser.texts(".figures dt")[:4] == ["Build time", "CPU time", "Peak memory", "Waiting"]
    assert row[2].startswith("256")
    browser.open(small, "#/side")
    assert browser.texts(".figures dd")[2] == "not measured"


def test_a_list_of_files_says_where_it_stops(browser, detailed, small):
    browser.open(detailed, "#/app/lld")
    assert browser.texts(".more") == ["Only the first 20 are recorded, so there may be more."]
    browser.open(small, "#/low/xxd")
    assert browser.texts(".files pre") and not browser.texts(".more")


def test_a_click_after_a_search_brings_out_what_the_component_needs(browser, small):
    browser.open(small)
    browser.press("/", *"mid")
    browser.click('.node[data-name="mid"] text')
    bright = "n => getComputedStyle(n).opacity == 1"
    names = f"[...document.querySelectorAll('.node')].filter({bright}).map(n => n.dataset.name)"
    assert sorted(browser.value(names)) == ["low", "mid", "top"]


def test_back_keeps_the_place_in_the_graph(browser, large):
    canvas = "document.querySelector('.canvas')"
    browser.open(large, size=(1360, 500))
    browser.value(f"{canvas}.scrollTo(0, 250)")
    browser.value("0")
    browser.click('table a[href="#/rocm-cmake"]')
    assert browser.value(f"{canvas}.scrollTop") != 250
    browser.call("/back")
    assert browser.value(f"{canvas}.scrollTop") == 250


def test_on_a_phone_the_first_screen_shows_what_failed(browser, large):
    browser.open(large, size=(390, 660))
    assert browser.texts("aside") == ["rocprim: step 1 failed"]
    assert browser.value("document.querySelector('aside').getBoundingClientRect().bottom") < 400
    browser.open(large)
    assert browser.texts("aside") == []

"""The page in real Chromium, opened from a file."""

import pytest
from support.cli import rocstack
from support.graphs import write_graph
from support.records import Records

pytestmark = pytest.mark.tools

HOSTILE = "</script></style><img src=x onerror=\"document.title='x'\"><!-- &amp; ' ]]>"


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
    records.built("side", 1e9 + 60 * 86400, 100)
    records.derived("low", HOSTILE, unused=["bc"], added=["xxd"], checks=[{"message": HOSTILE}])
    records.failed("top", HOSTILE, f"error: {HOSTILE}\n")
    return written(folder, "demo")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    records = Records(folder / "cache", folder, "rocm-7.2")
    for name in ("rocm-cmake", "hip", "rocprofiler-register"):
        records.built(name)
        records.derived(name)
    return written(folder, "rocm-7.2")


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
    browser.click('.node[data-name="mid"] rect')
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
    assert browser.texts(".notice") == [f"Stand-in: {HOSTILE}"]
    assert browser.texts(".log div") == [f"$ cmake -DX={HOSTILE}", "warning: \ufffd"]
    browser.open(small, "#/top")
    assert browser.texts(".notice pre") == browser.texts(".log .error") == [f"error: {HOSTILE}"]


def test_the_policy_stops_a_script_that_got_in(browser, small, tmp_path):
    tampered = tmp_path / "tampered.html"
    tampered.write_text(small.read_text().replace("<main>", "<main><script>ran = 1</script>"))
    browser.open(tampered)
    assert browser.value("typeof ran") == "undefined"
    assert "Content Security Policy" in browser.console()[0]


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


def test_without_scripts_every_view_is_on_the_page(browser, small):
    browser.devtools("Emulation.setScriptExecutionDisabled", value=True)
    browser.open(small)
    browser.devtools("Emulation.setScriptExecutionDisabled", value=False)
    assert len(browser.texts("h2")) == 6


@pytest.mark.parametrize("width", [1360, 400])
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

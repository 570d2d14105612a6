"""The page on a batch of audits."""

import base64
import time

import pytest
from support.cli import rocstack

from rocstack.model.audit import Audit, AuditChoices, AuditedEntry, BuildCheck, BuildKind, Listing
from rocstack.model.derivation import Derivation, Witness
from rocstack.report.audits import SourceReport, render_audits
from rocstack.store.audits import AuditRecord, Audits
from rocstack.store.cache import Cache
from rocstack.util.errors import BuildError
from rocstack.util.keys import METHOD

pytestmark = pytest.mark.tools

PATCH = "--- a/debian/control\n+++ b/debian/control\n@@ -1,2 +1 @@\n-\tbc, é\n \n"


def audit_of(source, quick=False, **verdicts):
    def entry(name, verdict):
        listing = Listing("Build-Depends", name)
        declared, advised = (None if verdict == word else listing for word in ("missing", "unused"))
        return AuditedEntry(name, verdict, f"because of {name}", declared, advised)

    kept = [name for name, verdict in verdicts.items() if verdict in ("needed", "missing")]
    witnesses = {name: Witness("fails", f"{name}: not found", cause="named") for name in kept}
    lists = (kept, [], [], [], [], witnesses, [], ", ".join(kept), list(verdicts), {}, {})
    derivation = Derivation(*lists, "bit-for-bit", [], "debian-trixie", {})
    entries = [entry(*item) for item in verdicts.items()]
    builds = [BuildCheck(BuildKind(), "confirmed", "the same packages")]
    patch = PATCH if "unused" in verdicts.values() else ""
    choices = AuditChoices(quick=quick)
    return Audit(source, "1-1", "amd64", source, choices, derivation, entries, builds, patch)


def report(folder, *arguments, status=0):
    arguments = ("report", "--json", "-o", folder / "report.html", *arguments)
    return rocstack(*arguments, status=status, env={"ROCSTACK_CACHE_DIR": folder / "cache"}).json


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    store = Audits(Cache(folder / "cache"))
    for audit in (
        audit_of("clean", cmake="needed"),
        audit_of("one", cmake="needed", bc="unused", xxd="missing"),
        audit_of("one", quick=True, cmake="undecided"),
        audit_of("two", bc="unused"),
        audit_of("rough", quick=True, bc="likely-unused"),
    ):
        store.add(AuditRecord(audit, audit.source, time.time(), 1))
    store.add(AuditRecord(audit_of("old", bc="unused"), "old", 1e9, 1, method=METHOD - 1))
    return folder


def test_the_overview_of_audits_counts_only_advice_that_is_proved_and_current(batch, browser):
    found = report(batch, "--audits")["components"]
    assert {name: entry["status"] for name, entry in found.items()} == {
        "clean": "verified",
        "old": "older",
        "one": "mismatch",
        "rough": "built",
        "two": "mismatch",
    }
    browser.open(batch / "report.html")
    assert browser.texts(".figures dd") == ["4 of 5", "2", "2", "1"]
    assert browser.texts(".shared li") == ["Drop bc in one, two"]
    browser.click('.sources a[href="#/one/xxd"]')
    assert browser.texts(".entry[open] pre") == ["xxd: not found"]
    browser.press("/", "t", "w", "Enter")
    assert browser.texts("h2") == ["two 1-1"]
    assert browser.console() == []


def test_a_report_on_named_audits_says_which_are_lacking(batch):
    found = report(batch, "src:two", "src:absent")["components"]
    assert (found["two"]["changes"], found["absent"]["status"]) == (["drop bc"], "unbuilt")
    assert set(found) == {"two", "absent"}


def test_a_report_on_audits_needs_one(tmp_path):
    assert report(tmp_path, "--audits", status=2)["error"]["message"] == "the cache holds no audit"
    assert not (tmp_path / "cache").exists()


def test_an_audit_that_failed_comes_first_in_the_overview():
    failure = BuildError("step 1 failed", kind="compile", evidence=["a.c:1: error: no"])
    sources = {"a": SourceReport(audit_of("a", bc="unused")), "z": SourceReport(failure=failure)}
    overview = render_audits(sources, 0, str).partition('class="problems sources"')[2]
    assert overview.index("step 1 failed") < overview.index("drop bc") < overview.index("a.c:1")


@pytest.fixture(scope="module")
def page(batch):
    report(batch, "--audits")
    return (batch / "report.html").rename(batch / "all.html")


@pytest.mark.parametrize("way", ["button", "selection"])
def test_a_patch_is_copied_to_its_last_newline(page, browser, way):
    browser.open(page, "#/two")
    browser.click(f'[id="/two"] .patch {"button" if way == "button" else "pre"}')
    if way == "selection":
        browser.control("c")
    browser.value("addEventListener('paste', e => window.pasted = e.clipboardData.getData('text'))")
    browser.click("#find")
    browser.paste()
    assert browser.value("window.pasted") == PATCH
    browser.value("navigator.clipboard.writeText('') && 0")


def test_a_patch_can_be_downloaded_unless_its_audit_is_outdated(page, browser):
    browser.open(page, "#/two")
    link = "document.querySelector('.view:not([hidden]) .patch a')"
    assert browser.value(f"{link}.download") == "two.patch"
    assert base64.b64decode(browser.value(f"{link}.href").partition(",")[2]).decode() == PATCH
    browser.open(page, "#/old")
    assert not {"Patch", "What should change"} & set(browser.texts("h3"))


def test_arrow_keys_pass_over_the_audits_that_a_filter_hides(page, browser):
    browser.open(page)
    browser.click('button[data-status="mismatch"]')
    browser.press("/", "Tab")
    walked = []
    for key in ("Down", "Down", "Up", "Right"):
        walked.append(browser.value("document.activeElement.dataset.name"))
        browser.press(key)
    assert walked == ["one", "two", "two", "one"]

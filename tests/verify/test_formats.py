"""Any text at all leaves the XML well-formed and the Markdown in one piece."""

import re
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.graphs import write_graph
from support.records import Records

from rocstack.model.declared import entries_of
from rocstack.verify import formats
from rocstack.verify.findings import Finding, Wording
from rocstack.verify.verify_run import Verification

NASTY = ["```", "\n", "\r", "|", "<b>", "]]>", "&", "\x00", "\x1b", "\ud800", "\uffff", "\\", "é"]
texts = st.lists(st.sampled_from(NASTY) | st.text(max_size=3), max_size=8).map("".join)


def failing(summary, detail):
    return [Finding("demo", "dependencies", "failed", summary, detail, "compile", [detail])]


@settings(max_examples=60)
@given(texts, texts)
def test_junit_output_is_well_formed_xml(summary, detail):
    top = ElementTree.fromstring(formats.junit("demo", failing(summary, detail)).encode())
    assert [node.tag for node in top.iter()] == ["testsuites", "testsuite", "testcase", "failure"]


@settings(max_examples=60)
@given(texts, texts)
def test_markdown_keeps_its_table_and_its_fence(summary, detail):
    lines = formats.markdown("demo", failing(summary, detail)).encode().decode().split("\n")
    unescaped = re.sub(r"\\.", "", lines[6])
    assert unescaped.count("|") == 5 and "<" not in unescaped
    assert lines[10] == lines[-2] + "text"
    assert not any(lines[-2] in line for line in lines[11:-2])


def findings_on(tmp_path, **fields):
    write_graph(tmp_path, {"demo": {"build-depends": ["bc", "xxd"]}})
    records = Records(tmp_path / "cache", tmp_path, "demo")
    records.built("demo")
    stack, derivation = records.stack, records.derived("demo", **fields)
    node = stack.nodes["demo"]
    verdict = Verification(node, derivation, entries=entries_of(stack, node, derivation))
    return verdict, list(Wording(stack, [], []).findings({"demo": verdict}, {}, reproducible=False))


@pytest.mark.parametrize("write", [formats.junit, formats.markdown])
def test_an_undecided_entry_and_a_flaky_build_pass_with_their_warnings(tmp_path, write):
    flaky = [{"check": "flaky", "message": "the build is flaky"}]
    verdict, findings = findings_on(
        tmp_path, undecided=["bc"], undecided_because={"bc": "it varies"}, checks=flaky
    )
    assert (verdict.outcome, findings[0].summary) == ("passed", "1 needed, 1 undecided")
    text = write("demo", findings)
    assert "bc is undecided, and stays: it varies" in text and "the build is flaky" in text


def test_a_result_check_that_crashed_is_not_counted_as_passed(tmp_path):
    _, findings = findings_on(tmp_path, checks=[{"check": "crashed", "message": "not checked"}])
    assert [(f.check, f.outcome) for f in findings[1:]] == [("result", "skipped")]
    assert "a result check that crashed" in formats.markdown("demo", findings)


def test_no_sameness_is_claimed_where_nothing_was_compared(tmp_path):
    fields = {"unused": ["bc", "xxd"], "test_only": ["xxd"], "confirmation": "none"}
    _, findings = findings_on(tmp_path, **fields)
    assert findings[0].summary == "does not need bc; only its tests use xxd"
    assert findings[0].detail[-2:] == [" test-depends:", "+  - xxd"]
    assert "the same" not in formats.markdown("demo", findings)

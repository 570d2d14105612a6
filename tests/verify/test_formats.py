"""Any text at all leaves the XML well-formed and the Markdown in one piece."""

import re
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from rocstack.verify import formats
from rocstack.verify.findings import Finding

NASTY = ["```", "\n", "\r", "|", "<b>", "]]>", "&", "\x00", "\x1b", "\ud800", "\uffff", "\\", "é"]
texts = st.lists(st.sampled_from(NASTY) | st.text(max_size=3), max_size=8).map("".join)


def failing(summary, detail):
    return [Finding("demo", "dependencies", "failed", summary, detail, "compile", [detail])]


@settings(max_examples=60)
@given(texts, texts)
def test_junit_parses(summary, detail):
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

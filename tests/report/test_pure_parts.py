"""The layout, the time axis and the choice of log lines."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rocstack.report.layout import lay_out
from rocstack.report.log_digest import digest_log
from rocstack.report.overview import starts_without_pauses, ticks


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sets(st.integers(0, 14)), st.integers(30, 400)), max_size=15))
def test_no_box_overlaps_another_or_an_edge(nodes):
    edges = {str(n): [str(m) for m in needs if m < n] for n, (needs, _) in enumerate(nodes)}
    widths = {str(n): width for n, (_, width) in enumerate(nodes)}

    layout = lay_out(edges, widths, 300)

    assert sorted(name for row in layout.rows for name in row) == sorted(edges)
    taken = [
        {
            (layout.x[name, n] - widths[name] / 2, layout.x[name, n] + widths[name] / 2)
            for name in row
        }
        for n, row in enumerate(layout.rows)
    ]
    for user, needs in edges.items():
        for need in needs:
            assert layout.row_of[need] < layout.row_of[user]
            for row, x in enumerate(layout.route(need, user)[1:-1], layout.row_of[need] + 1):
                taken[row].add((x, x))
    for spans in map(sorted, taken):
        assert spans[0][0] >= 0 and spans[-1][1] <= layout.width
        assert all(left[1] < right[0] for left, right in pairwise(spans))


def test_pauses_go_and_overlaps_stay():
    started = {"long": 1000, "inside": 1010, "after": 1090, "next week": 700_000}
    seconds = {"long": 100, "inside": 5, "after": 20, "next week": 1}
    expected = {"long": 0, "inside": 10, "after": 90, "next week": 110}
    assert starts_without_pauses(started, seconds) == expected


def test_ticks_are_few_and_round():
    assert [label for _, label in ticks(273)] == ["0 min", "1 min", "2 min", "3 min", "4 min"]
    assert all(2 <= len(ticks(total)) <= 6 for total in (0.03, 1, 59, 4000, 200_000))


LOG = """\
$ cmake --build .
-- Could NOT find CURL
[ 10%] Building error.cpp.o
-- Could NOT find CURL
a.c:3:1: error: no x
    3 | x;
[ 20%] Building b.o
  an indented line that belongs to nothing
""".splitlines()


def test_an_excerpt_keeps_each_message_once_with_its_context():
    found = [(line.number, line.kind, line.times) for line in digest_log(LOG, failed=False).lines]
    assert found == [(1, "command", 1), (2, "absent", 2), (5, "error", 1), (6, "context", 1)]


def test_an_excerpt_of_a_failed_build_has_its_end():
    found = digest_log([*LOG, *["noise"] * 100, "Killed"], failed=True)
    assert (found.lines[-1].text, len(found.lines), found.total) == ("Killed", 24, 109)


@pytest.mark.parametrize("before", [0, 150, 900])
@pytest.mark.parametrize("between", [0, 300, 900])
def test_a_long_line_of_a_log_keeps_its_error_and_the_name_at_its_end(before, between):
    text = f"{'p' * before} error: cannot open {'q' * between}/libname.so"
    (line,) = digest_log([text], failed=False).lines
    assert line.kind == "error" and len(line.text) <= 405
    assert "error: cannot open" in line.text and line.text.endswith("/libname.so")
    assert (" ... " in line.text) == (len(text) > 400)

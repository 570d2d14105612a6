"""The tutorials, followed command by command as they stand in the manual."""

from pathlib import Path

import pytest
from support.needs import require_program
from support.transcripts import Step, Terminal, matches, steps_in

CHECKOUT = Path(__file__).parents[2]
TUTORIALS = sorted(CHECKOUT.glob("docs/tutorials/*.md"))


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_a_tutorial_runs_and_prints_what_it_shows(page, tmp_path, new_cache):
    steps = steps_in(page.read_text())
    assert any(step.shown for step in steps)
    if any(step.command.startswith("patch ") for step in steps):
        require_program("patch")
    terminal, cache = Terminal(tmp_path, CHECKOUT), new_cache()
    # It has the base and no build, which spares the minute that a new base takes.
    (terminal.home / "other-cache").symlink_to(new_cache())
    faults = []
    for step in steps:
        status, output = terminal.run(step.command, cache)
        transcript = f"$ {step.command}\n{output}"
        assert status == step.status, transcript
        faults += [] if matches(step.shown, output) else [transcript]
    assert not faults, "\n".join(faults)


def test_a_transcript_gives_each_command_its_output_and_status():
    text = "```console\n$ a \\\n-b\n...\n x\n\n$ echo $?\n1\n$ c\n```\n```sh\nd\n```\n"
    assert steps_in(text) == [Step("a  -b", ["...", " x"], 1), Step("c", [], 0)]


def test_a_transcript_may_differ_in_times_and_hashes_but_not_in_words_order_or_gaps():
    output = "a: built in 1.5 min\nb (build 01234567)\n2 packages in repo\n"
    assert matches(["a: built in 0.7 s", "b  (build 45ab7e7d)", "..."], output)
    for wrong in ("a: failed in 0.7 s", "a: built", "3 packages in repo"):
        assert not matches(["...", wrong, "..."], output)
    assert not matches(["...", "2 packages in repo", "a: built in 1 s", "..."], output)
    assert not matches(["a: built in 1 s", "2 packages in repo"], output)

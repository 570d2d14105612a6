"""A witness's evidence on one line."""

import pytest

from rocstack.model.derivation import Witness, headline


@pytest.mark.parametrize(
    ("evidence", "line"),
    [
        ("CMake Error at a.txt:1 (message):\n  no\n  xxd", "no xxd"),
        (
            "Can't locate A/B.pm in @INC (you may need to install the A::B module) "
            "(@INC entries checked: /etc/perl /usr/share/perl5 .) at t/a.t line 6.\nBEGIN failed",
            "Can't locate A/B.pm in @INC at t/a.t line 6.",
        ),
    ],
)
def test_a_headline_keeps_the_cause_and_drops_the_asides(evidence, line):
    assert headline(Witness("fails", evidence)) == line

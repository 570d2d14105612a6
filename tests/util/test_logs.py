from rocstack.util.files import log_lines, matching_lines


def test_long_lines_are_cut_and_matches_are_found_in_every_block(tmp_path):
    log = tmp_path / "log"
    log.write_text("a no\n" + "y\n" * 524_284 + "across no\n" + "no" + "x" * 50 + "\nnot\nlast no")
    assert list(matching_lines(log, "no$|^nox", 10)) == [
        "a no\n",
        "across no\n",
        "noxxxxxxxx",
        "last no",
    ]
    log.write_text("x" * 50 + "\nnext\n")
    assert list(log_lines(log, 10)) == ["x" * 10, "next\n"]

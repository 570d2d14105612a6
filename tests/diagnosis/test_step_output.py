"""Which parts of a long log are read."""

from rocstack.execution.step_output import output_before, output_of_step

ERROR = "a.cc:3:5: error: no member named 'x'"
NOISE = "a.h:9:1: note: in instantiation of this template\n" * 60_000


def test_the_first_error_is_read_though_megabytes_of_notes_follow_it(tmp_path):
    (log := tmp_path / "log").write_text(f"{NOISE}{ERROR}\n{NOISE}the end\n")
    lines = output_of_step(log, 0)
    assert (ERROR in lines, lines[-1]) == (True, "the end")
    assert sum(map(len, lines)) < 2 << 20


def test_an_error_that_configure_survived_is_not_dug_up(tmp_path):
    (log := tmp_path / "log").write_text(
        f"{ERROR}\n{NOISE}-- Build files have been written\n{NOISE}"
    )
    assert ERROR not in output_of_step(log, 0)


def test_earlier_steps_are_kept_apart_from_the_failed_one(tmp_path):
    before = "$ cmake\n-- Could NOT find Doxygen\n$ make doc\n"
    (log := tmp_path / "log").write_text(f"{before}{ERROR}\n")
    assert output_before(log, len(before)) == ["$ cmake", "-- Could NOT find Doxygen"]
    assert output_of_step(log, len(before)) == [ERROR]

from tictactoe_runtime._pace import Pace

QUICK, LATE, STUCK = 0.0001, 0.02, 0.2


def seconds_after(*runs):
    pace = Pace(most_boards=100)
    pace.reset(QUICK)
    for seconds in runs:
        pace.record(1, seconds)
    return pace.seconds_alone


def test_one_late_run_among_steady_ones_is_forgiven():
    assert seconds_after(LATE, *[QUICK] * 30, LATE) == QUICK


def test_a_second_late_run_or_a_very_late_one_is_believed():
    assert seconds_after(LATE, QUICK, LATE) > 10 * QUICK
    assert seconds_after(STUCK) > 100 * QUICK

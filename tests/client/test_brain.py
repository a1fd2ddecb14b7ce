"""The Gomocup protocol, as a manager sees it."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.support.commands import assert_refused, environment, launch, run
from tests.support.history import history_model
from tests.support.models import favourite_cell_model
from tests.support.rules import STALEMATES
from tictactoe_game import GameConfig, Position
from tictactoe_gomocup._pipes import Pipes
from tictactoe_gomocup._settings import Settings
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Engine, Limits, choose_move, plan_time

PATIENT = {"TICTACTOE_START_MS": "600000"}
FOUR_OF_THEIRS = ["BOARD", "0,3,2", "1,3,2", "2,3,2", "3,3,2", "9,9,1", "9,11,1", "12,1,1", "DONE"]
OPEN_GAME = ["BOARD", "7,7,2", "8,8,1", "6,8,2", "DONE"]
PROGRESS = re.compile(
    r"MESSAGE depth (?P<depth>\d+) estimate (?P<estimate>\d+%|win|loss) nodes (?P<nodes>\d+) "
    r"time \d+ms line (?P<move>\d+,\d+)( \d+,\d+)*"
)


class BorrowedPipes(Pipes):
    """For a brain that shares its process."""

    @classmethod
    def standard(cls):
        return cls(os.dup(sys.stdin.fileno()), os.dup(sys.stdout.fileno()))

    def hang_up(self, status):
        raise SystemExit(status)


@pytest.fixture(autouse=True)
def _borrowed_pipes(monkeypatch):
    monkeypatch.setattr("tictactoe_cli._brain.Pipes", BorrowedPipes)


def talk(*lines, flags=(), run=run, **variables):
    """Every line that the brain writes."""
    script = "".join(f"{line}\r\n" for line in lines)
    result = run("tictactoe", "brain", *flags, stdin=script, **PATIENT | variables)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def replies(*lines, **options):
    written = talk("INFO max_node 3000", *lines, **options)
    return [line for line in written if not line.startswith("MESSAGE ")]


def board(ours, theirs, command="BOARD"):
    rows = [f"{at},{side}" for side, own in ((1, ours), (2, theirs)) for at in own.split()]
    return [command, *rows, "DONE"]


def last_reports(lines):
    """The last message before each move."""
    pairs = zip(map(PROGRESS.fullmatch, lines), lines[1:], strict=False)
    return [report for report, line in pairs if report and report["move"] == line]


@contextmanager
def running_brain(*command, **variables):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    options = {"env": environment(**PATIENT | variables), "text": True, "bufsize": 1}
    with subprocess.Popen(command or ["pbrain-tictactoe"], **pipes, **options) as brain:
        try:
            yield brain
        finally:
            brain.kill()


@pytest.fixture(params=["alone", "with a server"])
def flags(request):
    is_alone = request.param == "alone"
    return [] if is_alone else ["--address", request.getfixturevalue("server").address]


def test_it_plays_a_managers_session(flags):
    about, *answers = replies(
        "ABOUT", "START 20", "BEGIN", "", "INFO folder C:\\x", "RESTART", *FOUR_OF_THEIRS,
        "TAKEBACK 4,3", "takeback 3,3", "TURN 3,3", "PONDER", "END", "ABOUT", flags=flags,
    )  # fmt: skip
    assert re.fullmatch(r'name="tictactoe", version="[\d.]+"', about)
    assert answers.pop(1) in ("9,9", "9,10", "10,9", "10,10")  # an even board has four centres
    assert answers == ["OK", "OK", "4,3", "OK", "OK", "4,3", "UNKNOWN 'PONDER'"]


def test_it_refuses_what_it_cannot_play_and_goes_on():
    refused = {
        ("BEGIN",): "send START first",
        ("START 21",): "from 3 to 20",
        ("START 4",): "win_length",
        ("RECTSTART 20,15",): "square",
        ("RECTSTART 15,15",): "OK",
        ("TURN 15,0",): "off the board",
        ("TURN h8",): "not two numbers",
        ("BOARD", "1,1,3", "2,2,1", "DONE"): "X,Y,1",
        ("BOARD", "1,1,1", "1,1,2", "DONE"): "is taken",
        ("SWAP2BOARD", "1,1", "DONE"): "0, 3 or 5 stones",
        ("SWAP2BOARD", "1,1", "2,2", "1,1", "DONE"): "is taken",
        ("INFO rule 4", "BOARD", "1,1,1", "DONE"): "as many marks",
        ("INFO rule 8", "BEGIN"): "Rule 8 is not played",
        ("INFO rule 2", "BOARD", "1,1,3", "DONE"): "Rule 2 is not played",
        ("INFO rule 0", "BEGIN"): "7,7",
    }
    answers = replies(*(line for lines in refused for line in lines))
    for answer, words in zip(answers, refused.values(), strict=True):
        assert answer == words or (answer.startswith("ERROR ") and words in answer)


def test_a_manager_that_passes_over_a_refused_rule_is_not_left_waiting():
    with running_brain() as brain:
        brain.stdin.write("START 15\nINFO rule 8\nBEGIN\n")
        assert brain.wait(600) == 2
        assert brain.stdout.read().startswith("OK\nERROR Rule 8")


def test_half_a_board_gets_no_move():
    assert replies("START 15", "BOARD", "0,3,2", TICTACTOE_START_MS="1") == ["OK"]


def test_the_rule_decides_whether_six_win(flags):
    """Our 3,0 makes six, and theirs at 4,9 five."""
    ours, theirs = "0,0 1,0 2,0 4,0 5,0", "0,9 1,9 2,9 3,9 14,14"
    as_black, as_white = board(ours, theirs), board(ours, f"{theirs} 14,12")
    script = [(f"INFO rule {rule}", *as_black, *as_white) for rule in (0, 1, 4)]
    answers = replies("START 15", *(line for each in script for line in each), flags=flags)
    assert answers == ["OK", "3,0", "3,0", "4,9", "4,9", "4,9", "3,0"]


def test_yixin_board_gets_renju_and_its_forbidden_points():
    fork = "7,7 8,7 9,5 9,6", "0,0 0,2 0,4 0,6"
    _, forbidden, move = replies(
        "start 15 15", "INFO rule 2", *board(*fork, "yxboard"), "yxshowforbid", *board(*fork)
    )
    assert forbidden == "FORBID 0907."
    assert re.fullmatch(r"\d+,\d+", move)
    assert move != "9,7"


@pytest.mark.parametrize("text", STALEMATES)
def test_black_with_only_forbidden_cells_still_answers_with_a_move(text):
    rows = text.split("/")
    marks = {f"{x},{y}": mark for y, row in enumerate(rows) for x, mark in enumerate(row)}
    black, white = (" ".join(at for at in marks if marks[at] == side) for side in "XO")
    _, note, move = talk(f"START {len(rows)}", "INFO rule 4", *board(black, white))
    assert "draw" in note
    assert marks[move] == "."


def test_yxstop_ends_the_thinking(flags):
    with running_brain("tictactoe", "brain", *flags) as brain:
        print("START 15", "INFO timeout_turn 2000000000", *OPEN_GAME, sep="\n", file=brain.stdin)
        assert brain.stdout.readline() == "OK\n"
        assert flags or PROGRESS.match(brain.stdout.readline())
        output, _ = brain.communicate("yxstop\n", timeout=20)
    assert last_reports(output.splitlines())


def test_swap2_takes_the_better_colour_and_goes_on_from_there(flags):
    good_for_black, good_for_white = ["7,7", "0,0", "8,8"], ["0,0", "7,7", "14,14"]
    _, swap, as_black, fourth, taken, sixth, opening, reply = replies(
        "START 15",
        *("SWAP2BOARD", *good_for_black, "DONE", "TURN 14,0"),
        *("SWAP2BOARD", *good_for_white, "DONE", "TURN 7,7"),
        *("SWAP2BOARD", *good_for_white, "8,8", "0,14", "DONE"),
        *("SWAP2BOARD", "DONE", "TURN 7,7"),
        flags=flags,
    )
    assert (swap, taken) == ("SWAP", "ERROR 7,7 is taken.")
    assert all(re.fullmatch(r"\d+,\d+", move) for move in (as_black, fourth, sixth, reply))
    assert re.fullmatch(r"\d+,\d+ \d+,\d+ \d+,\d+", opening)
    assert len({*opening.split(), "7,7", reply}) == 5


def test_its_swap2_opening_is_one_that_it_finds_even():
    _, opening = replies(
        "INFO max_node 600000", "START 15", "SWAP2BOARD", "DONE", flags=["--seed=1"]
    )
    script = ["INFO max_node 100000", "START 15", "SWAP2BOARD", *opening.split(), "DONE"]
    assert 40 <= int(PROGRESS.fullmatch(talk(*script)[-2])["estimate"][:-1]) <= 60


def test_it_reports_its_search_and_keeps_to_its_limits(flags):
    lines = talk(
        "START 15", "INFO max_depth 3", *OPEN_GAME, "INFO max_depth 0", "INFO max_node 5000",
        *OPEN_GAME, *board("5,5 6,5 7,5", "0,0 0,2 0,4"), flags=flags,
    )  # fmt: skip
    shallow, short, won = last_reports(lines)
    assert shallow["depth"] == "3"
    assert 4000 < int(short["nodes"]) <= 5100
    assert won["estimate"] == "win"


def test_its_engine_lasts_from_move_to_move_and_across_start():
    turn = ["START 15 15", *OPEN_GAME]
    first, second = last_reports(talk("INFO max_depth 8", *turn, *turn))
    assert int(second["nodes"]) < int(first["nodes"]) / 2


def test_little_memory_shrinks_its_table():
    def nodes(memory):
        lines = talk(f"INFO max_memory {memory}", "INFO max_depth 9", "START 15", *OPEN_GAME)
        return int(last_reports(lines)[0]["nodes"]), "max_memory is too low" in lines[1]

    (unlimited, _), (roomy, is_refused), (cramped, is_named) = map(nodes, (0, 350 << 20, 1 << 20))
    assert (roomy, is_refused, is_named) == (unlimited, False, True)
    assert cramped != unlimited


def test_on_a_cold_start_it_plays_on_time_in_one_process_and_writes_only_the_protocol(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, socket, subprocess, sys, threading\n"
        "socket.socket.bind = socket.socket.connect = subprocess.Popen.__init__ = None\n"
        "def never_load(event, details):\n"
        "    if event == 'import' and details[0] == 'tictactoe_search':\n"
        "        os.write(1, b'noise'), os.write(2, b'noise'), threading.Event().wait()\n"
        "sys.addaudithook(never_load)\n"
    )
    win = board("0,0 1,0 2,0 3,0", "0,9 1,9 2,9 3,9")
    lines = talk(
        "START 15", "INFO timeout_turn 300", "BEGIN", *FOUR_OF_THEIRS, *win, "START 8", "TURN 3,3",
        run=launch, PYTHONPATH=str(tmp_path), TICTACTOE_START_MS="1000",
    )  # fmt: skip
    *answers, last = [line for line in lines if "still starting" not in line]
    assert (len(lines), answers[2:]) == (10, ["4,3", "4,0", "OK"])
    assert re.fullmatch("[2-5],[2-5]", last)


def test_a_model_of_the_users_guides_it_and_a_broken_one_is_named(tmp_path):
    (tmp_path / "mine.onnx").write_bytes(favourite_cell_model(4))
    flags = ["--win-length=3", "--engine=guided", "--models", tmp_path]
    assert replies("START 3", "BEGIN", flags=flags) == ["OK", "1,1"]
    (tmp_path / "mine.onnx").write_bytes(favourite_cell_model(2))
    assert replies("START 3", "BEGIN", flags=flags) == ["OK", "2,0"]
    (tmp_path / "mine.onnx").write_bytes(b"not a model")
    assert (
        "ERROR The engine did not start: Cannot load model mine" in talk("START 3", flags=flags)[0]
    )


def test_it_thinks_for_less_than_the_turn_and_never_spends_the_match():
    assert 200 < Settings(timeout_turn=300).allowance().ms < 280
    assert Settings(timeout_turn=0).allowance().ms == 1
    settings = Settings(timeout_turn=30_000)
    settings.note("timeout_match", 60_000)
    spent = 0
    for _ in range(200):
        plan = plan_time(Position.empty(GameConfig(20)), settings.allowance().time_left_ms)
        settings.spend(ms := plan.most_ms + 2)
        spent += ms
    assert 50_000 < spent < 60_000


def test_start_up_counts_against_the_first_move_only():
    settings = Settings(timeout_turn=5000, start_up_ms=3000)
    assert 1000 < settings.allowance().ms < 2000
    settings.spend(1000)
    assert 4000 < settings.allowance().ms < 5000


def test_time_left_lasts_across_start_but_not_into_the_next_game():
    settings = Settings(timeout_turn=5000)
    settings.note("time_left", 1000)
    settings.note("timeout_match", 200_000)
    settings.start_game()
    assert settings.allowance().time_left_ms == 1000
    settings.spend(20)
    settings.start_game()
    assert settings.allowance().time_left_ms == 200_000


@pytest.mark.parametrize("is_listed_by_side", [False, True])
def test_a_users_model_leads_it_unasked_and_gets_the_order_of_the_moves(
    tmp_path, is_listed_by_side
):
    config = GameConfig(9)
    model, squares = (
        history_model(tmp_path / "past.onnx", config),
        ["4,4", "3,3", "5,3", "2,6", "6,6"],
    )
    rows = [f"{square},{2 - ply % 2}" for ply, square in enumerate(squares)]
    rows.sort(key=lambda row: is_listed_by_side and row[-1])
    script = ["INFO max_node 1", "START 9", "BOARD", *rows, "DONE", "TURN 8,0"]
    _, first, second = replies(*script, TICTACTOE_MODELS=str(model))
    position = Position.empty(config)
    for square in [*squares, first, "8,0", second]:
        column, row = map(int, square.split(","))
        assert square not in (first, second) or 9 * row + column == engine_move(model, position)
        position = position.play(9 * row + column)


def engine_move(model, position):
    return choose_move(position, Limits(max_nodes=1), network=OnnxPolicy.load(model).predict)


def test_it_says_so_if_the_users_models_are_not_used(tmp_path, server):
    (tmp_path / "mine.onnx").write_bytes(favourite_cell_model(4))
    lines = talk("INFO max_node 10", "START 15", "BEGIN", TICTACTOE_MODELS=str(tmp_path))
    assert lines[1] == "MESSAGE None of your models plays 15x15-k5."
    result = run("tictactoe", "brain", "--models", tmp_path, "--address", server.address)
    assert_refused(result, "a server has its own")


def test_end_interrupts_a_search(flags):
    command = ["tictactoe", "brain", *flags]
    with running_brain(*command) as brain:
        print("START 15", "INFO timeout_turn 2000000000", *OPEN_GAME, sep="\n", file=brain.stdin)
        assert brain.stdout.readline() == "OK\n"
        time.sleep(0.3)
        print("END", file=brain.stdin)
        assert brain.wait(15) == 0
        assert not re.search(r"^\d", brain.stdout.read(), re.M)


def test_a_script_gets_the_moves_that_it_asked_for_before_its_end_but_no_long_search():
    lines = talk("INFO timeout_turn 2000000000", "START 15", *OPEN_GAME, "END")
    assert last_reports(lines)


def test_the_managers_threads_and_table_reach_the_engine(monkeypatch):
    seen, decide = [], Engine.decide

    def noted(engine, position, limits, **options):
        seen.append((engine.threads, limits.max_table_bytes))
        return decide(engine, position, limits, **options)

    monkeypatch.setattr(Engine, "decide", noted)
    more = ["INFO thread_num 3", "INFO hash_size 2048", *OPEN_GAME, "INFO thread_num -1"]
    more += ["INFO hash_size 0", f"INFO max_memory {10**9}", *OPEN_GAME]
    talk("INFO max_node 100", "START 15", *OPEN_GAME, *more)
    assert seen == [(1, 128 << 20), (3, 2 << 20), (1, 750_000_000)]


def yixin(*lines, flags):
    script = "info show_detail 1", "yxshowinfo", "START 15 15", "INFO max_node 30000", *lines
    written = talk(*script, flags=flags)
    assert written[:3] == ["MESSAGE INFO MAX_THREAD_NUM 64", "MESSAGE INFO MAX_HASH_SIZE 22", "OK"]
    return [line for line in written[3:] if line != "OK" and not PROGRESS.match(line)]


def yixin_board(*stones):
    rows = [f"{at},{1 if len(stones) % 2 == ply % 2 else 2}" for ply, at in enumerate(stones)]
    return "yxhashclear", "start 15 15", "yxboard", *rows, "done"


def test_yixin_board_gets_each_step_of_swap2_in_its_own_words(flags):
    *opening, black, white, black_later, white_later = yixin(
        "yxswap2step1",
        *(*yixin_board("7,7", "0,0", "8,8"), "yxswap2step2"),
        *(*yixin_board("0,0", "7,7", "14,14"), "yxswap2step2"),
        *(*yixin_board("7,7", "0,0", "8,8", "14,0", "8,7"), "yxswap2step3"),
        *(*yixin_board("0,0", "7,7", "14,14", "8,8", "0,14"), "yxswap2step3"),
        flags=flags,
    )
    assert [re.fullmatch(r"MESSAGE SWAP2 MOVE(\d) \d+ \d+", line)[1] for line in opening] == [
        *"123"
    ]
    assert (black, white) == ("MESSAGE SWAP2 SWAP1 YES", "MESSAGE SWAP2 SWAP1 NO")
    assert (black_later, white_later) == ("MESSAGE SWAP2 SWAP2 YES", "MESSAGE SWAP2 SWAP2 NO")


def test_yixin_board_gets_its_best_lines_and_then_the_best_move(flags):
    *lines, move = yixin(*yixin_board("7,7"), "yxnbest 3", flags=flags)
    found = [re.match(r"MESSAGE \((\d)\) score \S+ line (\d+,\d+)", line) for line in lines]
    assert ([each[1] for each in found], found[0][2]) == ([*"123"], move)


def test_yixin_boards_database_is_empty_and_what_is_not_played_gets_one_answer():
    assert yixin(
        *("info usedatabase 1", "yxquerydatabaseall", "7,7", "8,8", "done"),
        *("yxblock", "3,3", "done", "yxblockreset", "yxhashload", "end"),
        "yxstop",
        flags=[],
    ) == [
        "MESSAGE DATABASE REFRESH",
        "MESSAGE DATABASE DONE",
        "UNKNOWN 'yxblock'",
        "UNKNOWN 'yxhashload'",
    ]

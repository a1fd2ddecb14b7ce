"""What the engine promises, whichever search it picks."""

import threading
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.cases import ALL_GAMES, WIDE_GAMES, cases, random_game, unfinished_positions
from tests.support.engines import GOMOKU, GUIDES, after, bundled, noise, wild_patterns
from tictactoe_game import GameConfig, InputError, Position
from tictactoe_search import Engine, Limits, Outcome, StopFlag, analyze, choose_move
from tictactoe_search._exact.solver import _table

LARGE_GAMES = [config for config in ALL_GAMES if config.board_size > 4] + WIDE_GAMES[:-1]
KINDS = ["line counts", "patterns", "tree"]
LIMITS = st.builds(Limits, st.none() | st.integers(1, 4), st.integers(1, 5000))


def engine_of(kind, config=GOMOKU):
    model = bundled("15x15-k5")
    network = model.predict if config == GOMOKU else noise
    patterns = model.patterns if config.win_length == 5 else wild_patterns(1)
    guides = {"line counts": (), "patterns": (network, patterns), "tree": (network,)}
    return Engine(config, *guides[kind])


def affordable(kind, limits):
    return Limits(limits.max_depth, 1 + limits.max_nodes // 200) if kind == "tree" else limits


def is_near_a_mark(position, move):
    marks = (divmod(cell, 15) for cell, mark in enumerate(position.cells) if mark)
    return any(max(abs(row - move // 15), abs(column - move % 15)) <= 2 for row, column in marks)


@pytest.mark.parametrize(
    "config", [c for c in LARGE_GAMES if c.win_length < 10], ids=lambda config: config.name
)
def test_the_least_budget_still_wins_at_once_and_blocks(config):
    random, stopped = Random(1), StopFlag()
    stopped.set()
    engines, checked = [engine_of(kind, config) for kind in KINDS], 0
    while checked < 15:
        for position in random_game(config, random)[:-1]:
            player = position.player
            if urgent := position.winning_moves(player) or position.winning_moves(-player):
                engine, checked = engines[checked % 3], checked + 1
                assert engine.choose_move(position, Limits(max_nodes=1)) in urgent
                assert engine.analyze(position, stop=stopped).moves[0].move in urgent


@settings(max_examples=60)
@given(unfinished_positions(LARGE_GAMES), LIMITS, st.sampled_from(KINDS))
def test_a_limit_is_kept_and_gives_one_answer_whatever_came_before(position, limits, kind):
    limits, used = affordable(kind, limits), engine_of(kind, position.config)
    first = engine_of(kind, position.config).analyze(position, limits)
    assert first.nodes == first.effort.nodes <= limits.max_nodes + 2 * position.config.cell_count
    assert first.depth == first.effort.depth <= (limits.max_depth or position.config.cell_count)
    assert not first.effort.is_cut_short
    used.analyze(position, Limits(max_time_ms=3))
    used.choose_move(Position.empty(position.config), Limits(max_nodes=20))
    assert used.analyze(position, limits) == first


@settings(max_examples=300)
@given(
    unfinished_positions([*ALL_GAMES, *8 * [GOMOKU, GameConfig(10, 4)]]),
    LIMITS,
    st.sampled_from(KINDS),
    st.none() | st.integers(0, 9),
)
def test_with_one_line_the_hint_is_the_move(position, limits, kind, seed):
    engine, limits = engine_of(kind, position.config), affordable(kind, limits)
    hint = engine.analyze(position, limits, lines=1, seed=seed).moves[0].move
    assert hint == engine.choose_move(position, limits, seed=seed)


@settings(max_examples=100)
@given(unfinished_positions(LARGE_GAMES), LIMITS, st.sampled_from(KINDS), st.integers(1, 6))
def test_lines_are_legal_and_no_unsearched_move_passes_for_good(position, limits, kind, lines):
    engine = engine_of(kind, position.config)
    moves = engine.analyze(position, affordable(kind, limits), lines=lines).moves
    hopeful = [move for move in moves if move.outcome is not Outcome.LOSS]
    assert [m.is_searched for m in hopeful] == sorted(
        (m.is_searched for m in hopeful), reverse=True
    )
    scores = [move.score for move in moves if move.outcome is Outcome.UNKNOWN]
    assert scores == sorted(scores, reverse=True)
    for move in moves:
        assert move.principal_variation[:1] == (move.move,) * move.is_searched
        end = position
        for cell in move.principal_variation:
            end = end.play(cell)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("moves", [*cases("gomoku", "rankings"), "h8", "c3 d4 e3 c5", "a15"])
def test_the_best_lines_are_each_searched_and_in_the_fight(kind, moves):
    position, limits = after(moves), affordable(kind, Limits(max_nodes=30_000))
    ranked = engine_of(kind).analyze(position, limits).moves
    ranked = [move for move in ranked if move.same_as is None]
    assert [move.is_searched for move in ranked[:6]] == [True] * 5 + [False]
    assert all(is_near_a_mark(position, move.move) for move in ranked[:5])
    assert all(len(move.principal_variation) > 1 for move in ranked[:5])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("moves", [*cases("gomoku", "lost"), "h8 c3 i8 c13 j9 m3 j10 m13 j8"])
def test_a_lost_engine_stays_in_the_fight(kind, moves):
    position, engine = after(moves), engine_of(kind)
    for nodes in (1, 300, 5000, 100_000):
        move = engine.choose_move(position, affordable(kind, Limits(max_nodes=nodes)))
        assert is_near_a_mark(position, move)


@pytest.mark.parametrize("kind", KINDS)
def test_progress_deepens_and_leaves_the_answer_as_it_was(kind):
    position, limits, seen = after("h8 i9 j10"), affordable(kind, Limits(max_nodes=30_000)), []
    analysis = engine_of(kind).analyze(position, limits, lines=2, on_progress=seen.append)
    nodes = [each.nodes for each in [*seen, analysis]]
    assert len(seen) > 2
    assert nodes == sorted(nodes)
    assert analysis == engine_of(kind).analyze(position, limits, lines=2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_search_ends_by_the_clock_or_a_flag_and_says_if_that_cut_it_short(kind):
    position, engine, stop = after("h8"), engine_of(kind), StopFlag()
    assert not engine.analyze(position, Limits(max_time_ms=200), stop=stop).effort.is_cut_short
    assert engine.decide(position, Limits(max_time_ms=9999, deadline_ms=20)).effort.is_cut_short
    assert engine.decide(position, Limits(max_depth=99, deadline_ms=20)).effort.is_cut_short
    for end in (StopFlag.set, StopFlag.hurry):
        threading.Timer(0.05, end, [stop := StopFlag()]).start()
        assert engine.analyze(position, Limits(), stop=stop).effort.is_cut_short


def test_a_timed_search_builds_on_the_last():
    position = after("h8 i7 j6 j7 g7 h6 c3")
    engine = Engine(GOMOKU, patterns=bundled("15x15-k5").patterns, is_thorough=False)
    first, second = (engine.decide(position, Limits(max_time_ms=60_000)) for _ in range(2))
    assert second.effort.nodes < first.effort.nodes / 4


def test_a_seed_varies_the_move_among_those_that_are_alike():
    engine = engine_of("patterns")
    moves = {engine.choose_move(after("h8"), Limits(max_nodes=2000), seed=s) for s in range(30)}
    assert {GOMOKU.square_name(move) for move in moves} in (
        {"g7", "g9", "i7", "i9"},
        {"g8", "h7", "h9", "i8"},
    )


def test_it_opens_in_the_centre_answers_an_open_three_and_proves_a_double_three():
    name = GOMOKU.square_name
    assert name(choose_move(after(""))) == "h8"
    reply = choose_move(after("h8"), Limits(max_nodes=20_000))
    assert name(reply) in ("g7", "g8", "g9", "h7", "h9", "i7", "i8", "i9")
    assert name(choose_move(after("h8 a1 i8 a15 j8"), Limits(max_nodes=5000))) in ("g8", "k8")
    best = analyze(after("h8 a1 i8 a15 j9 o1 j10 o15"), Limits(max_nodes=50_000)).moves[0]
    assert best.outcome == Outcome.WIN


def test_a_weak_player_that_does_not_think_reports_no_effort():
    assert Engine(GOMOKU).decide(after("h8"), level=1).effort is None


def test_another_games_position_and_no_lines_are_refused():
    with pytest.raises(InputError, match="lines"):
        Engine(GOMOKU).analyze(after("h8"), lines=0)
    for ask in (Engine(GOMOKU).analyze, Engine(GOMOKU).choose_move):
        with pytest.raises(InputError, match="15x15"):
            ask(Position.empty(GameConfig(9)))


def test_a_solved_board_gives_one_answer_however_full_the_solvers_table_is():
    _table.cache_clear()
    position = Position.empty(GameConfig(3))
    assert analyze(position, Limits(max_nodes=100)) == analyze(position, Limits(max_nodes=100))


@pytest.fixture
def starved(monkeypatch):
    """As on a busy machine: a search's time has passed before it gets the processor."""

    class LateAlarm(threading.Timer):
        def start(self):
            self.interval = 0
            super().start()
            self.join()

    monkeypatch.setattr("tictactoe_search._limits.threading.Timer", LateAlarm)


@pytest.mark.parametrize("guide", GUIDES)
@pytest.mark.usefixtures("starved")
def test_a_search_whose_time_has_passed_still_searches_and_says_that_it_was_cut_short(guide):
    position, limits = after("h8 i9 j10"), Limits(max_time_ms=100)
    engine = Engine(position.config, **GUIDES[guide])
    for answer in (engine.decide(position, limits), engine.analyze(position, limits)):
        assert (answer.effort.is_cut_short, answer.effort.depth >= 1) == (True, True)
        assert answer.effort.nodes in (range(1, 3) if "tree" in guide else range(1000, 1100))

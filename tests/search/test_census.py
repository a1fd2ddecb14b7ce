from collections import Counter

import pytest
from hypothesis import given, settings

from tests.support.cases import cases, games
from tictactoe_game import GameConfig, LimitExceededError, Position, symmetries
from tictactoe_search import GameCounts, StopFlag, StoppedError, count_games


@pytest.mark.parametrize("case", cases("counts", "counts"), ids=lambda case: str(case["games"]))
def test_the_published_counts(case):
    census = count_games(Position.empty(GameConfig(case["board_size"], case["win_length"])))
    found = case | vars(census) | vars(census.total) | {"games": census.total.games}
    found["games_by_length"] = list(census.games_by_length)
    assert {key: found[key] for key in case} == case
    assert sum(census.games_by_length) == case["games"]
    assert sum(counts.games for counts in census.by_move.values()) == case["games"]


@settings(max_examples=40)
@given(games([GameConfig(3, 2), GameConfig(3, 3), GameConfig(4, 4), GameConfig(4, 3, "exact")]))
def test_any_position_agrees_with_plain_enumeration(game):
    root = next((position for position in game if len(position.legal_moves) <= 6), game[-1])
    seen, ends = set(), []

    def visit(position):
        seen.add(position.cells)
        if position.is_over:
            ends.append(position)
        for move in position.legal_moves:
            visit(position.play(move))

    visit(root)
    census, winners = count_games(root), Counter(end.winner for end in ends)
    assert census.total == GameCounts(winners[1], winners[-1], winners[0])
    assert +Counter(dict(enumerate(census.games_by_length))) == Counter(e.mark_count for e in ends)
    assert census.positions == len(seen)
    orders = symmetries(root.config.board_size)
    classes = {min(tuple(cells[cell] for cell in order) for order in orders) for cells in seen}
    assert census.positions_up_to_symmetry == len(classes)


def test_larger_boards_are_refused():
    with pytest.raises(LimitExceededError, match="4x4"):
        count_games(Position.empty(GameConfig(5)))


def test_a_stopped_census_gives_no_count():
    stop = StopFlag()
    stop.set()
    with pytest.raises(StoppedError):
        count_games(Position.empty(GameConfig(4)), stop)

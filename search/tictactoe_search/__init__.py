"""Proofs where they are affordable: an exact solver, a bounded search and a census of games."""

from tictactoe_search._analysis import Analysis, MoveAnalysis, Outcome, analyze, choose_move
from tictactoe_search._census import (
    Census,
    GameCounts,
    check_countable,
    count_games,
    count_games_by_move,
)
from tictactoe_search._guided import Network
from tictactoe_search._limits import Limits, StopFlag, StoppedError
from tictactoe_search._patterns import Patterns
from tictactoe_search._review import Review, review_game
from tictactoe_search._teacher import Teacher
from tictactoe_search._verdicts import Judgement, Verdict
from tictactoe_search._warm_up import warm_up

__all__ = [
    "Analysis",
    "Census",
    "GameCounts",
    "Judgement",
    "Limits",
    "MoveAnalysis",
    "Network",
    "Outcome",
    "Patterns",
    "Review",
    "StopFlag",
    "StoppedError",
    "Teacher",
    "Verdict",
    "analyze",
    "check_countable",
    "choose_move",
    "count_games",
    "count_games_by_move",
    "review_game",
    "warm_up",
]
